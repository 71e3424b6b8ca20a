import { z } from 'zod';
import type { AlarmData } from '../events/gateway-data.ts';
import { liveNodes } from '../store/monitoring/nodes.ts';
import type { Alarms } from './alarms/alarms.ts';
import { confirmationProblems } from './problems/confirmations.ts';
import type { HealthDependencies } from './problems/dependencies.ts';
import { daysWithoutTrips, feedProblems } from './problems/feeds.ts';
import { overdueJobs } from './problems/jobs.ts';
import { nodeProblems, storeLoss } from './problems/nodes.ts';
import { type Problem, problemSchema, reported } from './problems/problem.ts';
import { recipientProblems, sinkProblems } from './problems/sinks.ts';
import { sourceProblems } from './problems/sources.ts';

export const healthSchema = z.object({
  verdict: z.enum(['ok', 'warning', 'failing']).describe('`failing`: events are not flowing somewhere.'),
  problems: z.array(problemSchema).describe('What the verdict rests on, the worst first.'),
});

function ofAlarm({ alarm, sink, route, source, since, count, reason, codedReason, ids }: AlarmData): Problem {
  return {
    code: alarm,
    name: sink ?? route ?? source,
    since: Date.parse(since),
    count,
    reason: codedReason ?? reason,
    ids,
  };
}

/** Where the present state and an alarm report the same problem, the alarm only fills in what the first lacks. */
function merged(problems: Problem[]): Problem[] {
  const byKey = new Map<string, Problem>();
  for (const problem of problems) {
    const key = `${problem.code}/${problem.name}`;
    const known = Object.entries(byKey.get(key) ?? {}).filter(([, value]) => value !== undefined);
    byKey.set(key, { ...problem, ...Object.fromEntries(known) });
  }
  return [...byKey.values()];
}

/**
 * The one list of what is wrong, for `status`, the dashboard, the metrics and `doctor`. It is read from the present
 * state, since an alarm is raised only after a delay and only by a worker. Alarms add what takes watching over time,
 * such as a source's silence, and count only while their fault lasts.
 */
export async function assessHealth(
  dependencies: HealthDependencies & { alarms: Alarms },
  { namesPeople = false } = {},
): Promise<z.output<typeof healthSchema>> {
  const { store, settings, alarms } = dependencies;
  const now = await store.now();
  const found = await Promise.all([
    liveNodes(store).then((nodes) => [...nodeProblems(nodes, settings.rulesVersion)]),
    storeLoss(store),
    sourceProblems(dependencies),
    confirmationProblems(dependencies, now),
    sinkProblems(dependencies),
    recipientProblems(dependencies),
    feedProblems(dependencies, now),
    daysWithoutTrips(dependencies, now),
    overdueJobs(dependencies, now),
    alarms.withLastingFault().then((open) => open.map(ofAlarm)),
  ]);
  const problems = merged(found.flat())
    .map((problem) => reported(namesPeople ? problem : { ...problem, recipients: undefined }))
    .sort((one, other) => Number(other.severity === 'failing') - Number(one.severity === 'failing'));
  return { verdict: problems[0]?.severity ?? 'ok', problems };
}
