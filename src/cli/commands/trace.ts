import type { Command } from 'commander';
import { perform } from '../../admin/operation.ts';
import { revealEvent, showEvent } from '../../admin/operations/events.ts';
import { type TracedEvent, trace } from '../../admin/operations/trace.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { bookingSummary } from '../../events/wording/booking.ts';
import { answerText } from '../../events/wording/confirmation.ts';
import { causeText, handoverText } from '../../events/wording/handover.ts';
import { joined } from '../../events/wording/values.ts';
import { describeStatus } from '../describe-status.ts';
import { formatTime, printTable, typeText } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { COMMAND_LINE, withServices } from '../run-operation.ts';
import { oneRow, print, printJson } from '../terminal.ts';

interface TraceOptions extends ConfigOption, JsonOption {
  source?: string;
  payload?: boolean;
  personalData?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--source <name>', 'where several sources have a booking of this id')
    .option('--payload', 'show the events in full, without personal data')
    .option('--personal-data', 'show the events in full, with personal data; asking is recorded')
    .addHelpText(
      'after',
      examples('trace bkg_5Rt8wY', 'trace BB-7K3D9Q', 'trace evt_0123456789abcdef01234567 --payload'),
    )
    .action(traceCommand);
}

const ATTEMPTS = { retry: 'attempt failed', down: 'sink was down', refused: 'refused for good' };

function originText({ origin, madeFor, isByHand }: TracedEvent): string | undefined {
  if (madeFor) return `made by Weiche (${causeText(madeFor, 'en')})`;
  if (isByHand) return 'by an administrator, to settle a doubt';
  return origin === 'webhook' ? undefined : `by ${origin}`;
}

const rideText = (ride: WeicheEvent['ride']) => joined(', ', bookingSummary({ ride }, 'en'), ride?.line) || 'unknown';

function printEvent(event: TracedEvent & { event?: WeicheEvent }): void {
  const { id, source, occurredAt, reference, operator, handover, rideBefore, routes, steps, sinks } = event;
  const about = joined(', ', `from ${source}`, originText(event), reference);
  print(`\n── ${oneRow(`${typeText(event)} (${id}) ${about}; occurred ${formatTime(occurredAt)}`)}`);
  if (handover) print(`Handover: ${handoverText(handover, 'en')}`);
  else if (operator) print(`${event.withdrawn ? 'Withdrawn from' : 'Operator'}: ${operator}`);
  if (rideBefore) print(oneRow(`Ride: ${rideText(event.ride)}; before: ${rideText(rideBefore)}`));
  const results = routes.map(({ route, result }) => `${route} ${result}`).join(', ');
  if (results || !event.madeFor) print(`Routes: ${results || 'none takes such an event'}`);
  print();
  printTable(
    ['TIME', 'WHAT', 'SINK', 'DETAIL'],
    steps.map(({ at, kind, sink, status, reason, reply, note, cause, to, operator = '', via }) => [
      ...[formatTime(at), status ? ATTEMPTS[status] : kind, sink],
      kind === 'confirmed' || kind === 'declined'
        ? answerText({ status: kind, operator, via }, 'en')
        : joined(': ', reason, reply, note, cause, to && `to ${to}`),
    ]),
  );
  print();
  printTable(
    ['SINK', 'STATE', 'WHY'],
    sinks.map(({ sink, state, why }) => [
      ...[sink, state.replace('-', ' ')],
      joined(': ', joined(' ', why?.text, why?.routes && `(${why.routes.join(', ')})`), why?.detail),
    ]),
  );
  if (event.event) print(`\n${JSON.stringify(event.event, null, 2)}`);
}

async function traceCommand(id: string, options: TraceOptions): Promise<void> {
  const result = await withServices(options, async (services) => {
    const traced = await perform(trace, services, { id, source: options.source }, COMMAND_LINE);
    if (!options.payload && !options.personalData) return traced;
    const inFull = options.personalData ? revealEvent : showEvent;
    const events = traced.events.map(async (each) => {
      const { event, personalData } = await perform(inFull, services, { id: each.id }, COMMAND_LINE);
      return { ...each, event, personalData };
    });
    return { ...traced, events: await Promise.all(events) };
  });
  if (options.json) return printJson(result);
  for (const booking of result.bookings) {
    print(oneRow(`Booking ${booking.subject} from ${booking.source}: ${booking.state ?? 'state unknown'}`));
    for (const line of describeStatus(booking)) print(oneRow(line));
  }
  if (result.omitted > 0) print(`${result.omitted} older events are left out; \`weiche events\` lists all.`);
  if (result.events.length === 0) print('Its events are past their retention.');
  for (const event of result.events) printEvent(event);
}
