import type { ListedBooking, ListedTrip, RidesListedData } from '../../events/gateway-data.ts';
import { totalsOf, withBookings } from '../../events/ride-list.ts';
import { countAt } from '../../events/wording/values.ts';
import { valueAt } from '../../platform/json.ts';
import type { Row } from './rows.ts';

function textAt(data: unknown, field: string): string | undefined {
  const value = valueAt(data, field);
  return typeof value === 'string' ? value : undefined;
}

function listedBooking({ subject: id, data, ride, operator, state, inDoubt }: Row): ListedBooking {
  return {
    id,
    seats: countAt(data, 'seats'),
    wheelchairUsers: countAt(data, 'wheelchairUsers'),
    boardingStopId: textAt(data, 'boardingStopId'),
    alightingStopId: textAt(data, 'alightingStopId'),
    transportMode: textAt(data, 'transportMode'),
    ride,
    operator,
    state: state === 'open' ? undefined : state,
    inDoubt,
  };
}

/** "unknown" sorts after every timestamp, so bookings without a time come last. */
const timeOf = (booking?: ListedBooking) => booking?.ride?.pickupFrom ?? booking?.ride?.departure ?? 'unknown';
export const byText = (a = '', b = '') => (a < b ? -1 : Number(a > b));

/** Gathers rows into trips as they are read, so that little is left to do at the end of a long list. */
export class Trips {
  readonly #trips = new Map<string, ListedTrip>();

  /** `day` is used for a booking whose date is unknown. With `namesSource`, each trip has its `source`. */
  constructor(
    private readonly day: string,
    private readonly options: { namesSource?: boolean } = {},
  ) {}

  add(row: Row): void {
    const date = textAt(row.data, 'rideDate') ?? this.day;
    const tripId = textAt(row.data, 'tripId');
    const source = this.options.namesSource ? row.source : undefined;
    // Bookings without a trip share no vehicle, so their seats are not summed.
    const key = JSON.stringify(tripId === undefined ? [source, row.subject] : [source, date, tripId]);
    const trip = this.#trips.get(key) ?? {
      source,
      date,
      tripId,
      line: undefined,
      seats: 0,
      wheelchairUsers: 0,
      bookings: [],
    };
    trip.bookings.push(listedBooking(row));
    this.#trips.set(key, trip);
  }

  /** Sorted by date and time. */
  list(): Pick<RidesListedData, 'totals' | 'trips'> {
    const trips = [...this.#trips.values()].map((trip) => {
      const bookings = trip.bookings.sort((a, b) => byText(timeOf(a), timeOf(b)) || byText(a.id, b.id));
      return withBookings({ ...trip, line: bookings.find(({ ride }) => ride?.line)?.ride?.line }, bookings);
    });
    trips.sort(
      (a, b) =>
        byText(a.date, b.date) || byText(timeOf(a.bookings[0]), timeOf(b.bookings[0])) || byText(a.tripId, b.tripId),
    );
    return { totals: totalsOf(trips), trips };
  }
}
