import type { PlannedDelivery } from '../../events/planned-delivery.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { ReplayPlan } from '../../routing/plan-replay.ts';
import { NO_BOOKING, readBookings, type StoredBooking } from '../../store/bookings/stored-booking.ts';
import type { Write } from '../../store/commit.ts';
import type { Committer } from '../../store/committer.ts';
import { Selection } from '../../store/selection.ts';
import type { Store } from '../../store/store.ts';
import { newRepeatId } from '../repair.ts';

const STORE_TIMEOUT_MS = 30_000;

export interface Tally {
  sink: string;
  queued: number;
  /** Not sent, because the sink has a newer state of the booking. */
  skipped: number;
  dismissed: number;
  /** Of those queued: the sink asks for personal data, which is no longer stored or never was. */
  withoutPersonalData?: number;
}

export interface Step {
  /** Its name in a preview. */
  item: string;
  orderingKey: string;
  isBooking: boolean;
  plan?(booking: StoredBooking): ReplayPlan;
  lacksPersonalData?(delivery: PlannedDelivery): boolean;
  dequeue?: { sink: string; ref: string };
  /** The delivery is only removed from its queue. */
  isDismissal?: boolean;
  /** It has never been sent, so it is no replay. */
  isMove?: boolean;
}

function dequeueWithJournal({ dequeue, isMove, isDismissal }: Step, plan: ReplayPlan | undefined): Write['dequeue'] {
  if (!dequeue) return undefined;
  const { sink } = dequeue;
  if (isDismissal) return { ...dequeue, journal: { kind: 'dismissed', sink } };
  const [delivery] = plan?.deliveries ?? [];
  if (!delivery) return { ...dequeue, journal: { kind: 'skipped', sink, reason: coded('overtaken') } };
  return isMove ? { ...dequeue, journal: { kind: 'moved', sink, to: delivery.sink } } : dequeue;
}

const COUNTS = ['queued', 'skipped', 'dismissed', 'withoutPersonalData'] as const;
type Outcome = [count: (typeof COUNTS)[number], sink: string];

function outcomesOf({ dequeue, isDismissal, lacksPersonalData }: Step, plan: ReplayPlan | undefined): Outcome[] {
  const outcomes = (plan?.skipped ?? []).map((sink): Outcome => ['skipped', sink]);
  for (const delivery of plan?.deliveries ?? []) {
    outcomes.push(['queued', delivery.sink]);
    if (lacksPersonalData?.(delivery)) outcomes.push(['withoutPersonalData', delivery.sink]);
  }
  if (isDismissal && dequeue) outcomes.push(['dismissed', dequeue.sink]);
  return outcomes;
}

const asTexts = (outcomes: Outcome[]) => outcomes.map((outcome) => outcome.join(' '));

/** By item, the sinks that a preview showed for it. It reads the details that `ReplayRun` notes. */
export function previewedSinks(items: ReadonlyMap<string, string>): Map<string, string[]> {
  return new Map([...items].map(([item, sinks]) => [item, sinks.split(' ')]));
}

/** Carries out the steps of one replay, or for a dry run's selection only counts what they would do. */
export class ReplayRun {
  readonly #repeat = newRepeatId();
  /** For a dry run: the bookings as they would be by now. */
  readonly #simulated = new Map<string, StoredBooking>();

  constructor(
    private readonly deps: { store: Store; committer: Committer },
    private readonly selection = new Selection(),
    private readonly onProgress?: (done: number) => void,
  ) {}

  get tallies(): Tally[] {
    const tallies = new Map<string, Tally>();
    for (const [outcome, times] of this.selection.outcomes) {
      const [count, sink] = outcome.split(' ') as Outcome;
      if (!COUNTS.includes(count)) continue;
      tallies.set(sink, { ...(tallies.get(sink) ?? { sink, queued: 0, skipped: 0, dismissed: 0 }), [count]: times });
    }
    return [...tallies.values()].sort((one, other) => one.sink.localeCompare(other.sink));
  }

  /** Steps of one booking take effect in the order given. The next ones are read while the last are being written. */
  async takeAll(walks: AsyncIterable<Step[]>[]): Promise<void> {
    for (const walk of walks) {
      const chunks = walk[Symbol.asyncIterator]();
      for (let chunk = await chunks.next(); !chunk.done; )
        [chunk] = await Promise.all([chunks.next(), this.#take(chunk.value)]);
    }
  }

  async #take(steps: Step[]): Promise<void> {
    if (this.selection.isDryRun) await this.#simulate(steps);
    else await Promise.all(steps.map((step) => this.#commit(step)));
    this.onProgress?.(this.tallies.reduce((sum, tally) => sum + tally.queued + tally.skipped + tally.dismissed, 0));
  }

  async #commit(step: Step): Promise<void> {
    let plan: ReplayPlan | undefined;
    const decide = (booking: StoredBooking): Write | undefined => {
      plan = step.plan?.(booking);
      if (!step.dequeue && !plan?.deliveries.length && !plan?.skipped.length) return undefined;
      const next = { ...booking, ...plan?.booking, version: booking.version + 1 };
      const replay = step.isMove ? {} : { replay: true as const, repeat: this.#repeat };
      return {
        booking: plan && booking.version > 0 ? next : undefined,
        claim: this.selection.claim(step.item, asTexts(outcomesOf(step, plan))),
        dequeue: dequeueWithJournal(step, plan),
        deliveries: plan?.deliveries.map(({ sink, ...delivery }) => ({
          sink,
          ref: { ...delivery, ...replay, orderingKey: step.orderingKey },
          journal: { kind: 'queued', sink, cause: 'replay' },
        })),
      };
    };
    const change = { orderingKey: step.isBooking ? step.orderingKey : undefined, decide };
    if ((await this.deps.committer.submit(change, STORE_TIMEOUT_MS)) === 'written') this.#count(step, plan);
  }

  async #simulate(steps: Step[]): Promise<void> {
    const orderingKeys = steps
      .filter(({ orderingKey, isBooking }) => isBooking && !this.#simulated.has(orderingKey))
      .map(({ orderingKey }) => orderingKey);
    const read = await readBookings(this.deps.store, orderingKeys);
    const stored = new Map(orderingKeys.map((orderingKey, index) => [orderingKey, read[index]]));
    for (const step of steps) {
      const booking = this.#simulated.get(step.orderingKey) ?? stored.get(step.orderingKey) ?? NO_BOOKING;
      const plan = step.plan?.(booking);
      if (plan && (booking.version > 1 || booking.lastStamp))
        this.#simulated.set(step.orderingKey, { ...booking, ...plan.booking });
      this.#count(step, plan);
    }
  }

  #count(step: Step, plan: ReplayPlan | undefined): void {
    const outcomes = outcomesOf(step, plan);
    const sinks = new Set(outcomes.map(([, sink]) => sink));
    if (sinks.size > 0) this.selection.note(step.item, [...sinks].join(' '), asTexts(outcomes));
  }
}
