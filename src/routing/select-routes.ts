import { type Booking, typeBit } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import type { PlannedDelivery, RoutingRecord } from '../events/planned-delivery.ts';
import { addHolder, type Draft, hasItsRoutes } from './holders.ts';
import type { Route } from './route.ts';
import type { Rules } from './rules.ts';
import type { Choice } from './splits.ts';

const MAX_DECLINED_RECORDED = 50;

/** How a sink gets an event. */
export type Recipient = Pick<PlannedDelivery, 'followed' | 'impersonal' | 'operator'>;

export interface Selection {
  /** The routes that take the event, operators aside. */
  routes: Route[];
  sinks: Map<string, Recipient>;
  record: RoutingRecord;
}

const MATCHED: Recipient = {};
const FOLLOWED: Recipient = { followed: true };

function note({ record }: Selection, list: 'matched' | 'followed' | 'declined', route: Route): void {
  record[list] ??= [];
  if (list !== 'declined' || record[list].length < MAX_DECLINED_RECORDED) record[list].push(route.name);
}

function addSink({ sinks }: Selection, sink: string, isMatch: boolean): void {
  if (isMatch || !sinks.has(sink)) sinks.set(sink, isMatch ? MATCHED : FOLLOWED);
}

/** With a route for each line or stop, this settles nearly all of them without evaluating a condition. */
function hasOtherTextThan(event: WeicheEvent): (route: Route) => boolean {
  let field: string | undefined;
  let value: unknown;
  return ({ condition }) => {
    const filter = condition?.filter;
    if (!filter) return false;
    if (filter.field !== field) {
      field = filter.field;
      value = filter.read(event);
    }
    return typeof value === 'string' && !filter.texts.has(value);
  };
}

/** Which of the routes for this source and type take the event. */
export function selectRoutes(
  event: WeicheEvent,
  candidates: readonly Route[],
  isFollowing: (route: Route) => boolean,
): Selection {
  const selection: Selection = { routes: [], sinks: new Map(), record: {} };
  const { record } = selection;
  const isRuledOut = hasOtherTextThan(event);
  const consider = (route: Route, mayMatch: boolean) => {
    const match = mayMatch && !isRuledOut(route) ? route.test(event) : undefined;
    const isMatch = match?.matches === true;
    if (!isMatch && !isFollowing(route)) {
      if (match?.matches === false && match.failed) {
        record.failed = { ...record.failed, [route.name]: match.reason };
      } else note(selection, 'declined', route);
      return;
    }
    note(selection, isMatch ? 'matched' : 'followed', route);
    selection.routes.push(route);
    for (const sink of route.to) addSink(selection, sink, isMatch);
  };

  for (const route of candidates) if (!route.otherwise) consider(route, true);
  const isLeftOver = selection.routes.length === 0;
  for (const route of candidates) if (route.otherwise) consider(route, isLeftOver);
  return selection;
}

export function followsSince(booking: Booking, route: Route, order: number): boolean {
  return route.follow && (booking.routes.get(route.name) ?? Number.POSITIVE_INFINITY) <= order;
}

/** Who has a booking, for `selectSinks`. */
interface Holding {
  operators: readonly Route[];
  /** What the operators' conditions say of this very event. It only decides between "matched" and "followed". */
  choice: Choice;
  /** Whether those of the operators' sinks get the event too that do not hold the booking. */
  includesNewSinks?: boolean;
}

/** The sinks for one of a booking's events: those of the notices that match or follow, and the booking's holders. */
export function selectSinks(
  event: WeicheEvent,
  order: number,
  draft: Draft,
  rules: Rules,
  { operators, choice, includesNewSinks }: Holding,
): Selection {
  const sourceRules = rules.of(event.source);
  const selection = selectRoutes(event, rules.independentRoutesFor(event), (route) =>
    followsSince(draft, route, order),
  );
  const { record } = selection;
  for (const operator of sourceRules.operators) {
    if (!operator.takes(event)) continue;
    const isMatch = choice.operators.includes(operator);
    const failure = event.state === 'open' && choice.failed?.[operator.name];
    if (operators.includes(operator) && (isMatch || operator.follow)) {
      note(selection, isMatch ? 'matched' : 'followed', operator);
      for (const sink of operator.to)
        if (includesNewSinks || draft.holders.has(sink)) addSink(selection, sink, isMatch);
    } else if (failure) record.failed = { ...record.failed, [operator.name]: failure };
    else note(selection, 'declined', operator);
  }
  for (const [sink, holder] of draft.holders) {
    if (selection.sinks.has(sink) || !(holder.follows & typeBit(event.type))) continue;
    if (Object.hasOwn(rules.sinks, sink) && !hasItsRoutes(sink, holder, sourceRules)) addSink(selection, sink, false);
  }
  return selection;
}

/** Notes in `draft` that these notices have sent the booking, as of `order`. */
export function startFollowing(
  draft: Draft,
  routes: readonly Route[],
  order: number,
  event: WeicheEvent,
  rules: Rules,
) {
  for (const route of routes) {
    if (route.follow && !followsSince(draft, route, order)) draft.routes.set(route.name, order);
    for (const sink of route.to) addHolder(draft, sink, route, rules.of(event.source));
  }
}

/**
 * After a restore or a lost store, a closing event also goes to every sink that may have been told of the booking.
 * None of them that could have lost it meanwhile gets personal data.
 */
export function addPossibleHolders({ sinks }: Selection, event: WeicheEvent, draft: Draft, rules: Rules): void {
  const { operators, notices } = rules.of(event.source);
  const isCertain = (sink: string) =>
    notices.some(({ to }) => to.includes(sink)) || operators.every(({ to }) => to.includes(sink));
  if (draft.recovery === 'pending') {
    for (const [sink, how] of sinks)
      if (draft.holders.get(sink)?.viaSplit && !isCertain(sink)) sinks.set(sink, { ...how, impersonal: true });
  }
  const mayHaveTold = draft.recovery === 'pending' ? [...operators, ...notices] : notices;
  for (const route of mayHaveTold.filter((each) => each.follow && each.takes(event))) {
    const operator = operators.includes(route) && route.name !== event.operator ? route.name : undefined;
    for (const sink of route.to) if (!sinks.has(sink)) sinks.set(sink, { followed: true, impersonal: true, operator });
  }
}
