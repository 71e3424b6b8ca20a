import { z } from 'zod';
import { feedStatusSchema, fetchReportSchema } from '../../feeds/status.ts';
import { type Operation, operation } from '../operation.ts';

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

export const refreshFeed = operation({
  method: 'POST',
  path: '/feeds/:sink/refresh',
  summary: 'Fetch a feed now, and wait for the result.',
  input: z.object({ sink }),
  output: fetchReportSchema,
  run: ({ feeds }, input) => feeds.refresh(input.sink),
});

export const acceptFeed = operation({
  method: 'POST',
  path: '/feeds/:sink/accept',
  summary: 'Publish a held feed at once.',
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

export const feedOperations: Operation[] = [listFeeds, refreshFeed, acceptFeed, rollBackFeed];
