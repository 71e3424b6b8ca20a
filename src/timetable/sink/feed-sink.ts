import type { Delivery, Outcome, Sink, SinkContext } from '../../delivery/sinks/sink.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { errorCode } from '../../platform/errors.ts';
import { valueAt } from '../../platform/json.ts';
import { FeedFolder } from '../feeds/feed-folder.ts';
import { keptVersion } from '../feeds/feed-state.ts';
import type { GtfsSettings } from './kind.ts';
import { probeFeed } from './probe.ts';
import { runCommand } from './run-command.ts';

type Action = { kind: 'fetch' | 'nothing' } | { kind: 'command'; version: string; rollback: boolean; replay: boolean };

const NOTHING_TO_DO = coded('nothing_to_do');

/** Only a sender's event causes a fetch, and only a fetch causes Weiche's own, so no route can form a loop. */
export function feedSink(settings: GtfsSettings, context: SinkContext): Sink<Action> {
  const { name } = context;
  const folder = new FeedFolder(context.dataDir, name);

  function format({ event: { type, origin, data, replay } }: Delivery): Action {
    if (origin !== 'gateway') return { kind: type === 'feed.updated' ? 'fetch' : 'nothing' };
    if (!settings.command || type !== 'feed.published' || valueAt(data, 'feed') !== name) return { kind: 'nothing' };
    const [version, rollback] = [String(valueAt(data, 'version')), valueAt(data, 'rollback') === true];
    return { kind: 'command', version, rollback, replay: replay === true };
  }

  async function runFor(
    { version, rollback, replay }: Extract<Action, { kind: 'command' }>,
    signal?: AbortSignal,
  ): Promise<Outcome> {
    const state = await folder.read();
    const isReplaced = state.published?.version !== version;
    // A replay of a replaced version must not run, as no run for the newer version would follow it.
    if (isReplaced && (replay || !keptVersion(state, version))) {
      return { status: 'delivered', note: coded('command_not_run', { version }) };
    }
    const variables = {
      WEICHE_FEED: name,
      WEICHE_FEED_VERSION: version,
      WEICHE_FEED_PATH: folder.filesOf(version).zipPath,
      WEICHE_FEED_ROLLBACK: String(rollback),
      WEICHE_FEED_REPLACED: String(isReplaced),
    };
    const outcome = await runCommand(settings, context.baseDir, variables, signal);
    if (outcome.status === 'delivered' || !isReplaced) return outcome;
    // Retries would hold up the newer version, which may be the very remedy.
    return { status: 'delivered', note: coded('command_not_retried', { reason: outcome.reason, version }) };
  }

  async function send(actions: Action[], signal?: AbortSignal): Promise<Outcome[]> {
    const failed = (what: 'command_unprepared' | 'fetch_not_requested') => (error: unknown) =>
      ({ status: 'retry', reason: coded(what, { code: errorCode(error) }) }) satisfies Outcome;
    let requested: Promise<Outcome> | undefined;
    const outcomes = actions.map((action): Outcome | Promise<Outcome> => {
      if (action.kind === 'command') return runFor(action, signal).catch(failed('command_unprepared'));
      if (action.kind === 'nothing') return { status: 'delivered', note: NOTHING_TO_DO };
      requested ??= context
        .requestFeedRefresh(name)
        .then((): Outcome => ({ status: 'delivered' }), failed('fetch_not_requested'));
      return requested;
    });
    return Promise.all(outcomes);
  }

  return {
    // A feed's own events share an ordering key, so commands never overlap. The second call is for updates meanwhile.
    batchSize: 100,
    concurrency: 2,
    format,
    preview(action) {
      if (action.kind === 'command') return `Run ${settings.command?.[0]} for version ${action.version}.`;
      return action.kind === 'fetch'
        ? 'Fetch the feed, check it, and publish it if it has changed.'
        : `Nothing: ${inEnglish(NOTHING_TO_DO)}.`;
    },
    send,
    probe: () => probeFeed(settings, context),
    close: async () => {},
  };
}
