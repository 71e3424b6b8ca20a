import { DateTime } from 'luxon';

/** The senders' service days and timetable times are all in this zone. */
export const TIME_ZONE = 'Europe/Berlin';

export function localTime(epochMs: number): DateTime {
  return DateTime.fromMillis(epochMs, { zone: TIME_ZONE });
}

/** The calendar date at an instant, as YYYY-MM-DD. */
export function localDate(epochMs: number, plusDays = 0): string {
  return localTime(epochMs).plus({ days: plusDays }).toISODate() ?? '';
}
