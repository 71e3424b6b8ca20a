import type { FlowParts } from '../intake/flow.ts';
import type { RideLookUps } from '../rides/look-ups.ts';
import type { MemoryBudget } from '../store/memory-budget.ts';

export interface ReconcileParts extends FlowParts {
  rides: RideLookUps;
  budget: MemoryBudget;
}

export function mailSinksOf({ settings }: ReconcileParts): string[] {
  return Object.keys(settings.sinks).filter((sink) => settings.sinks[sink]?.type === 'email');
}
