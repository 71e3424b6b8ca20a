import { UserError } from '../../platform/errors.ts';
import { reasonOfError } from '../../platform/reason.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { isConnectionLost, stackOf } from '../../store/redis/failures.ts';
import { isFetchDue, isMaintenanceDue } from './due.ts';
import type { Feed } from './feed.ts';
import { type FetchDependencies, fetchFeed } from './fetch-feed.ts';
import { FolderWriter } from './folder-writer.ts';
import { type MaintenanceDependencies, maintain } from './maintenance.ts';
import { accept, rollBack } from './on-request.ts';
import { failureReport, type Step } from './publishing.ts';
import { FeedRecords, type Work } from './records.ts';
import type { FetchReport } from './status.ts';

/** What a person can ask for. It names its version, so that repeating it after a crash changes nothing more. */
export type FeedCall = { action: 'refresh' } | { action: 'accept' | 'rollback'; version: string };

/** A 404 counts as a failure, or a wrong address would go unnoticed. It usually lasts, so it is retried only after minutes. */
const RETRY_MISSING_MS = 5 * MINUTE_MS;

const LOGGED = {
  published: ['info', 'a new feed is published'],
  unchanged: ['info', 'the feed has not changed'],
  held: ['warn', 'the feed is held'],
  rejected: ['warn', 'the feed is rejected'],
  missing: ['warn', 'the source has no active timetable'],
  failed: ['debug', 'the fetch failed'],
} as const;

/** Failures of the source and of the disk explain themselves. Any other is a fault in Weiche. */
const isExpected = (error: Error) => error instanceof UserError || 'code' in error;

/** One run of a feed's task. Only the task writes to the feed's folder. */
export class FeedRun {
  readonly #records: FeedRecords;

  constructor(
    private readonly feed: Feed,
    private readonly dependencies: FetchDependencies & MaintenanceDependencies,
    private readonly signal: AbortSignal,
  ) {
    this.#records = new FeedRecords(dependencies.store, feed.sink);
  }

  /** Failures of the source or the disk are recorded with the time of their retry, and not thrown. */
  async doWhatIsDue(): Promise<void> {
    const recorded = await this.#records.read();
    const isTimeToFetch = async () => {
      const state = await this.feed.folder.readIfPossible();
      return state !== undefined && isFetchDue(recorded, state, Date.now());
    };
    // Maintenance comes before a fetch too, as it frees the disk of what a crash has left.
    if ((await isTimeToFetch()) || (await isMaintenanceDue(this.feed, recorded, Date.now()))) await this.#maintain();
    if (!(await isTimeToFetch())) return;
    await this.#fetch();
    await this.#maintain();
  }

  async answer(call: FeedCall): Promise<FetchReport> {
    if (call.action === 'refresh') await this.#records.noteUpdate();
    await this.#maintain();
    const report = await (call.action === 'refresh' ? this.#fetch() : this.#publishOnRequest(call));
    const failure = await this.#maintain();
    if (failure) throw failure instanceof UserError ? failure : new UserError(failure.message);
    return report;
  }

  async #recordFailure(work: Work, error: Error & { retryAfterMs?: number }): Promise<void> {
    // The task is retried as a whole when Redis is back.
    if (isConnectionLost(error)) throw error;
    const isNews = await this.#records.noteFailure(work, reasonOfError(error), error.retryAfterMs);
    const details = {
      sink: this.feed.sink,
      reason: error.message,
      stack: isExpected(error) ? undefined : stackOf(error),
    };
    const message = `the feed cannot be ${work === 'fetch' ? 'fetched' : 'published'}; trying again`;
    this.dependencies.log[isNews ? 'warn' : 'debug'](details, message);
  }

  /** Records and logs a failure, and returns it instead of throwing. */
  async #maintain(): Promise<Error | undefined> {
    this.signal.throwIfAborted();
    try {
      await maintain(await FolderWriter.open(this.feed), this.dependencies);
      await this.#records.noteSuccess('upkeep');
      return undefined;
    } catch (error) {
      await this.#recordFailure('upkeep', error as Error);
      return error as Error;
    }
  }

  async #fetch(): Promise<FetchReport> {
    const { signal } = this;
    const { wish: request, update } = await this.#records.read();
    const attempt = { answered: request?.id, startedAt: Date.now() };
    let outcome: Step['report'];
    try {
      const writer = await FolderWriter.open(this.feed);
      const { state, report } = await fetchFeed(writer, this.dependencies, { signal, update: update?.id });
      if (state !== writer.state) await writer.save(state);
      if (report.result === 'missing')
        await this.#records.noteFailure('fetch', report.codedDetail ?? report.detail, RETRY_MISSING_MS);
      else await this.#records.noteSuccess('fetch');
      outcome = report;
    } catch (error) {
      signal.throwIfAborted();
      await this.#recordFailure('fetch', error as Error);
      outcome = failureReport('failed', reasonOfError(error));
    }
    const report = { ...outcome, at: Date.now() };
    await this.#records.noteFetch({ ...attempt, report });
    const [level, message] = LOGGED[report.result];
    this.dependencies.log[level]({ sink: this.feed.sink, version: report.version, detail: report.detail }, message);
    return report;
  }

  async #publishOnRequest({ action, version }: Extract<FeedCall, { version: string }>): Promise<FetchReport> {
    const writer = await FolderWriter.open(this.feed);
    if (writer.state.published?.version === version) {
      return { at: Date.now(), result: 'unchanged', detail: `version ${version} is published already` };
    }
    const { state, report } = await (action === 'accept' ? accept : rollBack)(this.feed, writer.state, version);
    await writer.save(state);
    this.dependencies.log.info({ sink: this.feed.sink, version, action }, 'a feed is published on request');
    return { ...report, at: Date.now() };
  }
}
