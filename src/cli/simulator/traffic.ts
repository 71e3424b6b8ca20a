import type { Booking } from './booking.ts';
import { minutesIntoDay, serviceDay, type Trip } from './district.ts';
import type { Random } from './random.ts';
import type { Simulator } from './simulator.ts';

/** So many bookings are open before the first one ends. */
const USUAL_OPEN = 4;
const MAX_OPEN = 12;
const DAYS_AHEAD = [0, 1, 1, 1, 2, 2, 3, 6];

export interface TrafficOptions {
  /** After this many bookings, only the open ones go on to their ends. */
  count: number;
  /** Also what has no webhook, and so is found only by comparing with the API. */
  withChanges: boolean;
  withTimetables: boolean;
}

/** What has just happened at RufBusle. A booking is given as it is afterwards. */
export type Happening =
  | { kind: 'booked' | 'canceled' | 'completed' | 'no-show' | 'changed'; booking: Booking }
  | { kind: 'timetable'; trip: Trip };

/** A district's bookings in quick motion: each ends after a few steps, whatever day its ride is on. */
export class Traffic {
  /** The oldest first. */
  private readonly open = new Map<string, Booking>();
  private booked = 0;

  constructor(
    private readonly simulator: Simulator,
    private readonly random: Random,
    private readonly options: TrafficOptions,
  ) {}

  get isOver(): boolean {
    return this.booked >= this.options.count && this.open.size === 0;
  }

  step(): Happening {
    const { simulator, random, options } = this;
    const open = [...this.open.values()];
    const [oldest] = open;
    const mayBook = this.booked < options.count && open.length < MAX_OPEN;
    if (!oldest || (mayBook && (open.length < USUAL_OPEN || random.chance(0.5)))) return this.book();
    const any = random.pick(open);
    if (options.withChanges && random.chance(0.2)) return this.change(any);
    const trip = simulator.district.trips.find(({ id }) => id === any.tripId);
    if (trip && options.withTimetables && random.chance(0.05)) return this.delay(trip);
    if (random.chance(0.25)) return this.end('canceled', simulator.cancel(any.id));
    if (random.chance(0.15)) return this.end('no-show', simulator.noShow(oldest.id));
    return this.end('completed', simulator.complete(oldest.id));
  }

  /** Leaves nobody with a ride that will never end. */
  cancelOpen(): Happening[] {
    return [...this.open.keys()].map((id) => this.end('canceled', this.simulator.cancel(id)));
  }

  private book(): Happening {
    const trip = this.random.pick(this.simulator.district.trips);
    const days = DAYS_AHEAD.filter((day) => day > 0 || trip.startsAt > minutesIntoDay(Date.now()));
    const booking = this.simulator.book({ tripId: trip.id, rideDate: serviceDay(Date.now(), this.random.pick(days)) });
    this.booked += 1;
    this.open.set(booking.id, booking);
    return { kind: 'booked', booking };
  }

  private change({ id, seats, rideDate, transportMode }: Booking): Happening {
    const fields = this.random.pick([
      { seats: seats + 1 },
      { rideDate: serviceDay(Date.parse(rideDate), 1) },
      { transportMode: transportMode === 'BUS' ? 'TAXI' : 'BUS' },
    ]);
    const booking = this.simulator.change(id, fields);
    this.open.set(id, booking);
    return { kind: 'changed', booking };
  }

  private delay(trip: Trip): Happening {
    this.simulator.updateFeed(() => {
      trip.startsAt += 5;
    });
    return { kind: 'timetable', trip };
  }

  private end(kind: 'canceled' | 'completed' | 'no-show', booking: Booking): Happening {
    this.open.delete(booking.id);
    return { kind, booking };
  }
}
