// Consumers import this file through the package, so it loads nothing of the gateway.

import * as z from 'zod';
import { type BookingEvent, bookingEventSchema, mayBeMissing } from '../../../events/booking-event.ts';

const service = z.object({ id: z.string(), name: z.string() });
const customer = z.object({ name: z.string(), email: z.string(), phone: z.string().nullable() });
const previousStartAt = z
  .string()
  .describe('For `booking.rescheduled`. BookBase does not document whether it stands in `booking` or beside it.')
  .optional();

const booking = z.object({
  id: z.string().describe("The same as the event's `subject`."),
  reference: z.string().describe('Such as `BB-7K3D9Q`.'),
  status: z.string().describe('Such as `confirmed`. A new booking may be a request that is not confirmed yet.'),
  service,
  startAt: z.string().describe('ISO 8601.'),
  endAt: z.string().describe('ISO 8601.'),
  previousStartAt,
  customer,
});

/** A webhook's `data`, as BookBase documents it. */
export const bookingData = z.object({ booking, previousStartAt });

const received = z
  .object({
    booking: z.object({
      ...mayBeMissing({
        ...booking.shape,
        service: z.object(mayBeMissing(service.shape)),
        customer: z.object(mayBeMissing(customer.shape)).describe('Only at a sink with `personalData: include`.'),
      }),
      id: booking.shape.id,
      startAt: booking.shape.startAt,
    }),
    ...mayBeMissing({ previousStartAt }),
  })
  .describe('The `data` of a BookBase booking.');

export const bookbaseBookingEventSchema = bookingEventSchema(received);

/** Only `booking.id` and `booking.startAt` are certain. `booking.customer` needs `personalData: include`. */
export type BookbaseBooking = z.infer<typeof received>;
export type BookbaseBookingEvent = BookingEvent<BookbaseBooking>;

/** Whether the event tells the state of a BookBase booking whose fields have their documented types. */
export function isBookbaseBooking(event: unknown): event is BookbaseBookingEvent {
  return bookbaseBookingEventSchema.safeParse(event).success;
}
