// One small record for each ride, in a hash for each month. They outlive the events, for the monthly report.

import { hash } from 'node:crypto';
import { monthOf } from '../../events/calendar.ts';
import type { BookingState } from '../../events/event.ts';
import { LOG_ENTRY } from '../events/walk.ts';
import { BULK, fromRecord, type LuaRecord, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import { MAX_RIDE_AHEAD_MS } from './stored-booking.ts';

/** Few enough that a webhook does not notice the time that either takes. */
const LOG_ENTRIES_PER_STEP = 200;
const RECORDS_PER_STEP = 400;

export interface RideRecord {
  /** The service day, as YYYY-MM-DD. */
  date: string;
  state: BookingState;
  /** That of the event which the record was made from. */
  sequence: number;
  seats: number;
  wheelchairUsers: number;
  operator?: string;
  line?: string;
  from?: string;
  to?: string;
  /** Both in milliseconds. */
  pickupAt?: number;
  canceledAt?: number;
  /** No webhook told of the cancellation, so `canceledAt` is when Weiche learnt of it. */
  isCanceledAtLatest?: true;
}

/** A month stores each name once, under a short hash. So a record's size does not depend on how a stop is called. */
type NameId = string | null;
type Row = [
  day: number,
  state: BookingState,
  sequence: number,
  seats: number,
  wheelchairUsers: number,
  operator: NameId,
  line: NameId,
  from: NameId,
  to: NameId,
  pickupAt: number | null,
  canceledAt: number | null,
  isCanceledAtLatest: 0 | 1,
];

function endOf(month: string): number {
  const start = new Date(`${month}-01`);
  return start.setUTCMonth(start.getUTCMonth() + 1);
}

/** `ids` has the month's names that were seen so far, and gets the record's. */
function encodeRecord(record: RideRecord, ids: Map<string, string>): string {
  const idOf = (name: string | undefined): NameId => {
    if (name === undefined) return null;
    const id = ids.get(name) ?? hash('sha256', name, 'base64url').slice(0, 9);
    ids.set(name, id);
    return id;
  };
  const { date, state, sequence, seats, wheelchairUsers, pickupAt = null, canceledAt = null } = record;
  const names = [idOf(record.operator), idOf(record.line), idOf(record.from), idOf(record.to)] as const;
  const day = Number(date.slice(-2));
  const isLatest = record.isCanceledAtLatest ? 1 : 0;
  const row: Row = [day, state, sequence, seats, wheelchairUsers, ...names, pickupAt, canceledAt, isLatest];
  return JSON.stringify(row);
}

/** Decodes records of one month. `names` is filled with those that it lacks. */
async function decodeRecords(store: Store, month: string, texts: string[], names = new Map<NameId, NameId>()) {
  const rows = texts.map((text) => JSON.parse(text) as Row);
  const lacking = new Set<string>();
  for (const [, , , , , operator, line, from, to] of rows) {
    for (const id of [operator, line, from, to]) if (id !== null && !names.has(id)) lacking.add(id);
  }
  const found = lacking.size > 0 ? await store.redis.hmget(store.key('reportNames', month), ...lacking) : [];
  for (const [index, id] of [...lacking].entries()) names.set(id, found[index] ?? null);

  const nameOf = (id: NameId) => names.get(id) ?? undefined;
  const dates: string[] = [];
  return rows.map((row): RideRecord => {
    const [day, state, sequence, seats, wheelchairUsers, operator, line, from, to, pickupAt, canceledAt, isLatest] =
      row;
    dates[day] ??= `${month}-${String(day).padStart(2, '0')}`;
    return {
      date: dates[day],
      state,
      sequence,
      seats,
      wheelchairUsers,
      operator: nameOf(operator),
      line: nameOf(line),
      from: nameOf(from),
      to: nameOf(to),
      pickupAt: pickupAt ?? undefined,
      canceledAt: canceledAt ?? undefined,
      isCanceledAtLatest: isLatest === 1 || undefined,
    };
  });
}

/** A month's records with their bookings' ordering keys, in steps and in no order. */
export async function* readMonth(store: Store, month: string): AsyncGenerator<[string, RideRecord][]> {
  const names = new Map<NameId, NameId>();
  // A scan may give a field twice.
  const seen = new Set<string>();
  let cursor = '0';
  do {
    const [next, page] = await store.redis.hscan(store.key('report', month), cursor, 'COUNT', RECORDS_PER_STEP);
    const [keys, texts]: [string[], string[]] = [[], []];
    for (let index = 0; index < page.length; index += 2) {
      const key = page[index] as string;
      if (seen.has(key)) continue;
      seen.add(key);
      keys.push(key);
      texts.push(page[index + 1] as string);
    }
    const records = await decodeRecords(store, month, texts, names);
    yield records.map((record, index) => [keys[index] as string, record]);
    cursor = next;
  } while (cursor !== '0');
}

export async function readOldestMonth(store: Store): Promise<string | undefined> {
  return (await store.redis.zrange(store.key('reportMonths'), '0', '0'))[0];
}

// A ride may have been moved from any month, so all are asked for its record.
const readStepScript = script(
  'reads',
  BULK,
  LOG_ENTRY,
  RECORD,
  `local storeId, logged = unpack(call('HMGET', metaKey(), 'id', 'logged'))
local after = tonumber(call('HGET', reportProgressKey(), 'position')) or 0
local entries = call('XRANGE', logKey(), '(0-' .. digits(after), '+', 'COUNT', ${LOG_ENTRIES_PER_STEP})
local keys, seen, upTo, firstAt = {}, { [''] = true }, after
for index = 1, #entries do
  local entry = readLogEntry(entries[index])
  upTo, firstAt = entry.position, firstAt or entry.at
  if not seen[entry.orderingKey] then seen[entry.orderingKey], keys[#keys + 1] = true, entry.orderingKey end
end
if #entries < ${LOG_ENTRIES_PER_STEP} then upTo = math.max(upTo, tonumber(logged) or 0) end
local months = {}
for _, month in ipairs(#keys > 0 and call('ZRANGE', reportMonthsKey(), 0, -1) or {}) do
  local found, texts = {}, {}
  for index, text in ipairs(bulkRead('HMGET', reportKey(month), keys)) do
    if text then found[#found + 1], texts[#texts + 1] = keys[index], text end
  end
  if #found > 0 then months[#months + 1] = record{ month = month, keys = found, texts = texts } end
end
return record{ storeId = storeId or '', after = after, upTo = upTo, firstAt = firstAt, keys = keys, months = months }`,
);

interface StepHead {
  storeId: string;
  /** The log positions that the step lies between. */
  after: number;
  upTo: number;
  /** When its first event arrived. */
  firstAt?: number;
  /** The ordering keys of the bookings that have an event in it. */
  keys: string[];
}

export interface RecordingStep extends StepHead {
  /** The records that these bookings have so far. A backup may have caught one in two months, while it was moved. */
  existing: Map<string, RideRecord[]>;
}

/** The next part of the log that the records do not reflect yet. */
export async function readUnrecorded(store: Store): Promise<RecordingStep> {
  type Month = LuaRecord<{ month: string; keys: string[]; texts: string[] }>;
  const { months, ...head } = await store.runForRecord<StepHead & { months: Month[] }>(readStepScript, {});
  const existing = new Map<string, RideRecord[]>();
  for (const { month, keys, texts } of months.map(fromRecord)) {
    for (const [index, record] of (await decodeRecords(store, month, texts)).entries()) {
      const key = keys[index] as string;
      existing.set(key, [...(existing.get(key) ?? []), record]);
    }
  }
  return { ...head, existing };
}

// A full store must take records too, since it can shed its events only once they are recorded.
const writeStepScript = script(
  'frees',
  BULK,
  `local position = tonumber(call('HGET', reportProgressKey(), 'position')) or 0
if position ~= input.after or (call('HGET', metaKey(), 'id') or '') ~= input.storeId then return end
for _, month in ipairs(input.months) do
  bulk('HDEL', reportKey(month.name), month.leaving)
  bulk('HSET', reportKey(month.name), month.records)
  bulk('HSET', reportNamesKey(month.name), month.names)
  call('ZADD', reportMonthsKey(), digits(math.min(month.endsAt, now + ${MAX_RIDE_AHEAD_MS})), month.name)
end
call('HSET', reportProgressKey(), 'position', digits(input.upTo))
-- Of the time before the retention, a store has only the few events that something still needed.
call('HSETNX', reportProgressKey(), 'since', digits(math.max(input.firstAt or now, now - input.retentionMs)))`,
);

interface MonthChange {
  /** The ordering keys of rides that have moved to another month. */
  leaving: string[];
  /** Ordering keys and their rows, in turns. */
  records: string[];
  ids: Map<string, string>;
}

/** Stores the records and moves on in the log. Does nothing if another process has done this step meanwhile. */
export async function writeRecords(
  store: Store,
  { storeId, after, upTo, firstAt, existing }: RecordingStep,
  records: Map<string, RideRecord>,
  retentionMs: number,
): Promise<void> {
  const changes = new Map<string, MonthChange>();
  const changesIn = (month: string) => {
    const change: MonthChange = changes.get(month) ?? { leaving: [], records: [], ids: new Map() };
    changes.set(month, change);
    return change;
  };
  for (const [key, record] of records) {
    const month = monthOf(record.date);
    const change = changesIn(month);
    change.records.push(key, encodeRecord(record, change.ids));
    for (const old of existing.get(key) ?? [])
      if (monthOf(old.date) !== month) changesIn(monthOf(old.date)).leaving.push(key);
  }
  const months = [...changes].map(([name, { ids, ...change }]) => {
    // Lua's JSON decoder refuses half a surrogate pair, which the way through UTF-8 replaces.
    const names = [...ids].flatMap(([text, id]) => [id, Buffer.from(text).toString()]);
    return { name, endsAt: endOf(name), names, ...change };
  });
  await store.run(writeStepScript, { storeId, after, upTo, firstAt, months, retentionMs });
}

const progressScript = script(
  'reads',
  RECORD,
  `local position, since = unpack(call('HMGET', reportProgressKey(), 'position', 'since'))
local logged = tonumber(call('HGET', metaKey(), 'logged')) or 0
return record{ logged = logged, recorded = tonumber(position) or 0, since = tonumber(since) or now }`,
);

/** The log's last position, the last one that is recorded, and the time from which the records are complete. */
export function readProgress(store: Store): Promise<{ logged: number; recorded: number; since: number }> {
  return store.runForRecord(progressScript, {});
}

/** For a restore. A backup's records are copied after its log, and may lack a ride that was changing months. */
export async function recordAnew(store: Store): Promise<void> {
  await store.redis.hdel(store.key('reportProgress'), 'position');
}

const operatorsScript = script(
  'frees',
  `if call('HGET', reportProgressKey(), 'operators') == input.operators then return end
call('HSET', reportProgressKey(), 'operators', input.operators, 'position', 0)`,
);

/** Has all retained bookings recorded anew, unless the operators are those of the last call. */
export async function recordAnewFor(store: Store, operators: string[]): Promise<void> {
  await store.run(operatorsScript, { operators: JSON.stringify(operators.toSorted()) });
}

const expireScript = script(
  'frees',
  `local month, endsAt = unpack(call('ZRANGE', reportMonthsKey(), '-inf', now - input.retentionMs, 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES'))
if not month then return 0 end
call('UNLINK', reportKey(month), reportNamesKey(month))
call('ZREM', reportMonthsKey(), month)
local since = tonumber(call('HGET', reportProgressKey(), 'since')) or 0
if tonumber(endsAt) > since then call('HSET', reportProgressKey(), 'since', endsAt) end
return 1`,
);

/** Removes the months that ended longer ago than the retention. A month goes as a whole, so no report is half there. */
export async function expireMonths(store: Store, retentionMs: number): Promise<void> {
  while (await store.run(expireScript, { retentionMs }));
}
