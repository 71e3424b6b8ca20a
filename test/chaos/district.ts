import { DateTime } from 'luxon';
import { ApiServer } from '../../src/cli/simulator/api-server.ts';
import type { Booking, BookingHistory } from '../../src/cli/simulator/booking.ts';
import { createDistrict, gtfsZip, type Trip } from '../../src/cli/simulator/district.ts';
import type { Circumstances } from './checker/operators.ts';
import type { Sent } from './checker/records.ts';

export const API_KEY = 'campaign-key';
export const API_RATE_LIMIT = { burst: 10_000, perSecond: 10_000 };

/** RufBusle's API with its timetable, and the one rule that a reload changes. */
export class District implements Circumstances {
  readonly district = createDistrict(Date.now());
  /** Those that are booked: the ones with fixed times, by day. */
  readonly trips = this.district.trips.filter(({ line }) => ['R7', 'R8'].includes(line));
  readonly histories: BookingHistory[] = [];
  readonly api = new ApiServer(this, API_KEY, API_RATE_LIMIT);
  feed = gtfsZip(this.district);
  vanTrip = this.trips[0].id;
  readonly #rides = new Map<string, { history: BookingHistory; events: Sent[] }>();
  readonly #midnights = new Map<string, number>();
  #turn = 0;

  constructor() {
    this.api.faults.whileServingPage = ({ ids }) => {
      const now = performance.now();
      for (const id of ids) for (const event of this.#rides.get(id)?.events ?? []) event.listedAt ??= now;
    };
  }

  /** From now on, the API lists the booking like this. */
  list(event: Sent, booking: Booking): void {
    let ride = this.#rides.get(booking.id);
    if (!ride) {
      ride = { history: { createdAt: event.occurredAt, versions: [] }, events: [] };
      this.#rides.set(booking.id, ride);
      this.histories.push(ride.history);
    }
    ride.history.versions.push({ at: performance.now(), booking });
    ride.events.push(event);
  }

  /** The trips take turns at being changed, so no change undoes the one before it. */
  nextTrip(): Trip {
    this.#turn += 1;
    return this.trips[(this.#turn * 3) % this.trips.length];
  }

  /** Offers the timetable as it stands. */
  offerTimetable(without?: Trip): void {
    this.feed = gtfsZip({ ...this.district, trips: this.district.trips.filter((trip) => trip !== without) });
  }

  readonly lineOf = (tripId: string) => this.#trip(tripId).line;

  /** Every passenger boards at the first stop. GTFS counts from noon minus 12 hours. */
  departureOf(tripId: string, rideDate: string): string {
    const midnight =
      this.#midnights.get(rideDate) ??
      DateTime.fromISO(`${rideDate}T12:00`, { zone: 'Europe/Berlin' }).minus({ hours: 12 }).toMillis();
    this.#midnights.set(rideDate, midnight);
    return new Date(midnight + this.#trip(tripId).startsAt * 60_000).toISOString();
  }

  #trip(tripId: string): Trip {
    return this.trips.find(({ id }) => id === tripId) as Trip;
  }
}
