import { readState, type SourceState } from '../../bookings/reconcile/state.ts';
import type { ReconciliationStatus } from '../../bookings/reconcile/status.ts';
import { coded } from '../../events/wording/reasons.ts';
import { deprecations, readApiWaits } from '../../intake/api-for.ts';
import { stopAttempts } from '../../timetable/rides/shared-stops.ts';
import type { HealthDependencies } from './dependencies.ts';
import { orUnknown, type Problem } from './problem.ts';

const MAX_BOOKINGS_NAMED = 10;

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

function* ofReconciliation(
  name: string,
  { failing, webhooksMissing }: ReconciliationStatus,
  state: SourceState,
): Generator<Problem> {
  const code = 'reconciliation_failing';
  const [failure] = Object.values(state.failures);
  // The status has only a failure that has lasted. Until then it is no less true that nothing is compared.
  if (failing) yield { code, name, since: failing.since, reason: failing.codedReason };
  else if (failure) yield { code, name, since: failure.since, reason: failure.reason, mayPass: true };
  else yield* leftUndecided(name, state);
  if (webhooksMissing) yield { code: 'webhooks_missing', name, ...webhooksMissing };
}

async function reconciliationProblems({ store, reconciler }: HealthDependencies, name: string): Promise<Problem[]> {
  if (!reconciler.sources.has(name)) return [];
  const [status, state] = await Promise.all([reconciler.status(name), readState(store, name)]);
  return status && state ? [...ofReconciliation(name, status, state)] : [];
}

export async function sourceProblems(dependencies: HealthDependencies, now: number): Promise<Problem[]> {
  const { store, settings } = dependencies;
  const [waits, deprecated, stopFetches] = await Promise.all([
    readApiWaits(store),
    deprecations(store).readAll(),
    stopAttempts(store).readAll(),
  ]);
  const ofSource = Object.entries(settings.sources).map(async ([name, source]) => {
    const problems = await orUnknown(reconciliationProblems(dependencies, name), 'reconciliation_failing', name);
    if (source.secret.length === 0) problems.push({ code: 'no_secret', name });
    if (!('api' in source && source.api)) return problems;

    const wait = waits.find((each) => each.source === name);
    if (wait) problems.push({ code: 'api_retrying', name, since: wait.since });
    const deprecation = deprecated.get(name);
    if (deprecation && now - deprecation.seenAt < settings.alarms.deprecationQuietAfter)
      problems.push({
        code: 'api_deprecated',
        name,
        since: deprecation.seenAt,
        reason: deprecation.detail || undefined,
      });
    const stops = stopFetches.get(name);
    if (stops?.failing && stops.api === source.api.url)
      problems.push({ code: 'stops_failing', name, ...stops.failing });
    return problems;
  });
  return (await Promise.all(ofSource)).flat();
}
