import type { AlarmData } from '../../events/gateway-data.ts';
import { bookingProblems, confirmationProblems } from './bookings.ts';
import type { HealthDependencies } from './dependencies.ts';
import { daysWithoutTrips, feedProblems } from './feeds.ts';
import { overdueJobs } from './jobs.ts';
import { nodeProblems } from './nodes.ts';
import { orUnknown, type Problem } from './problem.ts';
import { recipientProblems, sinkProblems } from './sinks.ts';
import { sourceProblems } from './sources.ts';
import { memoryProblems, storeLoss } from './store.ts';

/** All that the present state shows to be wrong. `open` are the alarms that have had no all-clear yet. */
export async function findProblems(
  dependencies: HealthDependencies,
  now: number,
  open: AlarmData[],
): Promise<Problem[]> {
  const found = await Promise.all([
    nodeProblems(dependencies),
    orUnknown(storeLoss(dependencies), 'store_lost'),
    memoryProblems(dependencies, open),
    sourceProblems(dependencies, now),
    bookingProblems(dependencies),
    confirmationProblems(dependencies, now),
    sinkProblems(dependencies, now),
    orUnknown(recipientProblems(dependencies), 'recipient_refused'),
    feedProblems(dependencies, now),
    orUnknown(daysWithoutTrips(dependencies, now), 'feed_without_trips'),
    orUnknown(overdueJobs(dependencies, now), 'job_overdue'),
  ]);
  return found.flat();
}
