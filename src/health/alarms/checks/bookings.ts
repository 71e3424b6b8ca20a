import { type KnownBooking, readKnown } from '../../../bookings/known-bookings.ts';
import type { AlarmRide } from '../../../events/gateway-data.ts';
import { startOf } from '../../../events/ride.ts';
import { valueAt } from '../../../platform/json.ts';
import { readAttention } from '../../../store/bookings/attention.ts';
import type { Deadline } from '../../../store/bookings/deadlines.ts';
import { earliestOf, missingConfirmations } from '../../problems/confirmations.ts';
import type { HealthDependencies } from '../../problems/dependencies.ts';
import type { AlarmCheck, AlarmContext } from '../check.ts';

/** An alarm watches only the soonest bookings. The others count as new once they are among these. */
const MAX_WATCHED = 200;
const MAX_RIDES_NAMED = 10;

const ALARMS = [
  { alarm: 'booking_unassigned', list: 'unassigned' },
  { alarm: 'booking_in_doubt', list: 'in-doubt' },
] as const;

type List = (typeof ALARMS)[number]['list'];

function causeOf(list: List, { operator, doubts }: KnownBooking['booking']): AlarmRide['cause'] {
  if (list === 'unassigned') return operator === undefined ? 'no-operator' : 'fallback';
  return doubts?.api === 'open' ? 'not-in-api' : 'not-in-timetable';
}

function rideOf(
  { id, booking, event }: KnownBooking,
  cause: AlarmRide['cause'],
  operator = booking.operator,
): AlarmRide {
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

/** For the coming bookings that have no sure operator, or may not take place. Samples are on neither list. */
export function bookingChecks({ store }: AlarmContext, sources: string[]): Promise<AlarmCheck[]> {
  const checks = sources.flatMap((source) =>
    ALARMS.map(async ({ alarm, list }): Promise<AlarmCheck> => {
      const { count, ids: members } = await readAttention(store, list, source, MAX_WATCHED);
      const investigate = async (first: string[] = []) => {
        const ids = [...new Set([...first, ...members])].slice(0, MAX_RIDES_NAMED);
        return {
          ids,
          rides: (await readKnown(store, source, ids)).map((known) => rideOf(known, causeOf(list, known.booking))),
        };
      };
      return { key: { alarm, source }, evaluate: () => (count > 0 ? { fault: { count, members, investigate } } : {}) };
    }),
  );
  return Promise.all(checks);
}

/** Each state of a booking is reported once when it becomes overdue, and once when it is declined. */
const memberOf = ({ subject, sequence, isDeclined }: Deadline) => `${subject} ${sequence} ${isDeclined}`;

export async function confirmationChecks(
  { store, now }: AlarmContext,
  dependencies: HealthDependencies,
): Promise<AlarmCheck[]> {
  return (await missingConfirmations(dependencies, now)).map(({ source, missing }) => {
    const investigate = async (first: string[] = []) => {
      const isFirst = new Set(first);
      const further = missing.filter((each) => isFirst.has(memberOf(each)));
      const named = [...new Set([...further, ...missing])].slice(0, MAX_RIDES_NAMED);
      const ids = [...new Set(named.map(({ subject }) => subject))];
      const known = await readKnown(store, source, ids);
      const rides = named.map(({ subject, operator, of, isDeclined }) =>
        rideOf(known[ids.indexOf(subject)] as KnownBooking, isDeclined ? 'declined' : `unconfirmed-${of}`, operator),
      );
      return { ids, rides };
    };
    const members = missing.map(memberOf);
    const fault = { since: earliestOf(missing), count: missing.length, members, isUrgent: true, investigate };
    return { key: { alarm: 'booking_unconfirmed', source }, evaluate: () => ({ fault }) };
  });
}
