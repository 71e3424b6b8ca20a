import { type Booking, type Mark, newestOf, orderOf } from '../events/booking.ts';
import type { BookingState, WeicheEvent } from '../events/event.ts';
import type { Handover, RoutingRecord, SkipReason } from '../events/handover.ts';
import { place } from '../events/place.ts';
import { planLate } from './plan-late.ts';
import { followsSince, type Selection, selectRoutes, startFollowing } from './plan-routes.ts';
import type { Rules } from './plan-rules.ts';

export interface Plan {
  handovers: Handover[];
  record: RoutingRecord;
  /** Present for an event that tells a booking's state: its sequence, and the booking afterwards. */
  next?: { sequence: number; booking: Booking };
}

/** How a first reconciliation holds events back. The booking still counts as sent, so that its routes follow it. */
export interface Withholding {
  reason: Exclude<SkipReason, 'overtaken'>;
  from(sink: string): boolean;
}

function handoverOf(event: WeicheEvent, sink: string, followed: boolean): Handover {
  return followed ? { sink, eventId: event.id, followed } : { sink, eventId: event.id };
}

/** An event of no booking, or of a type that says nothing known of its state. It can be late but overtakes nothing. */
function planStateless(event: WeicheEvent, booking: Booking, rules: Rules): [Selection, Handover[]] {
  const order = orderOf(event);
  const selection = selectRoutes(event, rules.routesFor(event), (route) => followsSince(booking, route, order));
  const isAfter = (mark: Mark | undefined) => mark !== undefined && mark.order > order;
  const handovers = [...selection.sinks]
    .filter(([sink]) => !isAfter(booking.sinks.get(sink)) || rules.sinks[sink]?.overtaken === 'deliver')
    .map(([sink, { followed }]): Handover => {
      const handover = handoverOf(event, sink, followed);
      return isAfter(newestOf(booking)) ? { ...handover, overtaken: true } : handover;
    });
  return [selection, handovers];
}

function planState(
  event: WeicheEvent,
  state: BookingState,
  before: Booking,
  rules: Rules,
  reconciled: Mark['reconciled'],
): [Selection, Handover[], Plan['next']] {
  const { mark, newer, marks } = place(event, state, before);
  if (reconciled) mark.reconciled = reconciled;
  const selection = selectRoutes(event, rules.routesFor(event), (route) => followsSince(before, route, mark.order));
  const booking: Booking = { marks, routes: new Map(before.routes), sinks: new Map(before.sinks) };
  startFollowing(booking, selection.routes, mark.order);

  const wouldReach = (sink: string, later: Mark) =>
    rules
      .routesFor({ source: event.source, origin: later.reconciled ? 'reconciliation' : 'webhook', type: later.type })
      .some((route) => route.to.includes(sink) && (route.isCertain || followsSince(booking, route, later.order)));

  const handovers: Handover[] = [];
  for (const [sink, { followed }] of selection.sinks) {
    if (newer.length === 0) {
      handovers.push(handoverOf(event, sink, followed));
      booking.sinks.set(sink, mark);
      continue;
    }
    const due = newer.findLast((later) => wouldReach(sink, later));
    const late = planLate(mark, booking, { name: sink, policy: rules.sinks[sink], due });
    handovers.push(...late.handovers.map((handover) => (followed ? { ...handover, followed } : handover)));
    if (late.handed) booking.sinks.set(sink, late.handed);
  }
  return [selection, handovers, { sequence: mark.sequence, booking }];
}

/** Decides who gets what, so that each sink ends where it would have ended had the events come in order. */
export function plan(event: WeicheEvent, booking: Booking, rules: Rules, withholding?: Withholding): Plan {
  const isRecorded = withholding?.reason === 'recorded';
  const reconciled = event.origin === 'reconciliation' ? (isRecorded ? 'recorded' : 'announced') : undefined;
  const [{ sinks, record }, planned, next] = event.state
    ? planState(event, event.state, booking, rules, reconciled)
    : planStateless(event, booking, rules);
  const handovers = withholding ? planned.filter(({ sink }) => !withholding.from(sink)) : planned;

  for (const { sink, eventId } of handovers) {
    if (eventId !== event.id) continue;
    record.sinks ??= [];
    record.sinks.push(sink);
  }
  const reached = record.sinks?.length === sinks.size ? sinks : new Set(record.sinks);
  for (const sink of sinks.keys()) {
    if (reached.has(sink)) continue;
    record.skipped ??= {};
    record.skipped[sink] = withholding?.from(sink) ? withholding.reason : 'overtaken';
  }
  return { handovers, record, next };
}
