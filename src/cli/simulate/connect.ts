// Between the simulator, which knows nothing of Weiche, and a running gateway.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Dispatcher, request } from 'undici';
import { ownListener } from '../../admin/doctor/own-listener.ts';
import { TEST_PREFIX } from '../../events/event-types.ts';
import type { Config } from '../../gateway/config/schema.ts';
import type { Services } from '../../gateway/services.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import type { ApiSettings } from '../../intake/sources/rufbusle/api-settings.ts';
import { errorCode, UserError } from '../../platform/errors.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { SYNC_MS } from '../../timetable/rides/look-ups.ts';
import { FETCH_STOPS } from '../../timetable/rides/shared-stops.ts';
import { isGtfs } from '../../timetable/sink/kind.ts';
import type { Simulator } from '../simulator/simulator.ts';

const TIMEOUT_MS = 10_000;
const CHECK_MS = 100;

export interface SimulatedSource {
  name: string;
  secret: string;
  /** Where the gateway expects the API. `elsewhere` is taken for the real RufBusle. */
  api: { port: number; key: string } | 'elsewhere' | 'none';
  /** The `gtfs` sinks that fetch from the simulator. */
  feeds: string[];
}

function apiOf(api: ApiSettings | undefined): SimulatedSource['api'] {
  if (!api) return 'none';
  const port = /^http:\/\/(?:127\.0\.0\.1|localhost):(\d+)$/.exec(api.url)?.[1];
  return port ? { port: Number(port), key: api.key } : 'elsewhere';
}

export function chooseSource({ sources, sinks }: Config, given: string | undefined): SimulatedSource {
  const towns = Object.keys(sources).filter((name) => hasRides(sources[name]));
  if (given !== undefined && !Object.hasOwn(sources, given)) throw unknownName('source', given, Object.keys(sources));
  if (given === undefined && towns.length > 1) throw new UserError(`Name the source: ${towns.join(', ')}.`, 2);
  const name = given ?? towns[0] ?? '';
  const settings = sources[name];
  if (!hasRides(settings))
    throw new UserError('Only a source with `type: rufbusle` can be simulated. For others there is `weiche send`.', 2);
  const [secret] = settings.secret;
  if (!secret) throw new UserError(`The source "${name}" has no secret to sign with.`, 2);
  const api = apiOf(settings.api);
  const feeds = Object.entries(sinks).flatMap(([sink, each]) => (isGtfs(each) && each.source === name ? sink : []));
  return { name, secret, api, feeds: typeof api === 'object' ? feeds : [] };
}

/** The source's webhook address, once the gateway has answered there. */
export async function findEndpoint(config: Config, source: string): Promise<{ url: string; dispatcher: Dispatcher }> {
  if (config.listen.port === 0) throw new UserError('`listen` has port 0, so the gateway cannot be found.', 2);
  const { url, dispatcher } = await ownListener(config);
  try {
    const { body } = await request(`${url}/healthz`, { dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
    await body.dump();
  } catch (error) {
    throw new UserError(`No answer from ${url} (${errorCode(error)}). Is \`weiche serve\` running?`);
  }
  return { url: `${url}/hooks/${source}`, dispatcher };
}

export async function reconcile({ reconciler }: Services, source: string): Promise<void> {
  const { error } = reconciler.sources.has(source) ? await reconciler.runNow(source) : {};
  if (error) throw new UserError(`Reconciling ${source} failed. ${error}`);
}

/**
 * A gateway that started before the simulator found no API, and would try again only much later. This has it fetch
 * everything now, so that even the first booking has its stops, line and time.
 */
export async function catchUp(services: Services, { name, feeds }: SimulatedSource, { district }: Simulator) {
  const { tasks, rides } = services;
  await tasks.request(FETCH_STOPS, name);
  for (const sink of feeds) {
    const { result, detail } = await services.feeds.refresh(sink);
    if (result !== 'published' && result !== 'unchanged')
      throw new UserError(`The simulator's timetable was not published at "${sink}": ${detail}`);
  }
  await reconcile(services, name);
  const sample = { id: TEST_PREFIX, boardingStopId: district.stops[0]?.id };
  const deadline = performance.now() + TIMEOUT_MS;
  for (await rides.refresh(); !rides.lookUp(name, sample); await rides.refresh()) {
    if (performance.now() > deadline)
      throw new UserError("The gateway did not fetch the simulator's stops. Was it restarted after `api` was added?");
    await sleep(CHECK_MS);
  }
  // This process has them now, and each node looks for them that often.
  await sleep(SYNC_MS + CHECK_MS);
}
