import * as z from 'zod';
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

/** A confirmation as the admin API shows it. */
export const confirmationStatus = z.object({
  operator: z.string(),
  of: confirmationTopic,
  sequence: z.int().describe('That of the event which told the operator of this state.'),
  status: z.enum(['awaited', 'overdue', 'lapsed', ...answerKind.options]).describe('`lapsed`: over without an answer.'),
  dueAt: z.iso.datetime(),
  isOver: z.boolean().describe('No answer is taken any more.'),
  answeredAt: z.iso.datetime().optional(),
  via: z
    .string()
    .optional()
    .describe('The sink whose link or button was pressed. Absent if an administrator answered.'),
});

export type ConfirmationStatus = z.output<typeof confirmationStatus>;

export function statusAt(
  now: number,
  { operator, of, sequence, dueAt, until, answer }: Confirmation,
): ConfirmationStatus {
  const isOver = now >= until;
  const unanswered = isOver ? 'lapsed' : now >= dueAt ? 'overdue' : 'awaited';
  const answered = answer && { answeredAt: isoTime(answer.at), via: answer.via };
  return { operator, of, sequence, status: answer?.kind ?? unanswered, dueAt: isoTime(dueAt), isOver, ...answered };
}
