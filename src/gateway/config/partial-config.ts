import * as z from 'zod';
import { GATEWAY_EVENT_TYPES } from '../../events/event-types.ts';
import { SENDERS } from '../../intake/sources/registry.ts';
import type { Path } from '../../platform/config-issue.ts';
import { isJsonObject, type JsonObject, valueAt } from '../../platform/json.ts';
import type { Vocabulary } from '../../routing/compile-route.ts';
import { eventKinds } from '../../routing/conditions/event-kinds.ts';
import { eventFilter } from '../../routing/event-patterns.ts';
import { type OperatorSettings, operatorSettings, type RouteSettings, routeSettings } from '../../routing/settings.ts';
import { configSchema, type Settings } from './schema.ts';

/**
 * The valid parts of a file that may have errors. Later checks run on these, so that all errors are reported at once.
 */
export interface PartialConfig {
  general: Partial<Pick<Settings, 'listen' | 'admin' | 'retention' | 'personalDataRetention'>>;
  sources: { name: string; type: unknown; hasApi: boolean }[];
  /** `feedSource` is the source through which a gtfs sink fetches. */
  sinks: {
    name: string;
    type: unknown;
    isFeed: boolean;
    feedSource?: string;
    feedPath?: string;
    getsPersonalData: boolean;
  }[];
  operators: { path: Path; settings: OperatorSettings }[];
  routes: { path: Path; settings: RouteSettings }[];
  /** The sources named under `alarms.silence`. */
  silenceAlarmSources: string[];
}

function validKeys<Schema extends z.ZodObject>(schema: Schema, value: unknown): Partial<z.output<Schema>> {
  const entries = Object.entries(schema.shape).map(([key, inner]) => [key, inner.safeParse(valueAt(value, key)).data]);
  return Object.fromEntries(entries.filter(([, valid]) => valid !== undefined));
}

const entriesOf = (value: unknown) => (isJsonObject(value) ? Object.entries(value) : []);

export function partialConfigOf(written: JsonObject): PartialConfig {
  const itemsOf = (key: string) =>
    [written[key] ?? []]
      .flat()
      .map((item, index) => ({ item, path: Array.isArray(written[key]) ? [key, index] : [key] }));
  return {
    general: validKeys(
      configSchema.pick({ listen: true, admin: true, retention: true, personalDataRetention: true }),
      written,
    ),
    sources: entriesOf(written.sources).map(([name, source]) => ({
      name,
      type: valueAt(source, 'type'),
      hasApi: valueAt(source, 'api') !== undefined,
    })),
    sinks: entriesOf(written.sinks).map(([name, sink]) => {
      const type = valueAt(sink, 'type');
      const isFeed = type === 'gtfs';
      const textOfFeed = (key: string) => (isFeed ? z.string().safeParse(valueAt(sink, key)).data : undefined);
      const getsPersonalData = valueAt(sink, 'personalData') === 'include';
      return { name, type, isFeed, feedSource: textOfFeed('source'), feedPath: textOfFeed('path'), getsPersonalData };
    }),
    operators: itemsOf('operators').map(({ item, path }) => ({
      path,
      settings: { name: '', to: [], ...validKeys(operatorSettings, item) },
    })),
    routes: itemsOf('routes').map(({ item, path }) => ({
      path,
      settings: { name: '', to: [], follow: true, otherwise: false, ...validKeys(routeSettings, item) },
    })),
    silenceAlarmSources: entriesOf(valueAt(written.alarms, 'silence')).map(([name]) => name),
  };
}

/** The events that this configuration can produce, against which its routes are checked. */
export function vocabularyOf({ sources, sinks, operators, routes }: PartialConfig): Vocabulary {
  const urlFeedSinks = new Set(sinks.filter(({ isFeed, feedSource }) => isFeed && !feedSource).map(({ name }) => name));
  const refetchRoutes = routes
    .map(({ settings }) => settings)
    .filter(
      ({ to, events }) =>
        to.some((sink) => urlFeedSinks.has(sink)) && eventFilter(events)({ type: 'feed.updated', origin: 'webhook' }),
    );
  const senders = Object.values(SENDERS);
  const genericSources = sources.filter(({ type }) => type === 'webhook').map(({ name }) => name);
  const facts = sources.flatMap(({ name, type, hasApi }) => {
    if (genericSources.includes(name)) return [];
    const sender = Object.entries(SENDERS).find(([known]) => known === type)?.[1];
    const hasFeed =
      sinks.some(({ feedSource }) => feedSource === name) ||
      refetchRoutes.some(({ from }) => from?.includes(name) ?? true);
    const splitting = [...operators, ...routes.filter(({ settings }) => settings.otherwise)];
    const hasOperators = splitting.some(({ settings }) => settings.from?.includes(name) ?? true);
    // A source whose type is wrong may be meant as any sender.
    return (sender ? [sender] : senders).flatMap(({ eventTypes, bookings }) =>
      !bookings
        ? []
        : {
            name,
            eventTypes,
            bookingData: bookings.data,
            hasApi,
            hasFeed,
            hasOperators,
            personalField: bookings.personalField,
          },
    );
  });
  const types = [...senders.flatMap((sender) => sender.eventTypes), 'booking.changed', ...GATEWAY_EVENT_TYPES];
  return { kinds: eventKinds(facts, genericSources), types, genericSources };
}
