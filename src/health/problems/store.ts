import type { AlarmData } from '../../events/gateway-data.ts';
import { readStoreLoss } from '../../store/monitoring/store-loss.ts';
import type { Store } from '../../store/store.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

/** With the default threshold of 85%, an alarm clears when usage falls below 80%, where shedding keeps it. */
const CLEAR_AT_SHARE = 80 / 85;

export async function storeLoss(store: Store): Promise<Problem[]> {
  const loss = await readStoreLoss(store);
  return loss ? [{ code: 'store_lost', since: loss.foundAt }] : [];
}

export async function memoryProblems({ redis, settings }: HealthDependencies, open: AlarmData[]): Promise<Problem[]> {
  const { usedBytes, limitBytes } = await redis.memory();
  const percent = limitBytes ? (100 * usedBytes) / limitBytes : 0;
  const isRaised = open.some(({ alarm }) => alarm === 'store_nearly_full');
  const threshold = settings.alarms.storeFullPercent * (isRaised ? CLEAR_AT_SHARE : 1);
  return percent > threshold ? [{ code: 'store_nearly_full', count: Math.round(percent) }] : [];
}
