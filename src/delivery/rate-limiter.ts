/** Recent sends in groups, oldest first: `[time of the group's last send, number of sends]`. */
export type SendLog = [number, number][];

/** Sends within this fraction of the period are counted as one group, which keeps the log short. */
const RESOLUTION = 1 / 32;

/** A sliding window: no period of `per` ever holds more than `max` sends. */
export class RateLimiter {
  constructor(
    private readonly limit: { max: number; per: number },
    public sends: SendLog = [],
  ) {}

  allowance(now: number): number {
    // A send from the future was made before the clock was set back, and must not count for longer than one period.
    for (const group of this.sends) group[0] = Math.min(group[0], now);
    this.sends = this.sends.filter(([at]) => at + this.limit.per > now);
    return Math.max(0, this.limit.max - this.sends.reduce((sum, [, count]) => sum + count, 0));
  }

  /** How long until the allowance grows. */
  waitMs(now: number): number {
    return this.allowance(now) > 0 ? 0 : (this.sends[0]?.[0] ?? now) + this.limit.per - now;
  }

  record(now: number, count: number): void {
    const slotOf = (at: number) => Math.floor(at / (this.limit.per * RESOLUTION));
    const last = this.sends.at(-1);
    if (last && slotOf(last[0]) === slotOf(now)) this.sends[this.sends.length - 1] = [now, last[1] + count];
    else this.sends.push([now, count]);
  }
}
