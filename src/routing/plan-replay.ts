// A replay sends stored events again. It gives a booking to sinks that lack it, but never takes it from one.

import { type Booking, type EventVersion, type LastSent, newestOf, orderOf } from '../events/booking.ts';
import { isOfBooking, type WeicheEvent } from '../events/event.ts';
import type { PlannedDelivery } from '../events/planned-delivery.ts';
import { addHolder, type Draft, draftOf, holdingOperators, operatorHolders } from './holders.ts';
import { planLate } from './plan-late.ts';
import type { Route } from './route.ts';
import type { Rules } from './rules.ts';
import { selectRoutes, selectSinks, startFollowing } from './select-routes.ts';
import { choose, factsAsOf } from './splits.ts';

export interface ReplayPlan {
  deliveries: PlannedDelivery[];
  /** The sinks that were meant, but have or would get something newer. */
  skipped: string[];
  booking: Draft;
}

export interface ReplayScope {
  rules: Rules;
  /** The booking's newest event of each type and its revision, by id, as far as they are retained. */
  events: ReadonlyMap<string, WeicheEvent>;
  wants(sink: string): boolean;
  /** Whether this replay will still come to that event by itself. */
  comesLater(event: WeicheEvent): boolean;
}

export function emptyPlan(booking: Booking, source: string, rules: Rules): ReplayPlan {
  return { deliveries: [], skipped: [], booking: draftOf(booking, rules.of(source)) };
}

export function versionsOf({ versions, revision }: Booking): EventVersion[] {
  return revision ? [...versions, revision] : versions;
}

/** Also for an event that the booking no longer remembers, because a newer one of its type has come. */
export function versionOf(event: WeicheEvent, booking: Booking): EventVersion {
  const { id, type, state = 'open', sequence = 0 } = event;
  const known = versionsOf(booking).find((version) => version.id === id);
  if (known) return known;
  // The time of an event that Weiche made or reconciled says nothing of its place. Its sequence does.
  const order =
    event.origin === 'webhook'
      ? orderOf(event, Date.parse(event.receivedAt))
      : (booking.versions.findLast((version) => version.sequence <= sequence)?.order ?? 0);
  return { id, type, order, sequence, state };
}

/** Those that have the booking, so that a replay moves nothing. Only if there are none do the rules decide. */
function operatorsFor(facts: WeicheEvent, booking: Draft, rules: Rules): Route[] {
  const sourceRules = rules.of(facts.source);
  const holding = holdingOperators(booking, sourceRules);
  if (holding.length > 0 || operatorHolders(booking, sourceRules).length > 0) return holding;
  return choose(sourceRules.splits, factsAsOf(facts, booking.firstArrivedAt)).operators;
}

function routeAgain(event: WeicheEvent, order: number, booking: Draft, rules: Rules, operators: readonly Route[]) {
  if (!isOfBooking(event)) return selectRoutes(event, rules.independentRoutesFor(event), () => false);
  const choice = choose(rules.of(event.source).splits, event);
  return selectSinks(event, order, booking, rules, { operators, choice, includesNewSinks: true });
}

/** Adds deliveries of a booking's event to the plan, and makes their sink a holder for those of its operators. */
function deliver(
  plan: ReplayPlan,
  deliveries: PlannedDelivery[],
  event: WeicheEvent,
  operators: Route[],
  rules: Rules,
) {
  const { booking } = plan;
  for (const delivery of deliveries) {
    for (const operator of event.state ? operators.filter(({ to }) => to.includes(delivery.sink)) : []) {
      booking.routes.set(operator.name, 0);
      addHolder(booking, delivery.sink, operator, rules.of(event.source));
    }
    const operator = operators[0]?.name;
    plan.deliveries.push(operator && operator !== event.operator ? { ...delivery, operator } : delivery);
  }
}

/** An event that is sent again is a late event like any other, unless it is still its booking's newest. */
function resend(
  event: WeicheEvent,
  plan: ReplayPlan,
  sink: string,
  rules: Rules,
  due?: EventVersion,
): PlannedDelivery[] {
  const { booking } = plan;
  const version = versionOf(event, booking);
  const newest = newestOf(booking) ?? version;
  // No later event stands in for one that says nothing of a booking's state.
  if (!event.state) return [{ sink, eventId: event.id, overtaken: newest.order > version.order || undefined }];
  const lastSent = booking.sinks.get(sink);
  const hasNewer = lastSent !== undefined && lastSent.sequence > version.sequence;
  let deliveries: PlannedDelivery[] = [{ sink, eventId: event.id }];
  if (event.withdrawn || newest.id === event.id) {
    // Only a withdrawal can be newer than the booking's newest event, and only a creation can follow a withdrawal.
    if (hasNewer || (event.withdrawn && booking.holders.has(sink))) deliveries = [];
    else booking.sinks.set(sink, version);
  } else {
    const late = planLate(version, booking, { name: sink, policy: rules.sinks[sink], due });
    deliveries = late.deliveries;
    if (late.lastSent) booking.sinks.set(sink, late.lastSent);
  }
  if (!deliveries.some(({ eventId }) => eventId === event.id)) plan.skipped.push(sink);
  return deliveries;
}

/** A dead letter or waiting delivery that is taken out of its sink's queue. */
export interface Dequeued {
  event: WeicheEvent;
  delivery: PlannedDelivery;
  /** The event that `delivery.dataFrom` names, or else `event`. */
  dataEvent: WeicheEvent;
  /** The newest of the booking's events that the sink has or will get, once all that is taken out has gone. */
  remaining: LastSent | undefined;
}

/** A dead letter goes to its sink again. */
export function planRetry({ event, delivery }: Dequeued, before: Booking, rules: Rules): ReplayPlan {
  const plan = emptyPlan(before, event.source, rules);
  const { impersonal, operator } = delivery;
  plan.deliveries = resend(event, plan, delivery.sink, rules).map((again) => ({ ...again, impersonal, operator }));
  return plan;
}

/** What was dismissed no longer counts as the sink's state, so an older event can still be sent. */
export function planDismissal(
  { event, delivery, dataEvent, remaining }: Dequeued,
  before: Booking,
  rules: Rules,
): ReplayPlan {
  const plan = emptyPlan(before, event.source, rules);
  const { sinks, holders } = plan.booking;
  const { sink } = delivery;
  if (sinks.get(sink)?.id !== event.id) return plan;
  if (remaining) sinks.set(sink, remaining);
  else sinks.delete(sink);
  const holder = holders.get(sink);
  if (holder) holders.set(sink, { ...holder, dismissed: dataEvent.sequence });
  return plan;
}

/** `to` takes a removed sink's delivery, and its place as a holder. It counts as having what that sink really had. */
export function planMove(dequeued: Dequeued, to: string, before: Booking, rules: Rules): ReplayPlan {
  const { event, delivery, dataEvent, remaining } = dequeued;
  const plan = emptyPlan(before, event.source, rules);
  const { sinks, holders } = plan.booking;
  const holder = holders.get(delivery.sink);
  holders.delete(delivery.sink);
  if (holder && !holders.has(to)) holders.set(to, holder);
  if (remaining && remaining.sequence > (sinks.get(to)?.sequence ?? 0)) sinks.set(to, remaining);

  const isNews = event.state && !event.withdrawn && (dataEvent.sequence ?? 0) >= (sinks.get(to)?.sequence ?? 0);
  if (isNews) {
    plan.deliveries = [{ ...delivery, sink: to }];
    sinks.set(to, { ...versionOf(dataEvent, before), id: event.id, type: event.type, dataFrom: delivery.dataFrom });
    return plan;
  }
  // A sink that took over the removed one's booking must lose it with the withdrawal that follows.
  if (event.withdrawn && holders.get(to) === holder) holders.delete(to);
  const { impersonal, operator } = delivery;
  plan.deliveries = resend(event, plan, to, rules).map((again) => ({ ...again, impersonal, operator }));
  return plan;
}

/** An event that Weiche made in a handover or for a new timetable goes only to the sinks that it was made for. */
export function planMadeEvent(event: WeicheEvent, sinks: string[], before: Booking, rules: Rules): ReplayPlan {
  const plan = emptyPlan(before, event.source, rules);
  for (const sink of sinks) {
    if (event.withdrawn || plan.booking.holders.has(sink)) plan.deliveries.push(...resend(event, plan, sink, rules));
    else plan.skipped.push(sink);
  }
  return plan;
}

/** Sends a stored event to its booking's operator, and through today's other routes. */
export function planReplay(event: WeicheEvent, before: Booking, scope: ReplayScope): ReplayPlan {
  const { rules, events } = scope;
  const plan = emptyPlan(before, event.source, rules);
  const { booking } = plan;
  const version = versionOf(event, booking);
  const facts = events.get(newestOf(booking)?.id ?? '') ?? event;
  const operators = isOfBooking(event) ? operatorsFor(facts, booking, rules) : [];
  const selection = routeAgain(event, version.order, booking, rules, operators);
  const routes = selection.routes.filter(({ to }) => to.some(scope.wants));
  if (event.state) startFollowing(booking, routes, version.order, event, rules);
  const newer = versionsOf(booking).filter((other) => event.state && other.sequence > version.sequence);
  const reached = newer.map((later) => {
    // One that is no longer retained still overtakes. It is routed on the data that there is.
    const laterEvent = events.get(later.id) ?? { ...event, type: later.type };
    return { later, laterEvent, sinks: routeAgain(laterEvent, later.order, booking, rules, operators).sinks };
  });

  for (const [sink, how] of selection.sinks) {
    if (!scope.wants(sink)) continue;
    const dismissed = booking.holders.get(sink)?.dismissed ?? 0;
    const due = reached.findLast(({ later, sinks }) => sinks.has(sink) && later.sequence > dismissed);
    const had = booking.sinks.get(sink);
    let deliveries = resend(event, plan, sink, rules, due?.later);
    // An event that Weiche made goes again only to the sinks that it was made for, so this one must not wait for it.
    const comesLater = due && due.later !== booking.revision && scope.comesLater(due.laterEvent);
    if (comesLater && deliveries.some(({ eventId }) => eventId === due.later.id)) {
      deliveries = deliveries.filter(({ eventId }) => eventId === event.id);
      if (had) booking.sinks.set(sink, had);
      else booking.sinks.delete(sink);
    }
    deliver(
      plan,
      deliveries.map((delivery) => ({ ...delivery, ...how })),
      event,
      operators,
      rules,
    );
  }
  return plan;
}

/**
 * A booking's present state, to its operator and through today's other routes. An open one goes out as
 * `booking.created` with its newest data to the sinks that take that, since a consumer that starts empty needs it;
 * all others get the newest event.
 */
export function planCurrent(before: Booking, source: string, scope: Omit<ReplayScope, 'comesLater'>): ReplayPlan {
  const { rules } = scope;
  const plan = emptyPlan(before, source, rules);
  const { booking } = plan;
  const newest = newestOf(booking);
  const present = newest && scope.events.get(newest.id);
  if (!newest || !present) return plan;
  const operators = operatorsFor(present, booking, rules);
  const created = booking.versions.find(({ id, type }) => type === 'booking.created' && scope.events.has(id));
  const needsCreated = newest.state === 'open' && newest.type !== 'booking.created';
  const forms = needsCreated ? [{ id: (created ?? newest).id, type: 'booking.created' }, newest] : [newest];
  const served = new Set<string>();
  for (const { id, type } of forms) {
    const dataFrom = id === newest.id ? undefined : newest.id;
    const asCreated = (!dataFrom && type !== newest.type) || undefined;
    const selection = routeAgain({ ...present, type }, newest.order, booking, rules, operators);
    const routes = selection.routes.filter(({ to }) => to.some(scope.wants));
    startFollowing(booking, routes, newest.order, present, rules);
    for (const [sink, how] of selection.sinks) {
      if (!scope.wants(sink) || served.has(sink)) continue;
      served.add(sink);
      // The booking was withdrawn from this sink, which would take the older state for a stale one.
      if ((booking.sinks.get(sink)?.sequence ?? 0) > newest.sequence) {
        plan.skipped.push(sink);
        continue;
      }
      deliver(plan, [{ sink, eventId: id, dataFrom, asCreated, ...how }], present, operators, rules);
      booking.sinks.set(sink, dataFrom ? { ...newest, id, type, dataFrom } : newest);
    }
  }
  return plan;
}
