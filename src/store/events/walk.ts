import { inChunks } from '../../platform/chunks.ts';
import { type DeliveryRef, decodeRef } from '../outbox/delivery-ref.ts';
import { fragment } from '../script.ts';
import type { Store } from '../store.ts';

const STEP = 250;

/** Names the parts of a log entry, as XRANGE gives it. */
export const LOG_ENTRY = fragment(`
local function readLogEntry(entry)
  local streamId, fields = unpack(entry)
  local _, id, _, at, _, orderingKey = unpack(fields)
  return {
    streamId = streamId, fields = fields, position = tonumber(string.sub(streamId, 3)),
    id = id, at = tonumber(at), orderingKey = orderingKey,
  }
end
-- The nearest entry at or after a position; with XREVRANGE and '-', at or before it. Nil if there is none.
local function logEntryFrom(position, command, bound)
  local entry = call(command or 'XRANGE', logKey(), '0-' .. position, bound or '+', 'COUNT', 1)[1]
  return entry and readLogEntry(entry)
end`);

/** The log, oldest first, in steps. Later arrivals are not included. An event of no booking has an empty ordering key. */
export async function* walkEntries(store: Store): AsyncGenerator<{ id: string; at: number; orderingKey: string }[]> {
  const end = `0-${(await store.redis.hget(store.key('meta'), 'logged')) ?? 0}`;
  for (let after = '0-0'; after !== end; ) {
    const entries = await store.redis.xrange(store.key('log'), `(${after}`, end, 'COUNT', STEP);
    yield entries.map(([, [, id = '', , at, , orderingKey = '']]) => ({ id, at: Number(at), orderingKey }));
    after = entries.at(-1)?.[0] ?? end;
  }
}

/** The ids of the events that arrived in a span of time. */
export async function* walkLog(store: Store, since = 0, until = Number.POSITIVE_INFINITY): AsyncGenerator<string[]> {
  for await (const entries of walkEntries(store)) {
    const within = entries.filter(({ at }) => at >= since && at <= until);
    if (within.length > 0) yield within.map(({ id }) => id);
  }
}

export interface ListedDelivery extends DeliveryRef {
  /** As it is stored. */
  text: string;
}

/**
 * A sink's deliveries of one kind, oldest first, in steps. The list is taken at the start, so that what is put back
 * meanwhile, such as a replay that is refused again, is not met twice.
 */
export async function* walkDeliveries(
  store: Store,
  sink: string,
  kind: 'dead' | 'parked' | 'outbox',
): AsyncGenerator<ListedDelivery[]> {
  const texts = await store.redis.zrange(store.key(kind, sink), '0', '-1');
  for (const chunk of inChunks(texts, STEP)) yield chunk.map((text) => ({ ...decodeRef(text), text }));
}
