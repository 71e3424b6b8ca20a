// Turns what an administrator asked to send again, dismiss or move into the scope of a replay.

import * as z from 'zod';
import { isOfPeriods } from '../delivery/replay/event-filter.ts';
import { previewedSinks } from '../delivery/replay/replay-run.ts';
import type { Scope } from '../delivery/replay/steps.ts';
import type { Services } from '../gateway/services.ts';
import { oneOrMany } from '../platform/config-values.ts';
import { NotFound, UserError } from '../platform/errors.ts';
import { unknownName } from '../platform/suggestions.ts';
import { typeMatcher } from '../routing/event-patterns.ts';
import { readEvents } from '../store/events/stored-event.ts';
import type { Selection } from '../store/selection.ts';
import { deliveryState, type EventSummary } from './event-summary.ts';
import { since, until, word } from './fields.ts';
import { resolveReference } from './open-booking.ts';
import { previewInput } from './previews.ts';
import type { EventFilter } from './search/filter.ts';
import { matchingEvents } from './search/search-events.ts';

export const replayFilter = z.strictObject({
  event: oneOrMany(z.string()).optional().describe('Only these events, by id.'),
  booking: word.optional().describe("Only this booking, by its id or BookBase's reference."),
  source: z.string().optional().describe('Only from this source.'),
  type: z.string().optional().describe('Only this type; `*` stands for any text.'),
  since: since.optional(),
  until: until.optional(),
  sink: z.string().optional().describe('Only for this sink.'),
  ...previewInput,
});

export type ReplayFilter = z.output<typeof replayFilter>;

type Dependencies = Pick<Services, 'store' | 'rules' | 'settings'>;

export function refuseUnknown(what: string, given: string | undefined, names: string[]): void {
  if (given !== undefined && !names.includes(given)) throw unknownName(what, given, names);
}

export async function scopeOf(services: Dependencies, input: ReplayFilter, { confirmed }: Selection): Promise<Scope> {
  const { store, rules, settings } = services;
  const { since, until, sink } = input;
  const wants = (name: string) => (sink ? name === sink : Object.hasOwn(settings.sinks, name));
  // The filter is not asked again: by now, "the last two hours" would be other events.
  if (confirmed) return { store, rules, wants, filter: {}, chosen: previewedSinks(confirmed.items) };

  refuseUnknown('source', input.source, Object.keys(settings.sources));
  for (const [index, stored] of (await readEvents(store, input.event ?? [])).entries()) {
    const id = JSON.stringify(input.event?.[index]);
    if (!stored) throw new NotFound(`There is no event ${id} in the store; it may be past its retention.`, 1);
    if (stored.quarantined) throw new UserError(`${id} is a quarantined body, not an event, so it cannot be sent.`, 2);
  }
  const matcher = input.type === undefined ? undefined : typeMatcher([input.type]);
  const takesType = matcher && ((type: string) => matcher.test(type));
  const named = await resolveReference(services, input);
  return {
    store,
    rules,
    wants,
    filter: { ids: input.event && new Set(input.event), ...named, since, until, takesType },
  };
}

/**
 * Narrows the scope to the events that a search lists, oldest first. A delivery state also chooses the sinks, so that
 * what one sink has refused does not go to all the others again.
 */
export async function narrowedBySearch(scope: Scope, sources: string[], filter: EventFilter): Promise<Scope> {
  const states = deliveryState.options.filter((state) => filter.state?.includes(state));
  // Without a delivery state, `sink` only says where to send them, and may be one that has never had them.
  const search = states.length > 0 ? filter : { ...filter, sink: undefined };
  const sinksOf = ({ deliveries }: EventSummary) =>
    states.length > 0 ? deliveries.flatMap(({ sink, state }) => (states.includes(state) ? sink : [])) : undefined;
  const found: { id: string; receivedAt: string; sequence: number; sinks?: string[] }[] = [];
  for await (const event of matchingEvents(scope.store, sources, search)) {
    const { id, receivedAt, sequence = 0 } = event;
    if (filter.search || isOfPeriods(event)) found.push({ id, receivedAt, sequence, sinks: sinksOf(event) });
  }
  found.reverse().sort((one, other) => one.receivedAt.localeCompare(other.receivedAt) || one.sequence - other.sequence);
  return { ...scope, chosen: new Map(found.map(({ id, sinks }) => [id, sinks])) };
}
