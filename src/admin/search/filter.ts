import * as z from 'zod';
import { bookingStateSchema } from '../../events/event.ts';
import { typeMatcher } from '../../routing/event-patterns.ts';
import type { TagClause } from '../../store/events/log-selection.ts';
import { deliveryState, type EventSummary, eventFlag } from '../event-summary.ts';
import { since, until, word } from '../fields.ts';

const MAX_WILDCARDS = 3;
const STATES = [...bookingStateSchema.options, 'withdrawn', 'handover', ...deliveryState.options, ...eventFlag.options];
const OTHER_SPELLINGS = new Map([
  ['cancelled', 'canceled'],
  ['no_show', 'noshow'],
]);

const states = z
  .union([z.string(), z.array(z.string())])
  .transform((given) => [given].flat().flatMap((list) => list.split(',')))
  .transform((names) => names.map((name) => OTHER_SPELLINGS.get(name.trim()) ?? name.trim()))
  .pipe(z.array(z.enum(STATES)));

export const eventFilter = z.object({
  booking: word.optional().describe("A booking's id, or BookBase's reference."),
  event: word.optional().describe("An event's id."),
  search: word.optional().describe("For a single search box: a booking's id, a reference or an event's id."),
  type: word
    .refine((type) => type.split('*').length <= MAX_WILDCARDS + 1, `may hold at most ${MAX_WILDCARDS} of *`)
    .optional()
    .describe('An event type in either spelling; `*` stands for any text.'),
  source: word.optional().describe("A source's name."),
  sink: word.optional().describe("A sink's name. A delivery state then means the state at this sink."),
  state: states.optional().describe(`One or several, with commas; all must hold: ${STATES.join(', ')}.`),
  since: since.optional(),
  until: until.optional(),
});

export type EventFilter = z.output<typeof eventFilter>;

/** The part of the filter that the log's index of tags can apply. It may match more events than the whole filter. */
export function clausesOf({ type, source, sink, state = [] }: EventFilter): TagClause[] {
  const clauses: TagClause[] = [];
  if (type) {
    const matcher = typeMatcher([type]);
    clauses.push((tag) => tag.startsWith('type:') && matcher.test(tag.slice('type:'.length)));
  }
  if (source) clauses.push(`source:${source}`);
  if (sink) clauses.push(`sink:${sink}`);
  for (const name of state) {
    if (name === 'condition-failed') clauses.push('conditionFailed');
    else if (name === 'withdrawn') clauses.push('state:canceled');
    else if (name === 'handover' || name === 'skipped' || name === 'unrouted' || name === 'quarantined')
      clauses.push(name);
    else if (bookingStateSchema.safeParse(name).success) clauses.push(`state:${name}`);
  }
  return clauses;
}

/** Tests an event against the filter, except for ids and times: the scan has applied those. */
export function testOf({ type, source, sink, state = [] }: EventFilter): (event: EventSummary) => boolean {
  const matcher = type === undefined ? undefined : typeMatcher([type]);
  // A withdrawal has the type and state of a cancellation, but whoever looks for canceled rides does not mean it.
  // A pattern that also takes creations, such as `booking.*`, asks for more than cancellations.
  const hidesWithdrawals = type !== undefined && !matcher?.test('booking.created') && !state.includes('withdrawn');
  return (event) => {
    if (event.withdrawn && hidesWithdrawals) return false;
    const deliveries = event.deliveries.filter((delivery) => !sink || delivery.sink === sink);
    const eventStates = [
      event.withdrawn ? 'withdrawn' : event.state,
      event.handover && 'handover',
      ...event.flags,
      ...deliveries.map((delivery) => delivery.state),
    ];
    return (
      (!matcher || matcher.test(event.type)) &&
      (!source || event.source === source) &&
      (!sink || deliveries.length > 0) &&
      state.every((name) => eventStates.includes(name))
    );
  };
}

export function isInTime({ since = -Infinity, until = Infinity }: EventFilter, receivedAt: string): boolean {
  return Date.parse(receivedAt) >= since && Date.parse(receivedAt) < until;
}
