import { type Finding, failed, ok, warning } from './check.ts';

/** Senders' signatures are refused beyond 300 s, and a delivery needs some of that for its way. */
const FAIL_BEYOND_MS = 240_000;
const WARN_BEYOND_MS = 30_000;

/** `read` gives the other side's time, which was taken at some point during the call. */
export async function compareClock(other: string, read: () => Promise<number>): Promise<Finding> {
  const before = Date.now();
  const theirs = await read();
  if (Number.isNaN(theirs)) return warning(`${other} does not tell its time. Make sure that this machine uses NTP.`);
  const aheadMs = Math.min(Math.max(theirs, before), Date.now()) - theirs;
  if (Math.abs(aheadMs) <= WARN_BEYOND_MS) return ok(`The clock agrees with ${other}.`);
  const how = `${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? 'ahead of' : 'behind'}`;
  return (Math.abs(aheadMs) > FAIL_BEYOND_MS ? failed : warning)(
    `This machine's clock is ${how} ${other}; a clock that is 300 s off refuses every webhook. Turn on NTP (timedatectl set-ntp true) where the time is wrong.`,
  );
}
