import { type Booking, type LastSent, orderingKeyOf } from '../../events/booking.ts';
import { localDate } from '../../events/calendar.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { inChunks } from '../../platform/chunks.ts';
import {
  type Dequeued,
  emptyPlan,
  planCurrent,
  planDismissal,
  planMadeEvent,
  planMove,
  planReplay,
  planRetry,
  type ReplayPlan,
  versionOf,
  versionsOf,
} from '../../routing/plan-replay.ts';
import type { Rules } from '../../routing/rules.ts';
import { readHistory } from '../../store/bookings/booking-history.ts';
import { bookingsBetween } from '../../store/bookings/rides.ts';
import { readBookings, type StoredBooking } from '../../store/bookings/stored-booking.ts';
import { readRecords } from '../../store/events/event-records.ts';
import { readWholeEvents, type StoredEvent, type WholeEvents } from '../../store/events/stored-event.ts';
import { walkDeliveries, walkLog } from '../../store/events/walk.ts';
import { decodeRef } from '../../store/outbox/delivery-ref.ts';
import type { Store } from '../../store/store.ts';
import { type EventFilter, isOfPeriods, passes } from './event-filter.ts';
import type { Step } from './replay-run.ts';

const ITEMS_PER_STEP = 250;
/** The log is on Redis's clock and `receivedAt` on a node's. */
const CLOCK_SLACK_MS = 60_000;

export interface Scope {
  store: Store;
  rules: Rules;
  filter: EventFilter;
  wants(sink: string): boolean;
  /** Only the steps of these items, in this order. Where an item names sinks, it goes to no others. */
  chosen?: ReadonlyMap<string, readonly string[] | undefined>;
}

function wantsFor({ wants, chosen }: Scope, item: string): Scope['wants'] {
  const sinks = chosen?.get(item);
  return sinks ? (sink) => sinks.includes(sink) && wants(sink) : wants;
}

/** A delivery goes out with the personal data of its own event, or of the one that it takes its data from. */
function personalDataCheck(rules: Rules, read: WholeEvents): Step['lacksPersonalData'] {
  return ({ sink, eventId, dataFrom = eventId, impersonal }) => {
    const [own, newer] = [read.get(eventId), read.get(dataFrom)];
    const event = (own ?? newer)?.event;
    const hasData = !impersonal && (own?.hasPersonalData || newer?.hasPersonalData);
    return event !== undefined && !hasData && rules.expectsPersonalData(sink, event);
  };
}

/** Reads the events that these bookings remember. */
async function readEventsOfBookings(store: Store, orderingKeys: string[]): Promise<WholeEvents> {
  const ids = (await readBookings(store, [...new Set(orderingKeys)])).flatMap(versionsOf).map(({ id }) => id);
  return readWholeEvents(store, ids);
}

function retainedIn(read: WholeEvents): Map<string, WeicheEvent> {
  return new Map([...read].flatMap(([id, stored]) => (stored ? [[id, stored.event]] : [])));
}

/**
 * The newest of a booking's events that `sink` has or will still get, leaving out those that `isTakenOut`.
 * Taking out a repeat leaves the sink with what it took the first time.
 */
async function remainingAt(
  store: Store,
  sink: string,
  booking: StoredBooking,
  isTakenOut: (event: WeicheEvent, state: string) => boolean,
): Promise<LastSent | undefined> {
  let newest: WeicheEvent | undefined;
  const ids = (await readHistory(store, booking)).map(({ id }) => id);
  for await (const record of readRecords(store, ids)) {
    const outcome = record?.outcomes.find((each) => each.sink === sink);
    if (!record || !outcome || outcome.state === 'skipped') continue;
    const { event } = record.stored;
    if (!outcome.firstDeliveredAt && isTakenOut(event, outcome.state)) continue;
    if ((event.sequence ?? 0) > (newest?.sequence ?? 0)) newest = event;
  }
  return newest && versionOf(newest, booking);
}

type Queue = 'dead' | 'parked' | 'outbox';

/** Takes deliveries out of `from`. They go to `to`, or without it are dismissed. */
export async function* dequeueSteps(
  { store, rules, filter, chosen }: Scope,
  { from, kinds, to }: { from: string; kinds: Queue[]; to: string | undefined },
): AsyncGenerator<Step[]> {
  const itemOf = (ref: string) => `${from} ${ref}`;
  const ofThisSink = [...(chosen?.keys() ?? [])].filter((item) => item.startsWith(itemOf('')));
  const chosenIds = chosen && new Set(ofThisSink.map((item) => decodeRef(item.slice(itemOf('').length)).eventId));
  const isTakenOut = (event: WeicheEvent, state: string) =>
    passes(filter, event) &&
    (chosenIds?.has(event.id) ?? true) &&
    (state === 'dead' || (state === 'waiting' && kinds.includes('outbox')));
  const planFor = (dequeued: Dequeued) => (booking: Booking) => {
    if (to === undefined) return planDismissal(dequeued, booking, rules);
    return to === from ? planRetry(dequeued, booking, rules) : planMove(dequeued, to, booking, rules);
  };
  for (const kind of kinds) {
    for await (const listed of walkDeliveries(store, from, kind)) {
      const refs = listed.filter(({ text }) => chosen?.has(itemOf(text)) ?? true);
      const ids = new Set(refs.flatMap(({ eventId, dataFrom = eventId }) => [eventId, dataFrom]));
      const [read, bookings] = await Promise.all([
        readWholeEvents(store, [...ids]),
        readBookings(
          store,
          refs.map(({ orderingKey }) => orderingKey),
        ),
      ]);
      const lacksPersonalData = personalDataCheck(rules, read);
      const steps = refs.map(async ({ orderingKey, text, repeat, ...ref }, index): Promise<Step[]> => {
        const [event, booking] = [read.get(ref.eventId)?.event, bookings[index]];
        if (event && !passes(filter, event)) return [];
        const isBooking = event?.subject !== undefined;
        const dequeue = { sink: from, ref: text };
        const step = { item: itemOf(text), orderingKey, isBooking, dequeue, isDismissal: to === undefined };
        if (!event) return [{ ...step, isDismissal: true }];
        // A booking that was written once has only this event, and the sink has that only if this is a repeat.
        const hasNothingElse = booking?.version === 1 && !booking.lastStamp && !repeat;
        const needsRemaining = booking && event.state && to !== from && !hasNothingElse;
        const remaining = needsRemaining ? await remainingAt(store, from, booking, isTakenOut) : undefined;
        const dequeued = {
          event,
          delivery: { ...ref, sink: from },
          dataEvent: read.get(ref.dataFrom ?? ref.eventId)?.event ?? event,
          remaining,
        };
        return [{ ...step, isMove: to !== from, plan: planFor(dequeued), lacksPersonalData }];
      });
      yield (await Promise.all(steps)).flat();
    }
  }
}

function isMeant({ event, quarantined }: Pick<StoredEvent, 'event' | 'quarantined'>, scope: Scope): boolean {
  const { filter, chosen } = scope;
  if (quarantined || !passes(filter, event)) return false;
  if (chosen) return chosen.has(event.id);
  // As in a search, whoever asks for cancellations does not mean withdrawals.
  if (event.withdrawn && !filter.ids && filter.takesType?.('booking.created') === false) return false;
  return filter.ids !== undefined || filter.booking !== undefined || isOfPeriods(event);
}

const orderingKeyFor = ({ id, source, subject }: WeicheEvent) =>
  subject === undefined ? id : orderingKeyOf(source, subject);

/** Its items are the events' ids. */
export async function* storedEventSteps(scope: Scope): AsyncGenerator<Step[]> {
  const { store, rules, filter, chosen } = scope;
  const { since, until } = filter;
  const named = chosen ? inChunks([...chosen.keys()], ITEMS_PER_STEP) : filter.ids && [[...filter.ids]];
  for await (const ids of named ?? walkLog(store, since && since - CLOCK_SLACK_MS, until && until + CLOCK_SLACK_MS)) {
    const own = await readWholeEvents(store, ids);
    const meant = [...own.values()].flatMap((stored) => (stored && isMeant(stored, scope) ? [stored] : []));
    if (filter.ids) meant.sort((a, b) => a.event.receivedAt.localeCompare(b.event.receivedAt));
    const ofBookings = await readEventsOfBookings(
      store,
      meant.map(({ event }) => orderingKeyFor(event)),
    );
    const events = retainedIn(ofBookings);
    const lacksPersonalData = personalDataCheck(rules, new Map([...ofBookings, ...own]));
    yield meant.map(({ event, sinks = [], madeFor }) => ({
      item: event.id,
      orderingKey: orderingKeyFor(event),
      isBooking: event.subject !== undefined,
      lacksPersonalData,
      plan(booking): ReplayPlan {
        const wants = wantsFor(scope, event.id);
        // Weiche's own events may have been made for certain sinks, as an operator's share of a ride list is.
        if (event.origin === 'gateway') {
          const deliveries = sinks.filter(wants).map((sink) => ({ sink, eventId: event.id }));
          return { ...emptyPlan(booking, event.source, rules), deliveries };
        }
        if (madeFor) return planMadeEvent(event, sinks.filter(wants), booking, rules);
        const comesLater = (other: WeicheEvent) =>
          other.receivedAt > event.receivedAt && isMeant({ event: other }, scope);
        return planReplay(event, booking, { rules, events, wants, comesLater });
      },
    }));
  }
}

/** Its items are the bookings' ordering keys. */
export async function* currentSteps(scope: Scope, sources: string[]): AsyncGenerator<Step[]> {
  const { store, rules, filter, chosen } = scope;
  for (const source of sources) {
    const upcoming = await bookingsBetween(store, source, localDate(Date.now()));
    const all = upcoming
      .filter((subject) => subject === (filter.booking ?? subject))
      .map((subject) => orderingKeyOf(source, subject))
      .filter((orderingKey) => chosen?.has(orderingKey) ?? true);
    for (const orderingKeys of inChunks(all, ITEMS_PER_STEP)) {
      const read = await readEventsOfBookings(store, orderingKeys);
      const [events, lacksPersonalData] = [retainedIn(read), personalDataCheck(rules, read)];
      yield orderingKeys.map((orderingKey) => ({
        item: orderingKey,
        orderingKey,
        isBooking: true,
        lacksPersonalData,
        plan: (booking) => planCurrent(booking, source, { rules, events, wants: wantsFor(scope, orderingKey) }),
      }));
    }
  }
}
