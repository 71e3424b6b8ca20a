import { COUNTING } from './counters.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';

const MOST_KEPT = 200;

/** Requests of one kind that were turned away at about one time. Nothing of what they carried is kept. */
export interface Refusal {
  at: string;
  /** Absent where the address named no source. */
  source?: string;
  status: number;
  cause: string;
  detail: string;
  count: number;
}

const recordScript = script(
  'frees',
  `${COUNTING}
call('LPUSH', refusalsKey(), ARGV[2])
call('LTRIM', refusalsKey(), 0, ${MOST_KEPT - 1})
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
