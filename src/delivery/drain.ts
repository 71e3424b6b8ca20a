import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { WakeSignal } from '../platform/wake-signal.ts';
import type { Committer } from '../store/committer.ts';
import { decodeRef } from '../store/outbox/delivery-ref.ts';
import {
  type FetchReply,
  isSafeToSend,
  type Lease,
  type Settlement,
  settleAndFetch,
} from '../store/outbox/settle-and-fetch.ts';
import { isConnectionLost } from '../store/redis/failures.ts';
import type { RedisAccess } from '../store/redis/open-redis.ts';
import type { Store } from '../store/store.ts';
import { LOCK_MS } from '../store/tasks.ts';
import { type Attempt, attemptBatch, type ExpectsPersonalData } from './attempt.ts';
import { Calls } from './calls.ts';
import { CircuitBreaker, type FailureStreak } from './circuit-breaker.ts';
import { RateLimiter, type SendLog } from './rate-limiter.ts';
import { type RefusedRecipient, updateRefusedRecipients } from './refused-recipients.ts';
import { resendNewestEvents } from './repair.ts';
import { decideRetry, giveUpIfSuperseded } from './retry-policy.ts';
import type { SinkLog } from './sink-log.ts';
import type { CommonSinkSettings, Sink } from './sinks/sink.ts';
import { TripOrder } from './trip-order.ts';
import { type Item, Window } from './window.ts';

/** Nothing is sent on a lease older than this, so a worker that was frozen first learns whether it was replaced. */
const LEASE_MS = LOCK_MS / 2;
const RENEW_MS = 1000;
const STORE_RETRY_MS = 200;
const MIN_WINDOW = 100;
/** Under load, calls to the store are spaced this far apart. That fills whole batches, and leaves Redis time for intake. */
const BUSY_PACE_MS = 10;
const BUSY_FROM_ITEMS = 8;

/** What one drain stores for the next, under these names. */
interface SavedDrainState {
  trouble?: FailureStreak;
  sends?: SendLog;
  refusedRecipients?: RefusedRecipient[];
}

export function parseDrainState(saved = '{}'): SavedDrainState {
  return JSON.parse(saved);
}

export interface DrainOptions {
  name: string;
  settings: CommonSinkSettings;
  sink: Sink;
  expectsPersonalData?: ExpectsPersonalData;
  store: Store;
  committer: Committer;
  redis: Pick<RedisAccess, 'isReplicated'>;
  /** How long an empty drain waits for more. */
  lingerMs: number;
  log: SinkLog;
}

/**
 * Sends one sink's outbox until it is empty, the sink is paused or down, or another drain has taken over.
 * Each round settles the deliveries that have ended, which records their results in the store, and fetches the next.
 * While a call is in flight, it outlasts a pause or a cooldown, since the next drain could not begin before that ends.
 */
export class Drain {
  readonly #window: Window;
  readonly #wakeSignal = new WakeSignal();
  #lease: Lease = { token: 0, cursor: '0', requeues: 0, changes: 0 };
  #breaker = new CircuitBreaker(undefined);
  #limiter: RateLimiter | undefined;
  #refusedRecipients: RefusedRecipient[] = [];
  #savedState = '{}';
  #settlements: Settlement[] = [];
  #sink: Sink;
  readonly #calls = new Calls();
  readonly #tripOrder = new TripOrder();
  readonly #aborting = new AbortController();
  #leaseEnds = 0;
  #status: FetchReply['status'] = 'ok';
  #isStopping = false;

  constructor(private readonly options: DrainOptions) {
    const { batchSize, concurrency, keepsOrder = false } = options.sink;
    this.#sink = options.sink;
    this.#window = new Window(Math.max(MIN_WINDOW, batchSize * concurrency), keepsOrder);
  }

  /** There may be something new in the outbox. */
  wake(): void {
    this.#wakeSignal.ring();
  }

  /** Starts nothing more; `run` ends once the calls in flight have been settled. */
  stop(): void {
    this.#isStopping = true;
    this.#wakeSignal.ring();
  }

  /** As `stop`, and also tells the calls in flight to end, since another worker may send the same deliveries. */
  abort(): void {
    this.#aborting.abort();
    this.stop();
  }

  /**
   * After a reload: undoes `stop` and goes on with the newly opened sink. The next drain can begin only when this one
   * has ended, so without this a call that takes minutes would hold up all else. It does nothing if the deliveries
   * that this drain has fetched were chosen or prepared by other settings.
   */
  resumeWith(sink: Sink, settings: CommonSinkSettings): void {
    const shape = (sink: Sink, { type, personalData, rateLimit }: CommonSinkSettings) => [
      [sink.batchSize, sink.concurrency, sink.keepsOrder],
      [type, personalData, rateLimit],
    ];
    if (this.#aborting.signal.aborted) return;
    if (!isDeepStrictEqual(shape(sink, settings), shape(this.#sink, this.options.settings))) return;
    this.#sink = sink;
    this.#isStopping = false;
    this.wake();
  }

  /** Resolves when the calls that are in flight now have ended. */
  whenCallsEnded(): Promise<void> {
    return this.#calls.whenEnded();
  }

  get #isSuspended(): boolean {
    return this.#status !== 'ok' || this.#breaker.isOpen;
  }

  get #isWindingDown(): boolean {
    return this.#isStopping || this.#isSuspended;
  }

  async run(): Promise<void> {
    while (true) {
      const startedAt = performance.now();
      const settling = this.#settlements.length;
      const reply = await this.#settleAndFetch().catch((error) => {
        // The connection logs an outage itself.
        if (!isConnectionLost(error)) this.options.log.storeError(error);
      });
      if (this.#status === 'replaced') return this.#repair();
      if (!reply) {
        // Keep trying while anything is unsettled, even when stopping. Otherwise it would be sent again,
        // and a drain that was replaced would never learn that it has to repair.
        if (this.#calls.size === 0 && this.#settlements.length === 0) return;
        await sleep(STORE_RETRY_MS);
        continue;
      }
      this.#send();
      const isSettled = this.#calls.size === 0 && this.#settlements.length === 0;
      if (this.#isWindingDown && isSettled) return;
      if (reply.hasMore && !this.#isWindingDown && this.#window.room > 0) continue;
      const paceMs = startedAt + BUSY_PACE_MS - performance.now();
      if (settling + reply.fetched.length >= BUSY_FROM_ITEMS && paceMs > 0) await sleep(paceMs);
      const isIdle = this.#window.isEmpty;
      const waitMs = isIdle ? this.options.lingerMs : Math.min(RENEW_MS, this.#limiter?.waitMs(Date.now()) || RENEW_MS);
      if (!(await this.#wakeSignal.wait(waitMs)) && isIdle) return;
    }
  }

  async #settleAndFetch(): Promise<FetchReply> {
    const { name, settings, store, redis, committer } = this.options;
    const asked = performance.now();
    const isReplicated = redis.isReplicated();
    const isClaim = this.#lease.token === 0;
    const settlements = [...this.#settlements];
    const state = JSON.stringify({
      trouble: this.#breaker.streak,
      sends: this.#limiter?.sends,
      refusedRecipients: this.#refusedRecipients.length > 0 ? this.#refusedRecipients : undefined,
    } satisfies SavedDrainState);
    const reply = await settleAndFetch(store, {
      sink: name,
      lease: this.#lease,
      settlements,
      savedState: state === this.#savedState ? undefined : state,
      limit: this.#isWindingDown ? 0 : this.#window.room,
      isReplicated,
      withPersonalData: settings.personalData === 'include',
      wantsRetries: !this.#window.hasRetries,
      // A failing sink gets new deliveries before retries. The first call cannot know yet, so it assumes a failing one.
      untriedFirst: isClaim || this.#breaker.isHalfOpen,
    });
    // Send only what the replicas have. If a failover lost an event that was sent, an older one could follow it.
    if (isReplicated && reply.fetched.length > 0 && !(await isSafeToSend(committer, name, reply.lease)))
      reply.status = 'replaced';
    if (reply.status !== 'ok') this.#status = reply.status;
    if (reply.status === 'replaced') return reply;

    this.#lease = reply.lease;
    this.#leaseEnds = asked + LEASE_MS;
    this.#savedState = state;
    if (isClaim) this.#restoreState(reply.savedState ?? '{}');
    this.#settlements.splice(0, settlements.length);
    for (const settlement of settlements) this.#window.settled(settlement);
    for (const fetched of reply.fetched) this.#window.add(fetched);
    // With a settlement left, the store may not know of the latest cooldown yet.
    if (reply.status === 'ok' && this.#isSuspended && this.#settlements.length === 0) return this.#endSuspension(reply);
    return reply;
  }

  /** Reads the outbox from its start, as a new drain would: what met a sink that was down lies behind the cursor. */
  #endSuspension(reply: FetchReply): FetchReply {
    this.#status = 'ok';
    this.#breaker.recordCooldownEnded();
    this.#window.dropUnsent();
    this.#lease = { ...this.#lease, cursor: '0' };
    return { ...reply, hasMore: true };
  }

  #restoreState(saved: string): void {
    const { trouble, sends, refusedRecipients = [] } = parseDrainState(saved);
    const { rateLimit } = this.options.settings;
    this.#savedState = saved;
    this.#breaker = new CircuitBreaker(trouble);
    this.#refusedRecipients = refusedRecipients;
    this.#limiter = rateLimit && new RateLimiter(rateLimit, sends);
  }

  #send(): void {
    const { batchSize } = this.#sink;
    if (this.#isWindingDown || performance.now() > this.#leaseEnds) return;
    while (this.#calls.hasRoom(this.#sink)) {
      const isTrial = this.#breaker.isDown;
      if (isTrial && this.#calls.hasTrial) return;
      const count = Math.min(batchSize, this.#limiter?.allowance(Date.now()) ?? batchSize);
      const items = this.#window.next(count, this.#window.hasRetries && this.#calls.mayRetry(this.#sink));
      if (items.length === 0) return;
      this.#limiter?.record(Date.now(), items.length);
      const isRetry = items.some((item) => this.#window.isRetry(item));
      this.#calls.add(this.#call(items), { isRetry, isTrial }, () => {
        this.#send();
        this.#wakeSignal.ring();
      });
    }
  }

  async #call(items: Item[]): Promise<void> {
    const sink = this.#sink;
    const attempts = await this.#tripOrder.call((waitForTurn) =>
      attemptBatch(sink, items, this.#aborting.signal, waitForTurn, this.options.expectsPersonalData),
    );
    for (const attempt of attempts) {
      // A reload or a restart may have brought the right password, so a fault of the old one must not keep it waiting.
      if (attempt.outcome.status === 'down' && (sink !== this.#sink || this.#isStopping))
        attempt.outcome = { ...attempt.outcome, isAccountFault: false };
      this.#queueSettlement(giveUpIfSuperseded(attempt, this.#window.hasSuccessor(attempt.item)));
    }
  }

  #queueSettlement(attempt: Attempt): void {
    const { name, log } = this.options;
    log.attempt(attempt);
    const settlement = decideRetry(name, attempt, this.#breaker);
    this.#settlements.push(settlement);
    const { outcome } = attempt;
    if ('recipients' in outcome && outcome.recipients)
      this.#refusedRecipients = updateRefusedRecipients(this.#refusedRecipients, outcome.recipients);
    if (settlement.as === 'parked') this.#window.park(attempt.item);
    else if (settlement.as !== 'waiting') this.#window.advance(attempt.item);
  }

  /** Waits for the calls in flight, so that the repair reaches the sink after everything that this drain sent. */
  async #repair(): Promise<void> {
    this.#aborting.abort();
    while (this.#calls.size > 0) await this.#wakeSignal.wait(RENEW_MS);
    const orderingKeys = this.#settlements.map(({ ref }) => decodeRef(ref).orderingKey);
    await resendNewestEvents(this.options.committer, this.options.name, orderingKeys);
  }
}
