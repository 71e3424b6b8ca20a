import type { Answer, ConfirmationStatus } from '../confirmation.ts';
import type { Language } from './language.ts';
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
