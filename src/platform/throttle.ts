import { MINUTE_MS } from './time-units.ts';

/**
 * A correct token of this length passes even while its address is blocked. It cannot be guessed at any rate, and
 * otherwise someone guessing from behind the same proxy could lock its owner out.
 */
export const UNGUESSABLE_LENGTH = 32;

const PERIOD_MS = MINUTE_MS;
const MAX_FAILURES = 10;
const MAX_ADDRESSES = 100;

/** Counts wrong tokens by address, for a minute at a time. Beyond `MAX_ADDRESSES`, new addresses share one count. */
export class Throttle {
  readonly #failures = new Map<string, number>();
  #endsAt = 0;

  /** Zero if the address may try now. */
  secondsToWait(address: string): number {
    const isBlocked = (this.#failures.get(this.#keyOf(address)) ?? 0) >= MAX_FAILURES;
    return isBlocked ? Math.max(0, Math.ceil((this.#endsAt - performance.now()) / 1000)) : 0;
  }

  noteFailure(address: string): void {
    if (performance.now() >= this.#endsAt) {
      this.#failures.clear();
      this.#endsAt = performance.now() + PERIOD_MS;
    }
    const key = this.#keyOf(address);
    this.#failures.set(key, (this.#failures.get(key) ?? 0) + 1);
  }

  #keyOf(address: string): string {
    return this.#failures.has(address) || this.#failures.size < MAX_ADDRESSES ? address : 'others';
  }
}
