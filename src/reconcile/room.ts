import { UserError } from '../log/user-error.ts';
import type { ReconcileParts } from './parts.ts';

/** Above where shedding holds the store, and below where intake stops. */
const FULLEST_SHARE = 0.85;

/** A run can find its bookings again later, so it leaves the store's last room to the webhooks. */
export async function requireRoom({ redis }: ReconcileParts): Promise<void> {
  const { usedBytes, limitBytes } = await redis.memory();
  if (!limitBytes || usedBytes <= limitBytes * FULLEST_SHARE) return;
  throw new UserError('The store is nearly full. Mend the sink that is behind, or give Redis more memory.');
}
