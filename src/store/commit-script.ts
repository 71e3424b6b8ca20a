import type { DeadlineUpdate } from './bookings/deadlines.ts';
import { BOOKING_HEAD } from './bookings/stored-booking.ts';
import { CHECKPOINT, type Checkpoint } from './checkpoint.ts';
import { DELIVERY_STATUS, JOURNAL } from './events/delivery-status.ts';
import { TAGS } from './events/tags.ts';
import { STORE_FORMAT } from './keys.ts';
import { COUNTERS } from './monitoring/counters.ts';
import { DROP_DEAD_LETTER } from './outbox/dead-letters.ts';
import { DELIVERY_REF } from './outbox/delivery-ref.ts';
import { POSITION_LEAD } from './outbox/positions.ts';
import { SINK_STATE } from './outbox/sink-states.ts';
import { WAKE } from './outbox/wake.ts';
import { CLAIMS, type Claim } from './previews.ts';
import { BULK, RECORD, script } from './script.ts';

/** The index in ARGV of a text that the script stores without decoding it. */
type Argument = number;

export interface ScriptDelivery {
  sink: string;
  ref: string;
  /** A journal entry, as JSON. */
  journal?: string;
}

/** A `Write` as the script reads it. */
export interface ScriptWrite {
  /** Which of `input.labels` it has, counted from 1. */
  labels: number;
  id?: string;
  event?: Argument;
  personal?: Argument;
  copyOf?: string;
  duplicateOf?: string;
  /** It is applied if the write before it was, and has no result of its own. */
  isFollower?: true;
  orderingKey?: string;
  /** The version of the booking that the write was decided on. */
  version?: number;
  booking?: Argument;
  /** With `rideDate`, as YYYYMMDD, and `rideSubject`. */
  rideSource?: string;
  rideDate?: string;
  rideSubject?: string;
  attention?: { source: string; subject: string; add: string[]; remove: string[]; until: number };
  deadlines?: DeadlineUpdate;
  /** A journal entry, as JSON, for an earlier event. */
  note?: { id: string; entry: string };
  /** Deliveries that need nothing but the write's own event. */
  deliveries: ScriptDelivery[];
  /** Deliveries that need an event that was stored earlier, and may be gone by now. */
  ofEarlierEvents?: ScriptDelivery[];
  dequeue?: ScriptDelivery;
  claim?: Claim;
}

/** Most writes of a batch have the same tags and counters, so each such set is sent once. */
export interface Labels {
  tags: string[];
  counters: string[];
  duplicateCounters: string[];
}

export interface CommitReply {
  /** That of each write, separated by spaces. Absent, with nothing written, if the store is not the expected one. */
  results?: string;
  /** Of the last event that was stored, if any was. */
  checkpoint?: Checkpoint;
}

/** Takes `writes`, `labels`, and the `storeId` and `checkpoint` that it expects. */
export const commitScript = script(
  'grows',
  BULK,
  BOOKING_HEAD,
  CHECKPOINT,
  CLAIMS,
  COUNTERS,
  DELIVERY_REF,
  DELIVERY_STATUS,
  DROP_DEAD_LETTER,
  JOURNAL,
  POSITION_LEAD,
  RECORD,
  SINK_STATE,
  TAGS,
  WAKE,
  `
local format, storeId, logged, queued, storedLead = unpack(call('HMGET', metaKey(), 'format', 'id', 'logged', 'queued', 'lead'))
if (tonumber(format) or 0) > ${STORE_FORMAT} then return redis.error_reply('FORMAT the store is of a newer Weiche') end
if input.storeId and input.storeId ~= storeId or isSetBack(input.checkpoint) then return record{} end
logged = tonumber(logged) or 0
local lead = leadAfter(queued, storedLead)
if lead > (tonumber(storedLead) or 0) then call('HSET', metaKey(), 'lead', digits(lead)) end
queued = math.max(tonumber(queued) or 0, now * 1000 + lead)
local log, none, lastId = logKey(), {}, nil
-- Arguments for MSET and ZADD, gathered here and written at the end.
local strings, outboxes, rides = {}, {}, {}
-- Bookings with a write that did not apply. Their later writes were decided on its outcome, so those conflict.
local conflicting = {}

-- The events and bookings that the batch names, by key, kept up to date as the writes are applied.
local keys, values = {}, {}
for _, write in ipairs(input.writes) do
  write.eventKey, write.bookingKey = write.id and eventKey(write.id), write.orderingKey and bookingKey(write.orderingKey)
  keys[#keys + 1] = write.eventKey
  keys[#keys + 1] = write.bookingKey
end
for index, value in ipairs(bulkRead('MGET', nil, keys)) do values[keys[index]] = value or nil end

local function enqueue(sink, ref)
  queued = queued + 1
  pushPair(listIn(outboxes, sink), digits(queued), ref)
end

-- One replay can ask for the same delivery twice, and its event's use count must rise only once.
local askedFor = {}
local function isQueued(sink, ref)
  if askedFor[sink .. ' ' .. ref] then return true end
  askedFor[sink .. ' ' .. ref] = true
  return call('ZSCORE', outboxKey(sink), ref) or call('ZSCORE', parkedKey(sink), ref) or call('ZSCORE', deadKey(sink), ref)
end

local function enqueueEarlierEvent(delivery)
  local sink, ref = delivery.sink, delivery.ref
  local id, dataFrom = readRef(ref)
  if not statusOf(id) or dataFrom ~= '' and not statusOf(dataFrom) then
    count('skipped:' .. sink)
    changeStatus(id, 0, sink, 'skipped')
    journal(id, cjson.encode({ kind = 'skipped', sink = sink, reason = { code = 'data_expired' } }))
    return
  end
  if isQueued(sink, ref) then return end
  dropDeadLetter(sink, id)
  enqueue(sink, ref)
  changeStatusOfDelivery(ref, 1, sink, 'waiting')
  tag(positionOf(id), 'sink:' .. sink)
  if delivery.journal then journal(id, delivery.journal) end
end

-- False if the delivery is neither waiting nor dead.
local function dequeue(delivery)
  local sink, ref = delivery.sink, delivery.ref
  local id, _, orderingKey = readRef(ref)
  if call('ZREM', parkedKey(sink), ref) == 1 then
    local refs = parkedRefsKey(sink .. ':' .. orderingKey)
    call('SREM', refs, ref)
    if call('EXISTS', refs) == 0 then call('ZREM', retriesKey(sink), orderingKey) end
  elseif call('ZREM', deadKey(sink), ref) + call('ZREM', outboxKey(sink), ref) == 0 then
    return false
  end
  call('HDEL', failuresKey(sink), ref)
  changeStatusOfDelivery(ref, -1, sink, 'skipped')
  if delivery.journal and statusOf(id) then
    journal(id, delivery.journal)
    tag(positionOf(id), 'skipped')
  end
  return true
end

local function duplicate(labels, id)
  journal(id, '{"kind":"duplicate"}')
  for _, counter in ipairs(labels.duplicateCounters) do count(counter) end
  return 'duplicate'
end

-- Why the write does not apply, if so.
local function refusal(write)
  local labels, id, orderingKey = input.labels[write.labels], write.id, write.orderingKey
  if id and values[write.eventKey] then return duplicate(labels, id) end
  if orderingKey and (conflicting[orderingKey] or bookingVersion(values[write.bookingKey]) ~= write.version) then
    return 'conflict'
  end
  if write.duplicateOf then return duplicate(labels, write.duplicateOf) end
  if write.claim and not isUnclaimed(write.claim) then return 'duplicate' end
  if write.dequeue and not dequeue(write.dequeue) then return 'duplicate' end
end

local function updateAttention(attention)
  local source, subject = attention.source, attention.subject
  for _, kind in ipairs(attention.remove) do call('ZREM', attentionKey(kind .. ':' .. source), subject) end
  for _, kind in ipairs(attention.add) do call('ZADD', attentionKey(kind .. ':' .. source), digits(attention['until']), subject) end
end

local function apply(write)
  local labels, id, orderingKey = input.labels[write.labels], write.id, write.orderingKey
  if write.claim then takeClaim(write.claim) end
  if write.attention then updateAttention(write.attention) end
  if write.deadlines then
    bulk('ZREM', deadlinesKey(), write.deadlines.remove)
    bulk('ZADD', deadlinesKey(), write.deadlines.add)
  end
  if write.note then journal(write.note.id, write.note.entry) end
  if write.booking then
    values[write.bookingKey] = nowText .. ' ' .. ARGV[write.booking]
    -- A new event ends the booking's expiry, which is set again when that event is removed.
    if id then pushPair(strings, write.bookingKey, values[write.bookingKey]) else write.keepsExpiry = true end
  end
  if write.rideSource then pushPair(listIn(rides, write.rideSource), write.rideDate, write.rideSubject) end
  if id then
    logged, lastId = logged + 1, id
    local position = digits(logged)
    values[write.eventKey] = true
    pushPair(strings, write.eventKey, ARGV[write.event])
    call('XADD', log, '0-' .. position, 'id', id, 'at', nowText, 'lane', orderingKey or '')
    setStatus(id, digits(#write.deliveries) .. ' ' .. position)
    for _, name in ipairs(labels.tags) do tag(logged, name) end
  end
  local personalSince = write.personal and (not write.copyOf and nowText or call('ZSCORE', personalIndexKey(), write.copyOf))
  if personalSince then
    pushPair(strings, personalKey(id), ARGV[write.personal])
    call('ZADD', personalIndexKey(), personalSince, id)
  end
  for _, delivery in ipairs(write.deliveries) do enqueue(delivery.sink, delivery.ref) end
  for _, delivery in ipairs(write.ofEarlierEvents or none) do enqueueEarlierEvent(delivery) end
  labels.written = (labels.written or 0) + 1
  return 'written'
end

local results = {}
for _, write in ipairs(input.writes) do
  if not write.isFollower then
    results[#results + 1] = refusal(write) or apply(write)
    if write.booking and results[#results] ~= 'written' then conflicting[write.orderingKey] = true end
  elseif results[#results] == 'written' then
    apply(write)
  end
end

bulk('MSET', nil, strings)
for _, write in ipairs(input.writes) do
  if write.keepsExpiry then call('SET', write.bookingKey, values[write.bookingKey], 'KEEPTTL') end
end
for source, members in pairs(rides) do bulk('ZADD', ridesKey(source), members) end
for _, labels in ipairs(input.labels) do
  for _, counter in ipairs(labels.written and labels.counters or none) do count(counter, labels.written) end
end
saveStatuses()
saveTags()
saveCounts()
-- Written even for a batch of duplicates, so that waiting for replicas also covers their originals.
call('HSET', metaKey(), 'format', '${STORE_FORMAT}', 'logged', digits(logged), 'queued', digits(queued))

local toWake = {}
for sink, members in pairs(outboxes) do
  bulk('ZADD', outboxKey(sink), members)
  local state = readSinkState(sink)
  if not state.token then call('SADD', sinksKey(), sink) end
  if not isSuspended(state) then toWake[#toWake + 1] = sink end
end
if #toWake > 0 then wake(table.concat(toWake, ' ')) end
return record{ results = table.concat(results, ' '), checkpoint = lastId and checkpointAt(logged, lastId) }`,
);
