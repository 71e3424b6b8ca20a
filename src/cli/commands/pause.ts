import { pauseSink, resumeSink } from '../../admin/operations/sinks.ts';
import type { ConfigOption, JsonOption } from '../declare.ts';
import { runOperation } from '../run-operation.ts';
import { print } from '../terminal.ts';

export async function pause(sink: string, options: ConfigOption & JsonOption): Promise<void> {
  await runOperation(pauseSink, { sink }, options, ({ changed, waiting }) =>
    print(
      `${sink} ${changed ? 'is' : 'was already'} paused, ${waiting} waiting. End that with \`weiche resume ${sink}\`.`,
    ),
  );
}

export async function resume(sink: string, options: ConfigOption & JsonOption): Promise<void> {
  await runOperation(resumeSink, { sink }, options, ({ changed, waiting }) =>
    print(`${sink} ${changed ? 'is resumed' : 'was not paused'}, ${waiting} waiting.`),
  );
}
