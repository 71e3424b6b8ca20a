import { type Booking, orderingKeyOf } from '../../events/booking.ts';
import { type Answer, type Confirmation, isOrder } from '../../events/confirmation.ts';
import { inChunks } from '../../platform/chunks.ts';
import type { Logger } from '../../platform/log.ts';
import { confirmationAt } from '../../routing/confirmations.ts';
import type { Rules } from '../../routing/rules.ts';
import { deadlineUpdate } from '../../store/bookings/deadlines.ts';
import type { StoredBooking } from '../../store/bookings/stored-booking.ts';
import type { Write } from '../../store/commit.ts';
import type { Committer } from '../../store/committer.ts';

/** Few enough that a webhook which shares their commit is not held up. */
const ANSWERS_PER_STEP = 64;

/** One state of one booking, as a link or a button names it. */
export interface ShownState {
  source: string;
  subject: string;
  /** That of the confirmation which was asked for it. */
  sequence: number;
}

export interface AnswerDependencies {
  rules: Rules;
  committer: Committer;
  log: Logger;
}

/** Through a sink, only its own operator's confirmation can be reached. An administrator can reach any. */
function reachable(booking: Booking, via: string | undefined, rules: Rules): Confirmation[] {
  return via === undefined ? (booking.confirmations ?? []) : [confirmationAt(via, booking, rules) ?? []].flat();
}

/**
 * Stores an operator's answer, and resolves once it is on disk. False if that state takes no such answer any more.
 * The commit applies only to the booking that was read, so a change that arrives meanwhile is never confirmed unseen.
 * An answer that is repeated changes nothing.
 */
export async function recordAnswer(
  { rules, committer, log }: AnswerDependencies,
  { source, subject, sequence }: ShownState,
  { kind, via }: Omit<Answer, 'at'>,
): Promise<boolean> {
  let asked: Confirmation | undefined;
  const decide = (booking: StoredBooking): Write | undefined => {
    const at = Date.now();
    asked = reachable(booking, via, rules).find(
      (each) => each.sequence === sequence && at < each.until && (kind === 'confirmed' || isOrder(each)),
    );
    if (!asked || asked.answer?.kind === kind) return undefined;
    const answered = { ...asked, answer: { kind, at, via } };
    const confirmations = booking.confirmations?.map((each) => (each === asked ? answered : each));
    return {
      booking: { ...booking, version: booking.version + 1, confirmations },
      deadlines: deadlineUpdate(source, subject, booking.confirmations, confirmations),
      note: { eventId: asked.eventId, entry: { kind, operator: asked.operator, via } },
    };
  };
  const result = await committer.submit({ orderingKey: orderingKeyOf(source, subject), decide });
  if (result === 'written') log.info({ source, subject, operator: asked?.operator, via }, `booking ${kind}`);
  return asked !== undefined;
}

/** Gives the states that took no answer. */
export async function recordAnswers(
  dependencies: AnswerDependencies,
  states: ShownState[],
  answer: Omit<Answer, 'at'>,
): Promise<ShownState[]> {
  const refused: ShownState[] = [];
  for (const some of inChunks(states, ANSWERS_PER_STEP)) {
    const isTaken = await Promise.all(some.map((state) => recordAnswer(dependencies, state, answer)));
    refused.push(...some.filter((_, index) => !isTaken[index]));
  }
  return refused;
}
