import { UserError } from '../../platform/errors.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { every } from '../../platform/timers.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { Schedule, Tasks } from '../../store/tasks.ts';
import { isFetchDue, isMaintenanceDue, needsMaintenance, nextFetchAt, QUIET_MS } from './due.ts';
import { type Feed, type FeedSettings, feedNamed, feedsIn } from './feed.ts';
import { type FeedCall, FeedRun } from './feed-run.ts';
import { type FeedState, keptVersion, publishedVersion, waitingVersion } from './feed-state.ts';
import type { FetchDependencies } from './fetch-feed.ts';
import type { MaintenanceDependencies } from './maintenance.ts';
import { FeedRecords } from './records.ts';
import { describeFeed, type FeedStatus, type FetchReport } from './status.ts';
import { hasTripsOn } from './validity-rules.ts';

const FEED_TASK = 'feed';
/** It only records that a fetch is wanted. */
const SCHEDULE_TASK = 'feed-schedule';
const FOLDER_CHECK_MS = 2000;

interface FeedsDependencies extends FetchDependencies, MaintenanceDependencies {
  settings: FeedSettings & FetchDependencies['settings'];
  tasks: Tasks;
}

function previousVersion({ versions, published, held }: FeedState): string | undefined {
  return versions.find(
    (kept) => kept.publishedAt && !kept.withdrawn && ![published?.version, held?.version].includes(kept.version),
  )?.version;
}

/** The timetable feeds of all `gtfs` sinks. */
export class Feeds {
  readonly schedules: readonly Schedule[];
  readonly #feeds: Map<string, Feed>;
  #stops: (() => Promise<void>)[] = [];

  constructor(private readonly dependencies: FeedsDependencies) {
    this.#feeds = feedsIn(dependencies.settings);
    this.schedules = [...this.#feeds].map(([key, { settings }]) => {
      return { kind: SCHEDULE_TASK, key, repeat: { every: settings.every } };
    });
  }

  /** The names of the `gtfs` sinks. */
  get sinks(): string[] {
    return [...this.#feeds.keys()];
  }

  /** Those of `dates` on which neither the published feed nor one that is held for its first day has a trip. */
  async datesWithoutTrips(sink: string, dates: string[]): Promise<string[]> {
    const state = await feedNamed(this.#feeds, sink).folder.readIfPossible();
    const published = state && publishedVersion(state);
    if (!published) return [];
    const coming = state.held?.cause === 'starts-in-future' ? keptVersion(state, state.held.version) : undefined;
    return dates.filter((date) => !hasTripsOn(coming && date >= coming.validFrom ? coming : published, date));
  }

  startWorking(): void {
    const { tasks, log } = this.dependencies;
    const checkFailed = (error: Error) => logFailure(log, "a feed's folder could not be checked", error);
    this.#stops = [
      tasks.handle<FeedCall>(FEED_TASK, {
        run: (sink, signal) => this.#run(sink, signal),
        answer: (sink, call, { signal }) =>
          new FeedRun(feedNamed(this.#feeds, sink), this.dependencies, signal).answer(call),
      }),
      tasks.handle(SCHEDULE_TASK, (sink) => this.#requestFetch(sink, Date.now())),
      ...[...this.#feeds.values()].map((feed) => every(FOLDER_CHECK_MS, () => this.#checkFolder(feed), checkFailed)),
    ];
  }

  /** Updates may have been missed while no worker ran, and a conditional request costs next to nothing. */
  async catchUp(): Promise<void> {
    for (const sink of this.sinks) await this.#requestFetch(sink, Date.now());
  }

  async stop(): Promise<void> {
    await Promise.all(this.#stops.map((stop) => stop()));
  }

  /** For an update from the sender. Resolves once the request is stored. */
  async requestRefresh(sink: string): Promise<void> {
    await this.#records(sink).noteUpdate();
    await this.#requestFetch(sink, Date.now() + QUIET_MS);
  }

  /** Fetches now, and waits for the result. */
  refresh(sink: string): Promise<FetchReport> {
    return this.#call(sink, { action: 'refresh' });
  }

  /** `version` makes sure that the held feed is the one that the caller has seen. */
  async accept(sink: string, version?: string): Promise<FetchReport> {
    const held = version ?? waitingVersion(await feedNamed(this.#feeds, sink).folder.read())?.version;
    if (!held) throw new UserError(`No feed is held for "${sink}".`);
    return this.#call(sink, { action: 'accept', version: held });
  }

  async rollBack(sink: string, version?: string): Promise<FetchReport> {
    const state = await feedNamed(this.#feeds, sink).folder.read();
    const target = version ?? previousVersion(state);
    if (!target)
      throw new UserError(`"${sink}" has no earlier version; \`weiche feed list\` shows those that are kept.`);
    const kept = state.versions.map((each) => each.version);
    if (!kept.includes(target)) throw unknownName('kept version', target, kept);
    return this.#call(sink, { action: 'rollback', version: target });
  }

  async status(sink: string): Promise<FeedStatus> {
    return describeFeed(feedNamed(this.#feeds, sink), await this.#records(sink).read());
  }

  /** The feed that is served under this file name, if any. */
  servedAs(file: string): Feed | undefined {
    const feed = this.#feeds.get(/^(.+)\.gtfs\.zip$/.exec(file)?.[1] ?? '');
    return feed?.url ? feed : undefined;
  }

  #records(sink: string): FeedRecords {
    return new FeedRecords(this.dependencies.store, sink);
  }

  /** Publishing on request is urgent: it must not wait for a source that hangs. */
  #call(sink: string, call: FeedCall): Promise<FetchReport> {
    const urgent = call.action !== 'refresh';
    return this.dependencies.tasks.call(FEED_TASK, feedNamed(this.#feeds, sink).sink, call, { urgent });
  }

  async #requestFetch(sink: string, dueAt: number): Promise<void> {
    if (!this.#feeds.has(sink)) return;
    await this.#records(sink).requestFetch(dueAt);
    await this.dependencies.tasks.request(FEED_TASK, sink);
  }

  /** Ends by setting the task's timer to the next retry, or to the end of a burst of updates. */
  async #run(sink: string, signal: AbortSignal): Promise<void> {
    const feed = this.#feeds.get(sink);
    if (!feed) return;
    await new FeedRun(feed, this.dependencies, signal).doWhatIsDue();
    const [recorded, state] = await Promise.all([this.#records(sink).read(), feed.folder.readIfPossible()]);
    const nextAt = Math.min(recorded.upkeep?.retryAt ?? Infinity, state ? nextFetchAt(recorded, state) : Infinity);
    if (nextAt < Infinity) await this.dependencies.tasks.requestAfter(nextAt - Date.now(), FEED_TASK, sink);
  }

  /** Notices deleted files, the end of a hold and a coming expiry. While all is in order, it reads only the disk. */
  async #checkFolder(feed: Feed): Promise<void> {
    const now = Date.now();
    const state = await feed.folder.readIfPossible();
    if (state?.offer && !(await needsMaintenance(feed, now))) return;
    const recorded = await this.#records(feed.sink).read();
    const isDue = (state && isFetchDue(recorded, state, now)) || (await isMaintenanceDue(feed, recorded, now));
    if (isDue) await this.dependencies.tasks.request(FEED_TASK, feed.sink);
  }
}
