import { MEGABYTE } from '../../platform/format.ts';
import { readRecords } from '../../store/events/event-records.ts';
import type { Store } from '../../store/store.ts';
import { type EventSummary, summaryOf } from '../event-summary.ts';
import { MAX_PER_PAGE } from '../fields.ts';
import { decodeCursor, encodeCursor, type Place } from './cursors.ts';
import { type EventFilter, testOf } from './filter.ts';
import { chooseScan } from './scans.ts';

// Limits for one request, so that it is quick and does not slow down the webhooks that share Redis with it.
const MAX_EXAMINED = 2000;
export const MAX_BYTES_READ = 4 * MEGABYTE;
const MIN_BATCH = 100;

interface Paging {
  limit: number;
  before?: string;
  after?: string;
}

/** One page of results. `sources` are the configured ones, at which a booking's id is looked up. */
export async function searchEvents(
  store: Store,
  sources: string[],
  { limit, before, after, ...filter }: EventFilter & Paging,
) {
  const step = after === undefined ? -1 : 1;
  const from = decodeCursor(after ?? before);
  const scan = await chooseScan(store, sources, filter, { step, from, batchSize: Math.max(MIN_BATCH, limit + 1) });
  const passes = testOf(filter);
  const found = new Map<string, EventSummary>();
  const examined: Place[] = [];
  let bytes = 0;

  /** Returns whether it stopped before the end of the scan. */
  async function collect(): Promise<boolean> {
    for await (const batch of scan.batches) {
      const records = readRecords(
        store,
        batch.map(({ id }) => id),
      );
      for (const { place } of batch) {
        if (examined.length >= MAX_EXAMINED || bytes >= MAX_BYTES_READ) return true;
        const record = (await records.next()).value;
        const event = record && summaryOf(record);
        if (event && passes(event) && scan.accepts(event, place)) {
          if (found.size === limit) return true;
          found.set(event.id, event);
        }
        examined.push(place);
        bytes += record?.bytes ?? 0;
      }
    }
    return false;
  }

  const hasMore = await collect();
  const [first, last = from] = [examined[0], examined.at(-1)];
  const events = [...found.values()];
  if (step > 0) {
    const newest = hasMore ? last : (scan.top ?? last);
    return { events: events.reverse(), older: first && encodeCursor(first), newer: encodeCursor(newest), hasMore };
  }
  const newest = (before === undefined ? scan.top : undefined) ?? first ?? from;
  return { events, older: hasMore ? encodeCursor(last) : undefined, newer: encodeCursor(newest), hasMore };
}

/** Every event that a search lists, over all its pages, newest first. */
export async function* matchingEvents(
  store: Store,
  sources: string[],
  filter: EventFilter,
): AsyncGenerator<EventSummary> {
  let before: string | undefined;
  do {
    const page = await searchEvents(store, sources, { ...filter, limit: MAX_PER_PAGE, before });
    yield* page.events;
    before = page.older;
  } while (before);
}
