import { notePersonalSinks } from '../bookings/erase/personal-sinks.ts';
import { rewriteExpired } from '../bookings/erase/rewrite-expired.ts';
import { releaseReconciled } from '../bookings/restore-holds.ts';
import { SinkWorkers } from '../delivery/sink-workers.ts';
import { every, ROUTINE_CHECK_MS } from '../platform/timers.ts';
import { logFailure } from '../store/redis/failures.ts';
import { applyRetention } from '../store/retention.ts';
import type { Tasks } from '../store/tasks.ts';
import { openSink } from './config/sinks.ts';
import type { Services } from './services.ts';

const MAX_RETENTION_PAUSE_MS = 30_000;

/** Starts the background work of one configuration. Returns the function that stops its periodic checks. */
function startBackgroundWork(services: Services): () => Promise<unknown> {
  const { settings, background, tasks, redis, store, identity, recorder, log } = services;
  for (const service of background) service.startWorking();

  const schedules = background.flatMap((service) => service.schedules ?? []);
  let hasCaughtUp = false;
  async function keepSchedules() {
    // Missing schedules mean a lost store, which has also forgotten what was due.
    if (await tasks.keepSchedules(schedules)) hasCaughtUp = false;
    if (hasCaughtUp) return;
    await identity.check();
    await notePersonalSinks(store, settings.sinks);
    await Promise.all(background.map((service) => service.catchUp?.()));
    hasCaughtUp = true;
  }
  async function removeExpired(signal: AbortSignal) {
    await applyRetention(store, settings, signal);
    await rewriteExpired({ redis, store, settings, log });
    // An event can be removed only once it is recorded. This comes last, so that personal data does not wait for it.
    await recorder.keepUp(signal);
  }

  const logAs = (message: string) => (error: Error) => logFailure(log, message, error);
  const retentionPauseMs = Math.min(MAX_RETENTION_PAUSE_MS, settings.personalDataRetention / 4);
  const stops = [
    every(ROUTINE_CHECK_MS, keepSchedules, logAs('the schedules could not be set')),
    every(retentionPauseMs, removeExpired, logAs('expired events or personal data could not be removed')),
    every(
      ROUTINE_CHECK_MS,
      () => releaseReconciled(services),
      logAs('sinks held after a restore could not be released'),
    ),
  ];
  return () => Promise.all(stops.map((stop) => stop()));
}

function configuredSinks({ settings: { sinks }, rules, sinkContext }: Services) {
  return new Map(
    Object.entries(sinks).map(([name, settings]) => [
      name,
      { settings, rules, open: () => openSink(settings, { ...sinkContext, name }) },
    ]),
  );
}

/** The worker role: delivery and all background work. */
export class WorkerRole {
  readonly #tasks: Tasks;
  readonly #sinkWorkers: SinkWorkers;
  #stopChecks: (() => Promise<unknown>) | undefined;

  constructor({ redis, store, committer, tasks, log }: Services) {
    this.#tasks = tasks;
    this.#sinkWorkers = new SinkWorkers({ redis, store, committer, tasks, log });
  }

  async start(services: Services): Promise<void> {
    const configured = this.configure(services);
    this.#sinkWorkers.start();
    this.#tasks.startWorking();
    await configured;
  }

  /** Takes effect at once. Resolves when the earlier configuration's calls to sinks have ended. */
  async configure(services: Services): Promise<void> {
    const stopEarlier = this.#stopChecks;
    this.#stopChecks = startBackgroundWork(services);
    await Promise.all([stopEarlier?.(), this.#sinkWorkers.configure(configuredSinks(services))]);
  }

  /** Resolves when the calls in flight have been settled. */
  async stop(): Promise<void> {
    await Promise.all([this.#stopChecks?.(), this.#sinkWorkers.stop()]);
  }
}
