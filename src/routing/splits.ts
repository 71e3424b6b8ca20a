// A split gives each open booking to one operator. It is the list of `operators`, or an `otherwise` route together with
// the one route that it is the alternative to. Routes outside a split are notices: they follow their bookings, and
// never lose one.

import { STATE_TYPES, stageOf } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import { isoTime } from '../platform/format.ts';
import type { Reason } from '../platform/reason.ts';
import type { Route } from './route.ts';

const OPEN_TYPES = STATE_TYPES.filter((type) => stageOf(type)?.state === 'open');

export interface Split {
  /** Of these, the first that matches takes the booking. */
  ordered: readonly Route[];
  /** `otherwise` routes. If none of `ordered` takes the booking, each of them that matches does. */
  rest: readonly Route[];
  /** Both lists. */
  operators: readonly Route[];
}

/** Who should hold a booking. */
export interface Choice {
  /** From all of the source's splits. The first is the booking's operator. */
  operators: Route[];
  /** Conditions that could not be evaluated, with the reason. The booking then goes to the operator without one. */
  failed?: Record<string, Reason>;
  /** A condition could not be evaluated, and there is no such operator. Whoever has the booking keeps it. */
  isUndecided?: boolean;
}

/** A `webhook` source has no bookings, whatever its types are called. */
const takes = (route: Route, source: string, type: string) =>
  route.takes({ source, type, origin: 'webhook' }) && !route.genericSources?.includes(source);

export function takesOpenBookings(route: Route, source: string): boolean {
  return OPEN_TYPES.some((type) => takes(route, source, type));
}

/** The ordinary routes that can take a booking before this `otherwise` route does. With several it is ambiguous. */
export function alternativesTo(otherwise: Route, routes: readonly Route[], source: string): Route[] {
  const sharing = (types: string[]) =>
    routes.filter(
      (route) => !route.otherwise && types.some((type) => takes(route, source, type) && takes(otherwise, source, type)),
    );
  // A route that takes only changes, beside one that takes the bookings themselves, is a notice.
  const takingCreation = sharing(['booking.created']);
  return takingCreation.length > 0 ? takingCreation : sharing(OPEN_TYPES);
}

export function findSplits(source: string, operators: readonly Route[], routes: readonly Route[]): Split[] {
  const byAlternative = new Map<Route | undefined, Route[]>();
  for (const route of routes) {
    if (!route.otherwise || !takesOpenBookings(route, source)) continue;
    const [alternative] = alternativesTo(route, routes, source);
    if (!alternative && !route.isUnconditional) continue;
    byAlternative.set(alternative, [...(byAlternative.get(alternative) ?? []), route]);
  }
  return [
    { ordered: operators.filter((operator) => takesOpenBookings(operator, source)), rest: [] },
    ...[...byAlternative].map(([alternative, rest]) => ({ ordered: alternative ? [alternative] : [], rest })),
  ]
    .map((split) => ({ ...split, operators: [...split.ordered, ...split.rest] }))
    .filter((split) => split.operators.length > 0);
}

/** The sinks that belong to some of the split's operators, but not to all. */
export function exclusiveSinks({ operators }: Split): string[] {
  const all = new Set(operators.flatMap(({ to }) => to));
  return [...all].filter((sink) => !operators.every(({ to }) => to.includes(sink)));
}

function chooseIn({ ordered, rest }: Split, facts: WeicheEvent, choice: Choice): void {
  let hasFailed = false;
  const matches = (operator: Route) => {
    const match = operator.test(facts);
    if (!match.matches && match.failed) {
      hasFailed = true;
      choice.failed = { ...choice.failed, [operator.name]: match.reason };
    }
    return match.matches;
  };
  // Unknown is not "no": after a condition that cannot be evaluated, no later condition may claim the booking.
  const first = ordered.find((operator) => (hasFailed ? operator.isUnconditional : matches(operator)));
  const chosen = first ? [first] : rest.filter(matches);
  choice.operators.push(...chosen);
  if (hasFailed && chosen.length === 0) choice.isUndecided = true;
}

/** A booking's newest facts as if it had been created with them at its first arrival, so that time moves nothing. */
export function factsAsOf(event: WeicheEvent, firstArrival: number | string = event.receivedAt): WeicheEvent {
  const receivedAt = typeof firstArrival === 'string' ? firstArrival : isoTime(firstArrival);
  return Object.assign({ ...event }, { type: 'booking.created', changed: undefined, operator: undefined, receivedAt });
}

/** `byHand` stands for the first split, whatever its conditions say. */
export function choose(splits: readonly Split[], facts: WeicheEvent, byHand?: Route): Choice {
  const choice: Choice = { operators: byHand ? [byHand] : [] };
  for (const split of byHand ? splits.slice(1) : splits) chooseIn(split, facts, choice);
  return choice;
}
