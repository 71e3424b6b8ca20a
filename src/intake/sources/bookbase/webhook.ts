import * as z from 'zod';
import { isBookingType, stageOf } from '../../../events/booking.ts';
import { dateOfDay, localTime, wallClock } from '../../../events/calendar.ts';
import { canonicalType } from '../../../events/event-types.ts';
import { type JsonObject, valueAt } from '../../../platform/json.ts';
import { eventType, instant, payloadOf, senderId, unreadable } from '../envelope.ts';
import type { ParsedBody, Sender } from '../sender.ts';
import { sampleId } from '../sender.ts';
import { timestampedHmac } from '../signature.ts';
import { bookingData } from './booking.ts';
import { withoutPersonalData } from './personal-data.ts';

const PING = 'ping';
const isoDate = z.iso.date();

// The identity is the body's id: the BookBase-Delivery header is not signed.
const envelope = z.object({ id: senderId, type: eventType, createdAt: instant });

function read(body: JsonObject): ParsedBody {
  if (body.type === PING) return { kind: 'ping' };
  const parsed = envelope.safeParse(body);
  if (!parsed.success) return unreadable(parsed.error);
  const type = canonicalType(parsed.data.type);
  const stage = stageOf(type);
  const bookingId = senderId.safeParse(valueAt(body, 'data', 'booking', 'id'));
  if (stage && !bookingId.success) return unreadable(bookingId.error, 'data', 'booking', 'id');
  return {
    kind: 'event',
    identity: [parsed.data.id],
    type,
    occurredAt: parsed.data.createdAt,
    subject: isBookingType(type) ? bookingId.data : undefined,
    state: stage?.state,
    payload: payloadOf(body, 'createdAt'),
  };
}

function serviceDate(data: unknown): string | undefined {
  const startAt = instant.safeParse(valueAt(data, 'booking', 'startAt'));
  // A year that the zone's offset pushes out of four digits is no date.
  return startAt.success ? isoDate.safeParse(dateOfDay(wallClock(Date.parse(startAt.data)).day)).data : undefined;
}

const OWN_SPELLING: Record<string, string> = { 'booking.canceled': 'cancelled', 'booking.noshow': 'no_show' };

function sample(type: string, now: Date): JsonObject {
  const head = { id: sampleId(), type, createdAt: now.toISOString() };
  if (!isBookingType(type)) return { ...head, data: {} };
  const happening = OWN_SPELLING[type] ?? type.slice('booking.'.length);
  const start = localTime(now.getTime()).plus({ days: 1 }).set({ hour: 9 }).startOf('hour').toUTC();
  const booking = {
    id: sampleId(),
    reference: 'BB-TEST00',
    status: stageOf(type)?.state === 'open' ? 'confirmed' : happening,
    service: { id: 'test_service', name: 'Erstberatung' },
    startAt: start.toISO(),
    endAt: start.plus({ minutes: 30 }).toISO(),
    customer: { name: 'Test', email: 'test@example.org', phone: null },
  };
  const previous = happening === 'rescheduled' ? { previousStartAt: start.plus({ hours: 2 }).toISO() } : {};
  return { ...head, type: `booking.${happening}`, data: { booking, ...previous } };
}

export const bookbase: Sender = {
  title: 'BookBase',
  signature: timestampedHmac('BookBase-Signature'),
  eventTypes: [
    'booking.created',
    'booking.confirmed',
    'booking.rescheduled',
    'booking.canceled',
    'booking.completed',
    'booking.noshow',
  ],
  pingType: PING,
  read,
  withoutPersonalData,
  bookings: {
    data: bookingData,
    personalField: 'customer',
    asCanceled: (data) => ({ booking: { ...(valueAt(data, 'booking') as JsonObject), status: 'cancelled' } }),
    serviceDate,
  },
  sample,
  setup: {
    place: 'In BookBase, open Integrationen → Webhooks and add an endpoint.',
    events: () => 'all six booking events',
    secret: 'BookBase now shows the Signatur-Secret.',
    proof: 'Press „Testen“ there: the answer should be 200.',
  },
};
