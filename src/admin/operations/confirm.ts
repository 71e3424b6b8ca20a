import * as z from 'zod';
import { recordAnswer } from '../../bookings/confirmations/answers.ts';
import { confirmationStatus } from '../../events/confirmation.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import { UserError } from '../../platform/errors.ts';
import { confirmationsIn } from '../../routing/confirmations.ts';
import { word } from '../fields.ts';
import { bookingName, requireBooking } from '../open-booking.ts';
import { operation } from '../operation.ts';

export const confirm = operation({
  method: 'POST',
  path: '/bookings/:booking/confirm',
  summary: 'Enter a confirmation that an operator has given by phone',
  input: bookingName.extend({
    operator: word.optional().describe('Needed if several have to confirm, as after a handover.'),
    sequence: z.int().optional().describe("A confirmation's. Nothing is entered if the booking has changed since."),
  }),
  output: confirmationStatus.pick({ operator: true, of: true }).extend({ source: z.string(), subject: z.string() }),
  async run({ store, settings, rules, committer, log }, { operator, sequence: shown, ...name }) {
    const { source, subject, booking } = await requireBooking({ store, settings }, name);
    const missing = confirmationsIn(booking, rules).filter(
      (each) =>
        each.answer?.kind !== 'confirmed' && Date.now() < each.until && each.operator === (operator ?? each.operator),
    );
    const [asked, other] = missing;
    if (!asked && operator) throw new ReasonError(coded('no_confirmation_awaited_from', { subject, operator }));
    if (!asked) throw new ReasonError(coded('no_confirmation_awaited', { subject }));
    if (other) {
      const all = missing.map((each) => `${each.operator} (the ${each.of})`).join(' and ');
      throw new UserError(`${subject} awaits confirmations from ${all}. Name the operator.`, 2);
    }
    const state = { source, subject, sequence: asked.sequence };
    const isCurrent = asked.sequence === (shown ?? asked.sequence);
    if (!isCurrent || !(await recordAnswer({ rules, committer, log }, state, { kind: 'confirmed' }))) {
      throw new ReasonError(coded('changed_before_confirming', { subject }));
    }
    return { source, subject, operator: asked.operator, of: asked.of };
  },
});
