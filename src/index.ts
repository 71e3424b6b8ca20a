// What `import … from 'weiche'` gives. It is for consumers, so it loads zod and nothing of the gateway.
export { type BookingState, eventSchema, type Ride, type WeicheEvent } from './events/event.ts';
export type { AlarmKind } from './events/event-types.ts';
export type * from './events/gateway-data.ts';
export {
  type BookbaseBooking,
  type BookbaseBookingEvent,
  bookbaseBookingEventSchema,
  isBookbaseBooking,
} from './intake/sources/bookbase/booking.ts';
export {
  isRufbusleBooking,
  type RufbusleBooking,
  type RufbusleBookingEvent,
  rufbusleBookingEventSchema,
} from './intake/sources/rufbusle/booking.ts';
