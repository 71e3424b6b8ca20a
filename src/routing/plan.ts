import { type Booking, type EventVersion, newestOf, orderOf } from '../events/booking.ts';
import { type BookingState, isOfBooking, type WeicheEvent } from '../events/event.ts';
import { place, withCreationBefore } from '../events/ordering.ts';
import type { PlannedDelivery, SkipReason } from '../events/planned-delivery.ts';
import { describeChange, hasTime, hasTrip, keepKnownRide } from '../events/ride.ts';
import { DAY_MS, MINUTE_MS } from '../platform/time-units.ts';
import { planConfirmations } from './confirmations.ts';
import { Handover, type KnownEvent, type PlanContext, type PlannedEvent } from './handover.ts';
import { handoverEvents } from './handover-events.ts';
import { type Draft, draftOf } from './holders.ts';
import { planLate } from './plan-late.ts';
import type { Rules } from './rules.ts';
import {
  addPossibleHolders,
  followsSince,
  type Selection,
  selectRoutes,
  selectSinks,
  startFollowing,
} from './select-routes.ts';
import { type Choice, choose } from './splits.ts';

/** How far the sender's clock may be from ours. */
export const CLOCK_MARGIN_MS = 10 * MINUTE_MS;
/** For this long after a restore or a lost store, a booking of unknown age may be one that the store has lost. */
export const RECOVERY_PERIOD_MS = 60 * DAY_MS;

export interface Plan {
  /** In the order in which they are stored and sent. */
  events: PlannedEvent[];
  /** The booking afterwards. */
  booking: Booking;
  /** The event with the booking's present data and ride, if the plan has looked at who should hold it. */
  facts?: WeicheEvent;
}

/** How a first reconciliation holds events back. The booking still counts as sent, so that its sinks hold it. */
export interface Withholding {
  reason: Exclude<SkipReason, 'overtaken'>;
  from(sink: string): boolean;
}

export interface EventContext extends PlanContext {
  withholding?: Withholding;
  /** For a webhook. */
  signedAt?: number;
}

/** The events that a handover compares with, or withdraws. */
export function factsNeeded(booking: Booking): string[] {
  const newest = newestOf(booking);
  const ids = new Set(newest ? [newest.id] : []);
  if (booking.firstArrivedAt === undefined && booking.versions[0]) ids.add(booking.versions[0].id);
  for (const { id, dataFrom, state } of booking.sinks.values()) if (state === 'open') ids.add(dataFrom ?? id);
  return [...ids];
}

/** The earlier events that `plan` needs. Most events need none, which spares the store a read. */
export function eventsNeeded(event: WeicheEvent, booking: Booking, rules: Rules): string[] {
  if (!event.state || booking.versions.length === 0) return [];
  const mayMove = event.state === 'open' && rules.of(event.source).splits.length > 0;
  const mayLoseRide = (booking.hasTrip || booking.firstArrivedAt === undefined) && !hasTime(event.ride);
  return mayMove || mayLoseRide || event.changed ? factsNeeded(booking) : [];
}

function selectFor(handover: Handover, event: WeicheEvent, order: number, choice: Choice): Selection {
  const { draft, context, operators, successors } = handover;
  return selectSinks(event, order, draft, context.rules, {
    operators,
    choice,
    includesNewSinks: successors.length > 0,
  });
}

function deliveriesOf(event: WeicheEvent, { sinks }: Selection): PlannedDelivery[] {
  return [...sinks].map(([sink, how]) => ({ sink, eventId: event.id, ...how }));
}

/**
 * For a type that does not tell the booking's state. It overtakes nothing and moves nothing. No later event stands in
 * for it, so one that comes late is marked, and never skipped.
 */
function planStateless(event: WeicheEvent, booking: Booking, context: EventContext): Plan {
  const { rules } = context;
  const order = orderOf(event, context.signedAt);
  const draft = draftOf(booking, rules.of(event.source));
  const handover = new Handover(draft, event.source, context);
  const choice = choose(rules.of(event.source).splits, event);
  if (booking.versions.length === 0) handover.moveTo(choice);
  event.operator = draft.operator;
  const selection = selectFor(handover, event, order, choice);
  const isLate = (newestOf(booking)?.order ?? order) > order;
  const deliveries = deliveriesOf(event, selection).map(
    (delivery): PlannedDelivery => (isLate ? { ...delivery, overtaken: true } : delivery),
  );
  return { events: [plannedOf(event, selection, deliveries)], booking };
}

/** A sink that was selected and gets no delivery of the event has a newer one. */
function plannedOf(event: WeicheEvent, { sinks, record }: Selection, deliveries: PlannedDelivery[]): PlannedEvent {
  for (const sink of sinks.keys()) {
    if (deliveries.some((delivery) => delivery.sink === sink && delivery.eventId === event.id)) continue;
    record.skipped = { ...record.skipped, [sink]: 'overtaken' };
  }
  return { event, record, deliveries };
}

/** Whether a booking that the store does not know may be one that it knew before a restore or a loss. */
function mayHaveBeenLost(event: WeicheEvent, { storeRecoveredAt }: Booking, now: number): boolean {
  if (storeRecoveredAt === undefined) return false;
  if (event.type !== 'booking.created') return now < storeRecoveredAt + RECOVERY_PERIOD_MS;
  return Date.parse(event.occurredAt) < storeRecoveredAt + (event.origin === 'webhook' ? 0 : CLOCK_MARGIN_MS);
}

/** Brings the event's ride, `changed` and `previous` in line with what was known, and notes a trip that has gone. */
function compareWithOldFacts(event: WeicheEvent, old: WeicheEvent | undefined, draft: Draft): void {
  if (old) {
    const { ride, isTripMissing } = keepKnownRide(old, event);
    event.ride = ride;
    if (event.state === 'open') noteTrip(draft, isTripMissing);
    if (event.changed) Object.assign(event, describeChange(old, event, event.changed));
  }
  draft.hasTrip = hasTrip(event.ride);
}

/** An administrator's decision lasts until the trip is back. */
export function noteTrip(draft: Draft, isMissing: boolean): void {
  const trip = isMissing ? (draft.doubts?.trip === 'kept' ? 'kept' : 'open') : undefined;
  if (trip !== draft.doubts?.trip) draft.doubts = { ...draft.doubts, trip };
}

/**
 * Plans the event that brings a booking's new facts, once the draft has been moved. `choice` is that for these facts.
 * In a booking's first event, or a creation, the new sinks get the order from the sender itself.
 */
export function planChange(
  event: WeicheEvent,
  version: EventVersion,
  handover: Handover,
  { choice, isFirst }: { choice: Choice; isFirst?: boolean },
): PlannedEvent {
  const { draft, context, rules, move } = handover;
  const ofEvent = isFirst || draft.isAssignedByHand ? choice : choose(rules.splits, event);
  const selection = selectFor(handover, event, version.order, ofEvent);
  startFollowing(draft, selection.routes, version.order, event, context.rules);
  if (version.state !== 'open' && draft.recovery) addPossibleHolders(selection, event, draft, context.rules);
  const isOrder = isFirst || event.type === 'booking.created';
  for (const sink of selection.sinks.keys()) {
    const getsOtherEvent = isOrder ? move?.leaving.includes(sink) : handover.isToldOfMove(sink);
    if (getsOtherEvent && version.state === 'open') selection.sinks.delete(sink);
    else draft.sinks.set(sink, version);
  }
  return plannedOf(event, selection, deliveriesOf(event, selection));
}

function planNewest(
  event: WeicheEvent,
  version: EventVersion,
  before: Booking,
  draft: Draft,
  context: EventContext,
): Plan {
  const facts: KnownEvent = { event };
  const oldFacts = context.known(newestOf(before)?.id);
  const [isFirst, isOpen] = [before.versions.length === 0, version.state === 'open'];
  compareWithOldFacts(event, oldFacts?.event, draft);

  const handover = new Handover(draft, event.source, context);
  const choice = handover.choose(facts);
  // Within a split, a closing event goes to the holders alone. The rules decide only if there are none.
  if (isOpen ? handover.isMovedBy(choice, oldFacts) : handover.hasNoOperator) handover.moveTo(choice);
  event.operator = draft.operator;
  const isUnclear = isOpen && draft.recovery === 'pending' && context.withholding?.reason !== 'recorded';
  if (isUnclear) event.recovered = true;
  const change = planChange(event, version, handover, { choice, isFirst });
  draft.attention = undefined;
  if (!isOpen) return { events: [change], booking: draft };

  const move = isFirst ? undefined : handover.move;
  if (move) change.record.handover = { cause: 'change', from: move.from, to: move.to };
  const cause = isUnclear && !move ? 'recovery' : 'change';
  const webhook = event.origin === 'webhook' ? event : undefined;
  const events = [change, ...handoverEvents(handover, { cause, facts, webhook, isUnclear }, change)];
  draft.attention = handover.attention(choice, event);
  return { events, booking: draft, facts: event };
}

/** An event that a newer one has overtaken brings no new facts, so it goes to those who hold the booking now. */
function planOvertaken(
  event: WeicheEvent,
  version: EventVersion,
  newer: EventVersion[],
  draft: Draft,
  context: EventContext,
): Plan {
  const { rules } = context;
  const { operators } = new Handover(draft, event.source, context);
  event.operator = draft.operator;
  const choice = { operators: choose(rules.of(event.source).splits, event).operators };
  const selection = selectSinks(event, version.order, draft, rules, { operators, choice });
  startFollowing(draft, selection.routes, version.order, event, rules);
  const wouldReach = (sink: string, later: EventVersion) =>
    rules
      .routesFor({ source: event.source, origin: later.reconciled ? 'reconciliation' : 'webhook', type: later.type })
      .some((route) => route.to.includes(sink) && (route.isCertain || followsSince(draft, route, later.order)));

  const deliveries: PlannedDelivery[] = [];
  for (const [sink, how] of selection.sinks) {
    const policy = rules.sinks[sink];
    const isRepeat = event.type === 'booking.created' && draft.holders.get(sink)?.hasCreation;
    if (isRepeat && policy?.overtaken !== 'deliver') continue;
    const due = newer.findLast((later) => wouldReach(sink, later));
    const late = planLate(version, draft, { name: sink, policy, due });
    deliveries.push(...late.deliveries.map((delivery) => ({ ...delivery, ...how })));
    if (late.lastSent) draft.sinks.set(sink, late.lastSent);
  }
  return { events: [plannedOf(event, selection, deliveries)], booking: draft };
}

function planState(event: WeicheEvent, state: BookingState, stored: Booking, context: EventContext): Plan {
  const ownOrder = orderOf(event, context.signedAt);
  const isWebhookAfterCreation = event.origin === 'webhook' && event.type !== 'booking.created';
  const before = isWebhookAfterCreation ? withCreationBefore(stored, ownOrder) : stored;
  const { version, newer, versions } = place(event, state, before, ownOrder);
  if (event.origin === 'reconciliation') {
    version.reconciled = context.withholding?.reason === 'recorded' ? 'recorded' : 'announced';
  }
  event.sequence = version.sequence;

  const draft = draftOf(before, context.rules.of(event.source));
  draft.versions = versions;
  if (newer.length > 0) return planOvertaken(event, version, newer, draft, context);
  const first = context.known(before.versions[0]?.id)?.event ?? event;
  draft.firstArrivedAt ??= Date.parse(first.receivedAt);
  draft.revision = undefined;
  if (before.versions.length === 0 && mayHaveBeenLost(event, before, context.now)) draft.recovery = 'pending';
  const planned = planNewest(event, version, before, draft, context);
  // What a first reconciliation finds was ordered before Weiche's time, and comes as a list without links or not at all.
  if (!context.withholding) draft.confirmations = planConfirmations(before, draft, planned.events, context);
  return planned;
}

/** Fills in each record's `sinks`, and leaves out what a first reconciliation holds back. */
export function finishEvents(events: PlannedEvent[], withholding?: Withholding): void {
  for (const planned of events) {
    const { event, record } = planned;
    if (withholding) {
      for (const { sink } of planned.deliveries) {
        if (withholding.from(sink)) record.skipped = { ...record.skipped, [sink]: withholding.reason };
      }
      planned.deliveries = planned.deliveries.filter(({ sink }) => !withholding.from(sink));
    }
    for (const { sink, eventId } of planned.deliveries) {
      if (eventId !== event.id) continue;
      record.sinks ??= [];
      record.sinks.push(sink);
    }
  }
}

/**
 * Decides who gets what: each sink ends where it would have ended had the events come in order, and an open booking
 * ends with the operator that its newest facts name. The first planned event is `arrived`, completed.
 */
export function plan(arrived: WeicheEvent, booking: Booking, context: EventContext): Plan {
  const event = { ...arrived };
  let result: Plan;
  if (!isOfBooking(event)) {
    const selection = selectRoutes(event, context.rules.independentRoutesFor(event), () => false);
    result = { events: [{ event, record: selection.record, deliveries: deliveriesOf(event, selection) }], booking };
  } else
    result = event.state ? planState(event, event.state, booking, context) : planStateless(event, booking, context);
  finishEvents(result.events, context.withholding);
  return result;
}
