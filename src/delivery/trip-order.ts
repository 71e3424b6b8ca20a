import { dayOfDate } from '../events/calendar.ts';
import type { WeicheEvent } from '../events/event.ts';
import { valueAt } from '../platform/json.ts';
import { ifInTime } from '../platform/timers.ts';

/** A mail server may take minutes over one mail, and the next may be urgent. Each count also states its time. */
const MAX_WAIT_MS = 5000;

export type WaitForTurn = (event: WeicheEvent) => Promise<void>;

interface Trip {
  tripId: string;
  rideDate: string;
}

function tripOf(data: unknown, previous: WeicheEvent['previous'] = {}): Trip | undefined {
  const { tripId, rideDate } = { tripId: valueAt(data, 'tripId'), rideDate: valueAt(data, 'rideDate'), ...previous };
  const isKnown = typeof tripId === 'string' && typeof rideDate === 'string' && dayOfDate(rideDate) !== undefined;
  return isKnown ? { tripId, rideDate } : undefined;
}

/** The trip that the event takes its booking off, by a cancellation, a withdrawal or a change of trip or day. */
export function tripLeftBy({ state, data, previous = {}, operator, test, overtaken }: WeicheEvent) {
  const isMoved = state === 'open' && ('tripId' in previous || 'rideDate' in previous);
  if (test || overtaken || !(isMoved || state === 'canceled')) return undefined;
  const trip = tripOf(data, previous);
  return trip && { ...trip, operator: { operator, ...previous }.operator ?? undefined };
}

/**
 * Keeps one sink's messages about a trip behind any that says what remains on it. Different bookings are otherwise
 * sent side by side, so "the trip is now empty" could arrive after a new order for it, or before "1 booking remains".
 */
export class TripOrder {
  /** For each trip, the end of the newest call that counts its bookings. */
  readonly #counting = new Map<string, Promise<void>>();

  /** Runs a call to the sink. Before it words a message, it awaits `waitForTurn`. */
  async call<Result>(send: (waitForTurn: WaitForTurn) => Promise<Result>): Promise<Result> {
    let end = () => {};
    const call = new Promise<void>((resolve) => {
      end = resolve;
    });
    try {
      return await send((event) => this.#waitForTurn(event, call));
    } finally {
      end();
    }
  }

  async #waitForTurn(event: WeicheEvent, call: Promise<void>): Promise<void> {
    const [left, current] = [tripLeftBy(event), tripOf(event.data)].map(
      (trip) => trip && JSON.stringify([event.source, trip.rideDate, trip.tripId]),
    );
    const earlier = [left, current]
      .map((key) => key && this.#counting.get(key))
      .filter((each) => each && each !== call);
    if (left) {
      this.#counting.set(left, call);
      void call.then(() => this.#counting.get(left) === call && this.#counting.delete(left));
    }
    if (earlier.length > 0) await ifInTime(MAX_WAIT_MS, Promise.all(earlier));
  }
}
