import { dueLists } from '../../bookings/ride-lists/due-lists.ts';
import { localDate } from '../../events/calendar.ts';
import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Reason } from '../../platform/reason.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { liveNodes } from '../../store/monitoring/nodes.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

const OVERDUE_AFTER_MS = 15 * MINUTE_MS;
/** A slow download may take this long before it fails. */
const DOWNLOAD_MS = 30 * MINUTE_MS;

interface Job {
  dueAt: number;
  reason: Reason;
}

async function reconciliations({ reconciler }: HealthDependencies): Promise<Job[]> {
  const jobs = [...reconciler.sources].map(async ([source, { every }]) => {
    const { lastRun, failing, waitsForFeedUntil = 0 } = (await reconciler.status(source)) ?? {};
    // A failing one pauses on purpose, and is a problem of its own.
    if (failing) return [];
    const dueAt = lastRun ? lastRun.finishedAt + every : waitsForFeedUntil;
    return { dueAt, reason: coded('reconciliation_late', { source }) };
  });
  return (await Promise.all(jobs)).flat();
}

async function rideLists({ store, settings }: HealthDependencies, now: number): Promise<Job[]> {
  const sources = [...Object.keys(settings.sources), GATEWAY_SOURCE];
  const due = await Promise.all(sources.map((source) => dueLists(store, source).readAll()));
  return due
    .flatMap((lists) => [...lists.values()])
    .filter(({ date }) => date >= localDate(now))
    .map(({ dueAt, date }) => ({ dueAt, reason: coded('list_late', { date }) }));
}

async function fetches({ feeds }: HealthDependencies): Promise<Job[]> {
  const jobs = feeds.schedules.map(async ({ key: sink, repeat }) => {
    const { lastFetch, failing } = await feeds.status(sink);
    if (failing || !('every' in repeat)) return [];
    return { dueAt: (lastFetch?.at ?? 0) + repeat.every + DOWNLOAD_MS, reason: coded('fetch_late', { sink }) };
  });
  return (await Promise.all(jobs)).flat();
}

/** One problem for all, which names the job that has been due for longest. */
export async function overdueJobs(dependencies: HealthDependencies, now: number): Promise<Problem[]> {
  const workers = (await liveNodes(dependencies.store)).filter(({ roles }) => roles.includes('worker'));
  // A worker that has just started gets the usual time to catch up. Having none is a problem of its own.
  if (!workers.some(({ startedAt }) => Date.parse(startedAt) < now - OVERDUE_AFTER_MS)) return [];
  const [tasks, ...others] = await Promise.all([
    dependencies.tasks.dueTimes(),
    reconciliations(dependencies),
    rideLists(dependencies, now),
    fetches(dependencies),
  ]);
  const overdue = [
    ...others.flat(),
    ...tasks.map(({ task, dueAt }) => ({ dueAt, reason: coded('task_late', { task }) })),
  ]
    .filter(({ dueAt }) => dueAt < now - OVERDUE_AFTER_MS)
    .sort((a, b) => a.dueAt - b.dueAt);
  const [longest] = overdue;
  if (!longest) return [];
  return [{ code: 'job_overdue', count: overdue.length, reason: longest.reason }];
}
