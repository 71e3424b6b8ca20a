// Finds the bookings that one sink was given. There is no index of them, since every event would have to pay for it.

import { counter } from '../monitoring/counters.ts';
import { BULK, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';

/** A step holds Redis up for about a millisecond. */
const STEP = 250;

// ZSCAN, unlike paging by rank, misses nothing when other bookings come and go between the steps.
const scanScript = script(
  'reads',
  BULK,
  RECORD,
  `local cursor, entries = unpack(call('ZSCAN', ridesKey(input.source), input.cursor, 'COUNT', ${STEP}))
local keys, positions, found = {}, {}, {}
for index = 1, #entries, 2 do
  if tonumber(entries[index + 1]) >= input.from then
    keys[#keys + 1] = bookingKey(input.source .. ':' .. entries[index])
    positions[#keys] = index
  end
end
for index, text in ipairs(bulkRead('MGET', nil, keys)) do
  if text and string.find(text, input.row, 1, true) then
    found[#found + 1] = { entries[positions[index]], digits(entries[positions[index] + 1]) }
  end
end
return record{ cursor = cursor, found = found }`,
);

/**
 * By id, the service dates of those of a source's bookings from the date `from` on that name the sink. This takes
 * time in proportion to all of the source's bookings. It also finds those of a route with the sink's name.
 */
export async function findBookingsNaming(store: Store, sink: string, source: string, from: string) {
  // So begins a sink's row in `encodeBooking`.
  const row = `[${JSON.stringify(sink)},`;
  const dates = new Map<string, string>();
  let cursor = '0';
  do {
    const input = { source, row, cursor, from: Number(from.replaceAll('-', '')) };
    const step = await store.runForRecord<{ cursor: string; found: [string, string][] }>(scanScript, input);
    for (const [id, date] of step.found) dates.set(id, date.replace(/(\d\d)(\d\d)$/, '-$1-$2'));
    cursor = step.cursor;
  } while (cursor !== '0');
  return dates;
}

const progressScript = script(
  'reads',
  `local counts = call('HMGET', totalsKey(), unpack(input.counters))
return cjson.encode({ counts, call('ZCARD', outboxKey(input.sink)), call('HGET', metaKey(), 'id'), call('GET', recoveredAtKey()) })`,
);

/**
 * A text that changes whenever the sink may have been given another booking. That happens by a delivery, which waits
 * or is counted; by an event that is counted as skipped; or by a restore.
 */
export function readSinkProgress(store: Store, sink: string): Promise<string> {
  const counters = (['delivered', 'skipped', 'dead'] as const).map((what) => counter(what, sink));
  return store.run(progressScript, { sink, counters });
}
