import { dateOfDay, localTime, WEEKDAYS, wallClock, weekdayOf } from '../../events/calendar.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { calendarDayOf, startOf } from '../../events/ride.ts';
import { Field } from './fields.ts';

function from(
  base: (event: WeicheEvent) => number | undefined,
  derive: (value: number, event: WeicheEvent) => unknown,
) {
  return (event: WeicheEvent) => {
    const value = base(event);
    return value === undefined ? undefined : derive(value, event);
  };
}

const clockTime = (start: number) => localTime(start).toFormat('HH:mm');

// Spans count from `receivedAt`, not from now, so that one event always gives the same answer.

/** Known for every booking. */
export const RIDE_DAY_FIELDS = {
  date: new Field('string', { derive: from(calendarDayOf, dateOfDay) }),
  weekday: new Field('string', { values: WEEKDAYS, derive: from(calendarDayOf, (day) => WEEKDAYS[weekdayOf(day)]) }),
  daysUntil: new Field('int', {
    derive: from(calendarDayOf, (day, event) => day - wallClock(Date.parse(event.receivedAt)).day),
  }),
};

/** Known where the booking or the timetable gives a time. */
export const RIDE_TIME_FIELDS = {
  time: new Field('string', { derive: from(startOf, clockTime) }),
  minutesUntil: new Field('int', {
    derive: from(startOf, (start, event) => Math.floor((start - Date.parse(event.receivedAt)) / 60_000)),
  }),
};
