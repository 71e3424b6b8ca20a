import type { Confirmation } from './confirmation.ts';
import type { BookingState } from './event.ts';

interface Stage {
  /** Decides between events of the same millisecond. */
  rank: number;
  state: BookingState;
}

const STAGES = new Map<string, Stage>([
  ['booking.created', { rank: 0, state: 'open' }],
  ['booking.confirmed', { rank: 1, state: 'open' }],
  ['booking.rescheduled', { rank: 2, state: 'open' }],
  ['booking.changed', { rank: 2, state: 'open' }],
  ['booking.completed', { rank: 3, state: 'completed' }],
  ['booking.noshow', { rank: 3, state: 'noshow' }],
  ['booking.canceled', { rank: 4, state: 'canceled' }],
]);

/** Undefined for a type that says nothing known about a booking's state. */
export function stageOf(type: string): Stage | undefined {
  return STAGES.get(type);
}

/** The types that tell a booking's state. A stored `Holder.follows` depends on their order. */
export const STATE_TYPES = [...STAGES.keys()];

/** A type's bit in `Holder.follows`. All types that Weiche does not know share one. */
export function typeBit(type: string): number {
  const index = STATE_TYPES.indexOf(type);
  return 1 << (index < 0 ? STATE_TYPES.length : index);
}

export function isBookingType(type: string): boolean {
  return type.startsWith('booking.');
}

/** What a booking remembers of one event. */
export interface EventVersion {
  id: string;
  type: string;
  /** Sorts a booking's events: by the sender's time, then by the type's rank. */
  order: number;
  sequence: number;
  state: BookingState;
  /** `announced`: reconciliation sent it on. `recorded`: reconciliation stored it without sending it. */
  reconciled?: 'announced' | 'recorded';
}

export interface LastSent extends EventVersion {
  /** The event whose data it went out with, where that is not its own. */
  dataFrom?: string;
}

/** A sink that was given the booking, and so hears of its changes and its end. */
export interface Holder {
  /** The following routes and operators through which it got the booking. */
  routes: string[];
  /** The event types that they took at the time, as bits. These apply once one of them has been renamed or removed. */
  follows: number;
  /** It got the booking as an operator's sink, and so loses it in a handover. */
  viaSplit?: boolean;
  /** Weiche sent it a `booking.created` of its own making, so the sender's late one is no news. */
  hasCreation?: boolean;
  /** The highest sequence that was dismissed for it. A replay of an older event does not bring that one back. */
  dismissed?: number;
}

/**
 * Why an open booking may no longer take place: the sender's `api` does not list it, or its `trip` has left the
 * timetable. `kept` and `canceled` are an administrator's decision.
 */
export type Doubts = Partial<Record<'api' | 'trip', 'open' | 'kept' | 'canceled'>>;

/**
 * What someone has to look at.
 * `unassigned`: it has no operator, or the fallback only because a condition could not be evaluated.
 * `misplaced`: `weiche reroute` would move or correct it.
 */
export const ATTENTION = ['unassigned', 'in-doubt', 'misplaced'] as const;
export type Attention = (typeof ATTENTION)[number];

/** All that is needed to plan a booking's next event. Its size does not grow with the number of events. */
export interface Booking {
  /** The newest event of each type that the sender reported, by webhook or API. Oldest first. */
  versions: EventVersion[];
  /** The newest open event that Weiche made since the last of `versions`. It has that one's order. */
  revision?: EventVersion;
  /** The `occurredAt` of the last event that Weiche made, in milliseconds. */
  lastStamp?: number;
  /** For each route that follows the booking, the order of the first event that it sent. Operators have order 0. */
  routes: Map<string, number>;
  /** For each sink, the newest event that was queued for it. */
  sinks: Map<string, LastSent>;
  /** Absent in a booking of store format 1; `holdersOf` then derives it. */
  holders?: Map<string, Holder>;
  /** The clock by which its operator is chosen. Absent until it has had an event in store format 2. */
  firstArrivedAt?: number;
  /** Its operator's name when it was last planned. `operatorOf` gives today's. */
  operator?: string;
  isAssignedByHand?: boolean;
  /** Its ride has a line or a time, which a later, empty look-up must not replace. */
  hasTrip?: boolean;
  doubts?: Doubts;
  attention?: Attention[];
  /** At most one for each operator that has `confirmWithin`. */
  confirmations?: Confirmation[];
  /**
   * It may be older than a restore or a lost store, so sinks may have it that the store does not know of.
   * `withdrawn`: it has since been withdrawn from all other operators.
   */
  recovery?: 'pending' | 'withdrawn';
  /** When the store was last restored or lost, if ever. It is read with each booking, and no part of it. */
  storeRecoveredAt?: number;
}

export function unknownBooking(): Booking {
  return { versions: [], routes: new Map(), sinks: new Map(), holders: new Map() };
}

/**
 * A shallow copy. It names every field, so that all bookings have one shape: V8 takes several microseconds for a
 * spread that is given more fields afterwards, and each event would pay that a few times.
 */
export function copyOf(booking: Booking): { [Field in keyof Required<Booking>]: Booking[Field] } {
  const { versions, revision, lastStamp, routes, sinks, holders, firstArrivedAt, operator } = booking;
  const { isAssignedByHand, hasTrip, doubts, attention, confirmations, recovery, storeRecoveredAt } = booking;
  return {
    versions,
    revision,
    lastStamp,
    routes,
    sinks,
    holders,
    firstArrivedAt,
    operator,
    isAssignedByHand,
    hasTrip,
    doubts,
    attention,
    confirmations,
    recovery,
    storeRecoveredAt,
  };
}

/** The event that has the booking's present state, data and ride. */
export function newestOf(booking: Booking): EventVersion | undefined {
  return booking.revision ?? booking.versions.at(-1);
}

export function isInDoubt({ doubts }: Booking): boolean {
  return doubts?.api === 'open' || doubts?.trip === 'open';
}

const RANKS_PER_MS = 8;
const RANK_OF_UNKNOWN_TYPES = 2;

/** No event can have occurred after `notAfter`, when it was signed, whatever its own time says. */
export function orderOf(event: { type: string; occurredAt: string }, notAfter = Number.POSITIVE_INFINITY): number {
  const time = Math.min(Date.parse(event.occurredAt), notAfter);
  return time * RANKS_PER_MS + (stageOf(event.type)?.rank ?? RANK_OF_UNKNOWN_TYPES);
}

/** When the event occurred, in milliseconds. */
export function occurrenceOf({ order }: EventVersion): number {
  return Math.floor(order / RANKS_PER_MS);
}

/** The latest time of any of the booking's events, in milliseconds. Weiche stamps its own 1 ms after it. */
export function lastKnownTime(booking: Booking): number | undefined {
  const newest = newestOf(booking);
  return newest && Math.max(occurrenceOf(newest), booking.lastStamp ?? 0);
}

/** Deliveries with the same ordering key reach a sink one after the other. Each booking has its own key. */
export function orderingKeyOf(source: string, subject: string): string {
  return `${source}:${subject}`;
}

/** A source's name has no colon, but a subject may. */
export function splitOrderingKey(orderingKey: string): { source: string; subject: string } {
  const colon = orderingKey.indexOf(':');
  return { source: orderingKey.slice(0, colon), subject: orderingKey.slice(colon + 1) };
}
