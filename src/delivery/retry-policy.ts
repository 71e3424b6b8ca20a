import { coded } from '../events/wording/reasons.ts';
import { atLeastRetryAfter, backoffMs } from '../platform/backoff.ts';
import type { Settlement } from '../store/outbox/settle-and-fetch.ts';
import type { Attempt } from './attempt.ts';
import type { CircuitBreaker } from './circuit-breaker.ts';
import type { Outcome } from './sinks/sink.ts';

const MAX_RETRY_WAIT_MS = 30_000;
const MAX_REPLY_CHARACTERS = 300;

/**
 * Decides whether and when a delivery is tried again, and tells the circuit breaker what the attempt says about the
 * sink. There is no limit on attempts: only a refusal makes a dead letter.
 *
 * | Outcome     | Settled as  | Tried again                                                  |
 * |-------------|-------------|--------------------------------------------------------------|
 * | `delivered` | `delivered` | never                                                        |
 * | `refused`   | `dead`      | by a replay, or once after many refusals in a row            |
 * | `retry`     | `parked`    | after its own back-off; only its ordering key waits          |
 * | `down`      | `waiting`   | after the breaker's cooldown, for which the whole sink waits |
 *
 * `down` parks the message instead where the message itself may be the cause.
 */
export function decideRetry(sink: string, attempt: Attempt, breaker: CircuitBreaker): Settlement {
  const { item, outcome, wasSent, hadPersonalData } = attempt;
  const { ref, failures, since = Date.now(), progress } = item.fetched;
  if (outcome.status === 'delivered') {
    breaker.recordAnswer();
    const isRoutine = !outcome.note && !item.repeat;
    return {
      ref,
      as: 'delivered',
      journal: isRoutine ? undefined : { kind: 'delivered', sink, note: outcome.note },
    };
  }
  const { status, reason, retryAfterMs } = outcome;
  // A reply may quote the message, and would then keep personal data past its retention and erasure.
  const reply = hadPersonalData ? undefined : outcome.reply?.slice(0, MAX_REPLY_CHARACTERS);
  return {
    ref,
    ...settleFailure(outcome, { isFirstFailure: failures === 0, wasSent }, breaker),
    waitMs: atLeastRetryAfter(backoffMs(failures + 1, MAX_RETRY_WAIT_MS), retryAfterMs),
    mayGetSecondTry: status === 'refused' && wasSent && !item.secondTry,
    history: {
      failures: failures + 1,
      since,
      reason,
      progress: (outcome.status === 'retry' && outcome.progress) || progress,
    },
    journal: { kind: 'attempt', sink, status, reason, reply },
  };
}

function settleFailure(
  outcome: Exclude<Outcome, { status: 'delivered' }>,
  { isFirstFailure, wasSent }: { isFirstFailure: boolean; wasSent: boolean },
  breaker: CircuitBreaker,
): Pick<Settlement, 'as' | 'cooldownMs'> {
  switch (outcome.status) {
    case 'refused':
      if (wasSent) breaker.recordAnswer();
      return { as: 'dead' };
    case 'retry':
      if (outcome.progress === undefined)
        return { as: 'parked', cooldownMs: breaker.recordFailure(outcome, isFirstFailure) };
      // Some recipients got the message, so the sink works.
      breaker.recordAnswer();
      return { as: 'parked' };
    case 'down': {
      const asksToWait = outcome.retryAfterMs || outcome.isAccountFault;
      // This message failed before while others got through, so park it and leave the breaker closed.
      if (!isFirstFailure && !breaker.isHalfOpen && !asksToWait) return { as: 'parked' };
      const as = breaker.shouldTryAnotherMessage ? 'parked' : 'waiting';
      return { as, cooldownMs: breaker.recordDown(outcome) };
    }
  }
}

/**
 * Ends the retries of a message that reached some recipients, failed again for the others, and has a newer message of
 * its booking waiting behind it. Otherwise one full mailbox would keep a cancellation from all the others.
 */
export function giveUpIfSuperseded(attempt: Attempt, hasSuccessor: boolean): Attempt {
  const { item, outcome } = attempt;
  const isPartlyDone = outcome.status === 'retry' && outcome.progress !== undefined;
  if (!isPartlyDone || item.fetched.progress === undefined || !hasSuccessor) return attempt;
  return {
    ...attempt,
    outcome: {
      status: 'delivered',
      note: coded('superseded', { reason: outcome.reason }),
      recipients: outcome.recipients,
    },
  };
}
