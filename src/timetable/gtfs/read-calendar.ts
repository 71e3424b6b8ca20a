import { weekdayOf } from '../../events/calendar.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { type FileFault, InvalidFeed } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { DATE, digit } from './field-types.ts';
import { WEEKDAYS } from './reference.ts';
import type { Row } from './row.ts';
import { parseDay, type ServiceDays } from './service-days.ts';

export const CALENDARS = 'calendar.txt, calendar_dates.txt';

interface ServiceCalendar {
  weekly?: { start: number; end: number; weekdays: boolean[] };
  exceptions: Map<number, boolean>;
}

function serviceDays({ weekly, exceptions }: ServiceCalendar): ServiceDays {
  const runs = (day: number) =>
    exceptions.get(day) ??
    Boolean(weekly && day >= weekly.start && day <= weekly.end && weekly.weekdays[weekdayOf(day)]);
  const candidates = new Set<number>();
  if (weekly) for (let i = 0; i < 7; i++) candidates.add(weekly.start + i).add(weekly.end + 1 + i);
  for (const day of exceptions.keys()) candidates.add(day).add(day + 7);
  return [...candidates].filter((day) => runs(day) !== runs(day - 7)).sort((a, b) => a - b);
}

export interface Services {
  days: Map<string, ServiceDays>;
  /** For each service that has one, its first row that could not be read. */
  faults: Map<string, FileFault>;
}

/** The days of each service, from `calendar.txt` and `calendar_dates.txt`. */
export async function readCalendar(feed: FeedReader): Promise<Services> {
  const services = new Map<string, ServiceCalendar>();
  const faults = new Map<string, FileFault>();
  const calendarOf = (row: Row): ServiceCalendar => {
    const id = row.get('service_id');
    const calendar = services.get(id) ?? { exceptions: new Map() };
    services.set(id, calendar);
    return calendar;
  };
  const noteFault = (row: Row, column: string, fault: CodedReason) => {
    const id = row.get('service_id');
    if (!faults.has(id)) faults.set(id, row.faultIn(column, fault));
  };
  const readDay = (row: Row, column: string) => {
    const day = parseDay(row.get(column));
    if (day === undefined) noteFault(row, column, DATE.fault);
    return day;
  };

  await feed.table('calendar.txt', ['service_id', ...WEEKDAYS, 'start_date', 'end_date'], (row) => {
    const start = readDay(row, 'start_date');
    const end = readDay(row, 'end_date');
    if (start === undefined || end === undefined) return;
    if (end < start) row.warn('end_date', coded('before_column', { column: 'start_date' }));
    const calendar = calendarOf(row);
    if (calendar.weekly) row.warn('service_id', coded('used_twice'));
    else calendar.weekly = { start, end, weekdays: WEEKDAYS.map((name) => row.get(name) === '1') };
  });
  await feed.table('calendar_dates.txt', ['service_id', 'date', 'exception_type'], (row) => {
    const day = readDay(row, 'date');
    const type = row.get('exception_type');
    if (type !== '1' && type !== '2') noteFault(row, 'exception_type', digit(1, 2).fault);
    else if (day !== undefined) {
      const { exceptions } = calendarOf(row);
      if (exceptions.has(day)) row.warn('date', coded('twice_in_service'));
      // Where the two disagree the removal wins, whichever comes first.
      exceptions.set(day, type === '1' && exceptions.get(day) !== false);
    }
  });
  if (services.size + faults.size === 0) throw new InvalidFeed({ file: CALENDARS, fault: coded('no_services') });
  const days = new Map([...services].map(([id, calendar]) => [id, serviceDays(calendar)]));
  feed.checks.provide('service', days);
  return { days, faults };
}
