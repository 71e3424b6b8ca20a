import { type Booking, type Handed, newestOf, unknownBooking } from '../events/booking.ts';
import type { Store } from './store.ts';

export interface StoredBooking extends Booking {
  /** Rises with every write; 0 for a booking that is not known. */
  version: number;
  /** Redis's time of the last write. */
  changedAt: number;
  /** Until this time the booking and its newest event are kept, whatever the retention. */
  neededUntil: number;
  /** The start of the chain of its events. */
  lastArrival?: string;
}

type MarkRow = [string, string, number, number, Handed['state'], Handed['reconciled']?, string?];
/** A number stands for the mark of that index, which is what a sink has nearly always been handed. */
type Rows = [MarkRow[], [string, number][], [string, number | MarkRow][], string?];

function toRow({ id, type, order, sequence, state, reconciled, dataFrom }: Handed): MarkRow {
  const row: MarkRow = [id, type, order, sequence, state];
  if (reconciled || dataFrom) row.push(reconciled, dataFrom);
  return row;
}

function fromRow([id, type, order, sequence, state, reconciled, dataFrom]: MarkRow): Handed {
  return { id, type, order, sequence, state, ...(reconciled && { reconciled }), ...(dataFrom && { dataFrom }) };
}

/** `<version> <needed until> <newest event> <rows>`. Redis puts `<changed at> ` before it, and scripts read the head. */
export function encodeBooking(booking: StoredBooking): string {
  const newestId = newestOf(booking)?.id ?? '-';
  const sinks = [...booking.sinks].map(([sink, handed]): Rows[2][number] => {
    const index = booking.marks.indexOf(handed);
    return [sink, index < 0 ? toRow(handed) : index];
  });
  const rows: Rows = [booking.marks.map(toRow), [...booking.routes], sinks];
  if (booking.lastArrival !== newestId) rows.push(booking.lastArrival);
  return `${booking.version} ${booking.neededUntil} ${newestId} ${JSON.stringify(rows)}`;
}

export function decodeBooking(text: string | null | undefined): StoredBooking {
  if (!text) return { ...unknownBooking(), version: 0, changedAt: 0, neededUntil: 0 };
  const [changedAt, version, neededUntil, newestId] = text.split(' ', 4);
  const [markRows, routes, sinks, lastArrival] = JSON.parse(text.slice(text.indexOf('['))) as Rows;
  const marks = markRows.map(fromRow);
  return {
    marks,
    routes: new Map(routes),
    sinks: new Map(sinks.map(([sink, row]) => [sink, typeof row === 'number' ? (marks[row] as Handed) : fromRow(row)])),
    version: Number(version),
    changedAt: Number(changedAt),
    neededUntil: Number(neededUntil),
    lastArrival: lastArrival ?? newestId,
  };
}

/** Lua: a booking's version, the time until which it is needed, and its newest event. */
export const BOOKING_HEAD = `
local function readBookingHead(lane)
  local version, neededUntil, newest = string.match(call('GETRANGE', bookingKey(lane), 0, 99), '^%d+ (%d+) (%d+) (%S+)')
  return tonumber(version) or 0, tonumber(neededUntil) or 0, newest
end`;

export async function readBookings(store: Store, lanes: string[]): Promise<StoredBooking[]> {
  if (lanes.length === 0) return [];
  return (await store.redis.mget(lanes.map((lane) => store.key('booking', lane)))).map(decodeBooking);
}

/** Longer than reconciliation looks back, or a ride that was forgotten would be announced again. */
export const DAYS_NEEDED_AFTER_RIDE = 8;
