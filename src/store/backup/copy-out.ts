import { UserError } from '../../platform/errors.ts';
import { LOG_ENTRY } from '../events/walk.ts';
import { KEYS, type KeyName } from '../keys.ts';
import { fragment, fromRecord, type LuaBoolean, type LuaRecord, RECORD, type Script, script } from '../script.ts';
import type { Store } from '../store.ts';

/**
 * Part of a copy of the store: JSON from Lua, whose strings are raw bytes. It is never decoded outside Redis.
 * Backups contain pieces as they are, so these shapes are a stored format:
 * - `keys`, `late-keys`: a list of `[name, type, expiry time, value]`;
 * - `log`: `[such a list, log entries]`;
 * - `deliveries`: `[sink, 'waiting' or 'dead', a list of [ref, score, failure history if any]]`.
 */
export interface Piece {
  kind: 'keys' | 'log' | 'late-keys' | 'deliveries';
  json: Buffer;
}

// What one script handles, which keeps it to a few milliseconds.
const STEP = 128;
const STEP_BYTES = 128 * 1024;
const SCAN_STEP = 400;

/** Keys that are copied with the log or by name, that a restore derives from others, or that belong to running processes. */
const NOT_SCANNED: KeyName[] = [
  'log',
  'personal',
  'personalIndex',
  'outbox',
  'retries',
  'parked',
  'parkedRefs',
  'failures',
  'dead',
  'deadlines',
  'report',
  'reportNames',
  'reportMonths',
  'reportProgress',
  'apiBudget',
  'replicationMark',
  'sessions',
  'preview',
  'previewIndex',
  'unloggedActions',
];
/** Earlier releases kept task requests under `errands:`, and their stores may still have some. */
const OF_PROCESSES = [`${KEYS.jobs}:`, `${KEYS.documents}nodes`, `${KEYS.documents}errands:`];
/** Keys that describe events, and so are copied after the log. All other keys are copied before it. */
const LATE: KeyName[] = ['event', 'deliveryStatus', 'journal', 'tag', 'blockTags', 'rides', 'sinks'];

const isAmong = (kinds: KeyName[]) => (name: string) =>
  kinds.some((kind) => (KEYS[kind].endsWith(':') ? name.startsWith(KEYS[kind]) : name === KEYS[kind]));
const isLate = isAmong(LATE);
const isApart = isAmong([...NOT_SCANNED, ...LATE, 'meta']);
const isEarly = (name: string) => !isApart(name) && !OF_PROCESSES.some((start) => name.startsWith(start));

/** `copy(key, cursor)` adds a key to `rows`. Of a large collection it takes one page, and returns the next cursor. */
const COPY_KEY = fragment(`
local rows, bytes, SCANS = {}, 0, { hash = 'HSCAN', set = 'SSCAN', zset = 'ZSCAN' }
local function copy(key, cursor)
  local kind, value = call('TYPE', key).ok
  if kind == 'none' then return '0' end
  if kind == 'string' then value = call('GET', key)
  elseif kind == 'list' then value = call('LRANGE', key, 0, -1)
  elseif SCANS[kind] then cursor, value = unpack(call(SCANS[kind], key, cursor or 0, 'COUNT', ${STEP}))
  else error('a key of type ' .. kind .. ' cannot be copied') end
  if kind == 'string' then bytes = bytes + #value else for _, part in ipairs(value) do bytes = bytes + #part + 32 end end
  if kind == 'string' or #value > 0 then
    rows[#rows + 1] = { string.sub(key, #prefix + 1), kind, tostring(call('PEXPIRETIME', key)), value }
  end
  return SCANS[kind] and cursor or '0'
end`);

const scanScript = script(
  'reads',
  RECORD,
  `local cursor, keys = unpack(call('SCAN', input.cursor, 'MATCH', prefix .. '*', 'COUNT', ${SCAN_STEP}))
return record{ cursor = cursor, keys = table.concat(keys, '\\n') }`,
);

const keysScript = script(
  'reads',
  COPY_KEY,
  RECORD,
  `local done, cursor = 0, input.cursor
for _, name in ipairs(input.names) do
  local key = prefix .. name
  -- Events are copied with the log. Only the empty keys of those that were removed early are copied here.
  if string.sub(key, 1, #eventKey('')) ~= eventKey('') or call('STRLEN', key) == 0 then cursor = copy(key, cursor) end
  if cursor ~= '0' then break end
  done = done + 1
  if bytes > ${STEP_BYTES} then break end
end
return record{ json = #rows > 0 and cjson.encode(rows), done = done, cursor = cursor }`,
);

const logScript = script(
  'reads',
  COPY_KEY,
  LOG_ENTRY,
  RECORD,
  `local entries = call('XRANGE', logKey(), '(0-' .. input.after, '+', 'COUNT', ${STEP})
local copied, position = {}, input.after
for index = 1, #entries do
  local entry = readLogEntry(entries[index])
  position, copied[index] = entry.position, entries[index]
  copy(eventKey(entry.id))
  copy(personalKey(entry.id))
  if entry.orderingKey ~= '' and position > input.loggedAtStart then copy(bookingKey(entry.orderingKey)) end
  if bytes > ${STEP_BYTES} then break end
end
local isAtEnd = #copied == #entries and #entries < ${STEP}
return record{ json = #copied > 0 and cjson.encode({ rows, copied }), position = position, isAtEnd = isAtEnd }`,
);

// A delivery can move between the outbox and the parked set at any time, but keeps its position. So both sets are
// read in one step, by position.
const waitingScript = script(
  'reads',
  RECORD,
  `local rows, reached = {}, input.upTo
for _, key in ipairs({ outboxKey(input.sink), parkedKey(input.sink) }) do
  local entries = call('ZRANGE', key, '(' .. input.after, reached, 'BYSCORE', 'LIMIT', 0, ${STEP}, 'WITHSCORES')
  for index = 1, #entries, 2 do
    local ref, position = entries[index], entries[index + 1]
    rows[#rows + 1] = { ref, position, call('HGET', failuresKey(input.sink), ref) or nil }
  end
  if #entries == ${2 * STEP} then reached = entries[#entries] end
end
return record{ json = #rows > 0 and cjson.encode({ input.sink, 'waiting', rows }), cursor = reached }`,
);

const deadScript = script(
  'reads',
  RECORD,
  `local cursor, entries = unpack(call('ZSCAN', deadKey(input.sink), input.cursor, 'COUNT', ${STEP}))
local rows = {}
for index = 1, #entries, 2 do rows[#rows + 1] = { entries[index], entries[index + 1] } end
return record{ json = #rows > 0 and cjson.encode({ input.sink, 'dead', rows }), cursor = cursor }`,
);

const serverScript = script('reads', `return string.match(call('INFO', 'server'), 'run_id:(%w+)') or ''`);

/** As `store.run`, for bytes that need not be text. */
export function runOnBytes<Reply>(store: Store, { source }: Script, input: object, ...bytes: Buffer[]): Promise<Reply> {
  return store.redis.callBuffer('eval', source, 1, store.prefix, JSON.stringify(input), ...bytes) as Promise<Reply>;
}

/** Runs a script that copies one step. `json` is null if there was nothing to copy. */
async function copyStep<Progress>(store: Store, script: Script, input: object) {
  return fromRecord(await runOnBytes<LuaRecord<{ json: Buffer | null } & Progress>>(store, script, input));
}

/** The names, without the prefix, of at least all keys that exist from start to end. Some may come twice. */
export async function* scanKeys(store: Store): AsyncGenerator<string[]> {
  let cursor = '0';
  do {
    const page = await store.runForRecord<{ cursor: string; keys: string }>(scanScript, { cursor });
    cursor = page.cursor;
    if (page.keys) yield page.keys.split('\n').map((key) => key.slice(store.prefix.length));
  } while (cursor !== '0');
}

async function* copyNamed(store: Store, kind: Piece['kind'], all: string[]): AsyncGenerator<Piece> {
  const names = [...all];
  for (let cursor = '0'; names.length > 0; ) {
    const input = { names: names.slice(0, STEP), cursor };
    const { json, done, cursor: next } = await copyStep<{ done: number; cursor: Buffer }>(store, keysScript, input);
    if (json) yield { kind, json };
    names.splice(0, done);
    cursor = String(next);
  }
}

async function* copyKeys(store: Store, kind: Piece['kind'], wanted: (name: string) => boolean): AsyncGenerator<Piece> {
  for await (const found of scanKeys(store)) yield* copyNamed(store, kind, found.filter(wanted));
}

/** A month's names come after its records, so that no record lacks one. */
async function* copyReport(store: Store): AsyncGenerator<Piece> {
  const months = await store.redis.zrange(store.key('reportMonths'), '0', '-1');
  const ofMonths = months.flatMap((month) => [KEYS.report + month, KEYS.reportNames + month]);
  yield* copyNamed(store, 'keys', [KEYS.reportMonths, ...ofMonths, KEYS.reportProgress]);
}

async function* copyLog(store: Store, loggedAtStart: number): AsyncGenerator<Piece> {
  for (let after = 0; ; ) {
    const input = { after, loggedAtStart };
    const { json, position, isAtEnd } = await copyStep<{ position: number; isAtEnd: LuaBoolean }>(
      store,
      logScript,
      input,
    );
    if (json) yield { kind: 'log', json };
    if (isAtEnd) return;
    after = position;
  }
}

async function* copyDeliveries(store: Store, from: string, upTo: string): AsyncGenerator<Piece> {
  for (const sink of await store.redis.smembers(store.key('sinks'))) {
    for (let after = from; Number(after) < Number(upTo); ) {
      const { json, cursor } = await copyStep<{ cursor: Buffer }>(store, waitingScript, { sink, after, upTo });
      if (json) yield { kind: 'deliveries', json };
      after = String(cursor);
    }
    let cursor = '0';
    do {
      const { json, cursor: next } = await copyStep<{ cursor: Buffer }>(store, deadScript, { sink, cursor });
      if (json) yield { kind: 'deliveries', json };
      cursor = String(next);
    } while (cursor !== '0');
  }
}

export function readMeta(store: Store): Promise<Record<string, string>> {
  return store.redis.hgetall(store.key('meta'));
}

/**
 * Copies a store that is in use, in short steps. This order makes the copy consistent:
 * 1. Bookings, and keys that depend on no event. Coming first, they cannot name an event that the copy lacks.
 * 2. The log, until one step reaches its end. That moment is the cut-off. For an event that arrived during the
 *    copy, its booking is copied again.
 * 3. Deliveries, which by then exist for every event before the cut-off. One that is missed has been settled.
 * 4. Keys that describe events, such as their delivery status. A restore drops what they say of later events.
 * 5. The report's records. An event that left the log before it was copied had been recorded by then.
 */
export async function* copyOut(store: Store): AsyncGenerator<Piece> {
  const server = await store.run<string>(serverScript);
  const { logged = '0' } = await readMeta(store);
  yield* copyKeys(store, 'keys', isEarly);
  yield* copyLog(store, Number(logged));
  // The second round finds what was replayed or moved to another sink during the first.
  for (let [round, from] = [0, '0']; round < 2; round += 1) {
    const { queued = '0' } = await readMeta(store);
    yield* copyDeliveries(store, from, queued);
    from = queued;
  }
  yield* copyKeys(store, 'late-keys', isLate);
  yield* copyReport(store);
  // A scan's cursor means nothing to another server.
  if ((await store.run(serverScript)) !== server) throw new UserError('Redis restarted or failed over; try again.');
}
