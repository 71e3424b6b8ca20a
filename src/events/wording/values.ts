import { valueAt } from '../../platform/json.ts';
import type { Language, Translated } from './language.ts';

const MAX_LINE = 300;

// Line breaks, terminal escapes, and the marks that reverse the direction of what follows.
const UNPRINTABLE = /[\s\p{Cc}\p{Bidi_Control}]+/gu;

/** A payload's value as one printable line. Undefined where it is empty, or no text, number or flag. */
export function oneLine(value: unknown, maxLength = MAX_LINE): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return undefined;
  const line = String(value).replace(UNPRINTABLE, ' ').trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).replace(/\p{Cs}$/u, '')}…` : line || undefined;
}

/** A count, however the sender typed it. */
export function countOf(value: unknown): number | undefined {
  const count = typeof value === 'number' || oneLine(value) !== undefined ? Number(value) : Number.NaN;
  return Number.isFinite(count) ? count : undefined;
}

/** A booking's seats or wheelchairs, for sums. What is unreadable or negative counts as none. */
export function countAt(data: unknown, field: 'seats' | 'wheelchairUsers'): number {
  return Math.max(countOf(valueAt(data, field)) ?? 0, 0);
}

/** Joins the parts that are there. */
export function joined(separator: string, ...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

export function numberText(count: number, language: Language): string {
  return count.toLocaleString(language);
}

const NOUNS = {
  seats: { de: ['Platz', 'Plätze'], en: ['seat', 'seats'] },
  wheelchairs: { de: ['Rollstuhl', 'Rollstühle'], en: ['wheelchair', 'wheelchairs'] },
  bookings: { de: ['Buchung', 'Buchungen'], en: ['booking', 'bookings'] },
  trips: { de: ['Fahrt', 'Fahrten'], en: ['trip', 'trips'] },
  routes: { de: ['Linie', 'Linien'], en: ['route', 'routes'] },
  stops: { de: ['Haltestelle', 'Haltestellen'], en: ['stop', 'stops'] },
  areas: { de: ['Bediengebiet', 'Bediengebiete'], en: ['service area', 'service areas'] },
  areaStops: {
    de: ['Haltestelle eines Bediengebiets', 'Haltestellen von Bediengebieten'],
    en: ['stop of a service area', 'stops of service areas'],
  },
  files: { de: ['Datei', 'Dateien'], en: ['file', 'files'] },
  stopTimes: { de: ['Haltezeit', 'Haltezeiten'], en: ['stop time', 'stop times'] },
  warnings: { de: ['Hinweis', 'Hinweise'], en: ['warning', 'warnings'] },
} satisfies Record<string, Translated<[string, string]>>;

/** Such as "1 Platz" or "2 Plätze". */
export function counted(count: number, noun: keyof typeof NOUNS, language: Language): string {
  return `${numberText(count, language)} ${NOUNS[noun][language][count === 1 ? 0 : 1]}`;
}

/** A list's values as printable lines; none where it is no list. */
export function linesOf(values: unknown): string[] {
  return Array.isArray(values) ? values.flatMap((value) => oneLine(value) ?? []) : [];
}
