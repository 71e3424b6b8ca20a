import type { Command } from 'commander';
import { dismiss, move, type ReplayReport, replay } from '../../admin/operations/replay.ts';
import { counted } from '../../events/wording/values.ts';
import { UserError } from '../../platform/errors.ts';
import { printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { previewOption, printPreviewNotes } from '../previews.ts';
import { runOperation } from '../run-operation.ts';
import { print } from '../terminal.ts';

interface ReplayOptions extends ConfigOption, JsonOption {
  dead?: boolean;
  current?: boolean;
  dismiss?: boolean;
  fromSink?: string;
  event?: string[];
  booking?: string;
  since?: string;
  until?: string;
  sink?: string;
  source?: string;
  type?: string;
  dryRun?: boolean;
  preview?: string;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--dead', 'dead letters, each to its own sink')
    .option('--event <id...>', 'these events')
    .option('--booking <id>', "this booking's events, by its id or reference")
    .option('--since <time>', 'what arrived since then, such as 2h, 2026-08-12 or "2026-08-12 07:30"')
    .option('--until <time>', 'what arrived until then')
    .option('--current', "every upcoming booking's present state")
    .option('--from-sink <name>', 'what waits for a sink that was removed or renamed')
    .option('--sink <name>', 'only to this sink')
    .option('--source <name>', 'only from this source')
    .option('--type <type>', 'only this event type')
    .option('--dismiss', 'with --dead or --from-sink: give them up instead')
    .option('--dry-run', 'count, and change nothing')
    .addOption(previewOption())
    .addHelpText(
      'after',
      examples(
        'replay --dead --sink dispatch',
        'replay --dead --event evt_0123456789abcdef01234567 --dismiss',
        'replay --since 2h --sink crm --dry-run',
        'replay --preview replay-5f1c09a7be3d2468',
        'replay --current --sink new-dispatch',
        'replay --from-sink old-name --sink new-name',
      ),
    )
    .action(replayCommand);
}

function show(report: ReplayReport): void {
  const { dryRun, sinks, queued, skipped, recovered, repeated } = report;
  if (recovered) {
    const bookings = counted(recovered, 'bookings', 'en');
    const done = dryRun ? 'would first be' : recovered === 1 ? 'was first' : 'were first';
    print(`${bookings} from before the restore or loss of the store ${done} withdrawn from all other operators.\n`);
  }
  if (sinks.length === 0) {
    print('Nothing matches.');
    if (!dryRun) printPreviewNotes('replay', report);
    return;
  }
  printTable(
    ['SINK', 'QUEUED', 'SKIPPED', 'DISMISSED'],
    sinks.map((row) => [row.sink, row.queued, row.skipped, row.dismissed]),
  );
  if (skipped > 0) print('\nSkipped: the booking has a newer event, which replaces the skipped one.');
  for (const { sink, withoutPersonalData } of sinks.filter((row) => row.withoutPersonalData)) {
    print(
      `\nWithout personal data, although ${sink} asks for it: ${withoutPersonalData}. It has expired, was erased or was never kept.` +
        '\nThese events have `personalDataMissing`. A consumer that ignores that may blank the customer.',
    );
  }
  if (!dryRun && !repeated && queued > 0) print('\nThe gateway sends them now; `weiche status` shows the progress.');
  printPreviewNotes('replay', report);
}

async function replayCommand(options: ReplayOptions): Promise<void> {
  const { dead, current, fromSink, event, booking, sink, source, type, dryRun, preview, since, until } = options;
  const filter = { event, booking, sink, source, type, dryRun, preview, since, until };
  const previewed = preview?.split('-')[0];
  if (fromSink !== undefined || previewed === 'move') {
    if (dead || current) throw new UserError('--from-sink goes with neither --dead nor --current.', 2);
    // Where `from` is left out, the preview has it.
    await runOperation(move, { ...filter, from: fromSink as string, dismiss: options.dismiss }, options, show);
  } else if (options.dismiss || previewed === 'dismiss') {
    if (!(dead || preview) || current) throw new UserError('--dismiss needs --dead or --from-sink.', 2);
    await runOperation(dismiss, filter, options, show);
  } else await runOperation(replay, { ...filter, dead, current }, options, show);
}
