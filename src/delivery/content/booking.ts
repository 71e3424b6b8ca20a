import { stageOf } from '../../events/booking.ts';
import type { WeicheEvent } from '../../events/event.ts';
import {
  bookingHappening,
  bookingSummary,
  isAppointment,
  isRequest,
  needsWheelchair,
  stopText,
  whenAndWhat,
} from '../../events/wording/booking.ts';
import { fieldName } from '../../events/wording/event-names.ts';
import type { Language } from '../../events/wording/language.ts';
import { clockText, dayText, instantText, pickupOf } from '../../events/wording/times.ts';
import { counted, countOf, joined, oneLine } from '../../events/wording/values.ts';
import { isJsonObject, valueAt } from '../../platform/json.ts';
import type { Circumstances } from './circumstances.ts';
import type { Content, Fact, Tone } from './content.ts';
import { dataFacts } from './content.ts';
import { leftTripText } from './left-trip.ts';
import { timingOf } from './timing.ts';

const WORDS = {
  de: {
    wheelchair: 'Rollstuhl',
    serviceDay: 'Betriebstag',
    changed: 'geändert',
    formerly: 'bisher',
    unknown: 'ohne Angabe',
    flags: { true: 'ja', false: 'nein' },
    timetable: 'Der Fahrplan hat sich geändert. Die Buchung selbst bleibt bestehen.',
    newOperator: (name: string) => `Jetzt bei ${name}`,
    noOperator: 'Jetzt ohne Betreiber',
    withdrawn:
      'Diese Buchung besteht weiter, ist aber nicht mehr Ihnen zugeteilt. Bitte streichen Sie sie aus Ihrer Planung.',
    late: 'Nachträglich gemeldete Buchung',
    reconciled: 'Beim Abgleich mit RufBusle festgestellt.',
    canceled: 'Diese Buchung entfällt.',
    unconfirmed: 'Diese Anfrage ist noch nicht bestätigt.',
    labels: { time: 'Termin', before: 'Bisher', service: 'Leistung', reference: 'Referenz' },
    customer: { name: 'Name', phone: 'Telefon', email: 'E-Mail' },
  },
  en: {
    wheelchair: 'Wheelchair',
    serviceDay: 'service day',
    changed: 'changed',
    formerly: 'was',
    unknown: 'not given',
    flags: { true: 'yes', false: 'no' },
    timetable: 'The timetable has changed. The booking itself stands.',
    newOperator: (name: string) => `Now with ${name}`,
    noOperator: 'Now without an operator',
    withdrawn: 'This booking still stands, but is no longer assigned to you. Please take it off your schedule.',
    late: 'Booking reported afterwards',
    reconciled: 'Found by reconciliation with RufBusle.',
    canceled: 'This booking is off.',
    unconfirmed: 'This request has not been confirmed yet.',
    labels: { time: 'Time', before: 'Previously', service: 'Service', reference: 'Reference' },
    customer: { name: 'Name', phone: 'Phone', email: 'Email' },
  },
};

const RIDE_PREFIX = 'ride.';

/** Fields of `changed` that are shown in another field's row. */
const ROW_OF_FIELD = new Map([
  ['ride.departure', 'time'],
  ['ride.pickupFrom', 'time'],
  ['ride.pickupUntil', 'time'],
  ['ride.boardingStop', 'boardingStopId'],
  ['ride.alightingStop', 'alightingStopId'],
]);

/** The rows that a change concerns. */
function changedRows(event: WeicheEvent): string[] {
  const { changed = [], ride } = event;
  const before = beforeChange(event);
  const rows = new Set(changed.map((field) => ROW_OF_FIELD.get(field) ?? field));
  // A new line nearly always has a new id, which then says nothing more.
  if (rows.has('ride.line')) rows.delete('ride.routeId');
  // The same time on another day is another instant, but to its reader only the day has changed.
  if (rows.has('rideDate') && before && pickupOf(before.ride).clock === pickupOf(ride).clock) rows.delete('time');
  return [...rows];
}

function rowLabel(row: string, { ride }: WeicheEvent, language: Language): string {
  return fieldName(row === 'time' ? (ride?.pickupFrom ? 'pickupFrom' : 'departure') : row, language);
}

/** The booking as it was before a change. Undefined if the event does not have the old values. */
function beforeChange(event: WeicheEvent): WeicheEvent | undefined {
  const startAt = event.type === 'booking.rescheduled' && previousStart(event);
  if (startAt) return { ...event, data: { booking: { startAt } } };
  if (!event.previous) return undefined;
  const entries = Object.entries(event.previous);
  const ofRide = entries.flatMap(([field, value]) =>
    field.startsWith(RIDE_PREFIX) ? [[field.slice(RIDE_PREFIX.length), value ?? undefined]] : [],
  );
  return {
    ...event,
    data: { ...(isJsonObject(event.data) && event.data), ...event.previous },
    ride: { ...event.ride, ...Object.fromEntries(ofRide) },
  };
}

function rowValue(row: string, event: WeicheEvent, language: Language): string | undefined {
  const { data, ride } = event;
  const words = WORDS[language];
  if (row === 'id') return oneLine(event.subject);
  if (row === 'time') return pickupOf(ride).clock;
  if (row === 'boardingStopId') return stopText(event, 'boardingStop');
  if (row === 'alightingStopId') return stopText(event, 'alightingStop');
  if (row === 'rideDate') {
    const serviceDay = dayText(valueAt(data, row), language);
    const day = dayText(pickupOf(ride).start, language) ?? serviceDay;
    return joined(' ', day, serviceDay && serviceDay !== day && `(${words.serviceDay} ${serviceDay})`);
  }
  const value = row.startsWith(RIDE_PREFIX) ? valueAt(ride, row.slice(RIDE_PREFIX.length)) : valueAt(data, row);
  return typeof value === 'boolean' ? words.flags[`${value}`] : oneLine(value);
}

/** A changed value is shown even if it is now empty. Without `old`, it is only marked. */
function changedFact(label: string, value: string | undefined, old: string | undefined, language: Language): Fact {
  const { formerly, changed } = WORDS[language];
  const note = old === undefined || old === value ? changed : `${formerly} ${old}`;
  return { label, value: `${value || '–'} (${note})`, stressed: true };
}

function operatorFact({ operator, changed, previous, withdrawn }: WeicheEvent, language: Language): Fact {
  const label = fieldName('operator', language);
  // A withdrawal names the operator that has lost the booking.
  if (!changed?.includes('operator')) return { label, value: !withdrawn && oneLine(operator) };
  return changedFact(label, oneLine(operator), oneLine(previous?.operator) ?? WORDS[language].unknown, language);
}

const USUAL_ROWS = [
  ...['rideDate', 'time', 'boardingStopId', 'alightingStopId', 'seats', 'wheelchairUsers'],
  ...['ride.line', 'ride.agency', 'transportMode', 'operator', 'tripId', 'id'],
];

function rideFacts(event: WeicheEvent, language: Language): Fact[] {
  const changed = changedRows(event);
  const before = beforeChange(event);
  return [...new Set([...USUAL_ROWS, ...changed])].map((row) => {
    if (row === 'operator') return operatorFact(event, language);
    const label = rowLabel(row, event, language);
    const value = rowValue(row, event, language);
    const old = before && rowValue(row, before, language);
    // A pickup that moves past midnight changes the day, though no field says so.
    if (changed.includes(row) || (before && old !== value))
      return changedFact(label, value, before && (old || WORDS[language].unknown), language);
    return { label, value: (row !== 'wheelchairUsers' || countOf(value) !== 0) && value };
  });
}

function appointmentFacts(event: WeicheEvent, language: Language): Fact[] {
  const { labels, customer } = WORDS[language];
  const own = (...path: string[]) => oneLine(valueAt(event.data, 'booking', ...path));
  const time = joined(' ', dayText(own('startAt'), language), clockText(own('startAt'), own('endAt')));
  return [
    { label: labels.time, value: time, stressed: event.type === 'booking.rescheduled' },
    { label: labels.before, value: instantText(previousStart(event), language) },
    { label: labels.service, value: own('service', 'name') ?? own('service') },
    ...Object.entries(customer).map(([field, label]) => ({ label, value: own('customer', field) })),
    operatorFact(event, language),
    { label: labels.reference, value: own('reference') ?? oneLine(event.subject) },
  ];
}

function toneOf(event: WeicheEvent): Tone {
  if (event.state === 'canceled') return 'bad';
  if (event.state === 'completed' || event.state === undefined) return 'quiet';
  if (event.state === 'noshow' || isRequest(event)) return 'caution';
  return event.type === 'booking.created' || event.type === 'booking.confirmed' ? 'news' : 'caution';
}

/** `trip` says what remains on the trip that the booking has left. */
function explanationOf(event: WeicheEvent, trip: string | undefined, language: Language): string {
  const words = WORDS[language];
  if (event.withdrawn) return joined(' ', words.withdrawn, trip);
  const changed = event.changed?.filter((field) => field !== 'operator');
  const isTimetables = changed?.every((field) => field.startsWith(RIDE_PREFIX));
  if (isTimetables) return changed?.length ? words.timetable : '';
  // A ride that is taken over has this origin too. To its reader, either is simply a new order.
  const isReconciled = event.origin === 'reconciliation' && event.type !== 'booking.created';
  return joined(
    ' ',
    event.state === 'canceled' && !isAppointment(event) && words.canceled,
    trip,
    isReconciled && words.reconciled,
  );
}

/** What happened, and what has changed with it. */
function headingOf(event: WeicheEvent, language: Language): { happening: string; changes: string } {
  const words = WORDS[language];
  const rows = changedRows(event);
  const labels = rows.filter((row) => row !== 'operator').map((row) => rowLabel(row, event, language));
  const operator = oneLine(event.operator);
  const handover = rows.includes('operator') && (operator ? words.newOperator(operator) : words.noOperator);
  return { happening: handover || bookingHappening(event, language), changes: labels.join(', ') };
}

/** BookBase's documentation does not say at which level of the payload `previousStartAt` is. */
function previousStart(event: WeicheEvent): unknown {
  const levels = [valueAt(event.data, 'booking'), event.data, event];
  return levels.map((level) => valueAt(level, 'previousStartAt')).find(Boolean);
}

/** The time under which the reader has the ride so far, if that is another. */
function formerTime(event: WeicheEvent, before: WeicheEvent | undefined, language: Language): string | undefined {
  const [now, then] = [event, before ?? event].map((each) => whenAndWhat(each, language).when);
  return then && !now?.startsWith(then) ? `${WORDS[language].formerly} ${then}` : undefined;
}

/** The town follows the time, which a phone would otherwise cut off. */
function summaryWithTown(event: WeicheEvent, town: string | undefined, language: Language): string {
  const { when } = whenAndWhat(event, language);
  const summary = bookingSummary(event, language);
  return town ? joined(' ', when, joined(', ', town, summary.slice(when.length).replace(/^,? /, ''))) : summary;
}

export function bookingContent(event: WeicheEvent, language: Language, circumstances: Circumstances): Content {
  const words = WORDS[language];
  const now = Date.now();
  const before = beforeChange(event);
  const { mark, isUrgent, passedNotice } = timingOf(event, before, language, now);
  const { happening, changes } = headingOf(event, language);
  const wheelchair = needsWheelchair(event);
  const isNew = event.type === 'booking.created' && event.state === 'open';
  const isLate = isNew && passedNotice !== undefined && !isRequest(event);
  // A phone shows about 40 characters of a subject, so "Wheelchair" takes the place of "New booking".
  const lead = joined(', ', mark, !(isLate || (isNew && wheelchair)) && happening, wheelchair && words.wheelchair);
  const { when, what } = whenAndWhat(event, language);
  const town = circumstances.namesSource ? event.source : undefined;
  const formerly = formerTime(event, before, language);
  const trip =
    circumstances.leftTrip &&
    leftTripText(circumstances.leftTrip, event.state === 'open' ? 'former' : 'same', language, now);
  const remarks = joined('; ', changes && `${words.changed}: ${changes}`, formerly, trip?.emptied);
  const wheelchairs = wheelchair && counted(Number(valueAt(event.data, 'wheelchairUsers')), 'wheelchairs', language);
  const facts = isAppointment(event) ? appointmentFacts(event, language) : rideFacts(event, language);
  return {
    subject: joined(' ', joined(': ', lead, summaryWithTown(event, town, language)), remarks && `(${remarks})`),
    tone: isLate ? 'caution' : toneOf(event),
    isUrgent,
    banner: joined(' · ', mark, isLate ? words.late : joined(': ', happening, changes), wheelchairs),
    headlines: [when, formerly ? `(${formerly})` : '', joined(', ', town, what)],
    notices: [passedNotice ?? '', isRequest(event) ? words.unconfirmed : ''],
    explanation: explanationOf(event, trip?.sentence, language),
    // For an unknown event type any field may matter, so all are shown.
    facts: stageOf(event.type) ? facts : dataFacts(event.data),
    thread: event.subject === undefined ? undefined : ['booking', event.source, event.subject],
  };
}
