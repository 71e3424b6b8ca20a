// No list of error codes tells every fault of a whole sink from the refusal of one message. But a sink that refuses
// many messages in a row and then takes one was probably at fault itself. Those dead letters get a second try.

import { fragment } from '../script.ts';
import type { Store } from '../store.ts';

const REFUSALS_IN_A_ROW = 5;
/** The list of these refusals may name this many dead letters that have been dismissed or replayed since. */
const MAX_STALE = 1000;

/** `refusalStreak(sink)` gives the two functions that a sink's refusals and successes are reported to, in their order. */
export const REFUSAL_STREAK = fragment(`
local function refusalStreak(sink)
  local streak, due, dead = refusedInRowKey(sink), secondTriesKey(sink), deadKey(sink)
  local length = call('ZCARD', streak)
  local function refused(ref)
    length = length + call('ZADD', streak, 0, ref)
    if length > call('ZCARD', dead) + ${MAX_STALE} then length = call('ZINTERSTORE', streak, 2, streak, dead) end
  end
  local function taken()
    if length >= ${REFUSALS_IN_A_ROW} then call('ZUNIONSTORE', due, 2, due, streak) end
    if length > 0 then call('DEL', streak) end
    length = 0
  end
  return refused, taken
end`);

/** The refs of up to `limit` dead letters whose second try is due. Some may no longer be dead. */
export function readSecondTries(store: Store, sink: string, limit: number): Promise<string[]> {
  return store.redis.zrange(store.key('secondTries', sink), '0', String(limit - 1));
}

export async function removeSecondTries(store: Store, sink: string, refs: string[]): Promise<void> {
  await store.redis.zrem(store.key('secondTries', sink), refs);
}
