import { DAY_MS } from '../../platform/time-units.ts';
import { Documents } from '../documents.ts';
import type { Store } from '../store.ts';

/** Long enough to outlast a weekend with a holiday. */
const REPORTED_FOR_MS = 7 * DAY_MS;

export interface StoreLoss {
  /** When it was noticed, in milliseconds. */
  foundAt: number;
}

const lossIn = (store: Store) => new Documents<StoreLoss>(store, 'store');

export async function recordStoreLoss(store: Store): Promise<void> {
  await lossIn(store).write('loss', { foundAt: await store.now() });
}

/** The loss of a store or of its newest writes, until an administrator has acknowledged it or a week has passed. */
export async function readStoreLoss(store: Store): Promise<StoreLoss | undefined> {
  const [loss, now] = await Promise.all([lossIn(store).read('loss'), store.now()]);
  return loss && now < loss.foundAt + REPORTED_FOR_MS ? loss : undefined;
}

export function acknowledgeStoreLoss(store: Store): Promise<void> {
  return lossIn(store).remove('loss');
}
