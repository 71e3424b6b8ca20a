import { BULK, fragment } from '../script.ts';
import type { Store } from '../store.ts';

/** What was counted in each of the last minutes, the present one included. Oldest first. */
export async function readMinutes(store: Store, now: number, count: number): Promise<Record<string, number>[]> {
  const last = Math.floor(now / 60_000);
  const first = last - count + 1;
  const minutes = Array.from({ length: count }, (): Record<string, number> => ({}));
  const firstHour = Math.floor(first / 60);
  const hours = Array.from({ length: Math.floor(last / 60) - firstHour + 1 }, (_, index) => firstHour + index);
  await Promise.all(
    hours.map(async (hour) => {
      for (const [field, value] of Object.entries(await store.redis.hgetall(store.key('minutes', String(hour))))) {
        const [minute, what = ''] = field.split(':');
        const counts = minutes[hour * 60 + Number(minute) - first];
        if (counts) counts[what] = Number(value);
      }
    }),
  );
  return minutes;
}

/** Counters are named `<what>:<source, sink or route>`. */
export type Counted =
  | 'webhook'
  | 'stored'
  | 'duplicate'
  | 'quarantined'
  | 'unrouted'
  | 'conditionFailed'
  | 'refused'
  | 'badSignature'
  | 'delivered'
  | 'failed'
  | 'dead'
  | 'skipped';

export function counter(what: Counted, owner: string): string {
  return `${what}:${owner}`;
}

const CHART_HOURS = 25;

/** `count(counter, by)` as often as needed, then `saveCounts()` once. */
export const COUNTERS = fragment(
  BULK,
  `
local counts = {}
local function count(counter, by) counts[counter] = (counts[counter] or 0) + (by or 1) end
local function saveCounts()
  if not next(counts) then return end
  local hour, minute, times = minutesKey(digits(now / 3600000)), digits(now / 60000 % 60), {}
  for counter, by in pairs(counts) do
    call('HINCRBY', totalsKey(), counter, digits(by))
    call('HINCRBY', hour, minute .. ':' .. string.match(counter, '^[^:]+'), digits(by))
    pushPair(times, counter, nowText)
  end
  bulk('HSET', lastCountedKey(), times)
  call('EXPIRE', hour, '${CHART_HOURS * 3600}', 'NX')
end`,
);

export interface Counters {
  total(what: Counted, owner: string): number;
  /** When it last rose, in milliseconds. */
  last(what: Counted, owner: string): number | undefined;
  /** All for which it was ever counted, whether they are still configured or not. */
  owners(what: Counted): string[];
}

export async function readCounters(store: Store): Promise<Counters> {
  const [totals, last] = await Promise.all([
    store.redis.hgetall(store.key('totals')),
    store.redis.hgetall(store.key('lastCounted')),
  ]);
  return {
    total: (what, owner) => Number(totals[counter(what, owner)] ?? 0),
    last: (what, owner) => Number(last[counter(what, owner)]) || undefined,
    owners(what) {
      const prefix = counter(what, '');
      return Object.keys(totals).flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
    },
  };
}
