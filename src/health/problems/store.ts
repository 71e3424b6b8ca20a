import type { AlarmData } from '../../events/gateway-data.ts';
import { HOUR_MS } from '../../platform/time-units.ts';
import { REFUSE_ABOVE } from '../../store/memory-budget.ts';
import { readRefusals } from '../../store/monitoring/refusals.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

/** With the default threshold of 85%, an alarm clears when usage falls below 80%, where shedding keeps it. */
const CLEAR_AT_SHARE = 80 / 85;

export async function storeLoss({ identity }: HealthDependencies): Promise<Problem[]> {
  const loss = await identity.loss();
  return loss ? [{ code: 'store_lost', since: loss.foundAt }] : [];
}

export async function memoryProblems(
  { redis, store, settings }: HealthDependencies,
  open: AlarmData[],
): Promise<Problem[]> {
  const { usedBytes, limitBytes } = await redis.memory();
  const percent = limitBytes ? (100 * usedBytes) / limitBytes : 0;
  const isRaised = open.some(({ alarm }) => alarm === 'store_nearly_full');
  const threshold = settings.alarms.storeFullPercent * (isRaised ? CLEAR_AT_SHARE : 1);
  if (percent <= threshold) return [];
  const problem: Problem = { code: 'store_nearly_full', count: Math.round(percent) };
  if (percent <= 100 * REFUSE_ABOVE.new) return [problem];
  // Only a receiver knows what fills the store, and tells it when it refuses a webhook.
  const refusal = (await readRefusals(store)).find(({ cause }) => cause === 'store-full');
  const isRecent = refusal && Date.parse(refusal.at) > Date.now() - HOUR_MS;
  return [{ ...problem, stopsEvents: true, reason: isRecent ? refusal.detail : undefined }];
}
