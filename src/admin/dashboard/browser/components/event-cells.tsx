import { GATEWAY_SOURCE } from '../../../../events/event-types.ts';
import { requestName, whenAndWhat } from '../../../../events/wording/booking.ts';
import { eventTypeName } from '../../../../events/wording/event-names.ts';
import { causeText, handoverText } from '../../../../events/wording/handover.ts';
import { joined, oneLine } from '../../../../events/wording/values.ts';
import type { EventSummary } from '../../../event-summary.ts';
import { language, t } from '../state/language.ts';
import { href } from '../state/location.ts';
import { TraceLink } from './texts.tsx';

export function eventTitle(event: EventSummary): string {
  const { type, quarantined, withdrawn, madeFor, recovered, isRequest, generic } = event;
  if (generic && !quarantined) return type;
  if (withdrawn) return t('Zurückgezogen', 'Withdrawn');
  if (madeFor && type === 'booking.created' && !recovered) return t('Übernommen', 'Taken over');
  if (isRequest) return requestName(type, language.get());
  return quarantined ? t('Unlesbarer Webhook', 'Unreadable webhook') : eventTypeName(type, language.get());
}

/** The source, plus a remark if the event was not an ordinary webhook. */
export function originText({ source, origin, test, madeFor, isByHand }: EventSummary): string {
  if (madeFor) return joined(' · ', source, t('von Weiche', 'by Weiche'), test && 'Test');
  if (isByHand) return joined(' · ', source, t('von Hand', 'by hand'));
  if (origin === 'gateway') return joined(' · ', source !== GATEWAY_SOURCE && source, t('von Weiche', 'by Weiche'));
  return joined(' · ', source, origin === 'reconciliation' && t('per Abgleich', 'by reconciliation'), test && 'Test');
}

/** Whom the event is for; for a handover, from whom to whom and why. */
export function operatorText({ operator, handover, withdrawn, madeFor }: EventSummary): string | undefined {
  if (handover) return `${t('Übergabe', 'Handover')}: ${handoverText(handover, language.get())}`;
  const label = withdrawn ? t('Nicht mehr bei', 'No longer with') : `${t('Betreiber', 'Operator')}:`;
  const cause = madeFor && causeText(madeFor, language.get());
  return operator ? joined(' ', label, operator, cause && `(${cause})`) : cause;
}

export function EventCell({ event }: { event: EventSummary }) {
  return (
    <>
      <a class="strong" href={href('trace', { id: event.id })}>
        {eventTitle(event)}
      </a>
      <span class="sub">{originText(event)}</span>
    </>
  );
}

function rideLine({ ride, appointment }: EventSummary): string {
  const { when, what } = whenAndWhat({ ride, data: { booking: appointment } }, language.get());
  return joined(' · ', when, what);
}

/** The event's booking, with its time and stops. Empty for an event of no booking. */
export function bookingLine(event: EventSummary): string {
  return event.subject ? joined(' · ', oneLine(event.reference ?? event.subject, 80), rideLine(event)) : '';
}

export function BookingCell({ event, hasOperatorLine = true }: { event: EventSummary; hasOperatorLine?: boolean }) {
  const { subject, source, reference } = event;
  if (!subject) return null;
  return (
    <>
      <TraceLink id={subject} source={source} label={reference} />
      <span class="sub">{rideLine(event)}</span>
      {hasOperatorLine && <span class="sub">{operatorText(event)}</span>}
    </>
  );
}
