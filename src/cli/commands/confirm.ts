import type { Command } from 'commander';
import { confirm } from '../../admin/operations/confirm.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { runOperation } from '../run-operation.ts';
import { oneRow, print } from '../terminal.ts';

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--source <name>', 'where several sources have a booking of this id')
    .addHelpText('after', examples('confirm bkg_5Rt8wY', 'confirm bkg_5Rt8wY taxi-mueller'))
    .action(confirmCommand);
}

async function confirmCommand(
  booking: string,
  operator: string | undefined,
  options: ConfigOption & JsonOption & { source?: string },
): Promise<void> {
  await runOperation(confirm, { booking, operator, source: options.source }, options, (entered) =>
    print(oneRow(`${entered.subject}: the ${entered.of} is confirmed for ${entered.operator}. Nothing is sent.`)),
  );
}
