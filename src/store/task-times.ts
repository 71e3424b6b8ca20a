// BullMQ stores its waits as points in time. After the clock is set back by an hour, a dead worker would keep its
// tasks for that hour, and a retry or a timer would come an hour late.

import type { Queue } from 'bullmq';
import { MINUTE_MS } from '../platform/time-units.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';
import { LOCK_MS } from './task-worker.ts';

/** The clocks of two nodes may differ by this much without either correcting the other's times. */
export const CLOCK_TOLERANCE_MS = MINUTE_MS;

const shortenLocks = script(
  'frees',
  `local function shorten(key)
  if call('PEXPIRETIME', key) > now + ${LOCK_MS} + 1000 then call('PEXPIRE', key, ${LOCK_MS}) end
end
-- While this key lives, no worker looks for jobs whose lock has ended.
shorten(input.queue .. 'stalled-check')
for _, job in ipairs(call('LRANGE', input.queue .. 'active', 0, -1)) do shorten(input.queue .. job .. ':lock') end`,
);

/** Ends the waits that began at a time which is still to come. Tasks find out for themselves what is due. */
export async function endWaitsFromTheFuture(queue: Queue, store: Store): Promise<void> {
  await store.run(shortenLocks, { queue: queue.toKey('') });
  for (const job of await queue.getDelayed()) {
    // A job may be gone by the time that its id is looked up. Schedules are corrected as a whole.
    if (!job || job.repeatJobKey) continue;
    if (Math.max(job.timestamp, job.processedOn ?? 0) > Date.now() + CLOCK_TOLERANCE_MS) await job.promote();
  }
}
