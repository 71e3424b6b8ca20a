// What a board shows is read from the store for each request, so expiry, erasure and restores reach it at once.

import { isInDoubt, newestOf, orderingKeyOf } from '../../events/booking.ts';
import { dateOfDay, localDate } from '../../events/calendar.ts';
import { type Confirmation, isOrder } from '../../events/confirmation.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { calendarDayOf, startOf } from '../../events/ride.ts';
import { inChunks } from '../../platform/chunks.ts';
import { Pacer } from '../../platform/pacer.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { confirmationAt } from '../../routing/confirmations.ts';
import { operatorOf } from '../../routing/holders.ts';
import type { Rules } from '../../routing/rules.ts';
import { findBookingsNaming, readSinkProgress } from '../../store/bookings/sink-bookings.ts';
import { DAYS_NEEDED_AFTER_RIDE, readBookings, type StoredBooking } from '../../store/bookings/stored-booking.ts';
import { readEvents, readWholeEvents } from '../../store/events/stored-event.ts';
import type { Store } from '../../store/store.ts';
import { byText } from '../ride-lists/trips.ts';

/** How far back the calendar and the CSV file reach. The store keeps a booking that long, whatever the retention. */
export const DAYS_BACK = DAYS_NEEDED_AFTER_RIDE - 1;
/** Few enough that a webhook does not notice the time it takes to decode them. */
const BOOKINGS_PER_STEP = 40;
/** In case `readSinkProgress` ever misses a change. */
const MAX_SEARCH_AGE_MS = 5 * MINUTE_MS;

/** One booking on a board. */
export interface Entry {
  source: string;
  id: string;
  /** As it stands now. Unless `isHeld`, that is another operator's business, and must not be shown. */
  booking: StoredBooking;
  /** The booking's newest event or, unless `isHeld`, the last that the board got. */
  event: WeicheEvent;
  isHeld: boolean;
  inDoubt: boolean;
  /** What the board's operator was asked to confirm, if that is the state shown. */
  confirmation?: Confirmation;
  /** The pickup or the start of the appointment, if it is known. */
  start?: number;
  /** The calendar day of `start`, or else the service day, as YYYY-MM-DD. */
  day: string;
}

interface Candidate {
  source: string;
  id: string;
  serviceDate: string;
}

export interface EntryDependencies {
  store: Store;
  rules: Rules;
  settings: { sources: Readonly<Record<string, unknown>>; personalDataRetention: number };
}

/** Reads the bookings of one board. */
export class BoardEntries {
  #search: { progress: string; endsAt: number; found: Promise<Candidate[]> } | undefined;

  constructor(
    private readonly sink: string,
    private readonly deps: EntryDependencies,
  ) {}

  /** Sorted by day and time; those without a time come last on their day. */
  async read(daysBack: number): Promise<Entry[]> {
    const candidates = await this.#candidates();
    const from = localDate(Date.now(), -daysBack);
    const entries: Entry[] = [];
    const pacer = new Pacer();
    for (const step of inChunks(candidates, BOOKINGS_PER_STEP)) {
      const some = await this.#entriesOf(step);
      entries.push(...some.filter(({ day }) => day >= from));
      await pacer.restIfDue();
    }
    const timeOf = ({ start = Number.MAX_SAFE_INTEGER }: Entry) => start;
    return entries.sort((a, b) => byText(a.day, b.day) || timeOf(a) - timeOf(b) || byText(a.id, b.id));
  }

  /** The search goes through all of the district's bookings, so it is repeated only when the sink has got something. */
  async #candidates(): Promise<Candidate[]> {
    const progress = await readSinkProgress(this.deps.store, this.sink);
    if (this.#search?.progress !== progress || this.#search.endsAt < Date.now()) {
      const search = { progress, endsAt: Date.now() + MAX_SEARCH_AGE_MS, found: this.#find() };
      search.found.catch(() => {
        search.endsAt = 0;
      });
      this.#search = search;
    }
    return this.#search.found;
  }

  async #find(): Promise<Candidate[]> {
    const { store, settings } = this.deps;
    const candidates: Candidate[] = [];
    for (const source of Object.keys(settings.sources)) {
      const dates = await findBookingsNaming(store, this.sink, source, localDate(Date.now(), -DAYS_BACK));
      for (const [id, serviceDate] of dates) candidates.push({ source, id, serviceDate });
    }
    return candidates;
  }

  async #entriesOf(candidates: Candidate[]): Promise<Entry[]> {
    const { store, rules } = this.deps;
    const keys = candidates.map(({ source, id }) => orderingKeyOf(source, id));
    const given = (await readBookings(store, keys)).flatMap((booking, index) => {
      const isHeld = (booking.holders ?? booking.sinks).has(this.sink);
      const lastSent = booking.sinks.get(this.sink);
      const eventId = isHeld ? newestOf(booking)?.id : (lastSent?.dataFrom ?? lastSent?.id);
      return eventId ? { ...(candidates[index] as Candidate), booking, isHeld, eventId } : [];
    });
    const stored = await readEvents(
      store,
      given.map(({ eventId }) => eventId),
    );
    const whole = await readWholeEvents(
      store,
      given
        .filter((each, index) => this.#showsCustomer(each.booking, stored[index]?.event))
        .map((each) => each.eventId),
    );

    return given.flatMap(({ source, id, serviceDate, booking, isHeld, eventId }, index) => {
      const known = (whole.get(eventId) ?? stored[index])?.event;
      let event: WeicheEvent;
      if (isHeld) event = { ...(known ?? standIn(source, id, booking)), operator: operatorOf(booking, source, rules) };
      else if (known?.state === 'open') event = { ...known, state: 'canceled', withdrawn: true };
      else if (known?.state === 'canceled') event = known;
      // After a restore, every operator hears of a ride's end. One that another has driven is not this board's.
      else return [];
      const start = startOf(event);
      const calendarDay = calendarDayOf(event);
      const day = calendarDay === undefined ? serviceDate : dateOfDay(calendarDay);
      const inDoubt = isHeld && event.state === 'open' && isInDoubt(booking);
      const asked = confirmationAt(this.sink, booking, rules);
      const isShown =
        asked && (event.sequence ?? 0) >= asked.sequence && event.state === (isOrder(asked) ? 'open' : 'canceled');
      return { source, id, booking, event, isHeld, inDoubt, confirmation: isShown ? asked : undefined, start, day };
    });
  }

  #showsCustomer(booking: StoredBooking, event: WeicheEvent | undefined): boolean {
    const { rules, settings } = this.deps;
    const holder = booking.holders?.get(this.sink);
    if (!event || !holder || rules.sinks[this.sink]?.personalData !== 'include') return false;
    // After a restore, a closing event reaches operators without the customer, as they may have lost the booking.
    if (booking.recovery === 'pending' && holder.viaSplit && event.state !== 'open') return false;
    // The store keeps expired personal data while another sink's delivery still needs it.
    return Date.parse(event.receivedAt) + settings.personalDataRetention > Date.now();
  }
}

/** If a full store has deleted the event, the booking is shown by its id alone, to be looked up at the sender. */
function standIn(source: string, id: string, booking: StoredBooking): WeicheEvent {
  const { type = '', state, sequence } = newestOf(booking) ?? {};
  const at = new Date(booking.changedAt).toISOString();
  return { id, source, type, occurredAt: at, receivedAt: at, origin: 'gateway', subject: id, state, sequence };
}
