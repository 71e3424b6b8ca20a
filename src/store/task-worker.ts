// The half of tasks.ts that runs the jobs. See there for how tasks are used.

import { type Job, QueueEvents, type QueueEventsOptions, Worker } from 'bullmq';
import { ReasonError } from '../events/wording/reason-error.ts';
import { atLeastRetryAfter, backoffMs } from '../platform/backoff.ts';
import { UserError } from '../platform/errors.ts';
import { valueAt } from '../platform/json.ts';
import type { Logger } from '../platform/log.ts';
import type { CodedReason } from '../platform/reason.ts';
import { HOUR_MS } from '../platform/time-units.ts';
import { logFailure, logQueueError } from './redis/failures.ts';

export const QUEUE = 'work';
/** Begins the job id of an urgent call. */
export const URGENT_PREFIX = 'urgent-';

/** Of an error, BullMQ passes on only the message. So a call's coded reason goes back as its result. */
interface Refusal {
  refusedFor: CodedReason;
}

export const isRefusal = (result: unknown): result is Refusal => valueAt(result, 'refusedFor') !== undefined;

/** A dead worker's jobs are taken over after this time and at most two checks: well within 15 s. */
export const LOCK_MS = 8000;
const STALL_CHECK_MS = 2000;
/** A run whose lock has not been renewed for this long is aborted, shortly before another node may take over. */
const MAX_UNRENEWED_MS = LOCK_MS - 1000;
const LOCK_RENEW_MS = 2000;
const MAX_RETRY_WAIT_MS = 45_000;
/** Nobody waits for a call that is this old, and carrying it out now would be a surprise. */
const MAX_CALL_AGE_MS = HOUR_MS;

export const taskId = (kind: string, key: string) => `${kind}/${key}`;

export interface TaskData {
  key: string;
  call?: { input: unknown };
}

export interface CallContext {
  signal: AbortSignal;
  reportProgress(progress: string): Promise<void>;
}

export interface TaskHandler<Input = unknown> {
  /** An error's `retryAfterMs`, if it has one, is the least wait before the retry. */
  run(key: string, signal: AbortSignal): Promise<unknown>;
  /** What it returns or throws goes to the caller. It is not retried, but runs again if its worker dies. */
  answer?(key: string, input: Input, context: CallContext): Promise<unknown>;
}

/** The reason of a run's abort signal. */
export class Interrupted extends UserError {
  static readonly #MESSAGES = {
    stopped: 'Weiche was stopped or reloaded meanwhile; try again.',
    preempted: 'A more urgent request interrupted this one; try again.',
    'lock-lost': 'The worker lost contact with Redis meanwhile; try again.',
  };

  constructor(readonly by: 'stopped' | 'preempted' | 'lock-lost') {
    super(Interrupted.#MESSAGES[by]);
  }
}

interface Run {
  task: string;
  jobId: string | undefined;
  handler: TaskHandler;
  abort(by: Interrupted['by']): void;
  lockTimer: NodeJS.Timeout;
  ended: Promise<unknown>;
}

function retryWaitMs(failures: number, _type?: string, error?: Error & { retryAfterMs?: number }): number {
  if (error instanceof Interrupted) return 0;
  return Math.ceil(atLeastRetryAfter(backoffMs(failures, MAX_RETRY_WAIT_MS), error?.retryAfterMs));
}

/** There is no limit on concurrency, so no task waits for another. */
export class TaskWorker {
  readonly #handlers = new Map<string, TaskHandler>();
  readonly #runs = new Set<Run>();
  #worker: Worker<TaskData> | undefined;
  #events: QueueEvents | undefined;

  constructor(
    private readonly request: (kind: string, key: string) => Promise<void>,
    private readonly log: Logger,
  ) {}

  handle(kind: string, handler: TaskHandler): () => Promise<void> {
    this.#handlers.set(kind, handler);
    return () => {
      if (this.#handlers.get(kind) === handler) this.#handlers.delete(kind);
      return this.#abort('stopped', (run) => run.handler === handler);
    };
  }

  start(options: QueueEventsOptions): void {
    this.#worker = new Worker<TaskData>(QUEUE, (job) => this.#process(job), {
      ...options,
      concurrency: 100_000,
      lockDuration: LOCK_MS,
      lockRenewTime: LOCK_RENEW_MS,
      stalledInterval: STALL_CHECK_MS,
      maxStalledCount: 1000,
      runRetryDelay: 500,
      settings: { backoffStrategy: retryWaitMs },
    })
      .on('error', (error) => this.#logError(error))
      .on('lockRenewalFailed', (jobIds) => void this.#abort('lock-lost', (run) => jobIds.includes(run.jobId ?? '')))
      .on('locksRenewed', ({ jobIds }) => {
        for (const run of this.#runs) if (jobIds.includes(run.jobId ?? '')) run.lockTimer.refresh();
      });
    // BullMQ announces each job that has to wait for another, so an urgent call needs no channel of its own.
    this.#events = new QueueEvents(QUEUE, options)
      .on('error', (error) => this.#logError(error))
      .on('deduplicated', ({ jobId: running, deduplicatedJobId: waiting }) => {
        const yields = waiting.startsWith(URGENT_PREFIX) && !running.startsWith(URGENT_PREFIX);
        if (yields) void this.#abort('preempted', (run) => run.jobId === running);
      });
  }

  async stop(): Promise<void> {
    await Promise.all([this.#worker?.close(), this.#events?.close(), this.#abort('stopped', () => true)]);
  }

  #logError(error: Error): void {
    // BullMQ reports a lost lock at each attempt to renew it or to finish the job. `#run` logs it once.
    if (!/^(could not renew lock|Missing (lock|key) for job|Lock mismatch)/.test(error.message)) {
      logQueueError(this.log, error);
    }
  }

  async #abort(by: Interrupted['by'], isChosen: (run: Run) => boolean): Promise<void> {
    const runs = [...this.#runs].filter(isChosen);
    for (const run of runs) run.abort(by);
    await Promise.allSettled(runs.map((run) => run.ended));
  }

  async #process(job: Job<TaskData>): Promise<unknown> {
    const { name: kind, data } = job;
    try {
      // Schedules and timers are jobs of their own, outside the task's exclusion, so all they do is request it.
      const isTrigger = job.deduplicationId !== taskId(kind, data.key);
      if (isTrigger) return this.#handlers.has(kind) ? await this.request(kind, data.key) : undefined;
      // A call may have displaced a request or a retry, so an ordinary run follows it.
      if (data.call) await this.request(kind, data.key);
      return await this.#run(job);
    } catch (error) {
      if (data.call && error instanceof ReasonError) return { refusedFor: error.codedReason } satisfies Refusal;
      const isForCaller = data.call && error instanceof UserError;
      if (!isForCaller && !(error instanceof Interrupted)) {
        logFailure(this.log, `the background task ${taskId(kind, data.key)} failed`, error);
      }
      throw error;
    }
  }

  /**
   * The signal is made here and not by BullMQ, whose own knows nothing of a lock that expires while Redis or this
   * process is frozen, and cannot reach a run once its job has come round a second time.
   */
  async #run(job: Job<TaskData>): Promise<unknown> {
    const { call, key } = job.data;
    const task = taskId(job.name, key);
    const handler = this.#handlers.get(job.name);
    if (this.#worker?.closing) throw new Interrupted('stopped');
    if (call && !handler?.answer) throw new UserError('The running worker does not know this request. Restart it.');
    if (!handler || (call && Date.now() - job.timestamp > MAX_CALL_AGE_MS)) return;

    const controller = new AbortController();
    const { signal } = controller;
    const abort = (by: Interrupted['by']) => {
      if (by === 'lock-lost' && !signal.aborted)
        this.log.info({ task }, 'a background task lost its lock and restarts');
      controller.abort(new Interrupted(by));
    };
    // A run of this task that is still going on here has lost its lock, or this job could not have started.
    const ended = this.#abort('lock-lost', (earlier) => earlier.task === task).then(() => {
      signal.throwIfAborted();
      const reportProgress = (progress: string) => job.updateProgress(progress);
      return call ? handler.answer?.(key, call.input, { signal, reportProgress }) : handler.run(key, signal);
    });
    const lockTimer = setTimeout(abort, MAX_UNRENEWED_MS, 'lock-lost').unref();
    const run = { task, jobId: job.id, handler, abort, lockTimer, ended };
    this.#runs.add(run);
    try {
      const result = await ended;
      if (call) return result;
      signal.throwIfAborted();
    } catch (error) {
      if (!signal.aborted) throw error;
      // An aborted run is retried at once. A pre-empted one makes way instead, as a run follows the call anyway.
      if (call || (signal.reason as Interrupted).by !== 'preempted') throw signal.reason;
    } finally {
      clearTimeout(lockTimer);
      this.#runs.delete(run);
    }
  }
}
