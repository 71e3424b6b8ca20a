import { ALARM_KINDS, type AlarmKind } from '../event-types.ts';
import type { AlarmData, AlarmRide } from '../gateway-data.ts';
import { GERMAN_ALARMS } from './alarms-de.ts';
import { ENGLISH_ALARMS } from './alarms-en.ts';
import type { Language, Translated } from './language.ts';
import { type About, type ProblemWording, withNames } from './problems.ts';
import { dayText, instantText } from './times.ts';
import { joined, linesOf, oneLine } from './values.ts';

interface AlarmWording extends ProblemWording {
  /** The title of the all-clear. */
  cleared: string;
  /** What the all-clear means, and what may be left to do. */
  afterwards: string;
  counts: string;
}

export type AlarmWordings = Record<AlarmKind, AlarmWording>;

const ALARMS = { de: GERMAN_ALARMS, en: ENGLISH_ALARMS };

const RIDE_CAUSES: Translated<Record<AlarmRide['cause'], string>> = {
  de: {
    'no-operator': 'kein Betreiber',
    fallback: 'nur vorläufig zugeteilt',
    'not-in-api': 'fehlt in der API',
    'not-in-timetable': 'Fahrt fehlt im Fahrplan',
    declined: 'vom Betreiber abgelehnt',
    'unconfirmed-booking': 'Buchung nicht bestätigt',
    'unconfirmed-change': 'Änderung nicht bestätigt',
    'unconfirmed-cancellation': 'Stornierung nicht bestätigt',
    'unconfirmed-withdrawal': 'Rücknahme nicht bestätigt',
  },
  en: {
    'no-operator': 'no operator',
    fallback: 'assigned only for now',
    'not-in-api': 'missing from the API',
    'not-in-timetable': 'trip missing from the timetable',
    declined: 'declined by the operator',
    'unconfirmed-booking': 'booking not confirmed',
    'unconfirmed-change': 'change not confirmed',
    'unconfirmed-cancellation': 'cancellation not confirmed',
    'unconfirmed-withdrawal': 'withdrawal not confirmed',
  },
};

/** "Wed 12 Aug 2026 07:40, R7, bkg_5Rt8wY, taxi-mueller: missing from the API" */
export function alarmRideText({ id, cause, date, start, line, operator }: AlarmRide, language: Language): string {
  const when = start ? instantText(start, language) : dayText(date, language);
  const ride = joined(', ', when, oneLine(line), oneLine(id), oneLine(operator));
  return joined(': ', ride, Object.hasOwn(RIDE_CAUSES[language], cause) && RIDE_CAUSES[language][cause]);
}

/** The alarm that an event type raises or clears. */
export function alarmOfType(type: string): { kind: AlarmKind; cleared: boolean } | undefined {
  const [, name, cleared] = /^gateway\.(.+?)(_cleared)?$/.exec(type) ?? [];
  const kind = ALARM_KINDS.find((known) => known === name);
  return kind && { kind, cleared: cleared !== undefined };
}

/** The commands in it name the alarm's sink, source and first id, where it has them. */
export function alarmWording(kind: AlarmKind, language: Language, about: About = {}) {
  const named = (text: string) => withNames(text, about);
  const wording = ALARMS[language][kind];
  return { ...wording, advice: wording.advice.map(named), afterwards: named(wording.afterwards) };
}

/** The alarm carries RufBusle's list in English. */
const GERMAN_LIKELY_CAUSES = [
  'Weiche ist aus dem Internet nicht erreichbar (VPN, Firewall, privates Netz).',
  'Der Endpunkt hat das Ereignis nicht abonniert.',
  'Der Endpunkt ist deaktiviert.',
  'Die eingetragene Adresse verwendet kein HTTPS.',
];

export function likelyCausesOf(
  alarm: Partial<Pick<AlarmData, 'alarm' | 'likelyCauses'>>,
  language: Language,
): string[] {
  return alarm.alarm === 'webhooks_missing' && language === 'de' ? GERMAN_LIKELY_CAUSES : linesOf(alarm.likelyCauses);
}
