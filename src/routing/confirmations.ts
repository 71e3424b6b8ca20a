// What operators with `confirmWithin` have to confirm. A booking keeps one confirmation for each such operator: that of
// the last state which the operator was told.

import { type Booking, newestOf } from '../events/booking.ts';
import { type Confirmation, type ConfirmationStatus, isOrder, statusAt } from '../events/confirmation.ts';
import { comingUntil, startOf } from '../events/ride.ts';
import { MINUTE_MS } from '../platform/time-units.ts';
import type { PlanContext, PlannedEvent } from './handover.ts';
import type { Route } from './route.ts';
import type { Rules } from './rules.ts';

/** An answer is due this long before the pickup at the latest, which leaves time to find another operator. */
const BEFORE_PICKUP_MS = 15 * MINUTE_MS;
/** Even for a ride that is about to start, the operator has this long to read the message and press. */
const MIN_TIME_TO_ANSWER_MS = 2 * MINUTE_MS;
/** A passenger is still waiting this long after the pickup. */
const AFTER_PICKUP_MS = 15 * MINUTE_MS;

/** The sinks that no other operator's rides or lists go to. Only there can a press be told to be this operator's. */
export function ownSinks(operator: Route, operators: readonly Route[]): string[] {
  const reaches = ({ to, rideLists = [] }: Route, sink: string) =>
    to.includes(sink) || rideLists.some((list) => list.to.includes(sink));
  return operator.to.filter((sink) => !operators.some((other) => other !== operator && reaches(other, sink)));
}

/** The operator that confirms through this sink, if any. */
export function operatorConfirmingAt(sink: string, { confirming, operators }: Rules): Route | undefined {
  return confirming.find((operator) => operator.to.includes(sink) && ownSinks(operator, operators).includes(sink));
}

/**
 * Whether an operator that was asked under this name still has to answer. One that the rules no longer know may have
 * been renamed, so it does unless nobody has to.
 */
export function isStillAsked(name: string, { confirming, operators }: Rules): boolean {
  return confirming.length > 0 && !operators.some((each) => each.name === name && each.confirmWithin === undefined);
}

/** An operator that was renamed is recognised by its sinks, which were last sent the event to be confirmed. */
function confirmationOf(operator: Route, booking: Booking, { operators }: Rules): Confirmation | undefined {
  const { confirmations = [], sinks } = booking;
  const isOfFormerName = (each: Confirmation) =>
    !operators.some(({ name }) => name === each.operator) &&
    ownSinks(operator, operators).some((sink) => sinks.get(sink)?.id === each.eventId);
  return confirmations.find((each) => each.operator === operator.name) ?? confirmations.find(isOfFormerName);
}

/** The confirmation that a link or a button at this sink answers. */
export function confirmationAt(sink: string, booking: Booking, rules: Rules): Confirmation | undefined {
  const operator = booking.confirmations && operatorConfirmingAt(sink, rules);
  return operator && confirmationOf(operator, booking, rules);
}

/** Those that count by today's rules: all that were answered, and the others while their operator has to answer. */
export function confirmationsIn({ confirmations = [] }: Booking, rules: Rules): Confirmation[] {
  return confirmations.filter(({ operator, answer }) => answer || isStillAsked(operator, rules));
}

export function confirmationStatuses(booking: Booking, rules: Rules): ConfirmationStatus[] {
  return confirmationsIn(booking, rules).map((each) => statusAt(Date.now(), each));
}

/** The sinks of the operator that this event tells of the booking's newest state. */
function sinksTold({ name, to }: Route, { event, deliveries }: PlannedEvent): string[] {
  if (event.operator !== name) return [];
  return deliveries
    .filter(
      ({ eventId, overtaken, dataFrom, operator }) => eventId === event.id && !(overtaken || dataFrom || operator),
    )
    .flatMap(({ sink }) => (to.includes(sink) ? sink : []));
}

function ask(
  { name, confirmWithin = 0 }: Route,
  of: Confirmation['of'],
  { event }: PlannedEvent,
  earlier: Confirmation | undefined,
  now: number,
): Confirmation | undefined {
  const until = comingUntil(event) + AFTER_PICKUP_MS;
  // A ride that is handed over while its passenger waits needs an answer most of all. Its end then needs none.
  if ((isOrder({ of }) ? until : comingUntil(event)) <= now) return undefined;
  const pickupAt = startOf(event);
  const order = earlier && isOrder(earlier) && now < earlier.until ? earlier : undefined;
  // If the ride is put off, the operator has to know before it sets out for the old time.
  const pickups = [pickupAt, order?.pickupAt].flatMap((time) => time ?? []);
  const latest = Math.max(Math.min(...pickups) - BEFORE_PICKUP_MS, now + MIN_TIME_TO_ANSWER_MS);
  let dueAt = Math.min(now + confirmWithin, latest);
  // A change gives no more time for a ride that the operator has not taken yet, or has declined.
  if (order && isOrder({ of }) && order.answer?.kind !== 'confirmed') {
    dueAt = Math.min(dueAt, order.answer?.at ?? order.dueAt);
  }
  return { operator: name, of, eventId: event.id, sequence: event.sequence ?? 0, pickupAt, dueAt, until };
}

/** The operator's confirmation once the event has been sent. `before` is the booking before the whole plan. */
function afterEvent(
  operator: Route,
  earlier: Confirmation | undefined,
  planned: PlannedEvent,
  before: Booking,
  { rules, now }: Pick<PlanContext, 'rules' | 'now'>,
): Confirmation | undefined {
  const { event, record } = planned;
  const sinks = sinksTold(operator, planned);
  if (sinks.length === 0) return earlier;
  const hadRide = (sink: string) => before.sinks.get(sink)?.state === 'open';
  if (event.state === 'open') {
    const isCreation = event.type === 'booking.created';
    // Weiche repeats an order after a restore, and for a sink that was added to the operator. That is no new state.
    const isRepeated = () => sinks.every(hadRide) || ownSinks(operator, rules.operators).some(hadRide);
    if (isCreation && record.madeFor && isRepeated()) return earlier;
    return ask(operator, isCreation ? 'booking' : 'change', planned, earlier, now);
  }
  if (event.state !== 'canceled') return earlier;
  // An operator that has declined, or never had the ride, will not set out for it.
  if (earlier?.answer?.kind === 'declined') return undefined;
  const mayHaveHadRide = sinks.some(hadRide) || (before.versions.length === 0 && before.storeRecoveredAt !== undefined);
  return mayHaveHadRide
    ? ask(operator, event.withdrawn ? 'withdrawal' : 'cancellation', planned, earlier, now)
    : earlier;
}

/** A booking's confirmations after a plan. `after` is the planned booking, and `events` are those that lead to it. */
export function planConfirmations(
  before: Booking,
  after: Booking,
  events: readonly PlannedEvent[],
  { rules, now }: Pick<PlanContext, 'rules' | 'now'>,
): Confirmation[] | undefined {
  if (events.length === 0 || (rules.confirming.length === 0 && !before.confirmations)) return before.confirmations;
  const state = newestOf(after)?.state;
  const confirmations = rules.confirming.flatMap((operator): Confirmation | [] => {
    let confirmation = confirmationOf(operator, before, rules);
    for (const planned of events) confirmation = afterEvent(operator, confirmation, planned, before, { rules, now });
    if (!confirmation) return [];
    if (state === 'completed' || state === 'noshow') {
      return { ...confirmation, until: Math.min(confirmation.until, now) };
    }
    // An operator whose sinks are all shared loses a ride without a withdrawal.
    const isOutdated = isOrder(confirmation) && (state !== 'open' || after.operator !== operator.name);
    return isOutdated ? [] : { ...confirmation, operator: operator.name };
  });
  return confirmations.length > 0 ? confirmations : undefined;
}
