import * as z from 'zod';
import { type Doubts, lastKnownTime } from '../../events/booking.ts';
import { payloadIn } from '../../events/payload.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Arrival } from '../../intake/arrival.ts';
import { doubtKind, doubtsOf } from '../booking-status.ts';
import { bookingName, requireLiveRules, requireOpenBooking } from '../open-booking.ts';
import { operation } from '../operation.ts';

const decision = z.enum(['keep', 'cancel']);

export const settle = operation({
  method: 'POST',
  path: '/bookings/:booking/settle',
  summary: 'Keep or cancel a booking that is in doubt',
  input: bookingName.extend({
    decision: decision.describe('`keep` sends nothing. `cancel` sends a cancellation to the sinks that hold it.'),
  }),
  output: z.object({ source: z.string(), subject: z.string(), decision, doubts: z.array(doubtKind) }),
  needsRides: true,
  async run({ store, settings, intake }, { decision, ...name }) {
    const { source, subject, booking, event, sender } = await requireOpenBooking({ store, settings }, name);
    const open = doubtsOf(booking, 'open');
    if (open.length === 0) throw new ReasonError(coded('booking_not_in_doubt', { subject }));
    await requireLiveRules({ store, settings });
    const doubts: Doubts = Object.fromEntries(open.map((kind) => [kind, decision === 'keep' ? 'kept' : 'canceled']));

    const keep = async () => {
      const onlyIf = ({ version }: { version: number }) => version === booking.version;
      return (await intake.revise(source, subject, { cause: 'doubt', doubts }, { onlyIf })) !== undefined;
    };
    const cancel = async () => {
      const cancellation: Arrival = {
        source,
        subject,
        identity: ['settled', subject, booking.version, Date.now()],
        type: 'booking.canceled',
        state: 'canceled',
        // As early as possible, so that whatever the sender says later outranks it.
        occurredAt: new Date((lastKnownTime(booking) ?? 0) + 1).toISOString(),
        origin: 'reconciliation',
        payload: { ...payloadIn(event), data: sender.bookings?.asCanceled(event.data) },
      };
      return (await intake.accept(cancellation, { ifVersion: booking.version, doubts, isByHand: true })) === 'written';
    };
    const isSettled = await (decision === 'keep' ? keep() : cancel());
    if (!isSettled) throw new ReasonError(coded('changed_before_settling', { subject }));
    return { source, subject, decision, doubts: open };
  },
});
