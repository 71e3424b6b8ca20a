import type { BookingStatus } from '../admin/booking-status.ts';
import type { EventSummary } from '../admin/event-summary.ts';
import type { SinksTold } from '../admin/operations/operators.ts';
import { confirmationText } from '../events/wording/confirmation.ts';
import { DOUBT_TEXTS } from '../events/wording/handover.ts';

/** "withdrawn from taxi-queue; new at bus-queue" */
export function describeSinksTold({ withdrawn, created, changed }: SinksTold): string {
  const parts = { 'withdrawn from': withdrawn, 'new at': created, 'changed at': changed };
  return Object.entries(parts)
    .flatMap(([what, sinks]) => (sinks.length > 0 ? `${what} ${sinks.join(', ')}` : []))
    .join('; ');
}

/** A booking's operator and whatever needs attention, a sentence to a line. */
export function describeStatus(booking: BookingStatus) {
  const { subject, operator, isAssignedByHand, attention, doubts, keptDespite, confirmations } = booking;
  const lines = operator ? [`Operator: ${operator}${isAssignedByHand ? ', assigned by hand' : ''}`] : [];
  for (const each of confirmations) {
    const text = confirmationText(each, 'en');
    const reassign = `\`weiche assign ${subject} OPERATOR\``;
    const enter = `\`weiche confirm ${subject} ${each.operator}\``;
    if (each.status === 'declined' && !each.isOver) lines.push(`! ${text}. Decide with ${reassign}.`);
    else lines.push(each.status === 'overdue' ? `! ${text}. Ask them; then ${enter}.` : text);
  }
  if (attention.includes('unassigned')) {
    const what = operator
      ? `It is with ${operator} only because a condition cannot be evaluated`
      : 'It has no operator';
    lines.push(`! ${what}. Decide with \`weiche assign ${subject} OPERATOR\`.`);
  }
  if (attention.includes('misplaced'))
    lines.push('! It is elsewhere than the rules say. See `weiche reroute --dry-run`.');
  for (const kind of doubts) {
    lines.push(`! In doubt: ${DOUBT_TEXTS[kind].en}. Decide with \`weiche settle ${subject} --keep\` or \`--cancel\`.`);
  }
  for (const kind of keptDespite) lines.push(`${DOUBT_TEXTS[kind].en}, but an administrator has kept the booking.`);
  return lines;
}

/** The type of an event, or "withdrawn": the type of a withdrawal would read as if the ride were canceled. */
export function typeText({ type, withdrawn, isRequest }: EventSummary): string {
  if (withdrawn) return 'withdrawn';
  return isRequest ? `${type} (request)` : type;
}
