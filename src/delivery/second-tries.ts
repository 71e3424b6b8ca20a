import type { Rules } from '../routing/rules.ts';
import type { Committer } from '../store/committer.ts';
import { readSecondTries, removeSecondTries } from '../store/outbox/second-tries.ts';
import type { Store } from '../store/store.ts';
import { ReplayRun, type Step } from './replay/replay-run.ts';
import { dequeueSteps } from './replay/steps.ts';

const MAX_PER_RUN = 50_000;

/** The mark keeps a second refusal from earning a third try. */
function markedAsSecondTry({ plan, ...step }: Step): Step {
  if (!plan) return step;
  return {
    ...step,
    plan(booking) {
      const planned = plan(booking);
      return { ...planned, deliveries: planned.deliveries.map((delivery) => ({ ...delivery, secondTry: true })) };
    },
  };
}

/**
 * Queues the dead letters whose second try is due (see store/outbox/second-tries.ts). It is a replay of just those,
 * so one that a newer event of its booking has overtaken is skipped. If it is cut short, it can safely run again.
 */
export async function queueSecondTries(store: Store, committer: Committer, rules: Rules, sink: string): Promise<void> {
  const due = new Set(await readSecondTries(store, sink, MAX_PER_RUN));
  if (due.size === 0) return;
  async function* dueSteps() {
    const scope = { store, rules, filter: {}, wants: () => true };
    for await (const steps of dequeueSteps(scope, { from: sink, kinds: ['dead'], to: sink })) {
      yield steps.filter(({ dequeue }) => dequeue && due.has(dequeue.ref)).map(markedAsSecondTry);
    }
  }
  await new ReplayRun({ store, committer }).takeAll([dueSteps()]);
  await removeSecondTries(store, sink, [...due]);
}
