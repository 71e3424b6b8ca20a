const PERIOD_MS = 60_000;
const MOST_FAILURES = 10;
const MOST_ADDRESSES = 100;

/** Counts wrong tokens by address, for a minute at a time. Past so many addresses, the others count as one. */
export class Throttle {
  readonly #failures = new Map<string, number>();
  #endsAt = 0;

  /** Zero if the address may try now. */
  secondsToWait(address: string): number {
    const isBarred = (this.#failures.get(this.#keyOf(address)) ?? 0) >= MOST_FAILURES;
    return isBarred ? Math.max(0, Math.ceil((this.#endsAt - Date.now()) / 1000)) : 0;
  }

  noteFailure(address: string): void {
    if (Date.now() >= this.#endsAt) {
      this.#failures.clear();
      this.#endsAt = Date.now() + PERIOD_MS;
    }
    const key = this.#keyOf(address);
    this.#failures.set(key, (this.#failures.get(key) ?? 0) + 1);
  }

  #keyOf(address: string): string {
    return this.#failures.has(address) || this.#failures.size < MOST_ADDRESSES ? address : 'others';
  }
}
