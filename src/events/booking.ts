import type { BookingState } from './event.ts';
import { stageOf } from './lifecycle.ts';

/** What a booking remembers of one event. */
export interface Mark {
  id: string;
  type: string;
  /** Its place among the booking's events: the sender's time, then the type's rank. */
  order: number;
  sequence: number;
  state: BookingState;
  /** `announced`: reconciliation sent it on. `recorded`: reconciliation only took note of it. */
  reconciled?: 'announced' | 'recorded';
}

export interface Handed extends Mark {
  /** The event whose data it went out with, where that is not its own. */
  dataFrom?: string;
}

/** All that is needed to put a booking's next event in order. Its size does not grow with the number of events. */
export interface Booking {
  /** The newest event of each type, oldest first. */
  marks: Mark[];
  /** For each route that follows the booking, the order of the first event that it sent. */
  routes: Map<string, number>;
  /** For each sink, the newest event that it was handed. */
  sinks: Map<string, Handed>;
}

export function unknownBooking(): Booking {
  return { marks: [], routes: new Map(), sinks: new Map() };
}

export function newestOf(booking: Booking): Mark | undefined {
  return booking.marks.at(-1);
}

const RANKS_PER_MS = 8;
const RANK_OF_UNKNOWN_TYPES = 2;

export function orderOf(event: { type: string; occurredAt: string }): number {
  return Date.parse(event.occurredAt) * RANKS_PER_MS + (stageOf(event.type)?.rank ?? RANK_OF_UNKNOWN_TYPES);
}

/** The instant, in milliseconds, at which an event stands in its booking's order. */
export function timeOf(mark: Mark): number {
  return Math.floor(mark.order / RANKS_PER_MS);
}

/** The deliveries of one lane reach a sink one after the other. Each booking is a lane. */
export function laneOf(source: string, subject: string): string {
  return `${source}:${subject}`;
}
