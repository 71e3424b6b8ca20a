// The bookings that someone has to look at, by kind and source. A commit keeps these lists in step with each booking's
// own `attention`. A booking counts only while it is coming, so each entry bears the time at which that ends.

import { ATTENTION, type Attention } from '../../events/booking.ts';
import { script } from '../script.ts';
import type { Store } from '../store.ts';

export interface AttentionList {
  source: string;
  kind: Attention;
  /** How many coming bookings are on it. */
  count: number;
  /** The soonest first. */
  ids: string[];
}

const readScript = script(
  'reads',
  `local lists = {}
for _, source in ipairs(input.sources) do
  for _, kind in ipairs(input.kinds) do
    local key = attentionKey(kind .. ':' .. source)
    local count = call('ZCOUNT', key, input.from, '+inf')
    if count > 0 then
      local ids = call('ZRANGEBYSCORE', key, input.from, '+inf', 'LIMIT', 0, input.limit)
      lists[#lists + 1] = cjson.encode({ source = source, kind = kind, count = count, ids = ids })
    end
  end
end
return lists`,
);

/** The sources' lists that have coming bookings, each with the ids of the first `limit`. */
export async function readAttention(store: Store, sources: string[], limit = -1): Promise<AttentionList[]> {
  const lists = await store.run<string[]>(readScript, { sources, kinds: ATTENTION, limit, from: String(Date.now()) });
  return lists.map((list) => JSON.parse(list));
}

export async function forgetPastAttention(store: Store, source: string): Promise<void> {
  const forget = (kind: Attention) =>
    store.redis.zremrangebyscore(store.key('attention', `${kind}:${source}`), '-inf', `(${Date.now()}`);
  await Promise.all(ATTENTION.map(forget));
}
