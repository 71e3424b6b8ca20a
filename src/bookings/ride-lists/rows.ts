import { type Booking, isInDoubt, newestOf } from '../../events/booking.ts';
import type { ConfirmationStatus } from '../../events/confirmation.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { inChunks } from '../../platform/chunks.ts';
import { confirmationStatuses } from '../../routing/confirmations.ts';
import { draftOf, holdingOperators, operatorHolders, operatorOf } from '../../routing/holders.ts';
import type { Route } from '../../routing/route.ts';
import type { Rules } from '../../routing/rules.ts';
import { choose, factsAsOf } from '../../routing/splits.ts';
import { bookingsBetween } from '../../store/bookings/rides.ts';
import type { Store } from '../../store/store.ts';
import { type KnownBooking, readKnown } from '../known-bookings.ts';

/** Few enough that a webhook does not notice the time it takes to decode and filter them. */
const ROWS_PER_STEP = 40;

/** A booking as its sinks last heard of it, in the form that a route's `when` reads. */
export interface Row extends WeicheEvent {
  subject: string;
  inDoubt?: true;
  /** It is older than a restore or a lost store, and its operators have not been told since who has it. */
  isRestored?: true;
  confirmations?: ConfirmationStatus[];
  /** The sinks that hold it. */
  sinks: string[];
  /** Today's operators that hold it. Empty if only a former operator does; absent if it was given to none. */
  operators?: readonly Route[];
  /** It was assigned by hand, or today's rules would give it to another operator. */
  isDisplaced?(): boolean;
}

type Holding = Pick<Row, 'sinks' | 'operator' | 'operators' | 'isDisplaced'>;

function holdingOf(booking: Booking, event: WeicheEvent, rules: Rules): Holding {
  const sourceRules = rules.of(event.source);
  const draft = draftOf(booking, sourceRules);
  const sinks = [...draft.holders.keys()];
  const operator = operatorOf(booking, event.source, rules);
  const operators = holdingOperators(draft, sourceRules);
  const chosen = () => choose(sourceRules.splits, factsAsOf(event, booking.firstArrivedAt)).operators;
  if (operators.length > 0) {
    const isDisplaced = () => booking.isAssignedByHand || operators.some((each) => !chosen().includes(each));
    return { sinks, operator, operators, isDisplaced };
  }
  const held = operatorHolders(draft, sourceRules);
  if (held.length === 0) return { sinks, operator };
  // An operator that was renamed cannot be recognised by sinks that all operators share, or that were renamed too.
  // The rules' choice then has the booking, as long as no other sink does.
  const remaining = held.filter((sink) => Object.hasOwn(rules.sinks, sink));
  const successors = chosen().filter(({ to }) => remaining.every((sink) => to.includes(sink)));
  return { sinks, operator: successors[0]?.name ?? operator, operators: successors };
}

/** Nothing is looked up: a new timetable reaches the list by the event that also tells the booking's holders. */
function rowOf(
  { id, booking, event }: KnownBooking,
  source: string,
  rules: Rules,
  receivedAt: string,
): Row | undefined {
  const newest = newestOf(booking);
  if (!newest) return undefined;
  // If a full store has deleted the event, the booking is listed by its id alone, to be looked up in RufBusle.
  const known: WeicheEvent = event ?? {
    ...{ id: newest.id, type: newest.type, state: newest.state },
    ...{ source, origin: 'gateway', occurredAt: receivedAt, receivedAt, data: { id } },
  };
  const inDoubt = (newest.state === 'open' && isInDoubt(booking)) || undefined;
  const isRestored = booking.recovery === 'pending' || undefined;
  const confirmations = booking.confirmations && confirmationStatuses(booking, rules);
  const status = { subject: id, receivedAt, inDoubt, isRestored, confirmations };
  return Object.assign({}, known, status, holdingOf(booking, known, rules));
}

export function isHeldBy(row: Row, operator: string): boolean {
  return row.operator === operator || (row.operators?.some(({ name }) => name === operator) ?? false);
}

export interface RowDependencies {
  store: Store;
  rules: Rules;
}

/** These bookings as they are now, canceled ones included. They are read in steps, so other work goes on between. */
export async function* readRows({ store, rules }: RowDependencies, source: string, ids: string[]): AsyncGenerator<Row> {
  const receivedAt = new Date().toISOString();
  for (const some of inChunks(ids, ROWS_PER_STEP)) {
    const known = await readKnown(store, source, some);
    yield* known.flatMap((each) => rowOf(each, source, rules, receivedAt) ?? []);
  }
}

/** The bookings of one service day. */
export async function* rowsOn(dependencies: RowDependencies, source: string, date: string): AsyncGenerator<Row> {
  yield* readRows(dependencies, source, await bookingsBetween(dependencies.store, source, date, date));
}
