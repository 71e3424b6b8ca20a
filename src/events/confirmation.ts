import { z } from 'zod';
import { isoTime } from '../platform/format.ts';

const answerKind = z.enum(['confirmed', 'declined']);

export interface Answer {
  kind: z.output<typeof answerKind>;
  at: number;
  /** The sink whose link or button was pressed. Absent if an administrator has entered the answer. */
  via?: string;
}

const confirmationTopic = z.enum(['booking', 'change', 'cancellation', 'withdrawal']);

/** An operator's confirmation of one state of a booking, from when it is asked for. Times are in milliseconds. */
export interface Confirmation {
  operator: string;
  of: z.output<typeof confirmationTopic>;
  /** The event that told the operator of this state. Links and buttons name the state by its sequence. */
  eventId: string;
  sequence: number;
  pickupAt?: number;
  dueAt: number;
  /** From then on the ride is over, and an answer is neither missed nor taken. */
  until: number;
  answer?: Answer;
}

/** Whether the operator is to drive. The end of a ride can be confirmed, but not declined. */
export const isOrder = ({ of }: Pick<Confirmation, 'of'>) => of === 'booking' || of === 'change';

/** A confirmation as the admin API and the ride lists show it. */
export const confirmationStatus = z.object({
  operator: z.string(),
  of: confirmationTopic,
  status: z.enum(['awaited', 'overdue', 'lapsed', ...answerKind.options]).describe('`lapsed`: the ride is over.'),
  dueAt: z.iso.datetime(),
  answeredAt: z.iso.datetime().optional(),
  via: z
    .string()
    .optional()
    .describe('The sink whose link or button was pressed. Absent if an administrator answered.'),
});

export type ConfirmationStatus = z.output<typeof confirmationStatus>;

export function statusAt(now: number, { operator, of, dueAt, until, answer }: Confirmation): ConfirmationStatus {
  const unanswered = now >= until ? 'lapsed' : now >= dueAt ? 'overdue' : 'awaited';
  const answered = answer && { answeredAt: isoTime(answer.at), via: answer.via };
  return { operator, of, status: answer?.kind ?? unanswered, dueAt: isoTime(dueAt), ...answered };
}
