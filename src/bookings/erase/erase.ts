import * as z from 'zod';
import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import { type SourceSettings, senderOfEvent } from '../../intake/sources/registry.ts';
import { eraseEvent, readContacts, readTexts } from '../../store/events/erase-events.ts';
import { decodeEvent } from '../../store/events/stored-event.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { Store } from '../../store/store.ts';
import { type ErasedEvent, erasedEvent } from './erased-event.ts';
import { type ErasureQuery, findEvents } from './find-events.ts';
import { readPersonalSinks } from './personal-sinks.ts';

const recipient = z.object({
  sink: z.string(),
  received: z.int().describe('How many events with the data it accepted.'),
  attempted: z.int().describe('How many more were sent to it, but failed or were refused. It may have kept them.'),
});

export const erasureReport = z.object({
  dryRun: z.boolean(),
  events: z.int().describe("The person's events that are retained, quarantined bodies among them."),
  erased: z.int().describe('Those of them that still held something to remove.'),
  bookings: z.array(z.object({ source: z.string(), id: z.string() })),
  sinks: z.array(recipient).describe('The sinks that received the data.'),
  unknownSinks: z
    .array(z.string())
    .describe('Further sinks that may have got it: they ask for personal data, or are no longer configured.'),
  redis: z
    .object({ managed: z.boolean(), rewritten: z.boolean(), problem: z.string().optional() })
    .describe("Whether Redis's append-only file was written anew, without the data."),
});

export type ErasureReport = z.infer<typeof erasureReport>;

type Sources = Readonly<Record<string, SourceSettings>>;
type Sinks = Readonly<Record<string, CommonSinkSettings>>;

/** Which sinks could have seen a person's data in one event. */
interface Exposure {
  queuedFor: string[];
  /** Attempts after this time carried the erased event. */
  until: number;
  /** Something was erased that every sink gets. */
  visibleToAllSinks: boolean;
  /** The sender has fields for personal data, which only sinks with `personalData: include` get. */
  hasPersonalFields: boolean;
}

async function recipientsOf(store: Store, configured: Sinks, events: Map<string, Exposure>) {
  const sinks = new Map<string, z.infer<typeof recipient>>();
  const unknown = new Set(Object.keys(configured).filter((sink) => configured[sink]?.personalData === 'include'));
  const wasIncluded = await readPersonalSinks(store);
  for (const [id, { queuedFor, until, visibleToAllSinks, hasPersonalFields }] of events) {
    const contacts = (await readContacts(store, id, queuedFor)).filter(({ at }) => at <= until);
    for (const sink of new Set(contacts.map((contact) => contact.sink))) {
      const personalData = configured[sink]?.personalData;
      if (hasPersonalFields && !personalData) unknown.add(sink);
      const own = contacts.filter((contact) => contact.sink === sink);
      const gotPersonalFields = personalData === 'include' || own.some(({ at }) => wasIncluded(sink, at));
      if (!visibleToAllSinks && !(hasPersonalFields && gotPersonalFields)) continue;
      const counts = sinks.get(sink) ?? { sink, received: 0, attempted: 0 };
      counts[own.some(({ wasTaken }) => wasTaken) ? 'received' : 'attempted'] += 1;
      sinks.set(sink, counts);
    }
  }
  return {
    sinks: [...sinks.values()].sort((a, b) => a.sink.localeCompare(b.sink)),
    unknownSinks: [...unknown].filter((sink) => !sinks.has(sink)).sort(),
  };
}

/** Safe to repeat: a run that was cut off is completed by the next. */
export async function erase(
  { store, redis, settings }: { store: Store; redis: RedisAccess; settings: { sources: Sources; sinks: Sinks } },
  query: ErasureQuery,
  dryRun: boolean,
): Promise<ErasureReport> {
  const { ids, bookings } = await findEvents(store, query);
  const exposures = new Map<string, Exposure>();
  let erased = 0;
  // The events that name the address were found first and are erased last: a repeated run needs them to find the rest.
  for await (const { stored: text, personal } of readTexts(store, ids.toReversed())) {
    const before = decodeEvent(text) as ErasedEvent;
    const sender = senderOfEvent(before.event, settings.sources);
    const after = erasedEvent(before, sender, query.address, await store.now());
    const isNew = after.erased !== before.erased;
    if (personal || (isNew && after.erased?.wasOpen)) erased += 1;
    if (!dryRun) await eraseEvent(store, after);
    exposures.set(before.event.id, {
      queuedFor: before.sinks ?? [],
      // A delivery that is in flight during this erasure still carries the data.
      until: isNew ? Number.POSITIVE_INFINITY : (before.erased?.at ?? 0),
      visibleToAllSinks: after.erased?.wasOpen === true,
      hasPersonalFields: sender.withoutPersonalData !== undefined,
    });
  }
  const recipients = await recipientsOf(store, settings.sinks, exposures);
  // Rewritten even if nothing was found, as the append-only file may still hold data that has expired.
  const problem = dryRun
    ? undefined
    : await redis.rewriteLog().then(
        () => undefined,
        (error: Error) => error.message,
      );
  const files = { managed: redis.managed, rewritten: !dryRun && !problem, problem };
  return { dryRun, events: exposures.size, erased, bookings, ...recipients, redis: files };
}
