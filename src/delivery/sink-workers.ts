import { addAbortListener } from 'node:events';
import { coded, inEnglish } from '../events/wording/reasons.ts';
import type { Logger } from '../platform/log.ts';
import type { CodedReason } from '../platform/reason.ts';
import { every, ROUTINE_CHECK_MS } from '../platform/timers.ts';
import type { Rules } from '../routing/rules.ts';
import type { Committer } from '../store/committer.ts';
import { dueSinks, readSinkStates, tryNow } from '../store/outbox/sink-states.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { RedisAccess } from '../store/redis/open-redis.ts';
import type { Store } from '../store/store.ts';
import type { Interrupted } from '../store/task-worker.ts';
import type { Tasks } from '../store/tasks.ts';
import { Drain, parseDrainState } from './drain.ts';
import { queueSecondTries } from './second-tries.ts';
import { SinkLog } from './sink-log.ts';
import type { CommonSinkSettings, Sink } from './sinks/sink.ts';

const DRAIN_TASK = 'drain';
const SECOND_TRIES_TASK = 'second-tries';
/** A waiting drain spares the next event the three writes that start a new one, but renewing its lock is a write too. */
const LINGER_MS = 30_000;
const SWEEP_MS = 1000;
/** Where the sweep is all that finds new events. */
const QUICK_SWEEP_MS = 100;

/** All that delivery knows of a configured sink. */
export interface ConfiguredSink {
  settings: CommonSinkSettings;
  rules: Rules;
  open(): Promise<Sink>;
}

interface Dependencies {
  redis: RedisAccess;
  store: Store;
  committer: Committer;
  tasks: Tasks;
  log: Logger;
}

/** Stands in for a sink that could not be opened, so that it shows as down and its deliveries wait. */
function unopenedSink(reason: CodedReason): Sink {
  return {
    batchSize: 1,
    concurrency: 1,
    format: () => undefined,
    preview: () => inEnglish(reason),
    send: async (messages) => messages.map(() => ({ status: 'down', reason })),
    probe: async () => ({ ok: false, detail: inEnglish(reason) }),
    close: async () => {},
  };
}

/** Looks after one sink on this node: requests its drain task when woken, and runs it if the task comes here. */
class SinkWorker {
  readonly #log;
  /** Undefined while the configuration has no such sink. Its deliveries then stay where they are. */
  #configured: ConfiguredSink | undefined;
  #sink: Promise<Sink> | undefined;
  #drain: Drain | undefined;
  #isRequesting = false;
  #isWokenAgain = false;

  constructor(
    private readonly name: string,
    private readonly dependencies: Dependencies,
  ) {
    this.#log = new SinkLog(dependencies.log, name);
  }

  /** Takes effect at once. Resolves when the earlier sink's calls have ended and it is closed. */
  async configure(configured: ConfiguredSink | undefined): Promise<void> {
    const [earlierSink, drain] = [this.#sink, this.#drain];
    this.#configured = configured;
    this.#sink = undefined;
    drain?.stop();
    const callsEnded = drain?.whenCallsEnded();
    if (configured) {
      const sink = await this.#open(configured);
      if (this.#configured === configured) drain?.resumeWith(sink, configured.settings);
    }
    await callsEnded;
    await (await earlierSink)?.close();
  }

  #open(configured: ConfiguredSink): Promise<Sink> {
    this.#sink ??= configured.open().catch((error: Error) => {
      if (this.#configured === configured) this.#sink = undefined;
      return unopenedSink(coded('sink_unopened', { message: error.message }));
    });
    return this.#sink;
  }

  wake(): void {
    if (this.#drain) this.#drain.wake();
    else if (this.#isRequesting) this.#isWokenAgain = true;
    else if (this.#configured) void this.#request();
  }

  async #request(): Promise<void> {
    const { tasks, log } = this.dependencies;
    this.#isRequesting = true;
    this.#isWokenAgain = false;
    // If this fails, the sweep wakes the sink again.
    await tasks.request(DRAIN_TASK, this.name).catch((error) => logFailure(log, 'a sink could not be woken', error));
    this.#isRequesting = false;
    if (this.#isWokenAgain) this.wake();
  }

  async requestSecondTries(): Promise<void> {
    if (this.#configured) await this.dependencies.tasks.request(SECOND_TRIES_TASK, this.name);
  }

  async queueSecondTries(): Promise<void> {
    const { store, committer } = this.dependencies;
    if (this.#configured) await queueSecondTries(store, committer, this.#configured.rules, this.name);
  }

  async drain(signal: AbortSignal): Promise<void> {
    const configured = this.#configured;
    if (!configured) return;
    const sink = await this.#open(configured);
    if (signal.aborted || this.#configured !== configured) return;
    const { redis, store, committer } = this.dependencies;
    const { name } = this;
    const { settings } = configured;
    const drain = new Drain({
      ...{ name, settings, sink, redis, store, committer, lingerMs: LINGER_MS, log: this.#log },
      // A drain may outlast a reload.
      expectsPersonalData: (event) => (this.#configured ?? configured).rules.expectsPersonalData(name, event),
    });
    this.#drain = drain;
    // When Weiche stops, calls in flight may finish. When the lock is lost, they must not.
    addAbortListener(signal, () => ((signal.reason as Interrupted).by === 'stopped' ? drain.stop() : drain.abort()));
    try {
      await drain.run();
    } finally {
      this.#drain = undefined;
    }
  }
}

/** Delivery on this node. It lasts through reloads, since a call to a sink may. */
export class SinkWorkers {
  readonly #workers = new Map<string, SinkWorker>();
  #stops: (() => unknown)[] = [];

  constructor(private readonly dependencies: Dependencies) {}

  /**
   * A sink is woken at once when any node has stored an event for it. A regular sweep finds the retries and second
   * tries that have come due, and makes up for wake-ups that were lost while Redis was away.
   */
  start(): void {
    const { redis, store, tasks, log } = this.dependencies;
    const wake = (sinks: string[]) => {
      for (const sink of sinks) this.#workers.get(sink)?.wake();
    };
    const failed = (error: Error) => logFailure(log, 'the sinks could not be woken', error);
    const subscriber = redis.connect('blocking');
    // While no delivery waits, nothing can come due before the next wake-up, so the sweep slows down.
    let nextSweepAt = 0;
    subscriber.on('message', (_channel: string, sinks: string) => {
      nextSweepAt = 0;
      wake(sinks.split(' '));
    });
    const startDueWork = async () => {
      const { toDrain, withSecondTries, toTryNow, isAnyWaiting } = await dueSinks(store);
      if (isAnyWaiting) nextSweepAt = 0;
      wake(toDrain);
      await Promise.all(toTryNow.map((sink) => tryNow(store, sink)));
      await Promise.all(withSecondTries.map((sink) => this.#workers.get(sink)?.requestSecondTries()));
    };
    const sweep = async () => {
      if (performance.now() < nextSweepAt) return;
      nextSweepAt = performance.now() + ROUTINE_CHECK_MS - SWEEP_MS / 2;
      await startDueWork().catch((error) => {
        nextSweepAt = 0;
        throw error;
      });
    };
    subscriber.subscribe(store.key('wake')).catch((error: Error) => {
      if (!error.message.startsWith('NOPERM')) return failed(error);
      log.warn(`Redis denies this user the channel ${store.key('wake')}, so new events are found by polling`);
      if (this.#stops.length > 0) this.#stops.push(every(QUICK_SWEEP_MS, startDueWork, failed));
    });
    this.#stops = [
      () => subscriber.removeAllListeners('message'),
      every(SWEEP_MS, sweep, failed),
      tasks.handle(DRAIN_TASK, async (sink, signal) => this.#workers.get(sink)?.drain(signal)),
      tasks.handle(SECOND_TRIES_TASK, async (sink) => this.#workers.get(sink)?.queueSecondTries()),
    ];
  }

  /** Takes effect at once. Resolves when the new sinks are open and the earlier ones closed. */
  async configure(sinks: ReadonlyMap<string, ConfiguredSink>): Promise<void> {
    for (const name of sinks.keys()) {
      if (!this.#workers.has(name)) this.#workers.set(name, new SinkWorker(name, this.dependencies));
    }
    const configured = [...this.#workers].map(([name, worker]) => worker.configure(sinks.get(name)));
    const failed = (error: Error) => logFailure(this.dependencies.log, "the sinks' accounts could not be tried", error);
    await Promise.all([...configured, sinks.size > 0 && this.#tryAccountsNow().catch(failed)]);
  }

  /** A sink whose account was turned away waits for minutes, but a start or a reload may have brought the remedy. */
  async #tryAccountsNow(): Promise<void> {
    const { store } = this.dependencies;
    for (const [sink, { savedState }] of await readSinkStates(store)) {
      if (parseDrainState(savedState).trouble?.accountFaults) await tryNow(store, sink);
    }
  }

  /** Resolves when the calls in flight have been settled. */
  async stop(): Promise<void> {
    await Promise.all([...this.#stops.splice(0).map((stop) => stop()), this.configure(new Map())]);
  }
}
