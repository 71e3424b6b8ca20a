import { DELIVERY_STATUS, JOURNAL } from '../events/delivery-status.ts';
import { COUNTERS } from '../monitoring/counters.ts';
import { BULK, script } from '../script.ts';
import { DROP_DEAD_LETTER } from './dead-letters.ts';
import { DELIVERY_REF } from './delivery-ref.ts';
import { REFUSAL_STREAK } from './second-tries.ts';
import { SINK_STATE } from './sink-states.ts';

const MAX_BYTES_FETCHED = 2 * 1024 * 1024;
/** Events are read this many at a time, since their size is not known before. */
const READ_STEP = 16;
/** While a sink is failing, only this many ordering keys are retried at once. */
const MAX_RETRIES_WHILE_FAILING = 8;

/** Its input and reply are described in settle-and-fetch.ts. */
export const settleAndFetchScript = script(
  'frees',
  BULK,
  COUNTERS,
  DELIVERY_REF,
  DELIVERY_STATUS,
  DROP_DEAD_LETTER,
  JOURNAL,
  REFUSAL_STREAK,
  SINK_STATE,
  `
local sink, lease = input.sink, input.lease
local outbox, retries, parked, failures = outboxKey(sink), retriesKey(sink), parkedKey(sink), failuresKey(sink)
local state = readSinkState(sink)
if lease.token == 0 then
  -- Taken from the clock, so that no token is used again after a lost store.
  lease.token = math.max(now, (state.token or 0) + 1)
  state.token, state.changes = lease.token, 0
  call('HSET', sinkKey(sink), 'token', lease.token, 'steps', 0)
end

local function reply(status, hasMore, fetched)
  return { cjson.encode({ status = status, lease = lease, savedState = state.savedState, hasMore = hasMore }), fetched }
end

-- If the store knows fewer changes than the drain, a failover has lost some. Deliveries would then lie behind the
-- cursor again, and go out after newer ones. So the drain ends, and a new one repeats them in order.
if state.token ~= lease.token or state.changes < lease.changes then return reply('replaced', false) end

local anyFailures, nextChange = call('EXISTS', failures) == 1, lease.changes + 1
local function countChange()
  if lease.changes == nextChange then return end
  lease.changes = nextChange
  call('HSET', sinkKey(sink), 'steps', digits(nextChange))
end

local function waitUntil(waitMs)
  if now > state.waitsFrom then call('HSET', sinkKey(sink), 'waitsFrom', nowText) end
  state.waitsFrom = math.max(state.waitsFrom, now)
  return now + waitMs
end

local function park(ref, orderingKey, position)
  call('ZREM', outbox, ref)
  call('ZADD', parked, position, ref)
  call('SADD', parkedRefsKey(sink .. ':' .. orderingKey), ref)
end

local function settle()
  local ids, ended, plainSuccess = {}, {}, { as = 'delivered' }
  for index, ref in ipairs(input.refs) do ids[index] = string.match(ref, '^%S+') end
  loadStatuses(ids)
  local noteRefused, noteTaken = refusalStreak(sink)
  local anyDead = call('EXISTS', deadKey(sink)) == 1
  -- A settlement can come twice, when the reply to the first was lost. It then finds its delivery gone.
  for index, position in ipairs(bulkRead('ZMSCORE', outbox, input.refs)) do
    local ref, outcome = input.refs[index], input.outcomes[index] or plainSuccess
    local as = outcome.as
    if position then
      count((as == 'parked' or as == 'waiting') and 'failed:' .. sink or as .. ':' .. sink)
      if outcome.journal then journal(ids[index], outcome.journal) end
      if as == 'parked' then
        local _, _, orderingKey = readRef(ref)
        park(ref, orderingKey, position)
        call('ZADD', retries, waitUntil(outcome.waitMs), orderingKey)
        call('HSET', failures, ref, outcome.history)
      elseif as ~= 'waiting' then
        ended[#ended + 1] = ref
        if anyDead then dropDeadLetter(sink, ids[index]) end
        changeStatusOfDelivery(ref, as == 'dead' and 0 or -1, sink, as)
        if as == 'dead' then
          call('ZADD', deadKey(sink), nowText, ref)
          anyDead = true
        end
        if as == 'delivered' then noteTaken() elseif outcome.mayGetSecondTry then noteRefused(ref) end
      end
    end
  end
  bulk('ZREM', outbox, ended)
  if anyFailures then bulk('HDEL', failures, ended) end
  saveStatuses()
  saveCounts()
  countChange()
end

-- Puts the parked deliveries whose retry is due back into the outbox, at their old positions.
local function requeueDueRetries()
  local limit = input.untriedFirst and ${MAX_RETRIES_WHILE_FAILING} or input.limit
  local due = call('ZRANGE', retries, '-inf', now, 'BYSCORE', 'LIMIT', 0, limit)
  for _, orderingKey in ipairs(due) do
    local refs = parkedRefsKey(sink .. ':' .. orderingKey)
    for _, ref in ipairs(call('SMEMBERS', refs)) do
      local position = call('ZSCORE', parked, ref)
      if position then call('ZADD', outbox, position, ref) end
      call('ZREM', parked, ref)
    end
    call('DEL', refs)
    call('ZREM', retries, orderingKey)
  end
  if #due == 0 then return end
  state.requeues = call('HINCRBY', sinkKey(sink), 'rewinds', 1)
  countChange()
end

local function personalKeyOf(id, dataFrom)
  return personalKey(dataFrom ~= '' and call('EXISTS', personalKey(dataFrom)) == 1 and dataFrom or id)
end

local function fetch()
  local anyParked = call('EXISTS', retries) == 1
  local mayRetry = anyParked and input.wantsRetries
  if mayRetry and not (input.untriedFirst and call('EXISTS', outbox) == 1) then requeueDueRetries() end
  -- Requeued deliveries lie behind the cursor.
  if state.requeues ~= lease.requeues then lease.cursor, lease.requeues = '0', state.requeues end
  local entries = call('ZRANGE', outbox, '(' .. lease.cursor, '+inf', 'BYSCORE', 'LIMIT', '0', digits(input.limit), 'WITHSCORES')
  local lines, bytes = {}, 0
  for first = 1, #entries, ${READ_STEP * 2} do
    local refs, keys, newerEvents = {}, {}, {}
    for index = first, math.min(first + ${READ_STEP * 2 - 1}, #entries), 2 do
      local ref, position = entries[index], entries[index + 1]
      local id, dataFrom, orderingKey = readRef(ref)
      lease.cursor = position
      -- A delivery must not overtake an earlier one of its ordering key that waits for a retry.
      if anyParked and call('ZSCORE', retries, orderingKey) then
        park(ref, orderingKey, position)
      else
        refs[#refs + 1] = ref
        keys[#keys + 1] = eventKey(id)
        if input.withPersonalData then keys[#keys + 1] = personalKeyOf(id, dataFrom) end
        if dataFrom ~= '' then newerEvents[ref] = call('GET', eventKey(dataFrom)) end
      end
    end
    local texts, histories = bulkRead('MGET', nil, keys), anyFailures and bulkRead('HMGET', failures, refs) or {}
    for index, ref in ipairs(refs) do
      local stored = texts[input.withPersonalData and index * 2 - 1 or index] or ''
      local personal = input.withPersonalData and texts[index * 2] or ''
      local history, newer, size = histories[index] or '', newerEvents[ref] or '', #lines
      lines[size + 1], lines[size + 2], lines[size + 3] = ref, history, stored
      lines[size + 4], lines[size + 5] = newer, personal
      bytes = bytes + #stored + #newer + #personal
    end
    if bytes > ${MAX_BYTES_FETCHED} then break end
  end
  local isAll = #entries < input.limit * 2 and (#entries == 0 or lease.cursor == entries[#entries])
  return not isAll, table.concat(lines, '\\n')
end

if #input.refs > 0 then settle() end
if input.savedState then call('HSET', sinkKey(sink), 'memory', input.savedState) end
if input.cooldownMs > 0 then
  state.notBefore = math.max(state.notBefore, waitUntil(input.cooldownMs))
  call('HSET', sinkKey(sink), 'notBefore', state.notBefore)
end

if isSuspended(state) then return reply('suspended', true) end
if input.limit == 0 then return reply('ok', true) end
local hasMore, fetched = fetch()
if input.isReplicated and fetched ~= '' then countChange() end
return reply('ok', hasMore, fetched)`,
);
