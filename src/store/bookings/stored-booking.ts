import { type Booking, copyOf, type Holder, type LastSent, newestOf, unknownBooking } from '../../events/booking.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { fragment } from '../script.ts';
import type { Store } from '../store.ts';

export interface StoredBooking extends Booking {
  /** Rises with every write; 0 for a booking that is not known. */
  version: number;
  /** Redis's time of the last write. */
  changedAt: number;
  /** Until this time the booking and its newest event are kept, whatever the retention. */
  neededUntil: number;
  /** The id of the event that arrived last. Each event names the one before it. */
  lastArrival?: string;
}

// Stored as lists, since field names would take more memory than the values.
type VersionRow = [
  id: string,
  type: string,
  order: number,
  sequence: number,
  state: LastSent['state'],
  reconciled?: LastSent['reconciled'],
  dataFrom?: string,
];
/** `follows`, with a bit each for `viaSplit` and `hasCreation` above it; then the routes, as indexes. */
type HolderRow = [bits: number, routes: number[], dismissed?: number];
const FOLLOWS = 0xff;
const VIA_SPLIT = 0x100;
const HAS_CREATION = 0x200;

type Rare = Pick<
  Booking,
  'lastStamp' | 'isAssignedByHand' | 'hasTrip' | 'doubts' | 'attention' | 'confirmations' | 'recovery'
> & {
  revision?: VersionRow;
};

type Rows = [
  versions: VersionRow[],
  routes: [string, number][],
  /** What a sink was last sent is nearly always one of `versions` or the revision, and is then stored as its index. */
  sinks: [sink: string, lastSent: number | VersionRow | null, ...holder: HolderRow | []][],
  /** Left out or null if it is the newest event. */
  lastArrival?: string | null,
  /** Left out in format 1, whose sinks have no holder rows. 0 if it is not known. */
  firstArrivedAt?: number | null,
  operator?: string | null,
  rare?: Rare,
];

function toRow({ id, type, order, sequence, state, reconciled, dataFrom }: LastSent): VersionRow {
  const row: VersionRow = [id, type, order, sequence, state];
  if (reconciled || dataFrom) row.push(reconciled, dataFrom);
  return row;
}

function fromRow([id, type, order, sequence, state, reconciled, dataFrom]: VersionRow): LastSent {
  return { id, type, order, sequence, state, reconciled: reconciled ?? undefined, dataFrom: dataFrom ?? undefined };
}

function toHolderRow(holder: Holder | undefined, routeNames: string[]): HolderRow | [] {
  if (!holder) return [];
  const bits = holder.follows | (holder.viaSplit ? VIA_SPLIT : 0) | (holder.hasCreation ? HAS_CREATION : 0);
  const routes = holder.routes.map((name) => routeNames.indexOf(name));
  return holder.dismissed ? [bits, routes, holder.dismissed] : [bits, routes];
}

function fromHolderRow([bits, routes, dismissed]: HolderRow, routeRows: Rows[1]): Holder {
  return {
    // A route that the booking has forgotten gets a name that no route has.
    routes: routes.map((index) => routeRows[index]?.[0] ?? ''),
    follows: bits & FOLLOWS,
    viaSplit: (bits & VIA_SPLIT) !== 0 || undefined,
    hasCreation: (bits & HAS_CREATION) !== 0 || undefined,
    dismissed,
  };
}

function rareOf(booking: Booking): Rare | undefined {
  const { revision, lastStamp, isAssignedByHand, hasTrip, doubts, attention, confirmations, recovery } = booking;
  if (!(revision || lastStamp || isAssignedByHand || hasTrip || doubts || attention || confirmations || recovery)) {
    return undefined;
  }
  const row = revision && toRow(revision);
  return {
    revision: row,
    lastStamp,
    isAssignedByHand,
    hasTrip: hasTrip || undefined,
    doubts,
    attention,
    confirmations,
    recovery,
  };
}

/** `<version> <needed until> <newest event> <rows>`. Redis puts `<changed at> ` before it, and scripts read the head. */
export function encodeBooking(booking: StoredBooking): string {
  const { versions, revision, holders, operator } = booking;
  const newestId = newestOf(booking)?.id ?? '-';
  const routeNames = [...booking.routes.keys()];
  const sinks: Rows[2] = [];
  for (const [sink, lastSent] of booking.sinks) {
    const index = lastSent === revision ? versions.length : versions.indexOf(lastSent);
    sinks.push([sink, index < 0 ? toRow(lastSent) : index, ...toHolderRow(holders?.get(sink), routeNames)]);
  }
  for (const [sink, holder] of holders ?? []) {
    if (!booking.sinks.has(sink)) sinks.push([sink, null, ...toHolderRow(holder, routeNames)]);
  }
  const lastArrival = booking.lastArrival === newestId ? null : booking.lastArrival;
  const firstArrivedAt = holders ? (booking.firstArrivedAt ?? 0) : null;
  const rows: Rows = [versions.map(toRow), [...booking.routes], sinks, lastArrival, firstArrivedAt];
  const rare = rareOf(booking);
  if (operator || rare) rows.push(operator);
  if (rare) rows.push(rare);
  return `${booking.version} ${booking.neededUntil} ${newestId} ${JSON.stringify(rows)}`;
}

/** Bookings are never changed in place, so all unknown ones can be this one. */
export const NO_BOOKING: StoredBooking = Object.assign(copyOf(unknownBooking()), {
  version: 0,
  changedAt: 0,
  neededUntil: 0,
});

function decodeBooking(text: string | null, storeRecoveredAt: number | undefined): StoredBooking {
  if (!text) return storeRecoveredAt === undefined ? NO_BOOKING : { ...NO_BOOKING, storeRecoveredAt };
  const [changedAt, version, neededUntil, newestId] = text.split(' ', 4);
  const rows = JSON.parse(text.slice(text.indexOf('['))) as Rows;
  const [versionRows, routes, sinkRows, lastArrival, firstArrivedAt, operator, rare] = rows;
  const versions = versionRows.map(fromRow);
  const revision = rare?.revision && fromRow(rare.revision);
  const sinks = new Map<string, LastSent>();
  const holders = new Map<string, Holder>();
  for (const [sink, row, ...holder] of sinkRows) {
    if (row !== null)
      sinks.set(sink, typeof row === 'number' ? ((versions[row] ?? revision) as LastSent) : fromRow(row));
    if (holder.length !== 0) holders.set(sink, fromHolderRow(holder, routes));
  }
  return {
    versions,
    revision,
    lastStamp: rare?.lastStamp,
    routes: new Map(routes),
    sinks,
    holders: typeof firstArrivedAt === 'number' ? holders : undefined,
    firstArrivedAt: firstArrivedAt || undefined,
    operator: operator ?? undefined,
    isAssignedByHand: rare?.isAssignedByHand,
    hasTrip: rare?.hasTrip,
    doubts: rare?.doubts,
    attention: rare?.attention,
    confirmations: rare?.confirmations,
    recovery: Number(changedAt) <= (storeRecoveredAt ?? 0) ? 'pending' : rare?.recovery,
    storeRecoveredAt,
    version: Number(version),
    changedAt: Number(changedAt),
    neededUntil: Number(neededUntil),
    lastArrival: lastArrival ?? newestId,
  };
}

/** Reads the fields before a booking's rows. Both functions also take the missing text of an unknown booking. */
export const BOOKING_HEAD = fragment(`
local function bookingVersion(text) return text and tonumber(string.match(text, ' (%d+)')) or 0 end
local function readBookingHead(text)
  if not text then return { neededUntil = 0 } end
  local changedAt, neededUntil, newestId = string.match(text, '^(%d+) %d+ (%d+) (%S+)')
  return { changedAt = tonumber(changedAt), neededUntil = tonumber(neededUntil), newestId = newestId }
end`);

export async function readBookings(store: Store, orderingKeys: string[]): Promise<StoredBooking[]> {
  if (orderingKeys.length === 0) return [];
  const keys = orderingKeys.map((orderingKey) => store.key('booking', orderingKey));
  const [recoveredAt, ...texts] = await store.redis.mget(store.key('recoveredAt'), ...keys);
  return texts.map((text) => decodeBooking(text, recoveredAt ? Number(recoveredAt) : undefined));
}

/** After a restore or a lost store. Sinks may then have any older booking without the store knowing of it. */
export async function markRecovered(store: Store): Promise<void> {
  await store.redis.set(store.key('recoveredAt'), await store.now());
}

/** When `markRecovered` was last called, if ever. */
export async function readRecoveredAt(store: Store): Promise<number | undefined> {
  return Number(await store.redis.get(store.key('recoveredAt'))) || undefined;
}

/** Longer than reconciliation looks back, or a ride that was forgotten would be announced again. */
export const DAYS_NEEDED_AFTER_RIDE = 8;

/** For retention, no ride counts as further ahead than this, so that a mistyped year keeps nothing for ever. */
export const MAX_RIDE_AHEAD_MS = 2 * 366 * DAY_MS;
