import { readState, type SourceState } from '../../bookings/reconcile/state.ts';
import { ATTENTION, type Attention } from '../../events/booking.ts';
import { coded } from '../../events/wording/reasons.ts';
import { readApiWaits } from '../../intake/api-for.ts';
import { readAttention } from '../../store/bookings/attention.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

const MAX_BOOKINGS_NAMED = 10;

const ATTENTION_CODES: Record<Attention, Problem['code']> = {
  unassigned: 'booking_unassigned',
  'in-doubt': 'booking_in_doubt',
  misplaced: 'bookings_misplaced',
};

/** What runs that have succeeded had to leave open. Missing bookings are on the list of those in doubt. */
function* leftUndecided(name: string, { runs, doubts }: SourceState): Generator<Problem> {
  const complete = runs.filter(({ error }) => !error);
  // A narrow run says nothing about the later days.
  for (const run of [complete[0], complete.find(({ window }) => window === 'wide')]) {
    const count = run ? run.malformed.count + run.unknownStatus.count : 0;
    if (!run || count === 0) continue;
    const ids = [...run.malformed.ids, ...run.unknownStatus.ids].slice(0, MAX_BOOKINGS_NAMED);
    yield {
      code: 'bookings_unreadable',
      name,
      count,
      ids,
      reason: coded('items_unreadable', { causes: run.codedCauses ?? run.causes }),
    };
    break;
  }
  const ids = doubts.slice(0, MAX_BOOKINGS_NAMED).map(([id]) => id);
  if (ids.length > 0) yield { code: 'bookings_maybe_reopened', name, count: doubts.length, ids };
}

async function reconciliationProblems({ store, reconciler }: HealthDependencies, name: string): Promise<Problem[]> {
  if (!reconciler.sources.has(name)) return [];
  const [status, state] = await Promise.all([reconciler.status(name), readState(store, name)]);
  if (!state) return [];
  // The alarm waits for a failure to last. Until then it is no less true that nothing is compared.
  const lasting = status?.failing && { since: status.failing.since, reason: status.failing.codedReason };
  const failure = lasting ?? Object.values(state.failures)[0];
  if (failure) return [{ code: 'reconciliation_failing', name, since: failure.since, reason: failure.reason }];
  return [...leftUndecided(name, state)];
}

export async function sourceProblems(dependencies: HealthDependencies): Promise<Problem[]> {
  const { store, settings } = dependencies;
  const waits = await readApiWaits(store);
  const ofSource = Object.entries(settings.sources).map(async ([name, { secret }]) => {
    const problems = await reconciliationProblems(dependencies, name);
    if (secret.length === 0) problems.push({ code: 'no_secret', name });
    const wait = waits.find(({ source }) => source === name);
    if (wait) problems.push({ code: 'api_retrying', name, since: wait.since });
    for (const list of ATTENTION) {
      const bookings = await readAttention(store, list, name, MAX_BOOKINGS_NAMED);
      if (bookings.count > 0) problems.push({ code: ATTENTION_CODES[list], name, ...bookings });
    }
    return problems;
  });
  return (await Promise.all(ofSource)).flat();
}
