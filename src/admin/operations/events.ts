import * as z from 'zod';
import { documentedEvent } from '../../bookings/erase/erased-event.ts';
import { eventSchema, type WeicheEvent } from '../../events/event.ts';
import { withPayload } from '../../events/payload.ts';
import { senderOfEvent } from '../../intake/sources/registry.ts';
import { NotFound } from '../../platform/errors.ts';
import { type EventRecord, readPersonalData, readRecords } from '../../store/events/event-records.ts';
import type { Store } from '../../store/store.ts';
import { eventSummary, summaryOf } from '../event-summary.ts';
import { cursor, pageSize, requireKnown, word } from '../fields.ts';
import { operation } from '../operation.ts';
import { eventFilter } from '../search/filter.ts';
import { searchEvents } from '../search/search-events.ts';

export const listEvents = operation({
  method: 'GET',
  path: '/events',
  summary: 'Search the events, newest first',
  input: eventFilter
    .extend({
      limit: pageSize,
      before: cursor.optional().describe("An earlier page's `older`."),
      after: cursor.optional().describe("An earlier page's `newer`."),
    })
    .refine(({ before, after }) => !(before && after), 'give `before` or `after`, not both'),
  output: z.object({
    events: z.array(eventSummary),
    older: cursor.optional().describe('Pass it as `before` for the next page. Absent at the end.'),
    newer: cursor.describe('Pass it as `after` for what has arrived since.'),
    hasMore: z.boolean().describe('The search goes on in the direction asked, even if this page is short or empty.'),
  }),
  async run({ store, settings }, input) {
    await requireKnown(store, settings, input);
    return searchEvents(store, Object.keys(settings.sources), input);
  },
});

export async function requireRecord(store: Store, id: string): Promise<EventRecord> {
  const record = (await readRecords(store, [id]).next()).value;
  if (!record) throw new NotFound(`There is no retained event ${JSON.stringify(id)}`, 1);
  return record;
}

const eventInput = z.object({ id: word.describe("The event's id.") });

const eventInFull = z.object({
  summary: eventSummary,
  event: eventSchema,
  personalData: z
    .enum(['none', 'masked', 'shown'])
    .describe('`masked`: some is stored and left out here. An administrator can ask for it.'),
});

function inFull(record: EventRecord, event: WeicheEvent, isRevealed = false): z.output<typeof eventInFull> {
  const whenStored = isRevealed ? 'shown' : 'masked';
  return { summary: summaryOf(record), event, personalData: record.hasPersonalData ? whenStored : 'none' };
}

export const showEvent = operation({
  method: 'GET',
  path: '/events/:id',
  summary: 'One event in full, without personal data',
  input: eventInput,
  output: eventInFull,
  async run({ store, settings }, { id }, { role }) {
    const record = await requireRecord(store, id);
    const { stored } = record;
    // A quarantined body, or a field that the sender does not document, may name a person.
    const event =
      role === 'admin' ? stored.event : documentedEvent(stored, senderOfEvent(stored.event, settings.sources));
    return inFull(record, event);
  },
});

export const revealEvent = operation({
  method: 'POST',
  path: '/events/:id/reveal',
  summary: 'One event with its personal data; asking is recorded',
  input: eventInput,
  output: eventInFull,
  async run({ store }, { id }) {
    const [record, personal] = await Promise.all([requireRecord(store, id), readPersonalData(store, id)]);
    const { event } = record.stored;
    return inFull(record, personal ? withPayload(event, personal) : event, true);
  },
});

export const eventOperations = [listEvents, showEvent, revealEvent];
