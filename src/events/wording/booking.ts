import { isJsonObject, valueAt } from '../../platform/json.ts';
import type { WeicheEvent } from '../event.ts';
import { eventTypeName, stateName } from './event-names.ts';
import type { Language } from './language.ts';
import { clockText, dayText, pickupOf } from './times.ts';
import { countAt, counted, countOf, joined, oneLine } from './values.ts';

type Booking = Pick<WeicheEvent, 'data' | 'ride' | 'subject'>;

// Short enough that a summary with two names still fits a subject.
const MAX_NAME = 80;

const DECIDED_STATUS = /^(confirmed|completed|cancell?ed|no_?show)$/i;

/** BookBase's bookings are appointments; RufBusle's are rides. */
export function isAppointment({ data }: Booking): boolean {
  return isJsonObject(valueAt(data, 'booking'));
}

/** BookBase announces a request like a booking. It documents no status for requests, so any unknown one counts. */
export function isRequest(event: Pick<WeicheEvent, 'data' | 'type'>): boolean {
  if (!isAppointment(event) || DECIDED_STATUS.test(oneLine(valueAt(event.data, 'booking', 'status')) ?? ''))
    return false;
  return event.type === 'booking.created' || event.type === 'booking.rescheduled';
}

export function needsWheelchair({ data }: Booking): boolean {
  return countAt(data, 'wheelchairUsers') > 0;
}

/** The start and the service of an appointment. Neither names a person. */
export function appointmentOf({ data }: Booking): { startAt?: string; service?: string } {
  const [startAt, service] = ['startAt', 'service'].map((field) => valueAt(data, 'booking', field));
  return { startAt: oneLine(startAt, MAX_NAME), service: oneLine(valueAt(service, 'name') ?? service, MAX_NAME) };
}

/** The stop's name, or else its id. */
export function stopText({ data, ride }: Booking, stop: 'boardingStop' | 'alightingStop'): string | undefined {
  return oneLine(ride?.[stop], MAX_NAME) ?? oneLine(valueAt(data, `${stop}Id`), MAX_NAME);
}

/** "Mi 12.08. 07:40" and "Rathaus → Bahnhof"; for an appointment, its service. Empty where nothing is known. */
export function whenAndWhat(booking: Booking, language: Language): { when: string; what: string } {
  const { data, ride } = booking;
  const day = (value: unknown) => dayText(value, language, { year: false });
  if (isAppointment(booking)) {
    const { startAt, service = '' } = appointmentOf(booking);
    return { when: joined(' ', day(startAt), clockText(startAt)), what: service };
  }
  const { start = valueAt(data, 'rideDate'), clock } = pickupOf(ride);
  const [from, to] = [stopText(booking, 'boardingStop'), stopText(booking, 'alightingStop')];
  return { when: joined(' ', day(start), clock), what: from || to ? `${from ?? '?'} → ${to ?? '?'}` : '' };
}

/** "Mi 12.08. 07:40 Rathaus → Bahnhof, 2 Plätze", or "Mo 05.10. 09:00 Erstberatung, BB-7K3D9Q". */
export function bookingSummary(booking: Booking, language: Language): string {
  const { when, what } = whenAndWhat(booking, language);
  const seats = countOf(valueAt(booking.data, 'seats'));
  const reference = oneLine(valueAt(booking.data, 'booking', 'reference') ?? (what ? '' : booking.subject), MAX_NAME);
  return joined(', ', joined(' ', when, what), seats !== undefined && counted(seats, 'seats', language), reference);
}

/** What happened, in a word or two. A closing state outranks the type: a booking can be created canceled. */
export function bookingHappening(event: WeicheEvent, language: Language): string {
  if (event.withdrawn) {
    return isAppointment(event)
      ? { de: 'Nicht mehr Ihr Termin', en: 'No longer your appointment' }[language]
      : { de: 'Nicht mehr Ihre Fahrt', en: 'No longer your ride' }[language];
  }
  if (event.state && event.state !== 'open') return stateName(event.state, language);
  return isRequest(event) ? requestName(event.type, language) : eventTypeName(event.type, language);
}

/** The name of an event for which `isRequest` holds. */
export function requestName(type: string, language: Language): string {
  return type === 'booking.created'
    ? { de: 'Neue Anfrage', en: 'New request' }[language]
    : { de: 'Anfrage verschoben', en: 'Request rescheduled' }[language];
}
