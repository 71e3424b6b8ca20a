import type * as z from 'zod';
import { isBookingType } from '../../events/booking.ts';
import { eventSchema, rideSchema, type WeicheEvent } from '../../events/event.ts';
import { GATEWAY_EVENT_TYPES, GATEWAY_SOURCE } from '../../events/event-types.ts';
import type {
  AlarmData,
  FeedExpiringData,
  FeedHeldData,
  FeedPublishedData,
  FeedRejectedData,
} from '../../events/gateway-data.ts';
import { Field, type Fields, fieldsOf, mergeFields } from './fields.ts';
import { RIDE_DAY_FIELDS, RIDE_TIME_FIELDS } from './ride-fields.ts';

/** What routing needs to know of a source. */
export interface SourceFacts {
  name: string;
  eventTypes: readonly string[];
  bookingData: z.ZodObject;
  /** With an API come reconciliation and stop names. */
  hasApi: boolean;
  /** A sink fetches its feed, which gives lines and times. */
  hasFeed: boolean;
  /** Its bookings are split between operators, so a handover can change them. */
  hasOperators: boolean;
  personalField?: string;
}

/** One type of event from one source, with the `data`, `event` and `ride` that a condition finds on it. */
export interface EventKind extends Pick<WeicheEvent, 'source' | 'type' | 'origin'> {
  fields: Fields;
  /** The field below which `data` names a person. */
  personalField?: string;
  /** It stands for every type of a `webhook` source that its `type`, a pattern, matches. */
  isGeneric?: true;
}

const text = new Field('string');
const int = new Field('int');
const texts = new Field('list<string>');
const flag = (read: (event: WeicheEvent) => unknown) => new Field('bool', { derive: (event) => read(event) === true });

type FieldsFor<Data> = Partial<Record<keyof Data, Field | Fields>>;

const counts = { stops: int, routes: int, trips: int, stopTimes: int };

const FEED_DATA: Record<string, Fields> = {
  'feed.published': {
    feed: text,
    version: text,
    url: text,
    validFrom: text,
    validUntil: text,
    counts,
    warnings: texts,
    rollback: flag((event) => (event.data as FeedPublishedData | undefined)?.rollback),
  } satisfies FieldsFor<FeedPublishedData>,
  'feed.held': {
    feed: text,
    version: text,
    cause: text,
    reason: text,
    until: text,
    counts,
  } satisfies FieldsFor<FeedHeldData>,
  'feed.rejected': { feed: text, reason: text } satisfies FieldsFor<FeedRejectedData>,
  'feed.expiring': { feed: text, version: text, validUntil: text, daysLeft: int } satisfies FieldsFor<FeedExpiringData>,
};

const ALARM_DATA = {
  alarm: text,
  incident: text,
  since: text,
  clearedAt: text,
  sink: text,
  source: text,
  route: text,
  count: int,
  reason: text,
  ids: texts,
} satisfies FieldsFor<AlarmData>;

// `sequence` and the flags of a delivery are set only after routing.
const EVERY_EVENT: Fields = {
  ...fieldsOf(
    eventSchema.pick({ id: true, source: true, type: true, occurredAt: true, receivedAt: true, origin: true }),
  ),
  test: flag((event) => event.test),
};

const BOOKING_EVENT: Fields = {
  ...EVERY_EVENT,
  ...fieldsOf(eventSchema.pick({ subject: true, state: true })),
  operator: new Field('string', { derive: (event) => event.operator ?? '' }),
  changed: new Field('list<string>', { derive: (event) => event.changed ?? [] }),
};

const STOP_NAMES = fieldsOf(rideSchema.pick({ boardingStop: true, alightingStop: true }));
const WHOLE_RIDE = { ...fieldsOf(rideSchema), ...RIDE_DAY_FIELDS, ...RIDE_TIME_FIELDS };

const isRide = (source: SourceFacts) => 'rideDate' in source.bookingData.shape;

function rideFields(source: SourceFacts): Fields {
  if (!isRide(source)) return { ...RIDE_DAY_FIELDS, ...RIDE_TIME_FIELDS };
  return source.hasFeed ? WHOLE_RIDE : { ...RIDE_DAY_FIELDS, ...(source.hasApi && STOP_NAMES) };
}

const withData = (data: Fields): Fields => ({ data, event: EVERY_EVENT, ride: {} });

/** What a condition may name on any of these kinds: the whole ride too, even where a source cannot look it up. */
export function fieldsOfKinds(kinds: readonly EventKind[]): Fields {
  const { data = {}, event = {} } = mergeFields(kinds.map(({ fields }) => fields));
  const hasBookings = kinds.some(({ fields }) => fields.event === BOOKING_EVENT);
  return { data, event, ride: hasBookings ? WHOLE_RIDE : {}, raw: new Field('dyn') };
}

function ownKinds(source: string): EventKind[] {
  return GATEWAY_EVENT_TYPES.filter((type) => type !== 'rides.listed').map((type) => {
    return { source, type, origin: 'gateway', fields: withData(FEED_DATA[type] ?? ALARM_DATA) };
  });
}

function kindsOf(source: SourceFacts): EventKind[] {
  const booking = { data: fieldsOf(source.bookingData), event: BOOKING_EVENT, ride: rideFields(source) };
  const kind = (type: string, origin: EventKind['origin'], fields: Fields) => ({
    source: source.name,
    type,
    origin,
    fields,
    personalField: source.personalField,
  });
  return [
    ...source.eventTypes.map((type) => kind(type, 'webhook', isBookingType(type) ? booking : withData({}))),
    ...(source.hasApi || source.hasFeed || source.hasOperators
      ? [kind('booking.changed', 'reconciliation', booking)]
      : []),
    // A list's condition is asked of each of its bookings.
    ...(isRide(source) ? [kind('rides.listed', 'gateway', booking)] : []),
    ...ownKinds(source.name),
  ];
}

const GENERIC_FIELDS: Fields = {
  data: new Field('dyn'),
  event: { ...EVERY_EVENT, ...fieldsOf(eventSchema.pick({ subject: true })) },
  ride: {},
};

export function genericKind(source: string, type: string): EventKind {
  return { source, type, origin: 'webhook', fields: GENERIC_FIELDS, isGeneric: true };
}

/** Every known kind of event that can occur with these sources. Of a `webhook` source, only its alarms are known. */
export function eventKinds(sources: readonly SourceFacts[], genericSources: readonly string[]): EventKind[] {
  return [...sources.flatMap(kindsOf), ...[...genericSources, GATEWAY_SOURCE].flatMap(ownKinds)];
}
