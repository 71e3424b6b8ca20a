import { type Booking, newestOf, occurrenceOf } from '../../events/booking.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { startOf } from '../../events/ride.ts';
import { stopText } from '../../events/wording/booking.ts';
import { countAt, oneLine } from '../../events/wording/values.ts';
import type { RideRecord } from '../../store/bookings/ride-records.ts';

const MAX_LINE_NAME = 80;

export type RideFacts = Omit<RideRecord, 'state' | 'sequence' | 'operator' | 'canceledAt' | 'isCanceledAtLatest'>;

/** What an event says of its ride. Where it has no line, time or stop names, those of `known` stay. */
export function factsOf(event: WeicheEvent, date: string, known?: RideFacts): RideFacts {
  const { data, ride } = event;
  const stop = (name: 'boardingStop' | 'alightingStop', knownName: string | undefined) =>
    (ride?.[name] === undefined && knownName) || stopText(event, name);
  return {
    date,
    seats: countAt(data, 'seats'),
    wheelchairUsers: countAt(data, 'wheelchairUsers'),
    line: oneLine(ride?.line, MAX_LINE_NAME) ?? known?.line,
    from: stop('boardingStop', known?.from),
    to: stop('alightingStop', known?.to),
    pickupAt: startOf(event) ?? known?.pickupAt,
  };
}

/**
 * Whether the store knows only how the booking ended. If it has a record all the same, the store had forgotten it, and
 * today's rules and timetable know less of who drove it where than that record does.
 */
export function isOnlyEndKnown({ versions }: Booking): boolean {
  return versions.every(({ state }) => state !== 'open');
}

/** When a canceled booking was canceled. Later events only repeat that or change details. */
function cancellationOf(booking: Booking, old?: RideRecord): Pick<RideRecord, 'canceledAt' | 'isCanceledAtLatest'> {
  const { versions } = booking;
  const first = versions[versions.findLastIndex(({ state }) => state !== 'canceled') + 1];
  if (!first) return {};
  const canceledAt = occurrenceOf(first);
  const isToldAgain = isOnlyEndKnown(booking) && old?.canceledAt !== undefined && old.canceledAt < canceledAt;
  return isToldAgain ? old : { canceledAt, isCanceledAtLatest: first.reconciled && true };
}

/**
 * The record of a booking as it stands, given the one that it has so far. `operator` is who holds it.
 * Without `facts`, those of the old record stay.
 */
export function recordOf(
  booking: Booking,
  now: { facts?: RideFacts; operator?: string },
  old: RideRecord | undefined,
): RideRecord | undefined {
  const newest = newestOf(booking);
  // An old event that is sent again after the store has forgotten its booking must not undo the booking's end.
  if (!newest || (old && old.sequence > newest.sequence)) return old;
  const facts = now.facts ?? old;
  if (!facts) return undefined;
  const keepsOperator = old?.sequence === newest.sequence || isOnlyEndKnown(booking);
  const { canceledAt, isCanceledAtLatest } = cancellationOf(booking, old);
  const { date, seats, wheelchairUsers, line, from, to, pickupAt } = facts;
  return {
    date,
    state: newest.state,
    sequence: newest.sequence,
    seats,
    wheelchairUsers,
    operator: (keepsOperator && old?.operator) || now.operator,
    line,
    from,
    to,
    pickupAt,
    canceledAt,
    isCanceledAtLatest,
  };
}
