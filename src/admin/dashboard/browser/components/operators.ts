import { sinksToldText } from '../../../../events/wording/handover.ts';
import { counted } from '../../../../events/wording/values.ts';
import type { SinksTold } from '../../../operations/operators.ts';
import { language, t } from '../state/language.ts';

export const bookings = (count: number) => counted(count, 'bookings', language.get());

/** "Withdrawn from taxi-queue; new at bus-queue" */
export function sinksToldSentence(sinks: SinksTold): string {
  const text = sinksToldText(sinks, language.get());
  return text ? text.charAt(0).toUpperCase() + text.slice(1) : t('Es wird nichts gesendet', 'Nothing is sent');
}
