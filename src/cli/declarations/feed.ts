import type { Command } from 'commander';
import { declare } from '../declare.ts';

const changes = () => import('../commands/feed-change.ts');

export function declareFeed(program: Command): void {
  const feed = program.command('feed').description('List, fetch, accept and roll back timetable feeds');

  declare(feed, {
    usage: 'list [sink]',
    summary: "Show a feed's versions and its last fetch",
    examples: ['feed list', 'feed list timetable --json'],
    printsData: true,
  }).action(async (sink, options) => (await import('../commands/feed-list.ts')).list(sink, options));

  declare(feed, {
    usage: 'refresh <sink>',
    summary: 'Fetch the feed now, and wait for the result',
    examples: ['feed refresh timetable'],
    printsData: true,
  }).action(async (sink, options) => (await changes()).refresh(sink, options));

  declare(feed, {
    usage: 'accept <sink> [version]',
    summary: 'Publish the held feed at once',
    examples: ['feed accept timetable'],
    printsData: true,
  }).action(async (sink, version, options) => (await changes()).accept(sink, version, options));

  declare(feed, {
    usage: 'rollback <sink> [version]',
    summary: 'Publish an earlier version, until the source offers a different feed',
    examples: ['feed rollback timetable', 'feed rollback timetable 3f9a1c07b2e4'],
    printsData: true,
  }).action(async (sink, version, options) => (await changes()).rollBack(sink, version, options));
}
