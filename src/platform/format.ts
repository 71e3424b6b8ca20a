import { DAY_MS, HOUR_MS, MINUTE_MS } from './time-units.ts';

/** What "MB" means in the configuration and wherever memory or disk space is shown. */
export const MEGABYTE = 1024 ** 2;

/** "12 MB", rounded up. */
export function formatSize(bytes: number, bytesPerMegabyte = MEGABYTE): string {
  return `${Math.ceil(bytes / bytesPerMegabyte)} MB`;
}

const AGE_UNITS = [
  ['d', DAY_MS],
  ['h', HOUR_MS],
  ['min', MINUTE_MS],
] as const;

/** A span of time in the largest unit that fits into it twice, rounded down. */
export function ageOf(ms: number): { count: number; unit: 'd' | 'h' | 'min' | 's' } {
  const [unit, unitMs] = AGE_UNITS.find(([, each]) => ms >= 2 * each) ?? ['s', 1000];
  return { count: Math.floor(Math.max(0, ms) / unitMs), unit };
}

/** "5 min" */
export function formatAge(ms: number): string {
  const { count, unit } = ageOf(ms);
  return `${count} ${unit}`;
}

const MAX_DATES_CACHED = 1024;
const datesByDay = new Map<number, string>();

const padded = (number: number, digits = 2) => String(Math.floor(number)).padStart(digits, '0');

/** As `toISOString`, which is slow enough to show when each event needs it several times. */
export function isoTime(epochMs: number): string {
  const day = Math.floor(epochMs / DAY_MS);
  let date = datesByDay.get(day);
  if (date === undefined) {
    if (datesByDay.size >= MAX_DATES_CACHED) datesByDay.clear();
    date = new Date(day * DAY_MS).toISOString().slice(0, -'00:00:00.000Z'.length);
    datesByDay.set(day, date);
  }
  const ms = epochMs - day * DAY_MS;
  return `${date}${padded(ms / HOUR_MS)}:${padded((ms / MINUTE_MS) % 60)}:${padded((ms / 1000) % 60)}.${padded(ms % 1000, 3)}Z`;
}
