import * as z from 'zod';
import { isBookingType, stageOf } from '../../../events/booking.ts';
import { localDate } from '../../../events/calendar.ts';
import { canonicalType } from '../../../events/event-types.ts';
import { canonicalJson, type JsonObject, valueAt } from '../../../platform/json.ts';
import { eventType, instant, payloadOf, senderId, unreadable } from '../envelope.ts';
import type { ParsedBody, Sender } from '../sender.ts';
import { sampleId } from '../sender.ts';
import { timestampedHmac } from '../signature.ts';
import { rufbusleBooking } from './booking.ts';

const envelope = z.object({ type: eventType, occurredAt: instant });

function read(body: JsonObject): ParsedBody {
  const parsed = envelope.safeParse(body);
  if (!parsed.success) return unreadable(parsed.error);
  const { occurredAt } = parsed.data;
  const type = canonicalType(parsed.data.type);
  const stage = stageOf(type);
  const id = senderId.safeParse(valueAt(body, 'data', 'id'));
  if (stage && !id.success) return unreadable(id.error, 'data', 'id');
  return {
    kind: 'event',
    identity: [type, Date.parse(occurredAt), ...(id.success ? [id.data] : ['content', canonicalJson(body.data)])],
    type,
    occurredAt,
    subject: isBookingType(type) ? id.data : undefined,
    state: stage && (valueAt(body, 'data', 'canceled') === true ? 'canceled' : stage.state),
    payload: payloadOf(body),
  };
}

const SAMPLE_STATUS: Record<string, string> = { 'booking.completed': 'COMPLETED', 'booking.noshow': 'NO_SHOW' };

function sample(type: string, now: Date): JsonObject {
  const occurredAt = now.toISOString();
  if (!isBookingType(type)) return { type, occurredAt, data: { id: sampleId() } };
  const data: z.infer<typeof rufbusleBooking> = {
    id: sampleId(),
    tripId: 'test_trip',
    rideDate: localDate(now.getTime(), 1),
    boardingStopId: 'test_stop_a',
    alightingStopId: 'test_stop_b',
    seats: 2,
    wheelchairUsers: 1,
    status: SAMPLE_STATUS[type] ?? 'SCHEDULED',
    canceled: type === 'booking.canceled',
    transportMode: 'BUS',
    source: 'WEB',
    sourcePluginSlug: null,
  };
  return { type, occurredAt, data };
}

const eventTypes = ['booking.created', 'booking.canceled', 'booking.completed', 'booking.noshow', 'feed.updated'];

export const rufbusle: Sender = {
  title: 'RufBusle',
  signature: timestampedHmac('X-Rufbusle-Signature'),
  eventTypes,
  read,
  bookings: {
    data: rufbusleBooking,
    asCanceled: (data) => ({ ...(data as JsonObject), canceled: true }),
    serviceDate: (data) => rufbusleBooking.shape.rideDate.safeParse(valueAt(data, 'rideDate')).data,
  },
  sample,
  setup: {
    place: 'In the Stadt-Admin, open „Schnittstellen“ and add an endpoint.',
    events: ({ feed }) => eventTypes.filter((type) => feed || type !== 'feed.updated').join(', '),
    secret: 'RufBusle now shows the secret (whsec_…), this one time only.',
    proof: 'Book a ride and look for it with `weiche events`. „Schnittstellen“ shows the last error, if any.',
  },
};
