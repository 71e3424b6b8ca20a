import { localDate } from '../events/local-time.ts';
import { expirePersonalData } from './expire-personal-data.ts';
import { removeEvents } from './remove-events.ts';
import { forgetRidesBefore } from './rides.ts';
import type { Store } from './store.ts';
import { DAYS_NEEDED_AFTER_RIDE } from './stored-booking.ts';

export interface Retention {
  retention: number;
  personalDataRetention: number;
  sources: Record<string, unknown>;
}

/** Removes what has outlived its retention. Any number of nodes may do so at once. */
export async function applyRetention(store: Store, settings: Retention, signal: AbortSignal): Promise<void> {
  const retentionMs = settings.retention;
  await expirePersonalData(store, settings.personalDataRetention);
  let step = { position: 0, isDone: false };
  while (!step.isDone && !signal.aborted) {
    step = await removeEvents(store, { after: step.position, retentionMs, early: false });
  }
  const oldestDate = localDate(Date.now() - retentionMs, -DAYS_NEEDED_AFTER_RIDE);
  await Promise.all(Object.keys(settings.sources).map((source) => forgetRidesBefore(store, source, oldestDate)));
}
