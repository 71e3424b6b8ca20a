import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasHadFirstRun, type Installation } from '../../bookings/reconcile/first-run.ts';
import { localDate } from '../../events/calendar.ts';
import { inEnglish } from '../../events/wording/reasons.ts';
import { RufbusleApi } from '../../intake/sources/rufbusle/api-client.ts';
import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import type { Page } from '../../intake/sources/rufbusle/api-pages.ts';
import type { ApiSettings } from '../../intake/sources/rufbusle/api-settings.ts';
import { checkAssumptions } from '../../intake/sources/rufbusle/check-assumptions.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { MEGABYTE } from '../../platform/format.ts';
import { httpGet } from '../../platform/outbound/http-get.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import { type Check, compareClock, type Finding, failed, ok, scratchFolder, warning } from './check.ts';

/** Fits a typical Rufbus feed or an error page. A larger download is cut off: it has shown that the feed is there. */
const FEED_SAMPLE_BYTES = 2 * MEGABYTE;
const BACKOFF_MS = 100;
const CLOCK_TIMEOUTS = { headersMs: 10_000, idleMs: 10_000, totalMs: 10_000 };

/** Bypasses the shared request budget, which lives in Redis, and Redis may be broken. Its margin covers these few. */
const UNBUDGETED = { take: async () => {}, exhausted: async () => {} };

function* readability(what: 'stops' | 'bookings', page: Page<unknown, unknown> | undefined): Generator<Finding> {
  yield ok(`The key may read ${what}.`);
  const [first, ...others] = page?.malformed ?? [];
  if (!first) return;
  yield (page?.items.length === 0 ? failed : warning)(
    `${others.length + 1} of the first ${what} cannot be read (${inEnglish(first.cause)}). Name the API's fields under api.${what}.`,
  );
}

async function* tryStops(api: RufbusleApi, signal: AbortSignal): AsyncGenerator<Finding> {
  yield* readability('stops', (await api.stops({ signal }).next()).value);
}

async function* tryBookings(api: RufbusleApi, signal: AbortSignal): AsyncGenerator<Finding> {
  for await (const page of api.bookings(localDate(Date.now()), localDate(Date.now(), 1), { signal })) {
    yield* readability('bookings', page);
    if (page.outsideWindow > 0) {
      yield warning('The API ignores the dates asked for. Check api.bookings.fromParameter and toParameter.');
    }
    if (page.items.length > 0 && page.items.every(({ mayBeCanceled }) => mayBeCanceled)) {
      yield failed(
        'No booking has the field `canceled`. Set api.bookings.fields.canceled or api.bookings.statuses.canceled.',
      );
    }
    const unknown = new Set(page.items.flatMap(({ unknownStatus }) => unknownStatus ?? []));
    if (unknown.size > 0)
      yield warning(`Give these a meaning under api.bookings.statuses: ${[...unknown].join(', ')}.`);
    return;
  }
}

async function* tryFeed(api: RufbusleApi, signal: AbortSignal): AsyncGenerator<Finding> {
  const path = join(scratchFolder(), 'feed.zip');
  try {
    const { kind } = await api.downloadFeed({ path, maxBytes: FEED_SAMPLE_BYTES, signal });
    if (kind === 'missing') {
      yield failed('The API has no feed. Activate a timetable in the Stadt-Admin, or check api.feed.path.');
    } else if ((await readFile(path, 'latin1')).startsWith('PK')) yield ok('The key may read the feed.');
    else yield failed('The feed is no zip file. Check api.feed.path, and any proxy in between.');
  } catch (error) {
    if (!(error instanceof ApiError && error.code === 'TOO_LARGE')) throw error;
    yield ok('The key may read the feed. It is large, and was not downloaded.');
  }
}

async function* tryAssumptions(api: RufbusleApi, signal: AbortSignal): AsyncGenerator<Finding> {
  const doubts = checkAssumptions(await api.openapi({ signal }), api.settings);
  if (doubts.length === 0) yield ok('openapi.json confirms the assumptions.');
  for (const { kind, setting, message } of doubts) {
    yield kind === 'mismatch'
      ? failed(`By openapi.json, ${message}. Change ${setting}.`)
      : warning(`In openapi.json, ${message}. Ask RufBusle whether ${setting} is right.`);
  }
}

/** Even a refusal has a Date header, so the request is sent without the key. */
async function* tryClock({ url }: ApiSettings, outbound: Outbound, signal: AbortSignal): AsyncGenerator<Finding> {
  const dispatcher = await outbound.dispatcher();
  const request = { url: `${url}/api/v1/openapi.json`, dispatcher, timeouts: CLOCK_TIMEOUTS, signal };
  const readDate = () =>
    httpGet(request, async ({ header }) => Date.parse(header('date') ?? '') + Number(header('age') ?? 0) * 1000);
  yield await compareClock("RufBusle's API", readDate).catch(() =>
    warning('The clock was not compared, as the API did not answer. Fix that first.'),
  );
}

export function firstRunCheck(source: string, reconcile: ReconcileSettings | false, installation: Installation): Check {
  const advice =
    'The first run is over, so `firstRun: record` has no effect any more. Remove it: on a new dataDir it would hide bookings.';
  const isLeftOver = () => reconcile && reconcile.firstRun === 'record' && hasHadFirstRun(installation, source);
  return { name: `reconcile ${source}`, run: () => (isLeftOver() ? [warning(advice)] : []) };
}

/** An API key may be allowed to read one endpoint and not another, so each is checked. */
export function apiChecks(source: string, settings: ApiSettings, hasFeed: boolean, outbound: Outbound): Check[] {
  const trials = {
    stops: tryStops,
    bookings: tryBookings,
    ...(hasFeed && { feed: tryFeed }),
    assumptions: tryAssumptions,
  };
  const checks = Object.entries(trials).map(
    ([name, trial]): Check => ({
      name: `api ${source}: ${name}`,
      async *run(signal) {
        let isDeprecated = false;
        const onDeprecation = () => {
          isDeprecated = true;
        };
        try {
          yield* trial(
            new RufbusleApi(settings, { outbound, budget: UNBUDGETED, backoffMs: BACKOFF_MS, onDeprecation }),
            signal,
          );
        } catch (error) {
          if (!(error instanceof ApiError && error.status === undefined)) throw error;
          yield failed(`${error.message}. Check api.url, the firewall, outbound.proxy and outbound.ca.`);
        }
        if (isDeprecated) yield warning('RufBusle has deprecated this endpoint. Look for a newer release of Weiche.');
      },
    }),
  );
  return [...checks, { name: `api ${source}: clock`, run: (signal) => tryClock(settings, outbound, signal) }];
}
