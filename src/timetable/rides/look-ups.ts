import { setTimeout as sleep } from 'node:timers/promises';
import type { Ride } from '../../events/event.ts';
import { HOUR_MS } from '../../platform/time-units.ts';
import { every, ifInTime } from '../../platform/timers.ts';
import type { Rules } from '../../routing/rules.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { Schedule } from '../../store/tasks.ts';
import { FeedRecords } from '../feeds/records.ts';
import { LocalRides, type RideSettings } from './local-rides.ts';
import type { PublishedFeed } from './published-feed.ts';
import { FETCH_STOPS, keepOnlyStopsOf, SharedStops, type StopsDependencies } from './shared-stops.ts';

const STOPS_EVERY_MS = HOUR_MS;
/** How often each node looks for a newer stop list. It looks for a newer feed more often. */
export const SYNC_MS = 1000;
const FEED_CHECK_MS = 500;
/** How long a start waits for the stops in Redis, before it goes on with the copies in the data directory. */
const FIRST_SYNC_MS = 500;
const MAX_WARM_UP_MS = 10_000;
const WARM_UP_CHECK_MS = 50;

/** Keeps this node's knowledge of rides fresh, and on a worker fetches the stops lists. */
export class RideLookUps {
  readonly schedules: readonly Schedule[];
  readonly #local: LocalRides;
  readonly #stops = new Map<string, SharedStops>();
  readonly #warm = new Set<string>();
  readonly #onStop: (() => Promise<void>)[] = [];
  readonly #listeners = new Set<(source: string) => unknown>();
  readonly #announced = new Map<string, string | undefined>();
  #syncing: Promise<unknown> | undefined;

  constructor(private readonly dependencies: StopsDependencies & { settings: RideSettings; rules: Rules }) {
    this.#local = new LocalRides(dependencies.settings, dependencies.rules.routes, (sink, reason) =>
      dependencies.log.warn({ sink, reason }, 'the feed cannot be read for ride look-ups'),
    );
    for (const rides of this.#local.sources.values()) {
      if (rides.api) this.#stops.set(rides.source, new SharedStops(rides, dependencies));
    }
    this.schedules = [...this.#stops.keys()].map((key) => ({
      kind: FETCH_STOPS,
      key,
      repeat: { every: STOPS_EVERY_MS },
    }));
  }

  /** Loads the local indexes, on every role, before Weiche is ready; they keep themselves fresh until `stop`. */
  async load(): Promise<void> {
    await this.#local.load();
    this.#announceChanges();
    // The feeds have a timer of their own, so that a Redis that hangs does not delay a new timetable.
    if (this.#local.hasFeeds) this.#onStop.push(every(FEED_CHECK_MS, () => this.#refreshFeeds(), this.#logFailure));
    if (this.#stops.size === 0) return;
    this.#onStop.push(every(SYNC_MS, () => this.#syncStops(), this.#logFailure));
    await ifInTime(FIRST_SYNC_MS, this.#syncStops());
  }

  lookUp(source: string, data: unknown): Ride | undefined {
    return this.#local.lookUp(source, data);
  }

  /** Of the source's feeds and stops on this node. Undefined if it has neither. */
  versionOf(source: string): string | undefined {
    return this.#local.sources.get(source)?.version;
  }

  /** Whether the source has a feed of which this node has no version yet. */
  lacksFeed(source: string): boolean {
    return this.#local.sources.get(source)?.feeds.some(({ index }) => !index) ?? false;
  }

  /** Calls `listener` whenever this node has got a new timetable or stop list. Returns the function that ends that. */
  onChange(listener: (source: string) => unknown): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Takes over at once what other nodes have fetched. */
  async refresh(): Promise<void> {
    await Promise.all([this.#refreshFeeds(), this.#syncStops()]);
  }

  /**
   * For a first start: resolves once the first attempts at the source's stops list and feeds have ended and this node
   * has their results, or after ten seconds, or when `signal` fires. Later calls resolve at once. It never rejects.
   */
  async whenWarm(source: string, signal?: AbortSignal): Promise<void> {
    const deadline = performance.now() + MAX_WARM_UP_MS;
    while (!this.#warm.has(source) && !signal?.aborted) {
      if (performance.now() >= deadline || (await this.#isWarm(source))) this.#warm.add(source);
      else await sleep(WARM_UP_CHECK_MS);
    }
  }

  startWorking(): void {
    this.#onStop.push(
      this.dependencies.tasks.handle(FETCH_STOPS, async (source, signal) => {
        await this.#stops.get(source)?.fetch(signal);
        await this.#syncStops();
      }),
    );
  }

  async catchUp(): Promise<void> {
    const sources = [...this.#stops.keys()];
    await Promise.all(sources.map((source) => this.dependencies.tasks.request(FETCH_STOPS, source)));
    await keepOnlyStopsOf(sources, this.dependencies.store);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#onStop.map((stop) => stop()));
  }

  async #refreshFeeds(): Promise<void> {
    await this.#local.refreshFeeds();
    this.#announceChanges();
  }

  #announceChanges(): void {
    for (const [source, { version }] of this.#local.sources) {
      if (this.#announced.get(source) === version) continue;
      this.#announced.set(source, version);
      for (const listener of this.#listeners) listener(source);
    }
  }

  async #isWarm(source: string): Promise<boolean> {
    const stops = this.#stops.get(source);
    if (stops && !stops.isSettled) await this.#syncStops();
    const feeds = this.#local.sources.get(source)?.feeds ?? [];
    const tried = await Promise.all(feeds.map((feed) => this.#wasTried(feed)));
    return stops?.isSettled !== false && tried.every(Boolean);
  }

  async #wasTried(feed: PublishedFeed): Promise<boolean> {
    if (feed.index) return true;
    const recorded = await new FeedRecords(this.dependencies.store, feed.sink).read().catch(this.#logFailure);
    // Refreshed after reading the record, so that the index of a fetch that has just ended is not missed.
    await feed.refresh();
    return Boolean(feed.index || (recorded && (recorded.lastFetch || recorded.fetch)));
  }

  /** Callers share one run, so that an older list cannot overtake a newer one. It never rejects. */
  #syncStops(): Promise<unknown> {
    this.#syncing ??= Promise.all(
      [...this.#stops.values()].map((stops) => stops.sync().catch(this.#logFailure)),
    ).finally(() => {
      this.#syncing = undefined;
      this.#announceChanges();
    });
    return this.#syncing;
  }

  readonly #logFailure = (error: unknown) =>
    logFailure(this.dependencies.log, 'ride look-ups were not refreshed', error);
}
