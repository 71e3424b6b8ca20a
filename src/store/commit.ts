import { COUNTING } from './counters.ts';
import { type DeliveryRef, encodeRef, REFS } from './delivery-ref.ts';
import { JOURNALING, type JournalEntry } from './journal.ts';
import { STORE_FORMAT, TAG_BLOCK_SIZE } from './keys.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';
import { BOOKING_HEAD, encodeBooking, type StoredBooking } from './stored-booking.ts';

/** All of it happens, or none. */
export interface Write {
  /** The booking as it is to be, and how long to keep it, if that changes. */
  booking?: { next: StoredBooking; keepUntil?: number };
  /** Where to list the booking among its source's rides. */
  ride?: { source: string; subject: string; date: string };
  /** Stored unless its id is known; then nothing else happens either. Both texts are JSON. */
  event?: { id: string; stored: string; personal?: string; tags: string[] };
  /** The write is nothing but a repeat of this event. */
  duplicateOf?: string;
  /** `journal` is for the delivery of an event that was stored earlier. */
  deliveries?: { sink: string; ref: DeliveryRef; journal?: JournalEntry }[];
  /** A waiting or dead delivery that this write takes away. If it is gone already, the write is a duplicate. */
  withdraw?: { sink: string; ref: string; journal?: JournalEntry };
  counters?: string[];
  duplicateCounters?: string[];
  /** It holds only if the booking still has the version that it was decided on. */
  guard?: { lane: string; version: number };
}

export type WriteResult = 'written' | 'duplicate' | 'conflict';

const commitScript = script(
  'grows',
  `${COUNTING}${JOURNALING}${REFS}${BOOKING_HEAD}
local meta = call('HMGET', metaKey(), 'format', 'logged', 'queued')
if (tonumber(meta[1]) or 0) > ${STORE_FORMAT} then return redis.error_reply('FORMAT the store is of a newer Weiche') end
local logged = tonumber(meta[2]) or 0
local queued = math.max(tonumber(meta[3]) or 0, now * 1000)
local results, outboxes, tagged = {}, {}, {}
-- Later writes of a booking were decided on the outcome of earlier ones, so they fall with them.
local brokenLanes = {}

local function storeEvent(write)
  call('SET', eventKey(write.id), ARGV[write.stored])
  if write.personal then
    call('SET', personalKey(write.id), ARGV[write.personal])
    call('ZADD', personalIndexKey(), now, write.id)
  end
  logged = logged + 1
  call('XADD', logKey(), '0-' .. logged, 'id', write.id, 'at', now, 'lane', write.lane or '')
  local block = math.floor(logged / ${TAG_BLOCK_SIZE})
  for _, tag in ipairs(write.tags) do
    local name = block .. ':' .. tag
    call('SETBIT', tagKey(name), logged % ${TAG_BLOCK_SIZE}, 1)
    if not tagged[name] then tagged[name] = call('SADD', blockTagsKey(block), tag) end
  end
end

local function enqueue(sink, ref, entry)
  local id, dataFrom = readRef(ref)
  if entry and not isRetained(id) or dataFrom ~= '' and not isRetained(dataFrom) then
    count('skipped:' .. sink)
    if isRetained(id) then call('HSET', trailKey(id), sink, 'skipped ' .. now) end
    journal(id, cjson.encode({ kind = 'skipped', sink = sink, reason = 'the newest data is no longer retained' }))
    return
  end
  queued = queued + 1
  if call('ZADD', outboxKey(sink), 'NX', queued, ref) == 1 then pin(id, dataFrom, 1) end
  outboxes[sink] = true
  if entry then
    call('HSET', trailKey(id), sink, 'waiting ' .. now)
    journal(id, entry)
  end
end

local function withdraw(sink, ref, entry)
  local id, dataFrom, lane = readRef(ref)
  if call('ZREM', parkedKey(sink), ref) == 1 then
    local refs = parkedLaneKey(sink .. ':' .. lane)
    call('SREM', refs, ref)
    if call('EXISTS', refs) == 0 then call('ZREM', retriesKey(sink), lane) end
  elseif call('ZREM', deadKey(sink), ref) + call('ZREM', outboxKey(sink), ref) == 0 then
    return false
  end
  call('HDEL', failuresKey(sink), ref)
  pin(id, dataFrom, -1)
  call('HSET', trailKey(id), sink, 'skipped ' .. now)
  if entry then journal(id, entry) end
  return true
end

local function duplicate(write, id)
  journal(id, '{"kind":"duplicate"}')
  for _, counter in ipairs(write.duplicateCounters or {}) do count(counter) end
  return 'duplicate'
end

local function apply(write)
  if write.id and call('EXISTS', eventKey(write.id)) == 1 then return duplicate(write, write.id) end
  if write.lane and (brokenLanes[write.lane] or readBookingHead(write.lane) ~= write.version) then return 'conflict' end
  if write.duplicateOf then return duplicate(write, write.duplicateOf) end
  if write.withdraw and not withdraw(unpack(write.withdraw)) then return 'duplicate' end
  if write.booking then call('SET', bookingKey(write.lane), now .. ' ' .. ARGV[write.booking], unpack(write.keepUntil and { 'PXAT', write.keepUntil } or { 'KEEPTTL' })) end
  if write.ride then call('ZADD', ridesKey(write.ride[1]), write.ride[2], write.ride[3]) end
  if write.id then storeEvent(write) end
  for _, delivery in ipairs(write.deliveries or {}) do enqueue(unpack(delivery)) end
  for _, counter in ipairs(write.counters or {}) do count(counter) end
  return 'written'
end

for index, write in ipairs(input) do
  results[index] = apply(write)
  if write.booking and results[index] ~= 'written' then brokenLanes[write.lane] = true end
end
-- Always a write, so that waiting for replicas also covers the originals of duplicates.
call('HSET', metaKey(), 'format', ${STORE_FORMAT}, 'logged', logged, 'queued', queued)
saveCounts()

local awake = {}
for sink in pairs(outboxes) do
  call('SADD', sinksKey(), sink)
  local held = call('HMGET', sinkKey(sink), 'paused', 'notBefore')
  if not held[1] and (tonumber(held[2]) or 0) <= now then awake[#awake + 1] = sink end
end
if #awake > 0 then call('PUBLISH', wakeKey(), table.concat(awake, ' ')) end
return table.concat(results, ' ')`,
);

/** The one way in: dedupes, stores, updates bookings and fills outboxes for a whole batch in one atomic step. */
export async function commit(store: Store, writes: Write[]): Promise<WriteResult[]> {
  const texts: string[] = [];
  const asArgument = (text: string | undefined) => (text === undefined ? undefined : texts.push(text) + 1);
  const row = (sink: string, ref: string, entry?: JournalEntry) =>
    entry ? [sink, ref, JSON.stringify(entry)] : [sink, ref];
  const input = writes.map((write) => ({
    lane: write.guard?.lane,
    version: write.guard?.version,
    booking: asArgument(write.booking && encodeBooking(write.booking.next)),
    keepUntil: write.booking?.keepUntil,
    ride: write.ride && [write.ride.source, write.ride.date.replaceAll('-', ''), write.ride.subject],
    id: write.event?.id,
    stored: asArgument(write.event?.stored),
    personal: asArgument(write.event?.personal),
    tags: write.event?.tags,
    duplicateOf: write.duplicateOf,
    deliveries: write.deliveries?.map(({ sink, ref, journal }) => row(sink, encodeRef(ref), journal)),
    withdraw: write.withdraw && row(write.withdraw.sink, write.withdraw.ref, write.withdraw.journal),
    counters: write.counters,
    duplicateCounters: write.duplicateCounters,
  }));
  return (await store.run<string>(commitScript, input, texts)).split(' ') as WriteResult[];
}
