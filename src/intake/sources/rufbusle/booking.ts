// Consumers import this file through the package, so it loads nothing of the gateway.

import * as z from 'zod';
import { type BookingEvent, bookingEventSchema, mayBeMissing } from '../../../events/booking-event.ts';

/** A webhook's `data`, as RufBusle documents it. */
export const rufbusleBooking = z.object({
  id: z.string().describe("The same as the event's `subject`."),
  tripId: z.string(),
  rideDate: z.iso.date().describe('The service day. A ride after midnight may belong to the day before.'),
  boardingStopId: z.string(),
  alightingStopId: z.string(),
  seats: z.int(),
  wheelchairUsers: z.int(),
  status: z.string().describe("Such as `SCHEDULED`. Act on the event's `state`."),
  canceled: z.boolean(),
  transportMode: z.string().describe('Such as `BUS`.'),
  source: z.string().describe('How it was booked, such as `WEB`.'),
  sourcePluginSlug: z.string().nullable(),
});

const { id, rideDate } = rufbusleBooking.shape;

const received = z
  .object({ ...mayBeMissing(rufbusleBooking.shape), id, rideDate })
  .describe('The `data` of a RufBusle booking.');

export const rufbusleBookingEventSchema = bookingEventSchema(received);

/** Only `id` and `rideDate` are certain: a booking that reconciliation found has what the API lists. */
export type RufbusleBooking = z.infer<typeof received>;
export type RufbusleBookingEvent = BookingEvent<RufbusleBooking>;

/** Whether the event tells the state of a RufBusle booking whose fields have their documented types. */
export function isRufbusleBooking(event: unknown): event is RufbusleBookingEvent {
  return rufbusleBookingEventSchema.safeParse(event).success;
}
