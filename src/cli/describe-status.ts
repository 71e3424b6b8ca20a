import type { BookingStatus } from '../admin/booking-status.ts';
import { confirmationText } from '../events/wording/confirmation.ts';
import { DOUBT_TEXTS } from '../events/wording/handover.ts';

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
