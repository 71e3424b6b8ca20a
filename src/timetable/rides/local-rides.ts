import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import type { Ride } from '../../events/event.ts';
import { hasRides, type SourceSettings } from '../../intake/sources/registry.ts';
import type { Route } from '../../routing/route.ts';
import { isGtfs } from '../sink/kind.ts';
import { PublishedFeed } from './published-feed.ts';
import { SourceRides } from './source-rides.ts';

export interface RideSettings {
  sources: Readonly<Record<string, SourceSettings>>;
  sinks: Readonly<Record<string, CommonSinkSettings>>;
  dataDir: string;
}

/** The rides as of what the data directory holds, without Redis or the network. */
export async function offlineRides(settings: RideSettings & { routes: readonly Route[] }): Promise<LocalRides> {
  const rides = new LocalRides(settings, settings.routes, () => {});
  await rides.load();
  return rides;
}

/** The gtfs sinks with a source's timetable: those that name it, and those with a `url` that get its `feed.updated`. */
export function feedSinksOf(
  source: string,
  { sinks }: Pick<RideSettings, 'sinks'>,
  routes: readonly Route[],
): string[] {
  const announcing = routes.filter((route) => route.takes({ source, type: 'feed.updated', origin: 'webhook' }));
  return Object.entries(sinks).flatMap(([name, sink]) => {
    if (!isGtfs(sink)) return [];
    return (sink.url ? announcing.some(({ to }) => to.includes(name)) : sink.source === source) ? name : [];
  });
}

/**
 * The rides of all RufBusle sources, as far as the data directory knows them. It needs neither Redis nor the
 * network.
 */
export class LocalRides {
  readonly sources = new Map<string, SourceRides>();
  /** By sink: sources that share a feed share its index. */
  readonly #feeds = new Map<string, PublishedFeed>();

  constructor(
    private readonly settings: RideSettings,
    routes: readonly Route[],
    onFeedProblem: (sink: string, reason: string) => void,
  ) {
    const feedOf = (sink: string) => {
      const feed = this.#feeds.get(sink) ?? new PublishedFeed(settings.dataDir, sink, onFeedProblem);
      this.#feeds.set(sink, feed);
      return feed;
    };
    for (const [name, source] of Object.entries(settings.sources)) {
      if (!hasRides(source)) continue;
      this.sources.set(name, new SourceRides(name, source.api?.url, feedSinksOf(name, settings, routes).map(feedOf)));
    }
  }

  get hasFeeds(): boolean {
    return this.#feeds.size > 0;
  }

  async load(): Promise<void> {
    await Promise.all([
      this.refreshFeeds(),
      ...[...this.sources.values()].map((each) => each.loadStops(this.settings.dataDir)),
    ]);
  }

  async refreshFeeds(): Promise<void> {
    await Promise.all([...this.#feeds.values()].map((feed) => feed.refresh()));
  }

  lookUp(source: string, data: unknown): Ride | undefined {
    return this.sources.get(source)?.lookUp(data);
  }
}
