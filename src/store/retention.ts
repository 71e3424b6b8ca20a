import { localDate } from '../events/calendar.ts';
import { forgetPastAttention } from './bookings/attention.ts';
import { forgetPastDeadlines } from './bookings/deadlines.ts';
import { expireMonths } from './bookings/ride-records.ts';
import { forgetRidesBefore } from './bookings/rides.ts';
import { BOOKING_HEAD, DAYS_NEEDED_AFTER_RIDE } from './bookings/stored-booking.ts';
import { DELIVERY_STATUS } from './events/delivery-status.ts';
import { expirePersonalData } from './events/personal-retention.ts';
import { LOG_ENTRY } from './events/walk.ts';
import { TAG_BLOCK_SIZE } from './keys.ts';
import { readCounters } from './monitoring/counters.ts';
import { RECORD, script } from './script.ts';
import type { Store } from './store.ts';

const STEP = 500;
const MAX_GRACE_MS = 86_400_000;

/** Even a store that is short of memory keeps a coming booking's newest event, if it is no larger than this. */
const ORDINARY_EVENT_BYTES = 2048;

const removeScript = script(
  'frees',
  BOOKING_HEAD,
  DELIVERY_STATUS,
  LOG_ENTRY,
  RECORD,
  `
-- A booking outlives its removed event by this much, so that the next pass can cancel the expiry if another of its
-- events is still in use.
local graceMs = math.min(input.retentionMs, ${MAX_GRACE_MS})

local undelivered, coming = 0, 0
local recorded = tonumber(call('HGET', reportProgressKey(), 'position')) or 0

local function removeUnlessNeeded(id, orderingKey, retainedUntil)
  if isInUse(id) then
    -- Keep the booking too: a late retry or replay needs it to tell whether a newer event has overtaken this one.
    if orderingKey ~= '' and not input.early then call('PERSIST', bookingKey(orderingKey)) end
    undelivered = undelivered + 1
    return false
  end
  local booking = readBookingHead(orderingKey ~= '' and call('GET', bookingKey(orderingKey)))
  local isOrdinary = not input.early or call('STRLEN', eventKey(id)) <= ${ORDINARY_EVENT_BYTES}
  if booking.newestId == id and booking.neededUntil > now and isOrdinary then
    coming = coming + 1
    return false
  end
  call('DEL', eventKey(id), journalKey(id), personalKey(id))
  call('HDEL', deliveryStatusKey(), id)
  call('ZREM', personalIndexKey(), id)
  -- Removed early: an empty value keeps its duplicates known for the rest of the retention.
  if retainedUntil > now then call('SET', eventKey(id), '', 'PXAT', retainedUntil) end
  -- The report needs the booking to record its newest event. The expiry is then set when that event is removed.
  if booking.changedAt and not (statusOf(booking.newestId) and positionOf(booking.newestId) > recorded) then
    local expiresAt = math.max(booking.neededUntil, booking.changedAt + input.retentionMs, now + graceMs)
    call('PEXPIREAT', bookingKey(orderingKey), expiresAt)
  end
  return true
end

local function dropTagsOfEmptyBlock(block)
  local first, last = block * ${TAG_BLOCK_SIZE}, (block + 1) * ${TAG_BLOCK_SIZE} - 1
  if #call('XRANGE', logKey(), '0-' .. first, '0-' .. last, 'COUNT', 1) > 0 then return end
  for _, tag in ipairs(call('SMEMBERS', blockTagsKey(block))) do call('DEL', tagKey(block .. ':' .. tag)) end
  call('DEL', blockTagsKey(block))
end

local entries = call('XRANGE', logKey(), '0-' .. (input.after + 1), '+', 'COUNT', ${STEP})
local position, removed, blocks = input.after, 0, {}
local stop = #entries < ${STEP} and 'end' or nil
for index = 1, #entries do
  local entry = readLogEntry(entries[index])
  local retainedUntil = entry.at + input.retentionMs
  if retainedUntil > now and not input.early then stop = 'end' break end
  if entry.position > recorded then stop = 'unrecorded' break end
  position = entry.position
  if removeUnlessNeeded(entry.id, entry.orderingKey, retainedUntil) then
    call('XDEL', logKey(), entry.streamId)
    blocks[math.floor(position / ${TAG_BLOCK_SIZE})] = true
    removed = removed + 1
  end
end
for block in pairs(blocks) do dropTagsOfEmptyBlock(block) end
return record{ position = position, removed = removed, undelivered = undelivered, coming = coming, stop = stop }`,
);

export interface RemovalStep {
  /** Where the next step goes on. */
  position: number;
  removed: number;
  /** Events that stay for a waiting or dead delivery. */
  undelivered: number;
  /** Events that stay as the newest of a coming booking. */
  coming: number;
  /** Why it cannot go on: nothing more is due, or the monthly report has not yet recorded the next event. */
  stop?: 'end' | 'unrecorded';
}

/**
 * One short step along the log, oldest first. It never removes an event that a delivery, a coming booking or the
 * monthly report needs. With `early` it also removes those within their retention, but keeps their ids so that
 * duplicates stay known.
 */
export function removeEvents(
  store: Store,
  step: { after: number; retentionMs: number; early: boolean },
): Promise<RemovalStep> {
  return store.runForRecord(removeScript, step);
}

export interface Retention {
  retention: number;
  personalDataRetention: number;
  reportRetention: number;
  sinks: Record<string, { personalData: 'omit' | 'include' }>;
}

/** Removes what has outlived its retention. Any number of nodes may do so at once. */
export async function applyRetention(store: Store, settings: Retention, signal: AbortSignal): Promise<void> {
  const retentionMs = settings.retention;
  const impersonalSinks = Object.keys(settings.sinks).filter((sink) => settings.sinks[sink]?.personalData === 'omit');
  await expirePersonalData(store, settings.personalDataRetention, impersonalSinks);
  let step: Pick<RemovalStep, 'position' | 'stop'> = { position: 0 };
  while (!step.stop && !signal.aborted) {
    step = await removeEvents(store, { after: step.position, retentionMs, early: false });
  }
  await expireMonths(store, settings.reportRetention);
  const oldestDate = localDate(Date.now() - retentionMs, -DAYS_NEEDED_AFTER_RIDE);
  const forget = (source: string) => [forgetRidesBefore(store, source, oldestDate), forgetPastAttention(store, source)];
  const sources = (await readCounters(store)).owners('stored');
  await Promise.all([...sources.flatMap(forget), forgetPastDeadlines(store)]);
}
