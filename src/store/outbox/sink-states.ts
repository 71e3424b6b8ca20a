import type { Reason } from '../../platform/reason.ts';
import { fragment, fromRecord, type LuaBoolean, type LuaRecord, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import { DELIVERY_REF } from './delivery-ref.ts';
import { POSITION_LEAD } from './positions.ts';
import { HELD_UNTIL } from './restore-holds.ts';
import { WAKE } from './wake.ts';

/**
 * `readSinkState(sink)` reads a sink's hash; `token`, `requeues` and `changes` are explained at `Lease`.
 * `waitsFrom` is the latest time at which a cooldown or the wait for a retry began.
 * A sink is suspended while it is paused, its circuit breaker is open, or it is held after a restore.
 */
export const SINK_STATE = fragment(`
local function readSinkState(sink)
  local token, pausedAt, notBefore, requeues, changes, savedState, waitsFrom =
    unpack(call('HMGET', sinkKey(sink), 'token', 'paused', 'notBefore', 'rewinds', 'steps', 'memory', 'waitsFrom'))
  return {
    token = tonumber(token), pausedAt = tonumber(pausedAt), notBefore = tonumber(notBefore) or 0,
    requeues = tonumber(requeues) or 0, changes = tonumber(changes) or 0, savedState = savedState or nil,
    waitsFrom = tonumber(waitsFrom) or 0,
  }
end
local function isSuspended(state) return state.pausedAt or state.notBefore > now end`);

const dueScript = script(
  'reads',
  RECORD,
  SINK_STATE,
  `local due = { toDrain = {}, withSecondTries = {}, toTryNow = {}, isAnyWaiting = false }
for _, sink in ipairs(call('SMEMBERS', sinksKey())) do
  if call('EXISTS', outboxKey(sink), retriesKey(sink)) > 0 then
    due.isAnyWaiting = true
    local state = readSinkState(sink)
    local isDue = call('EXISTS', outboxKey(sink)) == 1 or call('ZCOUNT', retriesKey(sink), '-inf', now) > 0
    if isDue and not isSuspended(state) then table.insert(due.toDrain, sink) end
    if state.waitsFrom > now then table.insert(due.toTryNow, sink) end
  end
  if call('EXISTS', secondTriesKey(sink)) == 1 then table.insert(due.withSecondTries, sink) end
end
return record(due)`,
);

interface DueSinks {
  /** Those that have something to send now. */
  toDrain: string[];
  /** Those with dead letters that are due for a second try. */
  withSecondTries: string[];
  /** Those whose waits began before the clock was set back, and would last that much longer. */
  toTryNow: string[];
  /** Whether any sink has a delivery that has not ended. */
  isAnyWaiting: LuaBoolean;
}

/** It reads the outboxes, so it makes up for a lost wake signal. */
export async function dueSinks(store: Store): Promise<DueSinks> {
  return fromRecord(await store.run<LuaRecord<DueSinks>>(dueScript));
}

/** The waiting deliveries that have failed on their own account. Each counts until it ends, whatever others do. */
export interface FailingDeliveries {
  count: number;
  /** The one that has been failing for longest. Among very many, it may be only one of the longest. */
  longest: {
    eventId: string;
    orderingKey: string;
    /** When it first failed. */
    since: number;
    failures: number;
    /** Of its last failure. */
    reason: Reason;
  };
}

export interface SinkState {
  waiting: number;
  /** When the oldest waiting delivery was queued, in milliseconds. */
  oldestWaitingAt?: number;
  failing?: FailingDeliveries;
  dead: number;
  pausedAt?: number;
  /** Nothing is sent before this time: the circuit breaker is open, or the sink is held after a restore. */
  notBefore: number;
  /** What its last drain saved for the next, as JSON. */
  savedState?: string;
}

const MAX_FAILURES_READ = 50;

const statesScript = script(
  'reads',
  DELIVERY_REF,
  POSITION_LEAD,
  SINK_STATE,
  `-- Looks at the oldest waiting deliveries, and at a sample of those that have failed.
local function failingAt(sink, oldestRefs)
  local failures, longest = failuresKey(sink), nil
  local refs = call('HRANDFIELD', failures, ${MAX_FAILURES_READ})
  if #refs == 0 then return nil end
  for _, ref in ipairs(oldestRefs) do table.insert(refs, ref) end
  for index, text in ipairs(call('HMGET', failures, unpack(refs))) do
    local history = cjson.decode(text or '{}')
    if history.since and history.since < (longest and longest.since or math.huge) then
      local id, _, orderingKey = readRef(refs[index])
      longest = {
        eventId = id, orderingKey = orderingKey, since = history.since, failures = history.failures, reason = history.reason,
      }
    end
  end
  return longest and { count = call('HLEN', failures), longest = longest }
end

local states, lead = {}, readLead()
for _, sink in ipairs(call('SMEMBERS', sinksKey())) do
  local state = readSinkState(sink)
  local oldest, oldestRefs = math.huge, {}
  for _, key in ipairs({ outboxKey(sink), parkedKey(sink) }) do
    local ref, position = unpack(call('ZRANGE', key, 0, 0, 'WITHSCORES'))
    oldest = math.min(oldest, tonumber(position) or oldest)
    oldestRefs[#oldestRefs + 1] = ref
  end
  states[sink] = {
    waiting = call('ZCARD', outboxKey(sink)) + call('ZCARD', parkedKey(sink)),
    oldestWaitingAt = oldest < math.huge and math.floor((oldest - lead) / 1000) or nil,
    failing = failingAt(sink, oldestRefs),
    dead = call('ZCARD', deadKey(sink)),
    pausedAt = state.pausedAt,
    notBefore = state.notBefore,
    savedState = state.savedState,
  }
end
return cjson.encode(states)`,
);

/** Of every sink that the store knows, whether it is still configured or not. */
export async function readSinkStates(store: Store): Promise<Map<string, SinkState>> {
  return new Map(Object.entries(JSON.parse(await store.run<string>(statesScript)) as Record<string, SinkState>));
}

/** `tryNow(sink)` ends the cooldown and the waits for retries. */
const TRY_NOW = fragment(
  WAKE,
  `
local function tryNow(sink)
  call('HDEL', sinkKey(sink), 'notBefore', 'waitsFrom')
  call('ZUNIONSTORE', retriesKey(sink), 1, retriesKey(sink), 'WEIGHTS', 0)
  wake(sink)
end`,
);

const tryNowScript = script(
  'frees',
  TRY_NOW,
  `if call('HGET', sinkKey(input.sink), 'notBefore') ~= '${HELD_UNTIL}' then tryNow(input.sink) end`,
);

/** Has the sink tried at once. A pause stays, and so does a hold after a restore. */
export async function tryNow(store: Store, sink: string): Promise<void> {
  await store.run(tryNowScript, { sink });
}

const pauseScript = script(
  'frees',
  TRY_NOW,
  `call('SADD', sinksKey(), input.sink)
if input.isPaused then return call('HSETNX', sinkKey(input.sink), 'paused', now) end
call('HDEL', sinkKey(input.sink), 'paused')
tryNow(input.sink)`,
);

/** Resuming also has the sink tried at once, since it may have been repaired. */
export async function setPaused(store: Store, sink: string, isPaused: boolean): Promise<void> {
  await store.run(pauseScript, { sink, isPaused });
}
