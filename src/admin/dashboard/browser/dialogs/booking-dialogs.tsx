import { useState } from 'preact/hooks';
import type { ConfirmationStatus } from '../../../../events/confirmation.ts';
import { confirmationText } from '../../../../events/wording/confirmation.ts';
import { moveText } from '../../../../events/wording/handover.ts';
import type { BookingStatus } from '../../../booking-status.ts';
import { Select } from '../components/controls.tsx';
import { sinksToldSentence } from '../components/operators.ts';
import { api } from '../state/api.ts';
import { language, t } from '../state/language.ts';
import { Dialog } from './dialog.tsx';

function assignmentText(from: string | undefined, to: string): string {
  if (!to) {
    return t(
      'Es gelten wieder die Regeln. Nennen sie einen anderen Betreiber, wird die Buchung sofort an ihn übergeben.',
      'The rules apply again. If they name another operator, the booking is handed over at once.',
    );
  }
  const lasts = t(
    'Das gilt vor den Regeln, bis Sie es zurücknehmen.',
    'That outranks the rules until you take it back.',
  );
  if (from === to) return `${t(`Die Buchung bleibt bei ${to}.`, `The booking stays with ${to}.`)} ${lasts}`;
  const order = t(`${to} bekommt die Buchung als neuen Auftrag.`, `${to} gets the booking as a new order.`);
  const withdrawal = from && t(`Bei ${from} wird sie zurückgezogen.`, `It is withdrawn from ${from}.`);
  return [order, withdrawal, lasts].filter(Boolean).join(' ');
}

/** No operator can have this name. */
const BY_THE_RULES = '(rules)';

export function AssignDialog({ booking }: { booking: BookingStatus }) {
  const { source, subject, operator: present, operators, isAssignedByHand } = booking;
  const others = operators.filter((name) => name !== present);
  // Among several, none is preselected: a hasty click would hand the ride to whoever comes first.
  const obvious = others.length === 1 ? others[0] : undefined;
  const [choice, setChoice] = useState(isAssignedByHand ? BY_THE_RULES : (obvious ?? ''));
  const operator = choice === BY_THE_RULES ? '' : choice;
  const assignTo = choice ? t(`${operator} zuweisen`, `Assign to ${operator}`) : t('Zuweisen', 'Assign');
  async function assign() {
    const { sinks, ...move } = await api.assign({ booking: subject, source, operator, auto: !operator });
    return { tone: 'good', text: `${moveText(move, language.get())}. ${sinksToldSentence(sinks)}.` } as const;
  }
  return (
    <Dialog
      title={t('Betreiber zuweisen', 'Assign an operator')}
      confirm={choice === BY_THE_RULES ? t('Den Regeln überlassen', 'Leave it to the rules') : assignTo}
      onConfirm={choice ? assign : undefined}
    >
      <Select
        label={t('Betreiber', 'Operator')}
        none={t('Bitte wählen', 'Please choose')}
        choices={[[BY_THE_RULES, t('Nach den Regeln', 'By the rules')], ...operators]}
        value={choice}
        onChange={setChoice}
      />
      <p aria-live="polite">{choice && assignmentText(present, operator)}</p>
    </Dialog>
  );
}

export function ConfirmDialog({ booking, asked }: { booking: BookingStatus; asked: ConfirmationStatus }) {
  const { operator, sequence } = asked;
  async function confirm() {
    await api.confirm({ booking: booking.subject, source: booking.source, operator, sequence });
    return { tone: 'good', text: t('Die Bestätigung ist eingetragen.', 'The confirmation is entered.') } as const;
  }
  return (
    <Dialog
      title={t(`Hat ${operator} bestätigt?`, `Has ${operator} confirmed?`)}
      confirm={t('Als bestätigt eintragen', 'Enter as confirmed')}
      onConfirm={confirm}
    >
      <p>{confirmationText(asked, language.get())}</p>
      <p>
        {t(
          'Tragen Sie das nur ein, wenn der Betreiber es Ihnen gesagt hat, etwa am Telefon. Es wird nichts gesendet.',
          'Enter this only if the operator has told you so, by phone for example. Nothing is sent.',
        )}
      </p>
    </Dialog>
  );
}

export function SettleDialog({ booking, decision }: { booking: BookingStatus; decision: 'keep' | 'cancel' }) {
  const settle = async (text: string) => {
    await api.settle({ booking: booking.subject, source: booking.source, decision });
    return { tone: 'good', text } as const;
  };
  if (decision === 'keep') {
    return (
      <Dialog
        title={t('Findet die Fahrt statt?', 'Does the ride take place?')}
        confirm={t('Buchung behalten', 'Keep the booking')}
        onConfirm={() => settle(t('Die Buchung bleibt bestehen.', 'The booking is kept.'))}
      >
        <p>
          {t(
            'Die Buchung bleibt offen und gilt nicht mehr als fraglich. Es wird nichts gesendet.',
            'The booking stays open, and is no longer in doubt. Nothing is sent.',
          )}
        </p>
      </Dialog>
    );
  }
  return (
    <Dialog
      title={t('Fällt die Fahrt aus?', 'Is the ride off?')}
      confirm={t('Buchung stornieren', 'Cancel the booking')}
      isDestructive
      onConfirm={() => settle(t('Die Buchung ist storniert.', 'The booking is canceled.'))}
    >
      <p>
        {t(
          'Die Ziele, die die Buchung haben, bekommen eine Stornierung. Das Buchungssystem und der Fahrgast erfahren davon nichts.',
          'The sinks that hold the booking get a cancellation. The booking system and the passenger are not told.',
        )}
      </p>
    </Dialog>
  );
}
