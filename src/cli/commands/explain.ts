import type { Command } from 'commander';
import { pino } from 'pino';
import { configuredCircumstances } from '../../bookings/circumstances.ts';
import { isOfBooking, type WeicheEvent } from '../../events/event.ts';
import { bookingSummary } from '../../events/wording/booking.ts';
import { handoverText } from '../../events/wording/handover.ts';
import { inEnglish } from '../../events/wording/reasons.ts';
import { joined } from '../../events/wording/values.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { destinationOf, openSink, type SinkSettings } from '../../gateway/config/sinks.ts';
import { UserError } from '../../platform/errors.ts';
import { Outbound } from '../../platform/outbound/outbound.ts';
import { nearest, unknownName } from '../../platform/suggestions.ts';
import { type LocalRides, offlineRides } from '../../timetable/rides/local-rides.ts';
import { describeStatus } from '../describe-status.ts';
import { changeWebhook, chooseWebhook, dryRun, type RoutedEvent } from '../dry-run.ts';
import { type ExplainedBooking, explainBooking } from '../explain-booking.ts';
import { formatTime, subjectText } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { withServices } from '../run-operation.ts';
import { type SetOption, setOption } from '../set-fields.ts';
import { oneRow, print, printJson } from '../terminal.ts';

interface ExplainOptions extends ConfigOption, JsonOption, SetOption {
  booking?: string;
  file?: string;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--file <body>', "a delivery's body, in place of a made-up sample")
    .option('--booking <id>', 'a stored booking of this source, where several have one of this id')
    .addOption(setOption())
    .addHelpText(
      'after',
      examples(
        'explain bkg_5Rt8wY',
        'explain musterstadt --set ride.line=R7 --set wheelchairUsers=0',
        'explain musterstadt --file body.json',
        'explain musterstadt booking.canceled',
      ),
    )
    .action(explain);
}

async function preview(config: Config, outbound: Outbound, name: string, event: WeicheEvent) {
  const settings = config.sinks[name] as SinkSettings;
  const head = { sink: name, type: settings.type, destination: destinationOf(settings).description, event };
  const log = pino({ level: 'silent' });
  const sink = await openSink(settings, { ...config, name, outbound, log, requestFeedRefresh: async () => {} });
  try {
    const circumstances = configuredCircumstances(config.sources, event);
    return { ...head, message: sink.preview(sink.format({ event, key: event.id, circumstances })) };
  } catch (error) {
    return { ...head, message: `A dead letter, as it cannot be formatted: ${(error as Error).message}` };
  } finally {
    await sink.close();
  }
}

function printBooking(booking: ExplainedBooking, isChanged: boolean): void {
  const { subject, source, state, holders, handovers } = booking;
  const lines = [
    `Booking ${subject} from ${source}: ${state}`,
    ...describeStatus(booking),
    `Held by: ${holders.join(', ') || 'no sink'}`,
    ...handovers.map((handover) => `Handover at ${formatTime(handover.at)}: ${handoverText(handover, 'en')}`),
  ];
  for (const line of lines) print(oneRow(line));
  print(`\nBy this file's rules, had it been booked with ${isChanged ? 'the changed' : 'its newest'} data:`);
}

async function show(config: Config, outcome: RoutedEvent & { booking?: ExplainedBooking }, options: ExplainOptions) {
  const { event, routes, booking } = outcome;
  const outbound = new Outbound(config.outbound, config.baseDir);
  const sinks = await Promise.all(outcome.sinks.map((each) => preview(config, outbound, each.sink, each.event)));
  if (options.json) return printJson({ booking, event, routes, sinks });

  if (booking) printBooking(booking, options.set !== undefined);
  else
    print(oneRow(`${event.type} from ${event.source}${event.subject ? `, ${subjectText(event)}` : ''} (${event.id})`));
  if (event.ride)
    print(oneRow(`Ride: ${joined(', ', bookingSummary(event, 'en'), event.ride.line && `line ${event.ride.line}`)}`));
  if (event.operator) print(`Operator: ${event.operator}`);
  print();
  const width = Math.max(0, ...routes.map(({ route }) => route.length));
  for (const { route, matches, reason, to } of routes) {
    print(`${matches ? '✓' : '✗'} ${route.padEnd(width)}  ${matches ? `→ ${to.join(', ')}: ` : ''}${reason}`);
  }
  if (event.test && !event.ride?.line && routes.some(({ reason }) => reason.includes('ride.'))) {
    print(
      "\nThe sample's trip is in no timetable. Try a line or a stop with --set ride.line=NAME or ride.boardingStop=NAME.",
    );
  }
  if (sinks.length === 0) print('\nNo sink would get it. It would be stored, and listed by `weiche events`.');
  for (const { sink, type, destination, message } of sinks) print(`\n── ${sink} (${type}: ${destination})\n${message}`);
  if (isOfBooking(event) && event.type !== 'booking.created') {
    print('\nA sink that holds this booking would also get this event, whatever the conditions say.');
  }
}

/** `name` is a booking's id or reference, or with `--booking` its source. */
async function readStored(config: Config, name: string, rides: LocalRides, options: ExplainOptions) {
  const booking = options.booking === undefined ? { booking: name } : { booking: options.booking, source: name };
  try {
    return await withServices(options, (services) => explainBooking(services, booking, options.set ?? [], rides));
  } catch (error) {
    if (options.booking !== undefined || !(error instanceof UserError) || error.exitCode === 2) throw error;
    const sources = Object.keys(config.sources);
    const asSource = unknownName('source', name, sources).message;
    // A mistyped source is wrong usage. Anything else was meant as a booking.
    const exitCode = nearest(name, sources) === undefined ? 1 : 2;
    throw new UserError(`${asSource}\nNor can it be explained as a booking: ${error.message}`, exitCode);
  }
}

async function explain(name: string, type: string | undefined, options: ExplainOptions): Promise<void> {
  const config = await loadConfig(options.config);
  const rides = await offlineRides(config);
  const isWebhook = type !== undefined || options.file !== undefined;
  if (isWebhook && options.booking !== undefined)
    throw new UserError('--booking goes with neither a type nor --file.', 2);
  if (options.booking !== undefined || !(isWebhook || Object.hasOwn(config.sources, name))) {
    return show(config, await readStored(config, name, rides, options), options);
  }

  const webhook = changeWebhook(await chooseWebhook(config, name, type, options.file), options.set ?? [], rides);
  const outcome = dryRun(config, webhook, rides);
  if (outcome.kind === 'unreadable')
    throw new UserError(`This body would be quarantined: ${inEnglish(outcome.cause)}.`);
  if (outcome.kind === 'event') return show(config, outcome, options);
  return options.json
    ? printJson({ ping: true })
    : print('A ping is answered with 200, and neither stored nor routed.');
}
