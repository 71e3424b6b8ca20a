import { Random } from '../../src/cli/simulator/random.ts';
import { until } from '../support/until.ts';
import { Audit } from './audit.ts';
import { checkDeliveries } from './checker/deliveries.ts';
import { checkHealth, stuckDeliveries } from './checker/health.ts';
import { checkOperators } from './checker/operators.ts';
import type { Violation } from './checker/records.ts';
import { BACKLOG_OLD_AFTER_MS, OPERATOR_SINKS, RECONCILE_EVERY_MS } from './config.ts';
import { kindsFor } from './faults/registry.ts';
import { buildRig, type Rig, type RigOptions } from './rig.ts';
import { awaitFlow, MAX_WAIT_MS, type Round, runRound, tidyUp } from './round.ts';

export interface CampaignOptions extends RigOptions {
  /** Traffic goes on until so many are acknowledged and the faults are over. */
  events: number;
  /** The faults of one round overlap. The next round begins when the gateway has come right. */
  rounds: string[][];
  /** How long the gateway may take to come right after a round, in place of a minute and a half. */
  patienceMs?: number;
  onRound?(round: Round, violations: Violation[]): void;
}

export type Report = Awaited<ReturnType<typeof runCampaign>>;

/** Each kind comes alone once, which gives its own recovery time. The rest come `overlap` at a time. */
export function planRounds(
  plan: Pick<RigOptions, 'seed' | 'store'> & { faults: number; overlap: number; kinds?: string[] },
) {
  const random = new Random(`${plan.seed}/rounds`);
  const kinds = kindsFor(plan.store).filter((kind) => plan.kinds?.includes(kind) ?? true);
  const deck: string[] = [];
  const draw = () => {
    if (deck.length === 0) deck.push(...kinds);
    return deck.splice(random.below(deck.length), 1)[0];
  };
  const faults = Array.from({ length: kinds.length > 0 ? plan.faults : 0 }, draw);
  const rounds = faults.splice(0, kinds.length).map((kind) => [kind]);
  while (faults.length > 0) rounds.push(faults.splice(0, plan.overlap));
  return rounds;
}

async function drive(rig: Rig, options: CampaignOptions, rounds: Round[], audit: Audit): Promise<void> {
  const { traffic, admin } = rig;
  await awaitFlow(rig, 0, 'the start');
  for (const [index, kinds] of options.rounds.entries()) {
    const round = await runRound(rig, kinds, `${options.seed}/round/${index}`);
    await tidyUp(rig);
    // A change without a webhook is left for the next audit, until a reconciliation has had its turn.
    const finishedBy = performance.now() - 2 * RECONCILE_EVERY_MS;
    const isLast = index === options.rounds.length - 1;
    const violations = isLast || rig.isPlain ? [] : await audit.run(finishedBy, kinds.join(', '));
    rounds.push(round);
    options.onRound?.(round, violations);
  }
  while (traffic.acknowledged < options.events) {
    const before = traffic.acknowledged;
    await until('an acknowledgement', () => traffic.acknowledged > before, MAX_WAIT_MS);
  }
  await traffic.finish();
  if (!rig.isPlain) {
    await admin.reconcile();
    await audit.run(performance.now(), 'the last event');
  }
  await until('the outboxes to drain', rig.isDrained, MAX_WAIT_MS);
  // A refusal may have been written down only after the last round.
  await tidyUp(rig);
  await until('the replays to drain', rig.isDrained, MAX_WAIT_MS);
}

async function judge(rig: Rig, audit: Audit) {
  const { traffic, admin, outages, restores } = rig;
  const sinks = await rig.records();
  const { tallies, violations } = checkDeliveries(traffic.events, sinks, restores);
  const ofOperators = sinks.filter(({ name }) => OPERATOR_SINKS.includes(name));
  const seen = { allClears: admin.allClears, outages, restores, backlogOldAfterMs: BACKLOG_OLD_AFTER_MS };
  const troubles = [...admin.troubles, ...stuckDeliveries(traffic.events, sinks, seen)];
  const [known, timed] = [false, true].map((isTimed) =>
    checkHealth(
      troubles.filter(({ showsAfterMs }) => isTimed === (showsAfterMs !== undefined)),
      seen,
    ),
  );
  const bookings = rig.isPlain ? [] : audit.unblamed(performance.now());
  const withdrawals = ofOperators.flatMap(({ taken }) => taken.filter(({ isWithdrawn }) => isWithdrawn));
  return {
    tallies,
    bookings: bookings.length,
    withdrawals: new Set(withdrawals.map(({ id }) => id)).size,
    allClears: admin.allClears.length,
    troubles: known.overdue + timed.overdue,
    violations: [
      ...violations,
      ...audit.violations,
      ...checkOperators(bookings, ofOperators, rig.district),
      ...known.violations,
    ],
    /** These depend on the machine's speed. */
    lateWarnings: timed.violations,
  };
}

/** A test passes its `onTestFinished`, so that nothing outlives it even if it runs out of time. */
export async function runCampaign(options: CampaignOptions, onFinished?: (cleanUp: () => Promise<void>) => void) {
  const releases: (() => unknown)[] = [];
  async function cleanUp() {
    while (releases.length > 0) await releases.pop()?.();
  }
  onFinished?.(cleanUp);
  const start = performance.now();
  try {
    const rig = await buildRig(options, releases);
    const { traffic, front, nodes } = rig;
    const rounds: Round[] = [];
    const audit = new Audit(rig, options.patienceMs ?? MAX_WAIT_MS);
    const mishaps = await drive(rig, options, rounds, audit).then(
      () => [],
      (error: Error) => [[error.message, error.cause].filter(Boolean).join(': ')],
    );
    const { violations, ...findings } = await judge(rig, audit);
    const needsAHand = (detail: string): Violation => ({ rule: 'needs a hand', detail });
    return {
      store: options.store,
      seconds: (performance.now() - start) / 1000,
      isMounted: rig.disk.isMounted,
      acknowledged: traffic.acknowledged,
      unacknowledged: traffic.webhooks.size - traffic.acknowledged,
      statuses: front.statuses,
      slowestAnswerMs: front.slowestMs,
      hasFaults: options.rounds.length > 0,
      rounds,
      ...findings,
      violations: [...[...mishaps, ...nodes.flatMap((node) => node.mishaps)].map(needsAHand), ...violations],
      complaints: Object.fromEntries(nodes.map(({ name, complaints }) => [name, complaints])),
    };
  } finally {
    await cleanUp();
  }
}
