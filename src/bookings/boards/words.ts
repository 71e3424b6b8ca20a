// An entry in words, for the page, the calendar and the CSV file alike.

import { messageFor } from '../../delivery/content/for-event.ts';
import { isShortNotice } from '../../events/ride.ts';
import { bookingHappening, isAppointment, isRequest } from '../../events/wording/booking.ts';
import { eventTypeName, stateName } from '../../events/wording/event-names.ts';
import type { Language } from '../../events/wording/language.ts';
import { listedStatus } from '../../events/wording/ride-list.ts';
import { clockText, pickupOf } from '../../events/wording/times.ts';
import { joined, oneLine } from '../../events/wording/values.ts';
import { valueAt } from '../../platform/json.ts';
import type { Entry } from './entries.ts';

export const WORDS = {
  de: {
    today: 'Heute',
    tomorrow: 'Morgen',
    nothing: 'Keine Buchungen.',
    emptyTrip: 'Keine Buchung mehr',
    noTime: 'ohne Zeit',
    shortNotice: 'Kurzfristig',
    request: 'Anfrage',
    asOf: 'Stand:',
    outdated: 'Keine Verbindung. Diese Liste ist vielleicht nicht mehr aktuell.',
    recovered: (day: string) =>
      `Am ${day} wurden die Daten wiederhergestellt oder gingen verloren. Buchungen, Änderungen und Stornierungen aus der Zeit davor können hier fehlen.`,
    download: 'Als Tabelle (CSV)',
    confirmReceipt: 'Bitte Erhalt bestätigen',
    changeAnswer: 'Antwort ändern',
    confirmAll: (count: number) => `Alle ${count} unbestätigten bestätigen`,
    notTaken: [
      'Nicht alles wurde gespeichert',
      'Für diese Buchungen gilt Ihre Antwort nicht, weil sie sich inzwischen geändert haben oder vorbei sind:',
    ],
    readOnly: ['Nur zum Lesen', 'Über diese Adresse lässt sich nichts bestätigen oder ablehnen.'],
    back: 'Zur aktuellen Liste',
    unknown: ['Diese Adresse gilt nicht', 'Sie ist unvollständig oder wurde ersetzt. Bitte fragen Sie nach der neuen.'],
    throttled: ['Zu viele falsche Adressen', 'Bitte prüfen Sie die Adresse. Die richtige funktioniert weiterhin.'],
    unavailable: ['Gerade nicht verfügbar', 'Die Buchungen lassen sich nicht lesen. Die Seite versucht es weiter.'],
    columns: { date: 'Datum', time: 'Zeit', source: 'Quelle', service: 'Leistung', reference: 'Referenz' },
    customer: ['Name', 'Telefon', 'E-Mail'],
  },
  en: {
    today: 'Today',
    tomorrow: 'Tomorrow',
    nothing: 'No bookings.',
    emptyTrip: 'No bookings left',
    noTime: 'no time',
    shortNotice: 'Short notice',
    request: 'Request',
    asOf: 'As of',
    outdated: 'No connection. This list may be out of date.',
    recovered: (day: string) =>
      `The data was restored or lost on ${day}. Bookings, changes and cancellations from before that may be missing here.`,
    download: 'As a spreadsheet (CSV)',
    confirmReceipt: 'Please confirm receipt',
    changeAnswer: 'Change the answer',
    confirmAll: (count: number) => `Confirm all ${count} unconfirmed`,
    notTaken: [
      'Not everything was saved',
      'Your answer does not count for these bookings, since they have changed or are over:',
    ],
    readOnly: ['For reading only', 'Nothing can be confirmed or declined through this address.'],
    back: 'To the current list',
    unknown: ['This address is not valid', 'It is incomplete or has been replaced. Please ask for the new one.'],
    throttled: ['Too many wrong addresses', 'Please check the address. The right one still works.'],
    unavailable: ['Not available just now', 'The bookings cannot be read. The page keeps trying.'],
    columns: { date: 'Date', time: 'Time', source: 'Source', service: 'Service', reference: 'Reference' },
    customer: ['Name', 'Phone', 'Email'],
  },
} as const;

/** What a board's three forms are made from. */
export interface BoardView {
  title: string;
  language: Language;
  entries: Entry[];
  /** Whether the board takes bookings of several sources, or has those of several operators. */
  namesSource: boolean;
  namesOperator: boolean;
  /** Whether the page has buttons to confirm and decline. */
  canAnswer: boolean;
  /** The day of a restore or a lost store, while the board may lack what had happened before. */
  recoveredOn?: string;
}

export const textAt = ({ event }: Entry, ...path: string[]) => oneLine(valueAt(event.data, ...path));

export const serviceOf = (entry: Entry) =>
  textAt(entry, 'booking', 'service', 'name') ?? textAt(entry, 'booking', 'service');

/** Name, phone and mail address, as far as the board may show them. */
export const customerOf = (entry: Entry) =>
  ['name', 'phone', 'email'].map((field) => textAt(entry, 'booking', 'customer', field));

/** "07:40", or "07:40–08:10" for a pickup window or an appointment. */
export function clockOf(entry: Entry): string | undefined {
  if (!isAppointment(entry.event)) return pickupOf(entry.event.ride).clock;
  return clockText(textAt(entry, 'booking', 'startAt'), textAt(entry, 'booking', 'endAt'));
}

/** It was booked, changed, canceled or handed over shortly before its time. */
export function cameAtShortNotice({ event }: Entry): boolean {
  const isOver = event.state === 'completed' || event.state === 'noshow';
  return !isOver && isShortNotice(event, Date.parse(event.receivedAt));
}

/** What sets a booking apart from an ordinary open one. */
export function statusOf({ event, inDoubt }: Entry, language: Language): string | undefined {
  if (event.state !== 'open') return bookingHappening(event, language);
  if (inDoubt) return listedStatus({ inDoubt }, language);
  return isRequest(event) ? WORDS[language].request : undefined;
}

export const statusOrOpen = (entry: Entry, language: Language) =>
  statusOf(entry, language) ?? stateName('open', language);

/** "Geändert" or "Verschoben", if the last news of an open booking was that. A new operator alone changes no ride. */
export function changeOf({ event }: Entry, language: Language): string | undefined {
  const isOfRide = event.changed?.some((field) => field !== 'operator') ?? true;
  const isChanged = event.type === 'booking.rescheduled' || (event.type === 'booking.changed' && isOfRide);
  return isChanged && event.state === 'open' ? eventTypeName(event.type, language) : undefined;
}

/** "Abfahrt: 07:45 (bisher 07:40)", as in the mail. Whoever confirms a change on the board has to see what it is. */
export function changedValues(entry: Entry, language: Language): string | undefined {
  if (!entry.event.changed || !changeOf(entry, language)) return undefined;
  const changed = messageFor(entry.event, language).facts?.filter(({ stressed }) => stressed) ?? [];
  return joined(' · ', ...changed.map(({ label, value }) => `${label}: ${value}`));
}
