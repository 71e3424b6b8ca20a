import { existsSync } from 'node:fs';
import type { SinkContext } from '../../delivery/sinks/sink.ts';
import { localDate } from '../../events/calendar.ts';
import { inEnglish } from '../../events/wording/reasons.ts';
import { openSink, type SinkSettings } from '../../gateway/config/sinks.ts';
import type { Feed } from '../../timetable/feeds/feed.ts';
import { isRolledBack, publishedVersion } from '../../timetable/feeds/feed-state.ts';
import { loadRideIndex } from '../../timetable/gtfs/ride-index.ts';
import { CHECK_THE_DISK, type Check, failed, ok, warning } from './check.ts';

const EXPIRES_SOON_DAYS = 14;

export function sinkCheck(settings: SinkSettings, context: SinkContext): Check {
  return {
    name: `sink ${context.name}`,
    async *run() {
      const sink = await openSink(settings, context);
      try {
        const result = await sink.probe();
        if (!result.ok) yield failed(result.detail);
        else yield (result.isWarning ? warning : ok)(result.detail);
      } finally {
        await sink.close();
      }
    },
  };
}

/** Reads only the feed's folder, so it works without Redis. The API checks ask whether the source offers a feed. */
export function publishedFeedCheck({ sink, folder, path }: Feed): Check {
  const refresh = `\`weiche feed refresh ${sink}\``;
  return {
    name: `feed ${sink}`,
    ifSilent: CHECK_THE_DISK,
    async *run() {
      const state = await folder.read();
      const [current, held] = [publishedVersion(state), state.held];
      if (held)
        yield warning(`Version ${held.version} is held: ${inEnglish(held.reason)}. See \`weiche feed list ${sink}\`.`);
      if (isRolledBack(state)) yield warning(`A rollback is in force. See \`weiche feed list ${sink}\`.`);
      if (state.offer?.rejection) {
        yield failed(
          `The last fetch failed its check: ${inEnglish(state.offer.rejection)}. Have the feed fixed, then run ${refresh}.`,
        );
      }
      if (!current) return yield warning(`None is published yet. The gateway fetches it at start, or on ${refresh}.`);

      const { version, validFrom, validUntil } = current;
      const { zipPath, rideIndexPath } = folder.filesOf(version);
      const lost = [zipPath, path].find((file) => !existsSync(file));
      if (lost || (await loadRideIndex(rideIndexPath)).problem) {
        const what = lost ? `${lost} is missing` : `${rideIndexPath} cannot be read`;
        yield failed(`${what}. Run ${refresh}; if that does not help, delete ${folder.dir} first.`);
      }
      const period = `Version ${version} is valid from ${validFrom} to ${validUntil}`;
      const askForMore = `Ask its publisher for a newer timetable, then run ${refresh}.`;
      if (validUntil < localDate(Date.now())) yield failed(`${period}, and has expired. ${askForMore}`);
      else if (validUntil < localDate(Date.now(), EXPIRES_SOON_DAYS)) yield warning(`${period} only. ${askForMore}`);
      else yield ok(`${period}.`);
    },
  };
}
