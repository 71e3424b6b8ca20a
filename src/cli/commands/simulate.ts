import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { TEST_PREFIX } from '../../events/event-types.ts';
import { bookingSummary, needsWheelchair } from '../../events/wording/booking.ts';
import { joined } from '../../events/wording/values.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { destinationOf } from '../../gateway/config/sinks.ts';
import { errorCode, UserError } from '../../platform/errors.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { every, ifInTime } from '../../platform/timers.ts';
import { formatTime } from '../format.ts';
import { type ConfigOption, examples } from '../options.ts';
import { withServices } from '../run-operation.ts';
import { catchUp, chooseSource, findEndpoint, reconcile, type SimulatedSource } from '../simulate/connect.ts';
import { Random } from '../simulator/random.ts';
import { Simulator, type SimulatorOptions } from '../simulator/simulator.ts';
import { type Happening, Traffic } from '../simulator/traffic.ts';
import { confirm, isInteractive, print, printable } from '../terminal.ts';

interface SimulateOptions extends ConfigOption {
  rate: string;
  count?: string;
  real?: boolean;
  yes?: boolean;
}

const MAX_RATE = 6000;
const RECONCILE_PAUSE_MS = 2000;
const LAST_WEBHOOKS_MS = 10_000;
/** RufBusle's minutes between attempts become seconds, which is enough to restart a gateway. */
const RETRY_TIME_SCALE = 1 / 60;
const API_EXAMPLE = 'api: { url: "http://127.0.0.1:8090", key: simulator }';

export function define(command: Command): void {
  command
    .option('--rate <number>', 'events a minute', '30')
    .option('--count <number>', 'end after this many bookings have come to their ends (default: go on until Ctrl-C)')
    .option('--real', 'do not mark the bookings as tests; with the API, they then also change and are handed over')
    .option('-y, --yes', 'do not ask before reaching outside sinks')
    .addHelpText(
      'after',
      `\nIt also serves RufBusle's API, with stops and timetable, if the source has\n  ${API_EXAMPLE}\n` +
        examples('simulate', 'simulate musterstadt --rate 600 --count 50', 'simulate --real'),
    )
    .action(simulate);
}

function wholeNumber(option: string, text: string, max = Number.MAX_SAFE_INTEGER): number {
  if (!/^[1-9]\d*$/.test(text)) throw new UserError(`${option} takes a whole number above zero.`, 2);
  if (Number(text) > max) throw new UserError(`${option} takes at most ${max}.`, 2);
  return Number(text);
}

async function askFirst(config: Config, source: SimulatedSource, { real, yes }: SimulateOptions): Promise<void> {
  if (real && source.api === 'elsewhere') {
    const problem = `The source "${source.name}" has the API of a real RufBusle, so its rides are real too.`;
    throw new UserError(`${problem} Leave out --real, or use a configuration for development.`, 2);
  }
  const outside = Object.entries(config.sinks).flatMap(([name, settings]) => {
    const { outside, description } = destinationOf(settings);
    return outside ? `  ${name}: ${description}` : [];
  });
  if (yes || outside.length === 0 || !(real || isInteractive())) return;
  const warning = `Made-up bookings, ${real ? 'NOT ' : ''}marked as tests, may reach:\n${outside.join('\n')}`;
  if (!isInteractive()) throw new UserError(`${warning}\nAdd --yes to send them.`, 2);
  if (!(await confirm(`${warning}\nStart?`))) throw new UserError('Nothing was sent.');
}

function startSimulator({ api }: SimulatedSource, options: SimulatorOptions): Promise<Simulator> {
  const served = typeof api === 'object' ? api : undefined;
  return Simulator.start({ ...options, ...served }).catch((error) => {
    const problem = `The simulator cannot serve its API on port ${served?.port} (${errorCode(error)}).`;
    throw new UserError(`${problem} Is another one running? Otherwise choose a free port in \`api.url\`.`);
  });
}

function hintFor({ name, api, feeds }: SimulatedSource, real = false): string | undefined {
  if (api === 'elsewhere')
    return "The source's API is not the simulator's, so stops and trips are unknown to the gateway.";
  const missing = joined(
    '\n',
    api === 'none' && `  to the source:  ${API_EXAMPLE}`,
    feeds.length === 0 && `  to the sinks:   timetable: { type: gtfs, source: ${name} }`,
    feeds.length === 0 && '  to the routes:  - { name: refetch, events: feed.updated, to: timetable }',
  );
  if (missing) return `For stop names, lines and times, add this and restart the gateway:\n${missing}`;
  return real ? undefined : 'Test bookings never change. For changes and handovers, add --real.';
}

function show(happening: Happening, { district }: Simulator): void {
  const line = (text: string) => print(`${formatTime(Date.now()).slice(11)}  ${happening.kind.padEnd(9)}  ${text}`);
  if (happening.kind === 'timetable') line(`${happening.trip.id} leaves later`);
  else {
    const data = happening.booking;
    const nameOf = (stop: string) => district.stops.find(({ id }) => id === stop)?.name;
    const ride = { boardingStop: nameOf(data.boardingStopId), alightingStop: nameOf(data.alightingStopId) };
    const summary = joined(', ', bookingSummary({ data, ride }, 'en'), needsWheelchair({ data }) && 'wheelchair');
    line(`${data.id}  ${data.transportMode.padEnd(4)}  ${summary}`);
  }
}

const warn = (text: string) => console.error(printable(text));

/** A second signal changes nothing: under `npx`, one Ctrl-C arrives twice. */
function endOnSignal(): AbortController {
  const ending = new AbortController();
  const end = () => ending.abort();
  process.on('SIGINT', end).on('SIGTERM', end).on('SIGHUP', end);
  // Writing fails once the reader of a pipe has exited.
  process.stdout.on('error', end);
  return ending;
}

async function simulate(given: string | undefined, options: SimulateOptions): Promise<void> {
  const pauseMs = MINUTE_MS / wholeNumber('--rate', options.rate, MAX_RATE);
  const count = options.count === undefined ? Number.POSITIVE_INFINITY : wholeNumber('--count', options.count);
  const { real = false } = options;
  const config = await loadConfig(options.config);
  const source = chooseSource(config, given);
  await askFirst(config, source, options);
  const endpoint = await findEndpoint(config, source.name);

  // Each run has ids of its own, since the gateway remembers those of the last as closed.
  const seed = randomInt(2 ** 47);
  const webhooks = { ...endpoint, secret: source.secret, timeScale: RETRY_TIME_SCALE };
  const simulator = await startSimulator(source, { seed, idPrefix: real ? '' : TEST_PREFIX, webhooks });
  try {
    print(`Simulating RufBusle at ${endpoint.url}, with ${real ? 'unmarked' : 'test'} bookings. Ctrl-C ends it.`);
    const hasApi = typeof source.api === 'object';
    if (hasApi) {
      print(`Its API is at ${simulator.api.url}. Waiting for the gateway to read it …`);
      await withServices(options, (services) => catchUp(services, source, simulator));
    }
    const hint = hintFor(source, real);
    print(hint && `${hint}\n`);
    const withChanges = real && hasApi;
    const withTimetables = withChanges && source.feeds.length > 0;
    const traffic = new Traffic(simulator, new Random(`${seed}/traffic`), { count, withChanges, withTimetables });
    await play(traffic, simulator, pauseMs, () =>
      withServices(options, (services) => reconcile(services, source.name)),
    );
  } finally {
    await simulator.close();
  }
}

/** RufBusle has no webhook for a change, so `compare` has the gateway look for it, long before its schedule would. */
async function play(traffic: Traffic, simulator: Simulator, pauseMs: number, compare: () => Promise<void>) {
  const { webhooks } = simulator;
  const ending = endOnSignal();
  const { signal } = ending;
  let refusal: number | undefined;
  webhooks.settings.onAttempt = ({ body }, status) => {
    if (status === 401 || status === 404) {
      refusal = status;
      ending.abort();
    } else if (status < 200 || status >= 300) {
      const result = status ? `was answered with ${status}` : 'got no answer';
      warn(`${joined(' ', body.type, body.data.id)} ${result}. Like RufBusle, the simulator tries eight times.`);
    }
  };
  let hasChanges = false;
  const compareChanges = async () => {
    if (!hasChanges) return;
    hasChanges = false;
    await compare();
  };
  const stopComparing = every(RECONCILE_PAUSE_MS, compareChanges, (error) => warn(error.message));

  while (!signal.aborted) {
    const happening = traffic.step();
    show(happening, simulator);
    hasChanges ||= happening.kind === 'changed';
    if (traffic.isOver) break;
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
  if (!refusal) for (const happening of traffic.cancelOpen()) show(happening, simulator);
  const finished = Promise.all([stopComparing(), webhooks.settled()]);
  if (!refusal) await ifInTime(LAST_WEBHOOKS_MS, finished);
  if (refusal)
    throw new UserError(`The gateway answered ${refusal}: it runs with another secret or source. Restart it.`);

  const { ledger } = webhooks;
  const taken = ledger.filter(({ outcome }) => outcome === 'acknowledged').length;
  if (taken < ledger.length) throw new UserError(`The gateway took only ${taken} of ${ledger.length} webhooks.`);
  print(`\nThe gateway took all ${taken} webhooks, and no booking is left open.`);
}
