// All background work runs as tasks, on one BullMQ queue.
//
// A task is a kind and a key, such as `feed` and a sink's name. Across all nodes, it runs only once at a time.
//
//   const stop = tasks.handle('feed', {
//     run: (sink, signal) => doWhatIsDue(sink, signal),
//     answer: (sink, input, { signal, reportProgress }) => resultFor(sink, input),   // only if it takes calls
//   });
//   await tasks.request('feed', sink);                     // run it soon
//   await tasks.requestAfter(60_000, 'feed', sink);        // run it later
//   await tasks.keepSchedules([{ kind: 'feed', key: sink, repeat: { every: HOUR_MS } }]);
//   await tasks.call('feed', sink, input, { onProgress }); // a person's request: waits for `answer`
//   await stop();                                          // on a stop or reload: aborts the runs, and waits
//
// Requests are merged and carry no data. So `run` finds out from the store what is due, and must be harmless when
// nothing is. If it throws, that is logged and it is retried with back-off, for as long as it takes.
// Its signal fires on `stop`, when an urgent call needs the task, and when this node may have lost the job's lock.
// It must then end soon. An aborted run is repeated, so it needs no clean-up of its own.

import { randomUUID } from 'node:crypto';
import { defaultRepeatStrategy, type Job, Queue, QueueEvents } from 'bullmq';
import { TIME_ZONE } from '../events/calendar.ts';
import { ReasonError } from '../events/wording/reason-error.ts';
import { coded } from '../events/wording/reasons.ts';
import type { TimeOfDay } from '../platform/config-values.ts';
import { UserError } from '../platform/errors.ts';
import type { Logger } from '../platform/log.ts';
import { WakeSignal } from '../platform/wake-signal.ts';
import { liveNodes } from './monitoring/nodes.ts';
import { logFailure, logQueueError } from './redis/failures.ts';
import type { RedisAccess, RedisClient } from './redis/open-redis.ts';
import type { Store } from './store.ts';
import { CLOCK_TOLERANCE_MS, endWaitsFromTheFuture } from './task-times.ts';
import { isRefusal, QUEUE, type TaskData, type TaskHandler, TaskWorker, taskId, URGENT_PREFIX } from './task-worker.ts';

export { LOCK_MS } from './task-worker.ts';

/** A caller is woken by the queue's events. This often it also checks that a worker is still there. */
const CALL_CHECK_MS = 1000;
/** The caller removes its result. This is for one that died while waiting. */
const KEEP_RESULT = { age: 60 };
const FAILURES_WORTH_REPORTING = 3;
const SCHEDULE_REVIEW_MS = 15_000;

export interface Schedule {
  kind: string;
  key: string;
  /** Milliseconds, or a cron pattern in Europe/Berlin. */
  repeat: { every: number } | { pattern: string };
}

export const daily = ({ hour, minute }: TimeOfDay) => ({ pattern: `${minute} ${hour} * * *` });

interface CallOptions {
  onProgress?: (progress: string) => void;
  /** Aborts the task's current run or call instead of waiting for it, unless that is urgent too. */
  urgent?: boolean;
}

const schedulerId = ({ kind, key, repeat }: Schedule) =>
  `${taskId(kind, key)}/${encodeURIComponent(Object.values(repeat).join())}`;

function nextTime({ repeat }: Schedule, after: number): number {
  if ('every' in repeat) return after + repeat.every;
  return defaultRepeatStrategy(after, { ...repeat, tz: TIME_ZONE }) ?? Number.POSITIVE_INFINITY;
}

/**
 * What makes a task exclusive: BullMQ keeps one job for each id. A job added while that one is active follows it,
 * and a job added while that one is delayed takes its place.
 */
const onePer = (id: string) => ({ id, keepLastIfActive: true, replace: true });

export class Tasks {
  #openQueue: Queue<TaskData> | undefined;
  /** For `status` and the like: opening this one writes nothing. */
  #reader: Queue<TaskData> | undefined;
  #blockingClient: RedisClient | undefined;
  #reviewed: { schedules: readonly Schedule[]; at: number } | undefined;
  readonly #worker: TaskWorker;

  constructor(
    private readonly redis: RedisAccess,
    private readonly store: Store,
    private readonly log: Logger,
  ) {
    this.#worker = new TaskWorker((kind, key) => this.request(kind, key), log);
  }

  get #queueOptions() {
    return {
      connection: this.store.redis,
      prefix: this.store.key('jobs'),
      // Either would make a call hang while Redis is away; the version is checked on connecting.
      skipWaitingForReady: true,
      skipVersionCheck: true,
    };
  }

  /** Opened on first use, because opening writes to the store. */
  get #queue(): Queue<TaskData> {
    this.#openQueue ??= new Queue<TaskData>(QUEUE, {
      ...this.#queueOptions,
      streams: { events: { maxLen: 100 } },
      defaultJobOptions: {
        removeOnComplete: true,
        removeOnFail: true,
        attempts: 1e9,
        backoff: { type: 'custom' },
        stackTraceLimit: 0,
      },
    }).on('error', (error) => logQueueError(this.log, error));
    return this.#openQueue;
  }

  get #blockingOptions() {
    this.#blockingClient ??= this.redis.connect('blocking');
    return { connection: this.#blockingClient, prefix: this.store.key('jobs'), skipVersionCheck: true };
  }

  /** Replaces an earlier handler of that kind. Returns the function that aborts this handler's runs and waits. */
  handle<Input = never>(kind: string, handler: TaskHandler<Input> | TaskHandler['run']): () => Promise<void> {
    return this.#worker.handle(kind, typeof handler === 'function' ? { run: handler } : (handler as TaskHandler));
  }

  /**
   * Has the task run on any one node. Any number of requests while it waits are that one run, and any number while
   * it runs cause exactly one more. A request also ends the wait for a retry.
   */
  async request(kind: string, key: string): Promise<void> {
    await this.#queue.add(kind, { key }, { deduplication: onePer(taskId(kind, key)) });
  }

  /** Requests the task after a delay, up to a second late. A task has one timer, so this replaces an earlier one. */
  async requestAfter(delayMs: number, kind: string, key: string): Promise<void> {
    const deduplication = onePer(`${taskId(kind, key)}/timer`);
    await this.#queue.add(kind, { key }, { delay: Math.max(Math.ceil(delayMs), 1), deduplication });
  }

  /**
   * Has the handler's `answer` run in place of a run of the task, and waits for its result. An ordinary run follows.
   * Throws a `UserError` if it fails or no worker is running. The queue's event stream keeps a copy of the result and
   * the progress for a while, so neither may hold personal data.
   */
  async call<Result>(kind: string, key: string, input: unknown, options: CallOptions = {}): Promise<Result> {
    await this.#requireWorker();
    const jobId = `${options.urgent ? URGENT_PREFIX : 'call-'}${randomUUID()}`;
    const jobOptions = { jobId, attempts: 1, removeOnComplete: KEEP_RESULT, removeOnFail: KEEP_RESULT };
    const changed = new WakeSignal();
    let currentJobId: string | undefined;
    // Reading from the stream's start misses nothing that happens while this connection is being made.
    const events = new QueueEvents(QUEUE, { ...this.#blockingOptions, lastEventId: '0' });
    events.on('error', (error) => logQueueError(this.log, error));
    events.on('progress', (event) => event.jobId === jobId && options.onProgress?.(String(event.data)));
    for (const name of ['active', 'completed', 'failed', 'delayed'] as const) {
      events.on(name, (event: { jobId: string }) => [jobId, currentJobId].includes(event.jobId) && changed.ring());
    }
    let job: Job<TaskData, Result> | undefined;
    try {
      while (!job?.finishedOn) {
        // While the task has another job, BullMQ may drop this one, so it is added until it exists.
        const deduplication = onePer(taskId(kind, key));
        if (!job) {
          const data = { key, call: { input } };
          currentJobId = (await this.#queue.add(kind, data, { ...jobOptions, deduplication })).id;
        }
        if (!(await changed.wait(CALL_CHECK_MS))) await this.#requireWorker();
        job = await this.#queue.getJob(jobId);
      }
      if (job.failedReason !== undefined) throw new UserError(job.failedReason);
      if (isRefusal(job.returnvalue)) throw new ReasonError(job.returnvalue.refusedFor);
      return job.returnvalue;
    } finally {
      const failed = (error: unknown) => logFailure(this.log, 'a finished call could not be cleared away', error);
      events.close().catch(failed);
      await this.#queue.remove(jobId).catch(failed);
      // A call that was given up must not run later. This takes its place, if it is still next in line.
      if (!job?.finishedOn) await this.request(kind, key).catch(failed);
    }
  }

  async #requireWorker(): Promise<void> {
    if ((await liveNodes(this.store)).some(({ roles }) => roles.includes('worker'))) return;
    throw new ReasonError(coded('no_worker_running'));
  }

  /**
   * Makes these the only schedules. Each requests its task, once across all nodes. Call it regularly with the same
   * list: that is cheap, and repairs the schedules after a lost store or a clock jump. Tells whether any was missing.
   */
  async keepSchedules(schedules: readonly Schedule[]): Promise<boolean> {
    const isReviewed =
      this.#reviewed?.schedules === schedules && performance.now() < this.#reviewed.at + SCHEDULE_REVIEW_MS;
    if (isReviewed && (await this.#queue.getJobSchedulersCount()) >= schedules.length) return false;

    const missing = new Map(schedules.map((schedule) => [schedulerId(schedule), schedule]));
    for (const { key: id, next = 0 } of await this.#queue.getJobSchedulers()) {
      const schedule = missing.get(id);
      missing.delete(id);
      // A schedule that is right is left alone, as setting it again could drop a run that is due. It is wrong if
      // its next run is more than one period away, which happens when it fired while the clock was ahead.
      if (schedule && next <= nextTime(schedule, Date.now() + CLOCK_TOLERANCE_MS)) continue;
      await this.#queue.removeJobScheduler(id);
      if (schedule) await this.#addSchedule(schedule);
    }
    for (const schedule of missing.values()) await this.#addSchedule(schedule);
    await endWaitsFromTheFuture(this.#queue, this.store);
    this.#reviewed = { schedules, at: performance.now() };
    return missing.size > 0;
  }

  /** When each schedule fires next, and when each task was requested that keeps failing. */
  async dueTimes(): Promise<{ task: string; dueAt: number }[]> {
    this.#reader ??= new Queue<TaskData>(QUEUE, { ...this.#queueOptions, skipMetasUpdate: true }).on('error', (error) =>
      logQueueError(this.log, error),
    );
    const [schedulers, delayed] = await Promise.all([this.#reader.getJobSchedulers(), this.#reader.getDelayed()]);
    // A job or a schedule may be gone by the time that its id is looked up.
    const failing = delayed.filter((job) => job?.attemptsMade >= FAILURES_WORTH_REPORTING);
    return [
      ...schedulers.flatMap((scheduler) => (scheduler?.next ? { task: scheduler.name, dueAt: scheduler.next } : [])),
      ...failing.map(({ name, data, timestamp }) => ({ task: taskId(name, data.key), dueAt: timestamp })),
    ];
  }

  async #addSchedule(schedule: Schedule): Promise<void> {
    const { kind, key, repeat } = schedule;
    const timing = 'every' in repeat ? { startDate: Date.now() + repeat.every } : { tz: TIME_ZONE };
    await this.#queue.upsertJobScheduler(
      schedulerId(schedule),
      { ...repeat, ...timing },
      { name: kind, data: { key } },
    );
  }

  /** Register the handlers first: a job without one is dropped, as those of an earlier version or configuration are. */
  startWorking(): void {
    this.#worker.start(this.#blockingOptions);
  }

  /** Takes no more jobs, aborts the runs and waits for them. With Redis away that can be for ever, so limit it. */
  stopWorking(): Promise<void> {
    return this.#worker.stop();
  }
}
