import { isoTime } from '../../platform/format.ts';
import { type Answer, type Confirmation, type ConfirmationStatus, isOrder } from '../confirmation.ts';
import type { Language, Translated } from './language.ts';
import { instantText } from './times.ts';

const WORDS = {
  de: {
    topics: { booking: 'Buchung', change: 'Änderung', cancellation: 'Stornierung', withdrawal: 'Rücknahme' },
    badges: {
      awaited: 'Noch unbestätigt',
      overdue: 'Bestätigung überfällig',
      lapsed: 'Nicht bestätigt',
      confirmed: 'Bestätigt',
      declined: 'Abgelehnt',
    },
    answers: { confirmed: 'Bestätigt von', declined: 'Abgelehnt von' },
    via: 'über',
    byHand: 'von Hand eingetragen',
    awaited: (operator: string, time: string) => `Bestätigung von ${operator} erwartet bis ${time}`,
    missing: (operator: string, time: string) => `Von ${operator} nicht bestätigt, fällig war es ${time}`,
  },
  en: {
    topics: { booking: 'Booking', change: 'Change', cancellation: 'Cancellation', withdrawal: 'Withdrawal' },
    badges: {
      awaited: 'Not confirmed yet',
      overdue: 'Confirmation overdue',
      lapsed: 'Not confirmed',
      confirmed: 'Confirmed',
      declined: 'Declined',
    },
    answers: { confirmed: 'Confirmed by', declined: 'Declined by' },
    via: 'via',
    byHand: 'entered by hand',
    awaited: (operator: string, time: string) => `To be confirmed by ${operator}, due ${time}`,
    missing: (operator: string, time: string) => `Not confirmed by ${operator}, was due ${time}`,
  },
};

/** "Confirmed by taxi (via taxi-mail)" */
export function answerText(
  { status, operator, via }: { status: Answer['kind']; operator: string; via?: string },
  language: Language,
): string {
  const words = WORDS[language];
  return `${words.answers[status]} ${operator} (${via ? `${words.via} ${via}` : words.byHand})`;
}

/** "Change: Confirmed by taxi (via taxi-mail), Wed 12 Aug 2026 07:40" */
export function confirmationText(confirmation: ConfirmationStatus, language: Language): string {
  const { operator, of, status, dueAt, answeredAt, via } = confirmation;
  const words = WORDS[language];
  const time = instantText(answeredAt ?? dueAt, language);
  const text =
    status === 'confirmed' || status === 'declined'
      ? `${answerText({ status, operator, via }, language)}, ${time}`
      : words[status === 'awaited' ? 'awaited' : 'missing'](operator, time);
  return `${words.topics[of]}: ${text}`;
}

export const confirmationBadge = ({ status }: Pick<ConfirmationStatus, 'status'>, language: Language) =>
  WORDS[language].badges[status];

// What the operator reads.

const OWN_WORDS = {
  de: {
    link: { order: 'Bestätigen oder ablehnen', end: 'Erhalt bestätigen' },
    take: 'Übernommen',
    seen: 'Zur Kenntnis genommen',
    decline: { ride: 'Können wir nicht fahren', appointment: 'Können wir nicht übernehmen' },
    declined: 'Abgelehnt',
    at: (time: string) => `am ${time}`,
    awaited: (time: string) => `Noch nicht bestätigt. Bitte antworten Sie bis ${time}.`,
    overdue: 'Noch nicht bestätigt. Bitte antworten Sie jetzt.',
    lapsed: 'Nicht bestätigt. Die Zeit dafür ist vorbei.',
  },
  en: {
    link: { order: 'Confirm or decline', end: 'Confirm receipt' },
    take: 'Accepted',
    seen: 'Noted',
    decline: { ride: 'We cannot drive this', appointment: 'We cannot take this' },
    declined: 'Declined',
    at: (time: string) => `on ${time}`,
    awaited: (time: string) => `Not confirmed yet. Please answer by ${time}.`,
    overdue: 'Not confirmed yet. Please answer now.',
    lapsed: 'Not confirmed. The time for that is over.',
  },
};

/** Opening a link confirms nothing, so it must not read like the button that does. */
export const linkLabel = (asked: Confirmation, language: Language) =>
  OWN_WORDS[language].link[isOrder(asked) ? 'order' : 'end'];

/** The buttons. "Accepted" under a cancellation would read as if the ride took place. */
export function answerLabels(
  asked: Confirmation,
  isAppointment: boolean,
  language: Language,
): { kind: Answer['kind']; label: string }[] {
  const words = OWN_WORDS[language];
  if (!isOrder(asked)) return [{ kind: 'confirmed', label: words.seen }];
  return [
    { kind: 'confirmed', label: words.take },
    { kind: 'declined', label: words.decline[isAppointment ? 'appointment' : 'ride'] },
  ];
}

export function ownStatusText(asked: Confirmation, now: number, language: Language): string {
  const { answer, dueAt, until } = asked;
  const words = OWN_WORDS[language];
  const time = instantText(isoTime(answer?.at ?? dueAt), language);
  if (!answer) return now >= until ? words.lapsed : now >= dueAt ? words.overdue : words.awaited(time);
  const what = answer.kind === 'declined' ? words.declined : isOrder(asked) ? words.take : words.seen;
  return `${what} ${words.at(time)}.`;
}

export const CHANGE_ANSWER: Translated<string> = {
  de: 'Falls sich das ändert:',
  en: 'If that changes:',
};

export type PageMessage = 'invalid' | 'changed' | 'canceled' | 'handedOver' | 'expired' | 'notSaved' | 'unavailable';

/** What a link shows in place of its ride. */
export const PAGE_MESSAGES: Translated<Record<PageMessage, [title: string, text: string]>> = {
  de: {
    invalid: ['Dieser Link gilt nicht', 'Vielleicht wurde er nicht vollständig kopiert. Es wurde nichts bestätigt.'],
    changed: [
      'Die Buchung wurde inzwischen geändert',
      'Dieser Link gilt nicht mehr. Bitte antworten Sie über die neueste Nachricht zu dieser Buchung.',
    ],
    canceled: [
      'Die Buchung wurde inzwischen storniert',
      'Dieser Link gilt nicht mehr. Bitte beachten Sie die neueste Nachricht zu dieser Buchung.',
    ],
    handedOver: [
      'Nicht mehr Ihre Buchung',
      'Sie ist Ihnen nicht mehr zugeteilt, und dieser Link gilt nicht mehr. Bitte streichen Sie sie aus Ihrer Planung.',
    ],
    expired: ['Dieser Link gilt nicht mehr', 'Über ihn lässt sich nichts mehr bestätigen.'],
    notSaved: ['Keine Antwort erhalten', 'Bitte öffnen Sie die Seite noch einmal und drücken Sie einen der Knöpfe.'],
    unavailable: [
      'Gerade nicht erreichbar',
      'Eine Antwort wurde vielleicht nicht gespeichert. Bitte öffnen Sie die Seite gleich noch einmal, oder rufen Sie an.',
    ],
  },
  en: {
    invalid: ['This link is not valid', 'It may not have been copied in full. Nothing was confirmed.'],
    changed: [
      'The booking has changed since',
      'This link no longer works. Please answer through the newest message about this booking.',
    ],
    canceled: [
      'The booking has been canceled since',
      'This link no longer works. Please see the newest message about this booking.',
    ],
    handedOver: [
      'No longer your booking',
      'It is no longer assigned to you, and this link no longer works. Please take it off your schedule.',
    ],
    expired: ['This link no longer works', 'Nothing can be confirmed through it any more.'],
    notSaved: ['No answer received', 'Please open the page again, and press one of the buttons.'],
    unavailable: [
      'Not available just now',
      'An answer may not have been saved. Please open the page again in a moment, or call.',
    ],
  },
};
