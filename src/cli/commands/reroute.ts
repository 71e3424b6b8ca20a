import type { Command } from 'commander';
import type * as z from 'zod';
import { type ReroutedBooking, reroute } from '../../admin/operations/operators.ts';
import { moveText, sinksToldText } from '../../events/wording/handover.ts';
import { counted } from '../../events/wording/values.ts';
import { formatTime, printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { previewOption, printPreviewNotes } from '../previews.ts';
import { runOperation } from '../run-operation.ts';
import { print } from '../terminal.ts';

interface RerouteOptions extends ConfigOption, JsonOption {
  dryRun?: boolean;
  preview?: string;
  source?: string;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--dry-run', 'list the bookings that would move, and change nothing')
    .addOption(previewOption())
    .option('--source <name>', 'only from this source')
    .addHelpText(
      'after',
      examples('reroute --dry-run --config next.yaml', 'reroute --preview reroute-5f1c09a7be3d2468', 'reroute'),
    )
    .action(rerouteCommand);
}

function rowOf({ source, subject, reference, startsAt, rideDate, ride, isRideChanged, ...move }: ReroutedBooking) {
  return [
    reference ? `${subject} (${reference})` : subject,
    source,
    startsAt ? formatTime(startsAt).slice(0, 16) : rideDate,
    ride?.line,
    [ride?.boardingStop, ride?.alightingStop].filter(Boolean).join(' – '),
    moveText(move, 'en'),
    `${isRideChanged ? 'new time, line or stop: ' : ''}${sinksToldText(move.sinks, 'en') || 'nothing is sent'}`,
  ];
}

function show(report: z.output<typeof reroute.output>): void {
  const { dryRun, bookings, preview } = report;
  if (bookings.length === 0) {
    const isConfirmed = !dryRun && preview !== undefined;
    print(isConfirmed ? 'No booking was rerouted.' : 'No coming booking needs to move.');
    if (isConfirmed) printPreviewNotes('reroute', report);
    return;
  }
  printTable(['BOOKING', 'SOURCE', 'TIME', 'LINE', 'STOPS', 'OPERATOR', 'SINKS'], bookings.map(rowOf));
  print(`\n${dryRun ? 'This would reroute' : 'Rerouted'} ${counted(bookings.length, 'bookings', 'en')}.`);
  const stranded = bookings.filter(({ from, to }) => from !== undefined && to === undefined).length;
  if (stranded > 0) print(`That leaves ${counted(stranded, 'bookings', 'en')} without any operator.`);
  printPreviewNotes('reroute', report);
}

async function rerouteCommand(options: RerouteOptions): Promise<void> {
  const { dryRun, preview, source } = options;
  await runOperation(reroute, { dryRun, preview, source }, options, show);
}
