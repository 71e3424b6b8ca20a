import { memoize } from '../../platform/memoize.ts';
import { wallClockText } from '../calendar.ts';
import type { Outcome } from '../outcomes.ts';
import type { MonthlyReport, ReportedRide } from '../report.ts';
import { CsvTime, csvHeader, csvLines } from './csv.ts';
import { fieldName, stateName } from './event-names.ts';
import type { Language, Translated } from './language.ts';
import { dayText } from './times.ts';

export function outcomeName(outcome: Outcome, language: Language): string {
  if (outcome === 'unclosed') return { de: 'Ohne Abschluss', en: 'Never closed' }[language];
  return outcome === 'coming' ? { de: 'Anstehend', en: 'Coming' }[language] : stateName(outcome, language);
}

/** What a reader must know before paying by the report, a sentence or two each. */
export function reportCaveats({ recordsBegin, recoveredOn }: MonthlyReport, language: Language): string[] {
  const caveats: Translated[] = [];
  const [begin, recovery] = [recordsBegin, recoveredOn].map((date) => dayText(date, language));
  if (begin) {
    caveats.push({
      de: `Die Aufzeichnungen beginnen am ${begin}. Frühere Fahrten können fehlen.`,
      en: `The records begin on ${begin}. Earlier rides may be missing.`,
    });
  }
  if (recovery) {
    caveats.push({
      de: `Der Speicher wurde am ${recovery} wiederhergestellt oder ging verloren. Fahrten, Abschlüsse und Zuweisungen aus der Zeit davor können fehlen.`,
      en: `The store was restored or lost on ${recovery}. Rides, ends and assignments from before that may be missing.`,
    });
  }
  return caveats.map((caveat) => caveat[language]);
}

export const AT_THE_LATEST: Translated = { de: 'spätestens', en: 'at the latest' };

const FIELDS = ['id', 'operator', 'town', 'line', 'boardingStopId', 'alightingStopId', 'seats', 'wheelchairUsers'];
const TOWN: Translated = { de: 'Stadt', en: 'Town' };
const WHEN: Translated<string[]> = { de: ['Betriebstag', 'Abholung'], en: ['Service day', 'Pickup'] };
const END: Translated<string[]> = {
  de: ['Status', 'Storniert am', 'Stornozeit gilt'],
  en: ['Status', 'Canceled at', 'That time is'],
};
const EXACT: Translated = { de: 'genau', en: 'exact' };

/** "12.08.2026" from "2026-08-12", and "12.08.2026 07:40" from "2026-08-12 07:40". */
const german = (text: string) => `${text.slice(8, 10)}.${text.slice(5, 7)}.${text.slice(0, 4)}${text.slice(10)}`;

/** A line for each ride. Every file has the same columns, so that months can be put below each other. */
export function reportCsv(rides: readonly ReportedRide[], language: Language): string {
  const titles = [
    ...WHEN[language],
    ...FIELDS.map((field) => (field === 'town' ? TOWN[language] : fieldName(field, language))),
    ...END[language],
  ];
  const dayOf = memoize((date: string) => new CsvTime(german(date)));
  const timeOf = memoize((instant?: string) => new CsvTime(instant && german(wallClockText(Date.parse(instant)))));
  const nameOf = memoize((outcome: Outcome) => outcomeName(outcome, language));
  const lines = csvLines(rides, (ride) => {
    const { date, pickupAt, id, operator, source, line, from, to, seats, wheelchairUsers, outcome, canceledAt } = ride;
    const precision = canceledAt && (ride.isCanceledAtLatest ? AT_THE_LATEST : EXACT)[language];
    const [day, pickup, end, canceled] = [dayOf(date), timeOf(pickupAt), nameOf(outcome), timeOf(canceledAt)];
    return [day, pickup, id, operator, source, line, from, to, seats, wheelchairUsers, end, canceled, precision];
  });
  return csvHeader(titles) + lines;
}
