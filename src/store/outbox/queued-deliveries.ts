import { fromRecord, type LuaRecord, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import { type DeliveryRef, decodeRef } from './delivery-ref.ts';
import { POSITION_LEAD } from './positions.ts';

const leadScript = script('reads', POSITION_LEAD, 'return readLead()');

/** The longest-waiting deliveries among those queued by then: up to `limit` that are ready, and as many parked. */
export async function sampleWaiting(
  store: Store,
  sink: string,
  queuedBy: number,
  limit: number,
): Promise<DeliveryRef[]> {
  const before = (queuedBy + 1) * 1000 + (await store.run<number>(leadScript));
  const read = (key: 'parked' | 'outbox') =>
    store.redis.zrangebyscore(store.key(key, sink), '-inf', `(${before}`, 'LIMIT', 0, limit);
  return (await Promise.all([read('parked'), read('outbox')])).flat().map(decodeRef);
}

/** Newest first. */
export async function sampleDead(store: Store, sink: string, limit: number): Promise<DeliveryRef[]> {
  return (await store.redis.zrevrange(store.key('dead', sink), 0, limit - 1)).map(decodeRef);
}

/** A waiting or dead delivery. It also serves as the cursor for the next page. */
export interface Queued {
  /** Its position; for a dead letter, when it died, in milliseconds. */
  score: number;
  ref: string;
  sink: string;
}

export interface QueueQuery {
  state: 'waiting' | 'dead';
  sinks: string[];
  /** Newest first for -1. */
  step: 1 | -1;
  /** Excluded. */
  from?: Queued;
  count: number;
}

// Many dead letters can share one score, so all with the cursor's score are read, and `readQueued` filters them.
const readScript = script(
  'reads',
  RECORD,
  `local rows = {}
for _, sink in ipairs(input.sinks) do
  for _, key in ipairs(input.state == 'dead' and { deadKey(sink) } or { outboxKey(sink), parkedKey(sink) }) do
    local count = input.count + (input.score and call('ZCOUNT', key, input.score, input.score) or 0)
    local entries = input.step > 0
      and call('ZRANGEBYSCORE', key, input.score or '-inf', '+inf', 'WITHSCORES', 'LIMIT', 0, count)
      or call('ZREVRANGEBYSCORE', key, input.score or '+inf', '-inf', 'WITHSCORES', 'LIMIT', 0, count)
    for index = 1, #entries, 2 do
      rows[#rows + 1] = record{ ref = entries[index], score = entries[index + 1], sink = sink }
    end
  end
end
return rows`,
);

const compareText = (one: string, other: string) => (one < other ? -1 : Number(one > other));

function compare(one: Queued, other: Queued): number {
  return one.score - other.score || compareText(one.ref, other.ref) || compareText(one.sink, other.sink);
}

export async function readQueued(store: Store, { from, ...query }: QueueQuery): Promise<Queued[]> {
  const rows = await store.run<LuaRecord<Record<keyof Queued, string>>[]>(readScript, {
    ...query,
    score: from && String(from.score),
  });
  return rows
    .map(fromRecord)
    .map(({ score, ref, sink }) => ({ score: Number(score), ref, sink }))
    .filter((queued) => !from || compare(queued, from) * query.step > 0)
    .sort((one, other) => compare(one, other) * query.step)
    .slice(0, query.count);
}
