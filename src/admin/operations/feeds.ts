import * as z from 'zod';
import { unknownName } from '../../platform/suggestions.ts';
import { FeedFolder } from '../../timetable/feeds/feed-folder.ts';
import { feedStatusSchema, fetchReportSchema } from '../../timetable/feeds/status.ts';
import { changesBetween } from '../../timetable/gtfs/inspect-in-thread.ts';
import { type Operation, operation } from '../operation.ts';
import { tellingOfApiWaits } from './health.ts';

const sink = z.string().describe('The name of a `gtfs` sink.');

export const listFeeds = operation({
  method: 'GET',
  path: '/feeds',
  summary: 'The versions and the last fetch of each timetable feed.',
  input: z.object({ sink: sink.optional() }),
  output: z.object({ feeds: z.array(feedStatusSchema) }),
  run: async ({ feeds }, input) => ({
    feeds: await Promise.all((input.sink === undefined ? feeds.sinks : [input.sink]).map((name) => feeds.status(name))),
  }),
});

const someIds = z.object({
  count: z.int(),
  ids: z.array(z.string()).describe('The first few.'),
  names: z.array(z.string()).optional().describe('What people call each of them.'),
});
const changes = z.object({ added: someIds, removed: someIds, changed: someIds });

export const compareFeeds = operation({
  method: 'GET',
  path: '/feeds/:sink/changes',
  summary: 'What differs between two kept versions of a feed.',
  input: z.object({ sink, from: z.string().describe('A version.'), to: z.string().describe('Another version.') }),
  output: z.object({
    routes: changes,
    stops: changes,
    trips: changes,
    areas: changes.optional().describe('Zones and location groups. Absent for a feed too large for the ride index.'),
    areaStops: changes.optional().describe('The members of location groups.'),
    files: changes.optional(),
  }),
  async run({ feeds, settings }, input) {
    const kept = (await feeds.status(input.sink)).versions.map(({ version }) => version);
    const filesOf = (version: string) => {
      if (!kept.includes(version)) throw unknownName('kept version', version, kept);
      return new FeedFolder(settings.dataDir, input.sink).filesOf(version);
    };
    return changesBetween(filesOf(input.from), filesOf(input.to));
  },
});

export const refreshFeed = operation({
  method: 'POST',
  path: '/feeds/:sink/refresh',
  summary: 'Fetch a feed now, and wait for the result.',
  input: z.object({ sink }),
  output: fetchReportSchema,
  run: ({ feeds, store, log }, input, caller) => tellingOfApiWaits({ store, log }, caller, feeds.refresh(input.sink)),
});

export const acceptFeed = operation({
  method: 'POST',
  path: '/feeds/:sink/accept',
  summary: 'Publish a held feed at once, or one whose hold a rollback called off.',
  input: z.object({ sink, version: z.string().optional().describe('Fail unless this is the held version.') }),
  output: fetchReportSchema,
  run: ({ feeds }, input) => feeds.accept(input.sink, input.version),
});

export const rollBackFeed = operation({
  method: 'POST',
  path: '/feeds/:sink/rollback',
  summary: 'Publish a kept version, until the source offers a different feed.',
  input: z.object({ sink, version: z.string().optional().describe('Default: the one published before.') }),
  output: fetchReportSchema,
  run: ({ feeds }, input) => feeds.rollBack(input.sink, input.version),
});

export const feedOperations: Operation[] = [listFeeds, compareFeeds, refreshFeed, acceptFeed, rollBackFeed];
