import * as z from 'zod';
import { ATTENTION, type Booking, type Doubts, newestOf } from '../events/booking.ts';
import { confirmationStatus } from '../events/confirmation.ts';
import { bookingStateSchema } from '../events/event.ts';
import { confirmationStatuses } from '../routing/confirmations.ts';
import { operatorOf } from '../routing/holders.ts';
import type { Rules } from '../routing/rules.ts';

export const doubtKind = z
  .enum(['api', 'trip'])
  .describe("`api`: the sender's API no longer lists the booking. `trip`: its trip has left the timetable.");

export function doubtsOf({ doubts }: Booking, status: Doubts['api']): z.output<typeof doubtKind>[] {
  return doubtKind.options.filter((kind) => doubts?.[kind] === status);
}

export const attentionKind = z
  .enum(ATTENTION)
  .describe(
    '`unassigned`: no operator, or the fallback only because a condition could not be evaluated. ' +
      '`misplaced`: `reroute` would move or correct it.',
  );

/** The operators to which a source's bookings can be assigned by hand. */
export function assignableOperators(rules: Rules, source: string): string[] {
  return rules.of(source).splits[0]?.operators.map(({ name }) => name) ?? [];
}

export const bookingStatus = z.object({
  source: z.string(),
  subject: z.string(),
  state: bookingStateSchema.optional(),
  operator: z.string().optional(),
  isAssignedByHand: z.boolean(),
  operators: z.array(z.string()).describe('Those that it can be assigned to. None once it is closed.'),
  attention: z.array(attentionKind),
  doubts: z.array(doubtKind).describe('Those that are still to be settled.'),
  keptDespite: z.array(doubtKind).describe('The doubts that an administrator has settled by keeping it.'),
  confirmations: z.array(confirmationStatus).describe('For each operator, that of the last state that it was told.'),
});

export type BookingStatus = z.output<typeof bookingStatus>;

export function statusOf(
  { source, subject, booking }: { source: string; subject: string; booking: Booking },
  rules: Rules,
): BookingStatus {
  const state = newestOf(booking)?.state;
  const operator = operatorOf(booking, source, rules);
  const isAssignedByHand = booking.isAssignedByHand === true;
  const confirmations = confirmationStatuses(booking, rules);
  const known = { source, subject, state, operator, isAssignedByHand, confirmations };
  if (state !== 'open') return { ...known, operators: [], attention: [], doubts: [], keptDespite: [] };
  return {
    ...known,
    operators: assignableOperators(rules, source),
    attention: booking.attention ?? [],
    doubts: doubtsOf(booking, 'open'),
    keptDespite: doubtsOf(booking, 'kept'),
  };
}
