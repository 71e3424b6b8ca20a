import { type JsonObject, valueAt } from '../platform/json.ts';
import { DAY_MS, HOUR_MS } from '../platform/time-units.ts';
import { dayOfDate, parseLocalTime, wallClock } from './calendar.ts';
import type { Ride, WeicheEvent } from './event.ts';
import { toRfc3339 } from './instant.ts';

type RideFacts = Pick<WeicheEvent, 'data' | 'ride'>;

const STOP_FIELDS = new Set<keyof Ride>(['boardingStop', 'alightingStop']);
const TIME_FIELDS = new Set<keyof Ride>(['departure', 'pickupFrom', 'pickupUntil']);

/** For each field of a ride, the fields of the booking from which it is looked up. */
const LOOKED_UP_BY: Record<keyof Ride, string[]> = {
  boardingStop: ['boardingStopId'],
  alightingStop: ['alightingStopId'],
  line: ['tripId'],
  routeId: ['tripId'],
  agency: ['tripId'],
  departure: ['tripId', 'rideDate', 'boardingStopId'],
  pickupFrom: ['tripId', 'rideDate', 'boardingStopId'],
  pickupUntil: ['tripId', 'rideDate', 'boardingStopId'],
};
const RIDE_FIELDS = Object.keys(LOOKED_UP_BY) as (keyof Ride)[];

/** Night buses of a service day run into the next morning. This is counted from midnight UTC. */
const SERVICE_DAY_MS = DAY_MS + 3 * HOUR_MS;

const SHORT_NOTICE_MS = 2 * HOUR_MS;

/** A time without a zone is local, as mails and pages show it. `Date.parse` would take the machine's zone. */
function instantOf(written: unknown): number | undefined {
  if (typeof written !== 'string') return undefined;
  const zoned = toRfc3339(written);
  return zoned ? Date.parse(zoned) : parseLocalTime(written)?.toMillis();
}

/** When the pickup window opens, the bus leaves or the appointment starts. */
export function startOf({ ride, data }: RideFacts): number | undefined {
  return instantOf(ride?.pickupFrom ?? ride?.departure ?? valueAt(data, 'booking', 'startAt'));
}

function serviceDayOf({ data }: RideFacts): number | undefined {
  const date = valueAt(data, 'rideDate');
  return typeof date === 'string' ? dayOfDate(date) : undefined;
}

/** The calendar day of the start. Without a time, the service day has to do. */
export function calendarDayOf(booking: RideFacts): number | undefined {
  const start = startOf(booking);
  return start === undefined ? serviceDayOf(booking) : wallClock(start).day;
}

export function endOfServiceDay(day: number): number {
  return day * DAY_MS + SERVICE_DAY_MS;
}

function endOf(booking: RideFacts): number | undefined {
  const time = instantOf(booking.ride?.pickupUntil) ?? startOf(booking);
  if (time !== undefined) return time;
  const day = serviceDayOf(booking);
  return day === undefined ? undefined : endOfServiceDay(day);
}

/** Until when a booking counts as coming: to the end of its pickup window or, without a time, of its service day. */
export function comingUntil(event: RideFacts & Pick<WeicheEvent, 'receivedAt'>): number {
  return endOf(event) ?? Date.parse(event.receivedAt) + DAY_MS;
}

/** Whether the pickup or the appointment is known to be over: without a time, its whole service day. */
export function hasPassed(booking: RideFacts, at: number): boolean {
  const end = endOf(booking);
  return end !== undefined && at > end;
}

/** Whether someone who hears of a coming booking `at` that time has little time to react. Without a time: on its day. */
export function isShortNotice(booking: RideFacts, at: number): boolean {
  if (hasPassed(booking, at)) return false;
  const start = startOf(booking);
  if (start !== undefined) return start - at < SHORT_NOTICE_MS;
  const day = serviceDayOf(booking);
  return day !== undefined && day <= wallClock(at).day;
}

export const hasTime = (ride: Ride | undefined) => Boolean(ride?.departure ?? ride?.pickupFrom);

export const hasTrip = (ride: Ride | undefined) => hasTime(ride) || ride?.routeId !== undefined;

/**
 * The ride of `next`, which was just looked up, with its gaps filled from what was `known`: an empty look-up never
 * replaces a value. If the trip or its time has gone from the timetable, all that was known of it stays.
 */
export function keepKnownRide(known: RideFacts, next: RideFacts): { ride?: Ride; isTripMissing: boolean } {
  const isSame = (id: string) => known.data === next.data || valueAt(known.data, id) === valueAt(next.data, id);
  const kept: Ride = {};
  for (const field of RIDE_FIELDS) {
    if (known.ride?.[field] !== undefined && LOOKED_UP_BY[field].every(isSame)) kept[field] = known.ride[field];
  }
  const isTripMissing = (hasTime(kept) && !hasTime(next.ride)) || (hasTrip(kept) && !hasTrip(next.ride));
  let ride: Ride | undefined;
  for (const field of RIDE_FIELDS) {
    const found = next.ride?.[field];
    let value = found ?? kept[field];
    // A departure and a window exclude each other, so new times replace the old ones as a whole.
    if (TIME_FIELDS.has(field) && hasTime(next.ride)) value = found;
    // The names of stops do not depend on the trip, so a new one counts even while that is missing.
    else if (isTripMissing && !STOP_FIELDS.has(field)) value = kept[field] ?? found;
    if (value === undefined) continue;
    ride ??= {};
    ride[field] = value;
  }
  return { ride, isTripMissing };
}

export function differingFields(before: Ride | undefined, after: Ride | undefined): (keyof Ride)[] {
  return RIDE_FIELDS.filter((field) => before?.[field] !== after?.[field]);
}

/**
 * Whether a driver needs to hear of the difference: a time, line or stop has changed, or the time has become known.
 */
export function isRideChanged(before: Ride | undefined, after: Ride | undefined): boolean {
  if (!hasTime(before) && hasTime(after)) return true;
  return differingFields(before, after).some(
    (field) => before?.[field] !== undefined && field !== 'routeId' && field !== 'agency',
  );
}

/** An event's `changed` and `previous`, for these fields of `data` and for all that differs in the ride. */
export function describeChange(before: RideFacts, after: RideFacts, dataFields: readonly string[] = []) {
  const previous: JsonObject = {};
  for (const field of dataFields) previous[field] = valueAt(before.data, field) ?? null;
  const rideFields = differingFields(before.ride, after.ride);
  for (const field of rideFields) previous[`ride.${field}`] = before.ride?.[field] ?? null;
  return { changed: [...dataFields, ...rideFields.map((field) => `ride.${field}`)], previous };
}
