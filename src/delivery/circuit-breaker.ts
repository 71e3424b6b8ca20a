import { atLeastRetryAfter, backoffMs } from '../platform/backoff.ts';
import type { Reason } from '../platform/reason.ts';
import { MINUTE_MS } from '../platform/time-units.ts';
import type { Failure } from './sinks/sink.ts';

/** A sink's failures since it last took a message. Stored as JSON, so the field names are fixed. */
export interface FailureStreak {
  since: number;
  reason: Reason;
  /** Deliveries that failed at their first attempt. */
  failures: number;
  /** How often the breaker has opened. Above zero, the sink counts as down. */
  openings: number;
  /** True if the sink reported `down`. False if the breaker opened only because several messages failed. */
  isCertain: boolean;
  /** How many of the openings were for a fault of the account. */
  accountFaults?: number;
}

const FAILURES_TO_OPEN = 5;
/** Together with a retry's own back-off, this lets deliveries flow within a minute of the sink's return. */
const MAX_COOLDOWN_MS = 15_000;
/** If only single messages have failed, good ones may be queued behind them. This lets those start within 5 s. */
const MAX_UNCERTAIN_COOLDOWN_MS = 2000;
const FIRST_ACCOUNT_COOLDOWN_MS = MINUTE_MS;
const MAX_ACCOUNT_COOLDOWN_MS = 15 * MINUTE_MS;
/** About 20 s into an outage. Until then the oldest message is tried each time, which keeps the whole queue in order. */
const OPENINGS_TO_TRY_ANOTHER_MESSAGE = 5;
/** The same for faults of the account, whose tries are minutes apart. */
const ACCOUNT_FAULTS_TO_TRY_ANOTHER_MESSAGE = 2;

/**
 * The circuit breaker of one drain. When it opens, the store suspends the sink for a cooldown. After that it is
 * half-open, in this drain or the next, until the sink answers.
 */
export class CircuitBreaker {
  #isOpen = false;

  constructor(public streak: FailureStreak | undefined) {}

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get isHalfOpen(): boolean {
    return (this.streak?.openings ?? 0) > 0;
  }

  /** The sink has reported `down` and not answered since, so it is tried with one call at a time. */
  get isDown(): boolean {
    return this.isHalfOpen && this.streak?.isCertain === true;
  }

  /** The oldest message has been answered with `down` so often that it may itself be the cause. */
  get shouldTryAnotherMessage(): boolean {
    const { openings = 0, accountFaults = 0 } = this.streak ?? {};
    return openings >= OPENINGS_TO_TRY_ANOTHER_MESSAGE || accountFaults >= ACCOUNT_FAULTS_TO_TRY_ANOTHER_MESSAGE;
  }

  recordCooldownEnded(): void {
    this.#isOpen = false;
  }

  /** The sink took a message, or refused just that one. A late answer does not undo a `down` that opened the breaker. */
  recordAnswer(): void {
    if (!this.#isOpen || !this.streak?.isCertain) this.streak = undefined;
  }

  /**
   * Gives the cooldown, if this opens the breaker. Only a message's first failure counts, or one bad message would
   * open it time and again.
   */
  recordFailure({ reason }: Failure, isFirstFailure: boolean): number | undefined {
    const streak = this.#extendStreak(reason);
    if (isFirstFailure) streak.failures += 1;
    if (this.#isOpen || (streak.failures < FAILURES_TO_OPEN && !this.isHalfOpen)) return undefined;
    streak.isCertain = false;
    streak.openings += 1;
    this.#isOpen = true;
    return backoffMs(streak.openings, MAX_UNCERTAIN_COOLDOWN_MS);
  }

  /** Gives the cooldown. Calls that were in flight together count as one opening. */
  recordDown({ reason, retryAfterMs, isAccountFault }: Failure): number {
    const streak = this.#extendStreak(reason);
    const isOpening = !this.#isOpen || streak.openings === 0;
    streak.isCertain = true;
    if (isOpening) streak.openings += 1;
    this.#isOpen = true;
    if (!isAccountFault) return atLeastRetryAfter(backoffMs(streak.openings, MAX_COOLDOWN_MS), retryAfterMs);
    streak.accountFaults = Math.max(1, (streak.accountFaults ?? 0) + Number(isOpening));
    return Math.min(MAX_ACCOUNT_COOLDOWN_MS, FIRST_ACCOUNT_COOLDOWN_MS * 2 ** (streak.accountFaults - 1));
  }

  #extendStreak(reason: Reason): FailureStreak {
    this.streak = { since: Date.now(), failures: 0, openings: 0, isCertain: false, ...this.streak, reason };
    return this.streak;
  }
}
