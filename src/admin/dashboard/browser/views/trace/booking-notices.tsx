import { confirmationText } from '../../../../../events/wording/confirmation.ts';
import { DOUBT_TEXTS } from '../../../../../events/wording/handover.ts';
import type { BookingStatus } from '../../../../booking-status.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { CONFIRMATION_TONES, Notice } from '../../components/status.tsx';
import { ConfirmDialog, SettleDialog } from '../../dialogs/booking-dialogs.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import { language, t } from '../../state/language.ts';
import { href } from '../../state/location.ts';

/** What someone has to decide about the booking, or has decided. */
export function BookingNotices({ booking }: { booking: BookingStatus }) {
  const { operator, attention, doubts, keptDespite, confirmations } = booking;
  const reasons = (kinds: typeof doubts) => kinds.map((kind) => `${DOUBT_TEXTS[kind][language.get()]}.`).join(' ');
  const settle = (decision: 'keep' | 'cancel') => () =>
    openDialog(<SettleDialog booking={booking} decision={decision} />);
  return (
    <>
      {confirmations.map((asked) => (
        <Notice key={asked.operator} tone={CONFIRMATION_TONES[asked.status]}>
          <p>{confirmationText(asked, language.get())}</p>
          {asked.status !== 'confirmed' && !asked.isOver && (
            <div class="row no-print">
              <AdminButton look="small" onClick={() => openDialog(<ConfirmDialog booking={booking} asked={asked} />)}>
                {t('Bestätigung eintragen', 'Enter a confirmation')} …
              </AdminButton>
            </div>
          )}
        </Notice>
      ))}
      {doubts.length > 0 && (
        <Notice tone="warning">
          <p>
            <strong>{t('Fraglich', 'In doubt')}:</strong> {reasons(doubts)}{' '}
            {t('Bitte klären Sie, ob die Fahrt stattfindet.', 'Please find out whether the ride takes place.')}
          </p>
          <div class="row no-print">
            <AdminButton look="small" onClick={settle('keep')}>
              {t('Behalten', 'Keep it')} …
            </AdminButton>
            <AdminButton look="small" onClick={settle('cancel')}>
              {t('Stornieren', 'Cancel it')} …
            </AdminButton>
          </div>
        </Notice>
      )}
      {keptDespite.length > 0 && (
        <Notice tone="neutral">
          <p>
            {reasons(keptDespite)}{' '}
            {t('Die Buchung wurde von Hand bestätigt.', 'An administrator has kept the booking.')}
          </p>
        </Notice>
      )}
      {attention.includes('unassigned') && (
        <Notice tone={operator ? 'warning' : 'bad'}>
          <p>
            {operator
              ? t(
                  `Die Buchung ist nur deshalb bei ${operator}, weil sich eine Bedingung nicht auswerten lässt.`,
                  `The booking is with ${operator} only because a condition cannot be evaluated.`,
                )
              : t('Kein Betreiber hat diese Buchung.', 'No operator has this booking.')}
          </p>
        </Notice>
      )}
      {attention.includes('misplaced') && (
        <Notice tone="warning">
          <p>
            {t(
              'Die Buchung ist nicht dort, wo die Regeln es vorsehen.',
              'The booking is elsewhere than the rules say.',
            )}{' '}
            <a href={href('reroute')}>{t('Zur Vorschau', 'See the preview')}</a>
          </p>
        </Notice>
      )}
    </>
  );
}
