import type { Context } from 'koa';
import type { Flow, FlowParts } from '../intake/flow.ts';
import { type Feed, type FeedSettings, feedNamed, feedsIn } from './feed.ts';
import { FeedRecords } from './records.ts';
import { describeState, type FeedStatus } from './status.ts';

export class Feeds implements Flow {
  readonly schedules = [];
  readonly #feeds: Map<string, Feed>;
  constructor(readonly parts: FlowParts & { settings: FeedSettings }) {
    this.#feeds = feedsIn(parts.settings);
  }

  /** The names of the `gtfs` sinks. */
  get sinks(): string[] {
    return [...this.#feeds.keys()];
  }

  async status(sink: string): Promise<FeedStatus> {
    const { folder, path, url } = feedNamed(this.#feeds, sink);
    const { lastFetch, fetch, upkeep } = await new FeedRecords(this.parts.store, sink).read();
    const failing = fetch ?? upkeep;
    return {
      sink,
      path,
      url,
      ...describeState(await folder.read()),
      lastFetch: lastFetch?.report,
      failing: failing && { since: failing.since, reason: failing.reason },
    };
  }

  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}
  async serve(_context: Context, _file: string): Promise<void> {}
  async requestRefresh(_sink: string): Promise<void> {}
}
