import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type * as z from 'zod';
import type { EventSummary } from '../../admin/event-summary.ts';
import { MAX_PER_PAGE } from '../../admin/fields.ts';
import { perform } from '../../admin/operation.ts';
import { listEvents } from '../../admin/operations/events.ts';
import { listRefusals } from '../../admin/operations/refusals-and-actions.ts';
import type { eventFilter } from '../../admin/search/filter.ts';
import { handoverText } from '../../events/wording/handover.ts';
import { joined } from '../../events/wording/values.ts';
import type { Services } from '../../gateway/services.ts';
import { UserError } from '../../platform/errors.ts';
import { isConnectionLost } from '../../store/redis/failures.ts';
import { formatTime, growingTable, printTable, typeText } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { COMMAND_LINE, runOperation, withServices } from '../run-operation.ts';
import { print, printJson } from '../terminal.ts';

interface EventsOptions extends ConfigOption, JsonOption, Filter {
  limit: string;
  follow?: boolean;
  refused?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--booking <id>', "a booking's id, or BookBase's reference")
    .option('--event <id>', "an event's id")
    .option('--type <type>', 'an event type; * stands for any text')
    .option('--source <name>', 'only from this source')
    .option('--sink <name>', 'only for this sink')
    .option(
      '--state <states>',
      'with commas, all must hold: open, canceled, completed, noshow; withdrawn, handover; waiting, delivered, dead, skipped; ' +
        'unrouted, quarantined, condition-failed',
    )
    .option('--since <time>', 'what arrived since then, such as 2h, 2026-08-12 or "2026-08-12 07:30"')
    .option('--until <time>', 'what arrived before then; a day alone is included')
    .option('-n, --limit <count>', 'the most events shown', '50')
    .option('-f, --follow', 'go on with those that arrive; with --json, one event a line')
    .option('--refused', 'show the requests that were turned away instead')
    .addHelpText(
      'after',
      examples(
        'events --follow',
        'events bkg_5Rt8wY',
        'events --state dead --sink dispatch',
        'events --type "booking.*" --source musterstadt --since 2h',
        'events --since 2026-08-12 --until "2026-08-12 09:00" --limit 1000',
        'events --state handover',
        'events --refused',
      ),
    )
    .action(events);
}

const FOLLOW_PAUSE_MS = 500;
const HEAD = ['RECEIVED', 'EVENT', 'SOURCE', 'TYPE', 'BOOKING', 'DELIVERIES'];

type Filter = z.input<typeof eventFilter>;

function rowOf(event: EventSummary) {
  const { receivedAt, id, source, subject, reference, operator, handover, deliveries, flags, quarantined } = event;
  const outcomes = [
    ...deliveries.map(({ sink, state }) => `${sink} ${state}`),
    ...flags.map((flag) => (flag === 'quarantined' ? quarantined : flag)),
  ];
  return [
    formatTime(receivedAt),
    id,
    source,
    typeText(event),
    reference ? `${subject} (${reference})` : subject,
    joined(': ', handover ? handoverText(handover, 'en') : operator && `for ${operator}`, outcomes.join(', ')),
  ];
}

/** Newest first, over as many pages as it takes. */
async function collect(services: Services, filter: Filter, maxEvents: number) {
  const pageOf = (limit: number, before?: string) =>
    perform(listEvents, services, { ...filter, limit: Math.min(limit, MAX_PER_PAGE), before }, COMMAND_LINE);
  let page = await pageOf(maxEvents);
  const { events, newer } = page;
  while (page.older && events.length < maxEvents) {
    page = await pageOf(maxEvents - events.length, page.older);
    events.push(...page.events);
  }
  return { events, newer, hasMore: page.hasMore };
}

/** Whether the filter has an id or reference that is not known, whatever else it asks for. */
async function namesNothing(services: Services, { search, booking, event }: Filter): Promise<boolean> {
  if ((search ?? booking ?? event) === undefined) return false;
  return (await collect(services, { search, booking, event }, 1)).events.length === 0;
}

async function follow(services: Services, filter: Filter, maxEvents: number, asJson: boolean): Promise<never> {
  // Writing fails once the reader of a pipe, such as `head`, has exited.
  process.stdout.once('error', () => process.exit());
  const addRows = growingTable(HEAD);
  const show = (newestFirst: EventSummary[]) => {
    if (asJson) for (const event of newestFirst.toReversed()) print(JSON.stringify(event));
    else addRows(newestFirst.toReversed().map(rowOf));
  };
  const first = await collect(services, filter, maxEvents);
  show(first.events);
  console.error('Following; end with Ctrl-C.');
  for (let after = first.newer; ; ) {
    try {
      const page = await perform(listEvents, services, { ...filter, limit: MAX_PER_PAGE, after }, COMMAND_LINE);
      show(page.events);
      after = page.newer;
      if (!page.hasMore) await sleep(FOLLOW_PAUSE_MS);
    } catch (error) {
      if (!isConnectionLost(error)) throw error;
      console.error('Redis cannot be reached; waiting for it.');
      await services.redis.whenReady(services.store.redis, Number.POSITIVE_INFINITY);
    }
  }
}

async function showRefusals(source: string | undefined, options: EventsOptions): Promise<void> {
  await runOperation(listRefusals, { source }, options, ({ refusals }) => {
    if (refusals.length === 0) return print('No request was refused.');
    const rows = refusals.map((each) => [formatTime(each.at), each.source, each.status, each.count, each.detail]);
    printTable(['TIME', 'SOURCE', 'STATUS', 'COUNT', 'CAUSE'], rows);
  });
}

async function events(search: string | undefined, options: EventsOptions): Promise<void> {
  const { config: _config, json = false, limit, follow: isFollowing, refused, ...given } = options;
  const filter = { ...given, search };
  if (refused) {
    const { source, ...others } = filter;
    if (isFollowing || Object.values(others).some(Boolean))
      throw new UserError('--refused can be narrowed only by --source.', 2);
    return showRefusals(source, options);
  }
  if (!/^[1-9]\d*$/.test(limit)) throw new UserError('--limit takes a whole number above zero.', 2);
  if (isFollowing) return withServices(options, (services) => follow(services, filter, Number(limit), json));

  const { events, hasMore } = await withServices(options, async (services) => {
    const found = await collect(services, filter, Number(limit));
    if (found.events.length === 0 && (await namesNothing(services, filter))) process.exitCode = 1;
    return found;
  });
  if (json) return printJson({ events, hasMore });
  if (events.length === 0) return print('No events found.');
  printTable(HEAD, events.map(rowOf));
  if (hasMore) console.error('There may be more: raise --limit, or narrow the search.');
}
