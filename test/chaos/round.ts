import { setTimeout as sleep } from 'node:timers/promises';
import { Random } from '../../src/cli/simulator/random.ts';
import { until } from '../support/until.ts';
import { FAULTS } from './faults/registry.ts';
import type { Rig } from './rig.ts';

export const MAX_WAIT_MS = 90_000;
const ROUND_SPREAD_MS = 3000;

export interface Round {
  kinds: string[];
  /** From the end of its last fault until every sink had an event of a booking made after that. */
  recoveryMs: number;
}

export async function awaitFlow(rig: Rig, booking: number, after: string): Promise<void> {
  await until('flow', async () => (await rig.sinksBehind(booking)).length === 0, MAX_WAIT_MS).catch(async () => {
    throw new Error(`${(await rig.sinksBehind(booking)).join(', ')} did not flow after ${after}`);
  });
}

/** Runs the faults side by side, as far as their targets allow, and waits until all sinks flow again. */
export async function runRound(rig: Rig, kinds: string[], seed: string): Promise<Round> {
  const lastOn = new Map<object, Promise<unknown>>();
  const gateway = new Set<object>([rig.store, ...rig.nodes]);
  let latest = { at: 0, booking: 0 };
  const results = await Promise.allSettled(
    kinds.map(async (kind, index) => {
      const random = new Random(`${seed}/${index}`);
      await sleep(random.below(kinds.length > 1 ? ROUND_SPREAD_MS : 300));
      const { targets, run, afterwards } = FAULTS[kind].plan(rig, random);
      let isMarked = false;
      const mark = () => {
        if (!isMarked) latest = { at: performance.now(), booking: rig.traffic.bookings };
        isMarked = true;
      };
      const running = Promise.all(targets.map((target) => lastOn.get(target))).then(async () => {
        const from = performance.now();
        await run(mark);
        if (targets.some((target) => gateway.has(target))) rig.outages.push({ from, until: performance.now() });
      });
      for (const target of targets) lastOn.set(target, running);
      await running;
      await afterwards?.();
      mark();
    }),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  await awaitFlow(rig, latest.booking, kinds.join(', '));
  return { kinds, recoveryMs: performance.now() - latest.at };
}

/** The sinks had to flow while single events were failing or dead. Now they take those too, and dead ones are replayed. */
export async function tidyUp(rig: Rig): Promise<void> {
  const { admin, traffic, remotes } = rig;
  for (const { inbox } of Object.values(remotes)) inbox.singledOut.clear();
  traffic.resendFailed();
  await until('word of the timetable to arrive', () => traffic.isTimetableAnnounced, MAX_WAIT_MS);
  if ((await rig.noteDeadLetters()) === 0) return;
  await admin.during('there was a dead letter', undefined);
  await admin.post('/replay', { dead: true });
}
