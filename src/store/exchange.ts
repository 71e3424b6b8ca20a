import { COUNTING } from './counters.ts';
import { REFS } from './delivery-ref.ts';
import { JOURNALING, type JournalEntry } from './journal.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';

export interface History {
  failures: number;
  progress?: string;
}

export interface Settlement {
  ref: string;
  /** `parked`: its lane waits `waitMs`. `waiting`: it stays where it is, since the whole sink is down. */
  as: 'delivered' | 'skipped' | 'dead' | 'parked' | 'waiting';
  waitMs?: number;
  /** Kept with a parked delivery until it is taken again. */
  history?: History;
  journal?: JournalEntry;
}

/** Where a drain stands. All zero before its first exchange, which claims the sink. */
export interface Hold {
  token: number;
  /** The position of the last delivery read. */
  cursor: string;
  /** How often parked lanes had been put back, behind the cursor. */
  rewinds: number;
}

export interface ExchangeRequest {
  sink: string;
  hold: Hold;
  settlements: Settlement[];
  /** What the drain wants the next one to know. */
  memory?: string;
  /** Keeps all drains off the sink for this long. */
  restMs?: number;
  take: number;
  withPersonalData: boolean;
  /** Retries come only after all that has not been tried yet. */
  freshFirst: boolean;
}

export interface Taken extends History {
  ref: string;
  stored: string | null;
  /** The event named by the ref's `dataFrom`. */
  newer: string | null;
  personal: string | null;
}

export interface ExchangeReply {
  /** `held`: paused or resting. `replaced`: another drain has claimed the sink, and nothing was settled. */
  status: 'ok' | 'held' | 'replaced';
  hold: Hold;
  memory: string | null;
  /** The outbox may hold more past the cursor. */
  more: boolean;
  taken: Taken[];
}

const MOST_BYTES_TAKEN = 4 * 1024 * 1024;

const exchangeScript = script(
  'frees',
  `${COUNTING}${JOURNALING}${REFS}
local sink, token, cursor = input.sink, input.hold.token, input.hold.cursor
local outbox, retries, parked, failures = outboxKey(sink), retriesKey(sink), parkedKey(sink), failuresKey(sink)
if token == 0 then
  -- Taken from the clock, so that no token comes back after a lost store.
  token = math.max(now, (tonumber(call('HGET', sinkKey(sink), 'token')) or 0) + 1)
  call('HSET', sinkKey(sink), 'token', token)
end
local state = call('HMGET', sinkKey(sink), 'token', 'paused', 'notBefore', 'rewinds', 'memory')
if tonumber(state[1]) ~= token then return { 'replaced', token, cursor, 0, false, 0, {} } end
local notBefore, rewinds = tonumber(state[3]) or 0, tonumber(state[4]) or 0
local anyFailures = call('EXISTS', failures) == 1

local function park(ref, lane, position)
  call('ZREM', outbox, ref)
  call('ZADD', parked, position, ref)
  call('SADD', parkedLaneKey(sink .. ':' .. lane), ref)
end

-- A settlement can come twice, when the reply to the first was lost. It then finds its delivery gone.
local function settle(ref, as, entry, waitMs, history)
  local id, dataFrom, lane = readRef(ref)
  if as == 'parked' or as == 'waiting' then
    local position = call('ZSCORE', outbox, ref)
    if not position then return end
    count('failed:' .. sink)
    if as == 'parked' then
      park(ref, lane, position)
      call('ZADD', retries, now + waitMs, lane)
      call('HSET', failures, ref, history)
    end
  else
    if call('ZREM', outbox, ref) == 0 then return end
    count(as .. ':' .. sink)
    call('HSET', trailKey(id), sink, as .. ' ' .. now)
    if anyFailures then call('HDEL', failures, ref) end
    if as == 'dead' then call('ZADD', deadKey(sink), now, ref) else pin(id, dataFrom, -1) end
  end
  if entry ~= '' then journal(id, entry) end
end

local function releaseDueLanes()
  local due = call('ZRANGE', retries, '-inf', now, 'BYSCORE', 'LIMIT', 0, input.take)
  for _, lane in ipairs(due) do
    local refs = parkedLaneKey(sink .. ':' .. lane)
    for _, ref in ipairs(call('SMEMBERS', refs)) do
      local position = call('ZSCORE', parked, ref)
      if position then call('ZADD', outbox, position, ref) end
      call('ZREM', parked, ref)
    end
    call('DEL', refs)
    call('ZREM', retries, lane)
  end
  if #due > 0 then rewinds = call('HINCRBY', sinkKey(sink), 'rewinds', 1) end
end

local function take()
  local anyParked = call('EXISTS', retries) == 1
  if anyParked and not (input.freshFirst and call('ZCOUNT', outbox, '(' .. cursor, '+inf') > 0) then releaseDueLanes() end
  if rewinds ~= input.hold.rewinds then cursor = '0' end
  local entries = call('ZRANGE', outbox, '(' .. cursor, '+inf', 'BYSCORE', 'LIMIT', 0, input.take, 'WITHSCORES')
  local taken, bytes = {}, 0
  for index = 1, #entries, 2 do
    local ref = entries[index]
    local id, dataFrom, lane = readRef(ref)
    cursor = entries[index + 1]
    if anyParked and call('ZSCORE', retries, lane) then
      park(ref, lane, cursor)
    else
      local stored = call('GET', eventKey(id))
      local newer = dataFrom ~= '' and call('GET', eventKey(dataFrom))
      local personal = input.withPersonalData and call('GET', personalKey(newer and dataFrom or id))
      taken[#taken + 1] = { ref, anyFailures and call('HGET', failures, ref), stored, newer, personal }
      bytes = bytes + #(stored or '') + #(newer or '') + #(personal or '')
      if bytes > ${MOST_BYTES_TAKEN} then return 1, taken end
    end
  end
  return #entries == input.take * 2 and 1 or 0, taken
end

for _, settlement in ipairs(input.settlements) do settle(unpack(settlement)) end
saveCounts()
if input.memory then call('HSET', sinkKey(sink), 'memory', input.memory) end
if input.restMs then
  notBefore = math.max(notBefore, now + input.restMs)
  call('HSET', sinkKey(sink), 'notBefore', notBefore)
end

local isHeld = state[2] or notBefore > now
if isHeld or input.take == 0 then return { isHeld and 'held' or 'ok', token, cursor, input.hold.rewinds, state[5], 1, {} } end
local more, taken = take()
return { 'ok', token, cursor, rewinds, state[5], more, taken }`,
);

type Text = string | null;
type Row = [string, Text, Text, Text, Text];
type Reply = [ExchangeReply['status'], number, string, number, Text, number, Row[]];

/**
 * A drain's one operation: under its fencing token, settle what it has sent and take what comes next.
 * Being one step, it can never hand out a delivery whose lane the same drain has just reported as failed.
 */
export async function exchange(store: Store, request: ExchangeRequest): Promise<ExchangeReply> {
  const settlements = request.settlements.map(({ ref, as, journal, waitMs = 0, history }) => {
    const row = [ref, as, journal ? JSON.stringify(journal) : ''];
    return as === 'parked' ? [...row, Math.ceil(waitMs), JSON.stringify(history)] : row;
  });
  const [status, token, cursor, rewinds, memory, more, rows] = await store.run<Reply>(exchangeScript, {
    ...request,
    restMs: request.restMs && Math.ceil(request.restMs),
    settlements,
  });
  const taken = rows.map(([ref, history, stored, newer, personal]) => ({
    ref,
    ...(history ? (JSON.parse(history) as History) : { failures: 0 }),
    stored,
    newer,
    personal,
  }));
  return { status, hold: { token, cursor, rewinds }, memory, more: more === 1, taken };
}
