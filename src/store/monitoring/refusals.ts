import type { Reason } from '../../platform/reason.ts';
import { Documents } from '../documents.ts';
import { script } from '../script.ts';
import type { Store } from '../store.ts';
import { COUNTERS } from './counters.ts';

/** By source: when its last correctly signed ping came, by Redis's clock. */
export const lastPings = (store: Store) => new Documents<number>(store, 'pings');

export async function recordPing(store: Store, source: string): Promise<void> {
  await lastPings(store).write(source, await store.now());
}

const MAX_KEPT = 200;

/** Requests of one kind that were turned away at about one time. Nothing of what they carried is kept. */
export interface Refusal {
  at: string;
  /** Absent where the address named no source. */
  source?: string;
  status: number;
  cause: string;
  detail: Reason;
  count: number;
}

const recordScript = script(
  'frees',
  COUNTERS,
  `call('LPUSH', refusalsKey(), ARGV[2])
call('LTRIM', refusalsKey(), 0, ${MAX_KEPT - 1})
for _, counter in ipairs(input.counters) do count(counter, input.count) end
saveCounts()`,
);

export async function recordRefusal(store: Store, refusal: Refusal, counters: string[]): Promise<void> {
  await store.run(recordScript, { counters, count: refusal.count }, [JSON.stringify(refusal)]);
}

/** Newest first. */
export async function readRefusals(store: Store): Promise<Refusal[]> {
  return (await store.redis.lrange(store.key('refusals'), 0, -1)).map((text) => JSON.parse(text) as Refusal);
}
