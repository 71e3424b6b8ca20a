import type { Command } from 'commander';
import type * as z from 'zod';
import { assign } from '../../admin/operations/operators.ts';
import { sinksToldText } from '../../events/wording/handover.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { runOperation } from '../run-operation.ts';
import { oneRow, print } from '../terminal.ts';

interface AssignOptions extends ConfigOption, JsonOption {
  auto?: boolean;
  source?: string;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--auto', 'in place of an operator: let the rules decide again')
    .option('--source <name>', 'where several sources have a booking of this id')
    .addHelpText('after', examples('assign bkg_5Rt8wY taxi-mueller', 'assign bkg_5Rt8wY --auto'))
    .action(assignCommand);
}

function show({ subject, from, to, sinks, isAssignedByHand }: z.output<typeof assign.output>): void {
  const where =
    from === to ? `stays with ${to ?? 'no operator'}` : `goes from ${from ?? 'no operator'} to ${to ?? 'no operator'}`;
  const told = sinksToldText(sinks, 'en');
  print(oneRow(`${subject} ${where}${told ? `: ${told}` : ', and nothing is sent'}.`));
  print(
    isAssignedByHand
      ? oneRow(`That outranks the rules until \`weiche assign ${subject} --auto\`.`)
      : 'The rules decide on it from now on.',
  );
}

async function assignCommand(booking: string, operator: string | undefined, options: AssignOptions): Promise<void> {
  await runOperation(assign, { booking, operator, auto: options.auto, source: options.source }, options, show);
}
