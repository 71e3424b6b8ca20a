import { isStillAsked } from '../../routing/confirmations.ts';
import { type Deadline, readMissedDeadlines } from '../../store/bookings/deadlines.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

const MAX_BOOKINGS_NAMED = 10;

type Dependencies = Pick<HealthDependencies, 'store' | 'rules' | 'settings'>;

/** For each source that has any: the confirmations that are overdue or were declined, the soonest ride first. */
export async function missingConfirmations({ store, rules, settings }: Dependencies, now: number) {
  if (rules.confirming.length === 0) return [];
  const all = (await readMissedDeadlines(store, now)).filter(({ operator }) => isStillAsked(operator, rules));
  return Object.keys(settings.sources)
    .map((source) => ({ source, missing: all.filter((each) => each.source === source) }))
    .filter(({ missing }) => missing.length > 0);
}

export const earliestOf = (missing: Deadline[]) => missing.reduce((time, { since }) => Math.min(time, since), Infinity);

export async function confirmationProblems(dependencies: Dependencies, now: number): Promise<Problem[]> {
  return (await missingConfirmations(dependencies, now)).map(({ source, missing }) => ({
    code: 'booking_unconfirmed',
    name: source,
    since: earliestOf(missing),
    count: missing.length,
    ids: [...new Set(missing.map(({ subject }) => subject))].slice(0, MAX_BOOKINGS_NAMED),
  }));
}
