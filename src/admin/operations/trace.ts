import * as z from 'zod';
import { type Ride, rideSchema, type WeicheEvent } from '../../events/event.ts';
import { inEnglish } from '../../events/wording/reasons.ts';
import { sinkHealth } from '../../health/sinks.ts';
import { NotFound } from '../../platform/errors.ts';
import type { Reason } from '../../platform/reason.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import type { Route } from '../../routing/route.ts';
import { type EventRecord, readRecords } from '../../store/events/event-records.ts';
import type { StoredEvent } from '../../store/events/stored-event.ts';
import type { Store } from '../../store/store.ts';
import { bookingStatus, statusOf } from '../booking-status.ts';
import { eventSummary, summaryOf } from '../event-summary.ts';
import { explainedOutcome, explainOutcomes } from '../explain-outcomes.ts';
import { instant, isoOf, word } from '../fields.ts';
import { type Caller, operation } from '../operation.ts';
import { findBookings, isEventId, readNamedBookings } from '../search/find-bookings.ts';
import { requireRecord } from './events.ts';

const MAX_EVENTS = 200;

const step = z.object({
  at: instant,
  kind: z.enum([
    'arrived',
    'duplicate',
    'attempt',
    'delivered',
    'skipped',
    'queued',
    'dismissed',
    'moved',
    'confirmed',
    'declined',
  ]),
  sink: z.string().optional(),
  operator: z.string().optional().describe('Who confirmed or declined.'),
  via: z
    .string()
    .optional()
    .describe('The sink whose link or button they pressed. Absent if an administrator answered.'),
  status: z.enum(['retry', 'down', 'refused']).optional().describe('How an attempt failed.'),
  reason: z.string().optional().describe("In Weiche's words, with error codes."),
  codedReason: reasonSchema.optional(),
  reply: z.string().optional().describe("The sink's own words. For administrators only."),
  note: z.string().optional(),
  codedNote: reasonSchema.optional(),
  cause: z.string().optional().describe('Why it was queued again: `replay`, `repair` or `followed`.'),
  to: z.string().optional().describe('The sink that it was moved to.'),
});

const tracedEvent = eventSummary.extend({
  routes: z.array(
    z.object({
      route: z.string(),
      result: z.enum(['matched', 'followed', 'declined', 'failed']),
      reason: z.string().optional().describe('Why the condition could not be evaluated.'),
    }),
  ),
  rideBefore: rideSchema.optional().describe('If the event changed the ride: the ride as it was.'),
  sinks: z.array(explainedOutcome),
  steps: z.array(step).describe('Oldest first.'),
});

export type TracedEvent = z.output<typeof tracedEvent>;

/** Of the operators, only those whose condition failed: the event's `operator` says which of them has the booking. */
function routesOf({ stored }: EventRecord, operators: readonly Route[]): TracedEvent['routes'] {
  const isRoute = (name: string) => operators.every((operator) => operator.name !== name);
  return [
    ...(['matched', 'followed', 'declined'] as const).flatMap((result) =>
      (stored[result] ?? []).filter(isRoute).map((route) => ({ route, result })),
    ),
    ...Object.entries(stored.failed ?? {}).map(([route, reason]) => ({
      route,
      result: 'failed' as const,
      reason: inEnglish(reason),
    })),
  ];
}

function rideBefore({ ride, previous = {} }: WeicheEvent): Ride | undefined {
  const changed = Object.entries(previous).filter(([field]) => field.startsWith('ride.'));
  const old = changed.map(([field, value]) => [field.slice('ride.'.length), value ?? undefined]);
  return old.length > 0 ? { ...ride, ...Object.fromEntries(old) } : undefined;
}

/** The withdrawals and the creation that were stored in one go with `first`. Each names the event before it. */
function madeAlongWith(first: StoredEvent, records: EventRecord[]): StoredEvent[] {
  const next = records.find(({ stored }) => stored.previous === first.event.id)?.stored;
  const belongs = next?.madeFor && !next.handover && next.event.type !== 'booking.changed';
  return belongs ? [next, ...madeAlongWith(next, records)] : [];
}

function stepsOf({ stored, journal, outcomes }: EventRecord, { role }: Caller): TracedEvent['steps'] {
  // A delivery that succeeds at once has no entry in the journal, so its step is made from the outcome.
  const plain = outcomes.flatMap(({ sink, state, at: changedAt, firstDeliveredAt }) => {
    const at = firstDeliveredAt ?? (state === 'delivered' ? changedAt : undefined);
    const isNoted = journal.some((entry) => entry.kind === 'delivered' && entry.sink === sink && entry.at === at);
    return at && !isNoted ? [{ kind: 'delivered' as const, sink, at }] : [];
  });
  const later = [...journal, ...plain]
    .sort((one, other) => one.at - other.at)
    .map((entry) => {
      const { reason, note } = entry as { reason?: Reason; note?: Reason };
      const worded = { reason: inEnglish(reason), codedReason: reason, note: inEnglish(note), codedNote: note };
      return { ...entry, ...worded, at: isoOf(entry.at), ...(role !== 'admin' && { reply: undefined }) };
    });
  return [{ at: stored.event.receivedAt, kind: 'arrived' }, ...later];
}

/** `id` may be that of a booking or of one of its events, or a reference. */
async function bookingsMeantBy(store: Store, sources: string[], id: string, only: string | undefined) {
  if (!isEventId(id)) return findBookings(store, sources, id, only);
  const { source, subject } = (await requireRecord(store, id)).stored.event;
  return subject === undefined ? [] : readNamedBookings(store, [{ source, subject, known: id }]);
}

export const trace = operation({
  method: 'GET',
  path: '/trace/:id',
  summary: 'All that happened to a booking or an event',
  input: z.object({
    id: word.describe("A booking's id, a reference, or an event's id, which stands for its whole booking."),
    source: word.optional().describe('Where several sources have a booking of this id.'),
  }),
  output: z.object({
    bookings: z.array(bookingStatus),
    events: z.array(tracedEvent).describe('In the order of arrival.'),
    omitted: z.int().describe(`Older events left out, past ${MAX_EVENTS}.`),
  }),
  async run({ store, settings, rules }, { id, source }, caller) {
    const [found, health] = await Promise.all([
      bookingsMeantBy(store, Object.keys(settings.sources), id, source),
      sinkHealth(store, Object.keys(settings.sinks)),
    ]);
    if (found.length === 0 && !isEventId(id))
      throw new NotFound(`There is no retained booking, reference or event ${JSON.stringify(id)}`, 1);
    const all = found.flatMap(({ history }) => history.map((link) => link.id));
    const ids = new Set(all.slice(0, MAX_EVENTS));
    if (isEventId(id)) ids.add(id);

    const statuses = new Map(health.map(({ sink, status }) => [sink, status]));
    const records: EventRecord[] = [];
    for await (const record of readRecords(store, [...ids].reverse(), true)) if (record) records.push(record);
    const events = records.map((record) => ({
      ...summaryOf(record),
      routes: routesOf(record, rules.operators),
      rideBefore: rideBefore(record.stored.event),
      sinks: explainOutcomes(record, { rules, statuses, next: madeAlongWith(record.stored, records) }),
      steps: stepsOf(record, caller),
    }));
    const isBooking = ({ source }: { source: string }) =>
      !events.some((each) => each.generic && each.source === source);
    return {
      bookings: found.filter(isBooking).map((each) => statusOf(each, rules)),
      events: events.sort((one, other) => one.receivedAt.localeCompare(other.receivedAt)),
      omitted: Math.max(0, all.length - ids.size),
    };
  },
});
