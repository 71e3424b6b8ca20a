import * as z from 'zod';
import type { Alarms } from './alarms/alarms.ts';
import { type Problem, problemSchema, reported } from './problems/problem.ts';

export const healthSchema = z.object({
  verdict: z.enum(['ok', 'warning', 'failing']).describe('`failing`: events are not flowing somewhere.'),
  problems: z.array(problemSchema).describe('What the verdict rests on, the worst first.'),
});

/** Where the present state and an alarm report the same problem, the alarm only fills in what the first lacks. */
function merged(problems: Problem[]): Problem[] {
  const byKey = new Map<string, Problem>();
  for (const problem of problems) {
    const key = `${problem.code}/${problem.name}`;
    const known = Object.entries(byKey.get(key) ?? {}).filter(([, value]) => value !== undefined);
    byKey.set(key, { ...problem, ...Object.fromEntries(known) });
  }
  // That a sink is down says all there is to say about its failing deliveries.
  return [...byKey.values()].filter(({ code, name }) => code !== 'sink_failing' || !byKey.has(`sink_down/${name}`));
}

/**
 * The one list of what is wrong, for `status`, the dashboard, the metrics and `doctor`. It is read from the present
 * state, since an alarm is raised only after a delay and only by a worker. Alarms add what takes watching over time,
 * such as a source's silence, and count only while their fault lasts.
 */
export async function assessHealth(
  { alarms }: { alarms: Alarms },
  { namesPeople = false } = {},
): Promise<z.output<typeof healthSchema>> {
  const problems = merged(await alarms.problems())
    .map((problem) => reported(namesPeople ? problem : { ...problem, recipients: undefined }))
    .sort((one, other) => Number(other.severity === 'failing') - Number(one.severity === 'failing'));
  return { verdict: problems[0]?.severity ?? 'ok', problems };
}
