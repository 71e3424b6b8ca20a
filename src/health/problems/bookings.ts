import { type KnownBooking, readKnown } from '../../bookings/known-bookings.ts';
import type { Attention } from '../../events/booking.ts';
import type { AlarmRide } from '../../events/gateway-data.ts';
import { startOf } from '../../events/ride.ts';
import { valueAt } from '../../platform/json.ts';
import { isStillAsked } from '../../routing/confirmations.ts';
import type { Rules, SourceRules } from '../../routing/rules.ts';
import { type AttentionList, readAttention } from '../../store/bookings/attention.ts';
import { type Deadline, readMissedDeadlines } from '../../store/bookings/deadlines.ts';
import type { Store } from '../../store/store.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

/** An alarm watches only the soonest bookings. The others count as new once they are among these. */
const MAX_WATCHED = 200;
const MAX_NAMED = 10;

const ATTENTION_CODES: Record<Attention, Problem['code']> = {
  unassigned: 'booking_unassigned',
  'in-doubt': 'booking_in_doubt',
  misplaced: 'bookings_misplaced',
};

function rideOf({ id, event }: KnownBooking, cause: AlarmRide['cause'], operator: string | undefined): AlarmRide {
  const start = event && startOf(event);
  const rideDate = valueAt(event?.data, 'rideDate');
  return {
    id,
    cause,
    date: typeof rideDate === 'string' ? rideDate : undefined,
    start: start === undefined ? undefined : new Date(start).toISOString(),
    line: event?.ride?.line,
    operator,
  };
}

function listedRide(list: Attention, known: KnownBooking, rules: SourceRules): AlarmRide {
  const { operator, doubts } = known.booking;
  if (list === 'in-doubt') return rideOf(known, doubts?.api === 'open' ? 'not-in-api' : 'not-in-timetable', operator);
  // A booking keeps its operator's name after that operator has been removed.
  const hasOperator = rules.operators.some(({ name }) => name === operator);
  return hasOperator ? rideOf(known, 'fallback', operator) : rideOf(known, 'no-operator', undefined);
}

function ofList(store: Store, rules: Rules, { source, kind: list, count, ids: members }: AttentionList): Problem {
  const problem = { code: ATTENTION_CODES[list], name: source, count, ids: members.slice(0, MAX_NAMED) };
  if (list === 'misplaced') return problem;
  const rides = async (first: string[] = []) => {
    const ids = [...new Set([...first, ...members])].slice(0, MAX_NAMED);
    const known = await readKnown(store, source, ids);
    return { ids, rides: known.map((each) => listedRide(list, each, rules.of(source))) };
  };
  return { ...problem, members, rides };
}

/** The coming bookings that have no sure operator, may not take place, or are misplaced. Samples are on no list. */
export async function bookingProblems({ store, rules, settings }: HealthDependencies): Promise<Problem[]> {
  const lists = await readAttention(store, Object.keys(settings.sources), MAX_WATCHED);
  return lists.map((list) => ofList(store, rules, list));
}

/** Each state of a booking is reported once when it becomes overdue, and once when it is declined. */
const memberOf = ({ subject, sequence, isDeclined }: Deadline) => `${subject} ${sequence} ${isDeclined}`;

const bookingsOf = (deadlines: Deadline[]) => [...new Set(deadlines.map(({ subject }) => subject))];

function unconfirmed(store: Store, source: string, missing: Deadline[]): Problem {
  const rides = async (first: string[] = []) => {
    const isFirst = new Set(first);
    const further = missing.filter((each) => isFirst.has(memberOf(each)));
    const named = [...new Set([...further, ...missing])].slice(0, MAX_NAMED);
    const ids = bookingsOf(named);
    const known = await readKnown(store, source, ids);
    return {
      ids,
      rides: named.map(({ subject, operator, of, isDeclined }) =>
        rideOf(known[ids.indexOf(subject)] as KnownBooking, isDeclined ? 'declined' : `unconfirmed-${of}`, operator),
      ),
    };
  };
  return {
    code: 'booking_unconfirmed',
    name: source,
    since: missing.reduce((time, { since }) => Math.min(time, since), Infinity),
    count: missing.length,
    ids: bookingsOf(missing).slice(0, MAX_NAMED),
    members: missing.map(memberOf),
    rides,
  };
}

/** The confirmations that are overdue or were declined. */
export async function confirmationProblems(
  { store, rules, settings }: HealthDependencies,
  now: number,
): Promise<Problem[]> {
  if (rules.confirming.length === 0) return [];
  const all = (await readMissedDeadlines(store, now)).filter(({ operator }) => isStillAsked(operator, rules));
  return Object.keys(settings.sources).flatMap((source) => {
    const missing = all.filter((each) => each.source === source);
    return missing.length > 0 ? unconfirmed(store, source, missing) : [];
  });
}
