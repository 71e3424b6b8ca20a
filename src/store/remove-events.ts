import { BULK } from './bulk.ts';
import { TAG_BLOCK_SIZE } from './keys.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';
import { BOOKING_HEAD } from './stored-booking.ts';
import { TRAILS } from './trail.ts';

const STEP = 500;
const LONGEST_GRACE_MS = 86_400_000;

/** Even a store that is short of memory keeps a coming booking's newest event, if it is no larger than this. */
const ORDINARY_EVENT_BYTES = 2048;

const removeScript = script(
  'frees',
  `${BULK}${TRAILS}${BOOKING_HEAD}
-- Long enough for the next pass, which takes the expiry back if another event of the booking is still needed.
local graceMs = math.min(input.retentionMs, ${LONGEST_GRACE_MS})

local function removeUnlessNeeded(id, lane, retainedUntil)
  if isPinned(id) then
    -- A late retry or replay of it must still find out whether it has been overtaken.
    if lane ~= '' and not input.early then call('PERSIST', bookingKey(lane)) end
    return false
  end
  local _, neededUntil, newest, changedAt = readBookingHead(lane ~= '' and call('GET', bookingKey(lane)))
  local isOrdinary = not input.early or call('STRLEN', eventKey(id)) <= ${ORDINARY_EVENT_BYTES}
  if newest == id and neededUntil > now and isOrdinary then return false end
  call('DEL', eventKey(id), journalKey(id), personalKey(id))
  call('HDEL', trailsKey(), id)
  call('ZREM', personalIndexKey(), id)
  if retainedUntil > now then call('SET', eventKey(id), '', 'PXAT', retainedUntil) end
  if changedAt then call('PEXPIREAT', bookingKey(lane), math.max(neededUntil, changedAt + input.retentionMs, now + graceMs)) end
  return true
end

local function dropTagsOfEmptyBlock(block)
  local first, last = block * ${TAG_BLOCK_SIZE}, (block + 1) * ${TAG_BLOCK_SIZE} - 1
  if #call('XRANGE', logKey(), '0-' .. first, '0-' .. last, 'COUNT', 1) > 0 then return end
  for _, tag in ipairs(call('SMEMBERS', blockTagsKey(block))) do call('DEL', tagKey(block .. ':' .. tag)) end
  call('DEL', blockTagsKey(block))
end

local entries = call('XRANGE', logKey(), '0-' .. (input.after + 1), '+', 'COUNT', ${STEP})
local position, removed, blocks, isDone = input.after, 0, {}, #entries < ${STEP}
for _, entry in ipairs(entries) do
  local id, retainedUntil, lane = entry[2][2], entry[2][4] + input.retentionMs, entry[2][6]
  if retainedUntil > now and not input.early then isDone = true break end
  position = tonumber(string.sub(entry[1], 3))
  if removeUnlessNeeded(id, lane, retainedUntil) then
    call('XDEL', logKey(), entry[1])
    blocks[math.floor(position / ${TAG_BLOCK_SIZE})] = true
    removed = removed + 1
  end
end
for block in pairs(blocks) do dropTagsOfEmptyBlock(block) end
return { position, removed, isDone and 1 or 0 }`,
);

export interface RemovalStep {
  /** Where the next step goes on. */
  position: number;
  removed: number;
  isDone: boolean;
}

/**
 * One short step along the log, oldest first. It never takes an event that a delivery or a coming booking needs.
 * With `early` it also takes those within their retention, and leaves their identity so that duplicates stay known.
 */
export async function removeEvents(
  store: Store,
  step: { after: number; retentionMs: number; early: boolean },
): Promise<RemovalStep> {
  const [position, removed, isDone] = await store.run<[number, number, number]>(removeScript, step);
  return { position, removed, isDone: isDone === 1 };
}
