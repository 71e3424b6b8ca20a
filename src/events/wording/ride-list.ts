import type { DateTime } from 'luxon';
import { parseLocalTime } from '../calendar.ts';
import type { ListedBooking, ListedTrip, RidesListedData } from '../gateway-data.ts';
import { stopText } from './booking.ts';
import { CsvTime, csvHeader, csvLine } from './csv.ts';
import { fieldName, stateName } from './event-names.ts';
import type { Language, Translated } from './language.ts';
import { germanDate, pickupOf } from './times.ts';
import { counted } from './values.ts';

interface Pickup {
  /** The calendar day of the pickup, which after midnight is not the trip's service day. */
  day?: DateTime;
  clock?: string;
}

/** Reading a time costs more than all the rest of a row, and a long list has the same ones again and again. */
const pickups = new Map<string, Pickup>();
const MAX_PICKUPS_CACHED = 5000;

function listedPickup({ date }: ListedTrip, { ride }: ListedBooking): Pickup {
  const start = ride?.pickupFrom ?? ride?.departure ?? date;
  const key = `${start} ${ride?.pickupUntil}`;
  let pickup = pickups.get(key);
  if (!pickup) {
    if (pickups.size >= MAX_PICKUPS_CACHED) pickups.clear();
    pickup = { day: parseLocalTime(start), clock: pickupOf(ride).clock };
    pickups.set(key, pickup);
  }
  return pickup;
}

/** One booking of a ride list, in words. */
export function listedRow(trip: ListedTrip, booking: ListedBooking) {
  const { day, clock } = listedPickup(trip, booking);
  const asBooking = { data: booking, ride: booking.ride };
  return { day, clock, from: stopText(asBooking, 'boardingStop'), to: stopText(asBooking, 'alightingStop') };
}

/** What sets a booking apart from an ordinary open one, in a word. */
export function listedStatus(
  { state, inDoubt }: Pick<ListedBooking, 'state' | 'inDoubt'>,
  language: Language,
): string | undefined {
  return state ? stateName(state, language) : inDoubt && { de: 'Fraglich', en: 'In doubt' }[language];
}

/** Explains the mark of `listedStatus`. */
export function doubtNotice(count: number, language: Language): string {
  const bookings = counted(count, 'bookings', language);
  return {
    de: `Fraglich: ${bookings}. RufBusle führt die Buchung nicht mehr, oder ihre Fahrt fehlt im Fahrplan. Bitte vor der Fahrt nachfragen.`,
    en: `In doubt: ${bookings}. RufBusle no longer lists the booking, or its trip has left the timetable. Please ask before driving.`,
  }[language];
}

export function countInDoubt(trips: readonly ListedTrip[]): number {
  return trips.reduce((sum, { bookings }) => sum + bookings.filter(({ inDoubt }) => inDoubt).length, 0);
}

const FIELDS = [
  'line',
  'tripId',
  'boardingStopId',
  'alightingStopId',
  'seats',
  'wheelchairUsers',
  'transportMode',
  'agency',
  'id',
];
const WHEN: Translated<string[]> = { de: ['Datum', 'Zeit'], en: ['Date', 'Time'] };

type ExtraColumn = [title: string, value: (booking: ListedBooking, trip: ListedTrip) => string | undefined];

/** The columns that only some lists need. They come last, so the others always have the same place. */
function extraColumns(trips: readonly ListedTrip[], language: Language): ExtraColumn[] {
  const all: ExtraColumn[] = [
    [{ de: 'Quelle', en: 'Source' }[language], (_, trip) => trip.source],
    [fieldName('operator', language), ({ operator }) => operator],
    [fieldName('status', language), (booking) => listedStatus(booking, language)],
  ];
  return all.filter(([, value]) => trips.some((trip) => trip.bookings.some((booking) => value(booking, trip))));
}

/** A line for each booking. */
export function* rideListCsvLines({ trips }: Pick<RidesListedData, 'trips'>, language: Language): Generator<string> {
  const extra = extraColumns(trips, language);
  const titles = [...FIELDS.map((field) => fieldName(field, language)), ...extra.map(([title]) => title)];
  yield csvHeader([...WHEN[language], ...titles]);
  for (const trip of trips) {
    for (const booking of trip.bookings) {
      const { day, clock, from, to } = listedRow(trip, booking);
      const { id, seats, wheelchairUsers, transportMode, ride } = booking;
      const route = [trip.line ?? ride?.line, trip.tripId, from, to];
      const values = [...route, seats, wheelchairUsers, transportMode, ride?.agency, id];
      const when = [day ? new CsvTime(germanDate(day)) : trip.date, new CsvTime(clock)];
      yield csvLine([...when, ...values, ...extra.map(([, value]) => value(booking, trip))]);
    }
  }
}

export function rideListCsv(list: Pick<RidesListedData, 'trips'>, language: Language): string {
  return [...rideListCsvLines(list, language)].join('');
}
