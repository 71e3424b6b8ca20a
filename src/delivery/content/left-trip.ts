import { localTime } from '../../events/calendar.ts';
import type { Language } from '../../events/wording/language.ts';
import { counted, joined, numberText } from '../../events/wording/values.ts';
import type { LeftTrip } from './circumstances.ts';

const WORDS = {
  de: {
    trip: { same: 'Diese Fahrt', former: 'Die bisherige Fahrt' },
    short: { same: 'Fahrt', former: 'bisherige Fahrt' },
    empty: 'jetzt leer',
    emptyFor: (operator: string) => `für ${operator} jetzt leer`,
    is: 'ist',
    noneKnown: 'Weiche kennt für sie keine Buchung mehr',
    has: (bookings: string) => `hat noch ${bookings}`,
    with: 'bei',
    told: (count: string) => `, davon Ihnen gemeldet: ${count}`,
    asOf: 'Stand',
  },
  en: {
    trip: { same: 'This trip', former: 'The former trip' },
    short: { same: 'trip', former: 'former trip' },
    empty: 'now empty',
    emptyFor: (operator: string) => `now empty for ${operator}`,
    is: 'is',
    noneKnown: 'Weiche knows of no other booking on it',
    has: (bookings: string) => `still has ${bookings}`,
    with: 'with',
    told: (count: string) => `, of which reported to you: ${count}`,
    asOf: 'as of',
  },
};

/**
 * Says what remains on the trip that a booking has left. `emptied` is for the subject. Messages about different
 * bookings may overtake each other, so the sentence gives the time of the count.
 */
export function leftTripText(
  { operator, open, own }: LeftTrip,
  which: 'same' | 'former',
  language: Language,
  now: number,
): { sentence: string; emptied?: string } {
  const words = WORDS[language];
  const sentence = (rest: string) =>
    `${words.trip[which]} ${rest} (${words.asOf} ${localTime(now).toFormat('HH:mm:ss')}).`;
  const empty = open === 0 ? words.empty : own === 0 && operator !== undefined && words.emptyFor(operator);
  if (empty) {
    const rest = joined(': ', `${words.is} ${empty}`, open === 0 && words.noneKnown);
    return { sentence: sentence(rest), emptied: `${words.short[which]} ${empty}` };
  }
  const has = (count: number) => words.has(counted(count, 'bookings', language));
  if (operator !== undefined) return { sentence: sentence(`${has(own)} ${words.with} ${operator}`) };
  return { sentence: sentence(has(open) + (own < open ? words.told(numberText(own, language)) : '')) };
}
