import * as z from 'zod';
import { dayOfDate, MINUTES_PER_DAY, wallClock, weekdayOf } from '../events/calendar.ts';
import { oneOrMany } from '../platform/config-values.ts';

type Span = { from: number; to: number };

const WEEKDAY_NAMES = [
  ['monday', 'montag'],
  ['tuesday', 'dienstag'],
  ['wednesday', 'mittwoch'],
  ['thursday', 'donnerstag'],
  ['friday', 'freitag'],
  ['saturday', 'samstag'],
  ['sunday', 'sonntag'],
];

function readWeekday(text: string): number | undefined {
  const index = WEEKDAY_NAMES.findIndex((names) => names.some((name) => name.startsWith(text.toLowerCase())));
  return text.length >= 2 && index >= 0 ? index : undefined;
}

function readTime(text: string): number | undefined {
  const [, hours, minutes = '0'] = /^(\d{1,2})(?::([0-5]\d))?$/.exec(text) ?? [];
  const minute = Number(hours) * 60 + Number(minutes);
  return minute <= MINUTES_PER_DAY ? minute : undefined;
}

/** One or several of "A" or "A-B". `accepts` rules out what only this kind of span cannot mean. */
function spans(
  separator: RegExp,
  read: (text: string) => number | undefined,
  error: string,
  accepts: (span: Span, ends: number) => boolean = () => true,
) {
  const span = z.string({ error }).transform((text, context): Span => {
    const ends = text.split(separator).map((end) => read(end.trim()));
    const [from, to] = [ends[0], ends.at(-1)];
    if (from !== undefined && to !== undefined && ends.length <= 2 && accepts({ from, to }, ends.length))
      return { from, to };
    context.addIssue(error);
    return z.NEVER;
  });
  return oneOrMany(span).refine((list) => list.length > 0, 'must name at least one');
}

const DASH = /-|–|\.\./;

const weekdays = spans(
  DASH,
  readWeekday,
  'expected a weekday such as sat, a range such as mon-fri, or a list [sat, sun]',
);
const hours = spans(
  DASH,
  readTime,
  'expected hours such as 08:00-17:00 or 18:00-06:00',
  ({ from }, ends) => ends === 2 && from < MINUTES_PER_DAY,
);
const dates = spans(
  /\.\.|–| - /,
  dayOfDate,
  'expected a real date such as 2027-12-24, or a range such as 2027-12-24..2028-01-02 with the earlier date first',
  ({ from, to }) => from <= to,
);

const window = z
  .strictObject({
    weekdays: weekdays.optional().describe('Such as `sat` or `mon-fri`. Left out: every day.'),
    hours: hours.optional().describe('Such as `08:00-17:00`. Hours past midnight belong to the day before.'),
    dates: dates.optional().describe('Only on these dates, such as `2027-12-24` or `2027-12-24..2028-01-02`.'),
    except: dates.optional().describe('Not on these dates.'),
  })
  .refine((given) => Object.keys(given).length > 0, {
    error: 'a window needs weekdays, hours, dates or except',
    when: ({ issues }) => issues.length === 0,
  });

export const duringSettings = oneOrMany(window).refine((list) => list.length > 0, 'must hold at least one window');

type Window = z.output<typeof window>;

/** A span whose end lies before its start wraps around, as fri-mon does. */
function covers(list: Span[], value: number): boolean {
  return list.some(({ from, to }) => (from <= to ? from <= value && value <= to : value >= from || value <= to));
}

function opensOn({ weekdays, dates, except = [] }: Window, day: number): boolean {
  return (!weekdays || covers(weekdays, weekdayOf(day))) && (!dates || covers(dates, day)) && !covers(except, day);
}

export function isDuring(windows: readonly Window[], epochMs: number): boolean {
  const { day, minute } = wallClock(epochMs);
  return windows.some((window) => {
    if (!window.hours) return opensOn(window, day);
    return window.hours.some(({ from, to }) => {
      if (from < to) return from <= minute && minute < to && opensOn(window, day);
      return minute >= from ? opensOn(window, day) : minute < to && opensOn(window, day - 1);
    });
  });
}
