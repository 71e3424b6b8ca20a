// How a booking's time stands to the moment at which its message is sent.

import type { WeicheEvent } from '../../events/event.ts';
import { hasPassed, isShortNotice, startOf } from '../../events/ride.ts';
import { isAppointment } from '../../events/wording/booking.ts';
import type { Language } from '../../events/wording/language.ts';
import { instantText } from '../../events/wording/times.ts';
import { isoTime } from '../../platform/format.ts';

const WORDS = {
  de: {
    shortNotice: 'Kurzfristig',
    passed: 'Zeit vorbei',
    what: { pickup: 'Die Abholzeit', day: 'Der Tag der Fahrt', appointment: 'Der Beginn des Termins' },
    notice: (what: string, sent: string) =>
      `${what} war schon vorbei, als diese Nachricht verschickt wurde (${sent}). Bitte klären Sie, ob noch etwas zu tun ist.`,
  },
  en: {
    shortNotice: 'Short notice',
    passed: 'Time has passed',
    what: { pickup: 'The pickup time', day: 'The day of the ride', appointment: 'The start of the appointment' },
    notice: (what: string, sent: string) =>
      `${what} had passed when this message was sent (${sent}). Please find out whether anything is left to do.`,
  },
};

export interface Timing {
  /** Goes first in the subject and the banner. */
  mark?: string;
  isUrgent?: boolean;
  /** Present if the time has passed. */
  passedNotice?: string;
}

/** `before` is the booking before a change. A ride that is moved away from the next hour is short notice too. */
export function timingOf(event: WeicheEvent, before: WeicheEvent | undefined, language: Language, now: number): Timing {
  // A ride is reported as completed or as a no-show after its time anyway.
  if (event.state !== 'open' && event.state !== 'canceled') return {};
  const words = WORDS[language];
  const isUrgent = !event.overtaken && [event, before ?? event].some((each) => isShortNotice(each, now));
  if (!hasPassed(event, now)) return { isUrgent, mark: isUrgent ? words.shortNotice : undefined };
  const what = isAppointment(event) ? 'appointment' : startOf(event) === undefined ? 'day' : 'pickup';
  const passedNotice = words.notice(words.what[what], instantText(isoTime(now), language));
  return { isUrgent, mark: isUrgent ? words.shortNotice : words.passed, passedNotice };
}
