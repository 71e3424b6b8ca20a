import { DateTime, IANAZone } from 'luxon';
import { isoTime } from '../platform/format.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../platform/time-units.ts';
import { toRfc3339 } from './instant.ts';

/** The senders' service days and timetable times are all in this zone. */
export const TIME_ZONE = 'Europe/Berlin';

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

export const MINUTES_PER_DAY = 1440;
const MAX_HOURS_CACHED = 4096;

/** Asking the zone database costs more than all the rest of routing. The offset changes only on a whole hour. */
class CachingZone extends IANAZone {
  readonly #offsetsByHour = new Map<number, number>();

  override offset(epochMs: number): number {
    const hour = Math.floor(epochMs / HOUR_MS);
    let minutes = this.#offsetsByHour.get(hour);
    if (minutes === undefined) {
      if (this.#offsetsByHour.size >= MAX_HOURS_CACHED) this.#offsetsByHour.clear();
      minutes = super.offset(epochMs);
      this.#offsetsByHour.set(hour, minutes);
    }
    return minutes;
  }
}

let cachingZone: CachingZone | undefined;

/** Made on first use: loading the zone database takes some 20 ms, which most commands need not spend. */
function zone(): CachingZone {
  cachingZone ??= new CachingZone(TIME_ZONE);
  return cachingZone;
}

export function localTime(epochMs: number): DateTime {
  return DateTime.fromMillis(epochMs, { zone: zone() });
}

/** An ISO date or instant in Europe/Berlin; undefined for anything else. */
export function parseLocalTime(value: unknown): DateTime | undefined {
  const text = typeof value === 'string' ? (toRfc3339(value) ?? value) : '';
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  const time = DateTime.fromISO(text, { zone: zone() });
  return time.isValid ? time : undefined;
}

/** What calendar and clock show in Europe/Berlin: days since 1970-01-01, and minutes since midnight. */
export function wallClock(epochMs: number): { day: number; minute: number } {
  const minutes = Math.floor(epochMs / MINUTE_MS + zone().offset(epochMs));
  const day = Math.floor(minutes / MINUTES_PER_DAY);
  return { day, minute: minutes - day * MINUTES_PER_DAY };
}

/** "2026-08-12 07:40", in Europe/Berlin. Quicker than Luxon, for long lists. */
export function wallClockText(epochMs: number): string {
  return new Date(epochMs + zone().offset(epochMs) * MINUTE_MS).toISOString().slice(0, 16).replace('T', ' ');
}

/** The calendar date at an instant, as YYYY-MM-DD. */
export function localDate(epochMs: number, plusDays = 0): string {
  return dateOfDay(wallClock(epochMs).day + plusDays);
}

/** A day is its number since 1970-01-01, so that days can be added and compared. This gives YYYY-MM-DD. */
export function dateOfDay(day: number): string {
  return isoTime(day * DAY_MS).slice(0, 10);
}

/** Undefined unless it is a real date, written YYYY-MM-DD. */
export function dayOfDate(date: string): number | undefined {
  const day = Date.parse(date) / DAY_MS;
  return Number.isInteger(day) && dateOfDay(day) === date ? day : undefined;
}

/** Monday is 0. */
export function weekdayOf(day: number): number {
  return (((day + 3) % 7) + 7) % 7;
}

/** The month of a date, as YYYY-MM. */
export function monthOf(date: string): string {
  return date.slice(0, 'YYYY-MM'.length);
}

export function addMonths(month: string, count: number): string {
  return monthOf(DateTime.fromISO(month, { zone: 'utc' }).plus({ months: count }).toISODate() ?? month);
}

export function datesOfMonth(month: string): string[] {
  const { daysInMonth = 0 } = DateTime.fromISO(month, { zone: 'utc' });
  return Array.from({ length: daysInMonth }, (_, index) => `${month}-${String(index + 1).padStart(2, '0')}`);
}
