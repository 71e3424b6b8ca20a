/** Doubles from one second up to `longestMs`. Jitter takes off up to half, so that retries do not come in step. */
export function backoffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, 1000 * 2 ** (failures - 1)) * (1 - Math.random() / 2);
}

/** A receiver's `Retry-After` is obeyed up to this, in case it is a mistake. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;

export function atLeastRetryAfter(waitMs: number, retryAfterMs = 0): number {
  return Math.max(waitMs, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
}
