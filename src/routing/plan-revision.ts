// Plans what becomes of an open booking without any word from its sender.

import { type Booking, type Doubts, newestOf } from '../events/booking.ts';
import type { Ride } from '../events/event.ts';
import { comingUntil, describeChange, differingFields, hasTrip, isRideChanged, keepKnownRide } from '../events/ride.ts';
import { planConfirmations } from './confirmations.ts';
import { Handover, type KnownEvent, type Move, type PlanContext, type PlannedEvent } from './handover.ts';
import { handoverEvents, makeEvent, type Occasion } from './handover-events.ts';
import { type Draft, draftOf } from './holders.ts';
import { finishEvents, noteTrip, type Plan, planChange } from './plan.ts';
import type { Choice } from './splits.ts';

export type Revision =
  /**
   * Looks the ride up again, and moves the booking if that changes what the rules say.
   * With `onlyMarks`, it is marked as misplaced instead, and nothing is sent.
   */
  | { cause: 'timetable'; onlyMarks?: boolean }
  /** Looks the ride up again, and moves the booking to where the rules have it. */
  | { cause: 'reroute' }
  /** Without `operator`, it goes back to the rules. */
  | { cause: 'assignment'; operator?: string }
  /**
   * If a restore has left it unclear who has the booking: tells its operator again, and withdraws it from the others.
   * `isReconciled`: the sender's API has shown since that the booking is still open.
   */
  | { cause: 'recovery'; isReconciled: boolean }
  | { cause: 'doubt'; doubts: Doubts };

export interface RevisionContext extends PlanContext {
  lookUpRide(data: unknown): Ride | undefined;
}

export interface RevisionPlan extends Plan {
  move?: Move;
  /** The ride before, if sinks are told of a new one. */
  oldRide?: Ride;
}

/** The facts with the ride as the timetable has it now. A ride whose pickup has passed stays as it was. */
function withPresentRide(known: KnownEvent, draft: Draft, { lookUpRide, now }: RevisionContext): KnownEvent {
  const { event } = known;
  if (event.test || comingUntil(event) < now) return known;
  const { ride, isTripMissing } = keepKnownRide(event, { data: event.data, ride: lookUpRide(event.data) });
  noteTrip(draft, isTripMissing);
  if (differingFields(event.ride, ride).length === 0) return known;
  const isFilledInTooLate = !hasTrip(event.ride) && comingUntil({ ...event, ride }) < now;
  return isFilledInTooLate ? known : { ...known, event: { ...event, ride } };
}

/**
 * The `booking.changed` that carries the new ride or operator. A ride that was only filled in is stored for later
 * comparisons and lists, and sent to nobody.
 */
function changeEvent(old: KnownEvent, handover: Handover, occasion: Occasion, choice: Choice): PlannedEvent {
  const { move } = handover;
  const isRideNews = isRideChanged(old.event.ride, occasion.facts.event.ride);
  const hasNewOperator = move !== undefined && move.from !== move.to;
  const { changed, previous } = describeChange(old.event, occasion.facts.event);
  if (hasNewOperator) {
    changed.push('operator');
    previous.operator = move.from ?? null;
  }
  const { planned, version } = makeEvent(handover, occasion, { type: 'booking.changed', changed, previous });
  if (!isRideNews && !hasNewOperator) return planned;
  const { deliveries, record } = planChange(planned.event, version, handover, { choice });
  return { ...planned, deliveries, record: { ...record, ...planned.record } };
}

const sendsAnything = (events: PlannedEvent[]) => events.some(({ deliveries }) => deliveries.length > 0);

/** Compares what a revision can change without making an event. */
function isUnchanged(draft: Draft, booking: Booking): boolean {
  const summary = ({ operator, isAssignedByHand, doubts, attention = [] }: Booking) =>
    JSON.stringify([operator, isAssignedByHand, doubts?.api, doubts?.trip, attention]);
  return summary(draft) === summary(booking);
}

/**
 * For a booking of store format 1. Its holders are written down while the routes that gave it to them are still there,
 * and it is marked as misplaced if `reroute` would send anything.
 */
function planMark(booking: Booking, facts: KnownEvent, source: string, context: RevisionContext) {
  const draft = draftOf(booking, context.rules.of(source));
  const handover = new Handover(draft, source, context);
  const attention = new Set(handover.attention(handover.choose(facts), facts.event));
  if (sendsAnything(planRevision(booking, source, { cause: 'reroute' }, context)?.events ?? [])) {
    attention.add('misplaced');
  }
  draft.attention = attention.size > 0 ? [...attention] : undefined;
  if (booking.holders && isUnchanged(draft, booking)) return undefined;
  return { events: [], booking: draft, facts: facts.event };
}

/** Undefined if nothing is to be done, as for a booking that is closed or whose newest event is not retained. */
export function planRevision(
  booking: Booking,
  source: string,
  revision: Revision,
  context: RevisionContext,
): RevisionPlan | undefined {
  const newest = newestOf(booking);
  const old = newest?.state === 'open' ? context.known(newest.id) : undefined;
  if (!old) return undefined;
  const isForAll = revision.cause === 'timetable' || revision.cause === 'reroute' || revision.cause === 'recovery';
  if (isForAll && comingUntil(old.event) < context.now) return undefined;
  if (revision.cause === 'timetable' && revision.onlyMarks) return planMark(booking, old, source, context);

  const rules = context.rules.of(source);
  const draft = draftOf(booking, rules);
  const handover = new Handover(draft, source, context);
  if (revision.cause === 'doubt') draft.doubts = { ...draft.doubts, ...revision.doubts };
  if (revision.cause === 'assignment') handover.assign(revision.operator ? rules.named(revision.operator) : undefined);
  const facts = revision.cause === 'doubt' ? old : withPresentRide(old, draft, context);
  const choice = handover.choose(facts);
  const isAskedToMove = revision.cause === 'reroute' || revision.cause === 'assignment';
  if (isAskedToMove || (facts !== old && handover.isMovedBy(choice, old))) handover.moveTo(choice);

  const { move } = handover;
  const cause = revision.cause === 'doubt' ? 'timetable' : revision.cause;
  const hasNews = facts !== old || move?.from !== move?.to;
  const mayHaveEnded = revision.cause === 'recovery' && !revision.isReconciled && draft.recovery === 'pending';
  const occasion: Occasion = { cause, facts, mayHaveEnded };
  const events = hasNews ? [changeEvent(old, handover, occasion, choice)] : [];
  const speaksToOperators =
    move !== undefined || sendsAnything(events) || cause === 'recovery' || cause === 'assignment';
  const isUnclear = draft.recovery === 'pending' && rules.splits.length > 0 && speaksToOperators;
  events.push(...handoverEvents(handover, { ...occasion, isUnclear }, events[0]));
  if (move && events[0]) events[0].record.handover = { cause, from: move.from, to: move.to };
  if (events.length > 0) draft.hasTrip = hasTrip(facts.event.ride);
  draft.attention = handover.attention(choice, facts.event);
  if (!move && events.length === 0 && isUnchanged(draft, booking)) return undefined;

  finishEvents(events);
  draft.confirmations = planConfirmations(booking, draft, events, context);
  const oldRide = isRideChanged(old.event.ride, facts.event.ride) ? (old.event.ride ?? {}) : undefined;
  return { events, booking: draft, facts: facts.event, move, oldRide };
}
