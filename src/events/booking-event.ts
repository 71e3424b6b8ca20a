import type * as z from 'zod';
import { type BookingState, eventSchema, type WeicheEvent } from './event.ts';

/** An event that tells a booking's state, with its sender's `data`. */
export interface BookingEvent<Data> extends WeicheEvent {
  subject: string;
  state: BookingState;
  sequence: number;
  data: Data;
}

export function bookingEventSchema<Data extends z.ZodObject>(data: Data) {
  return eventSchema.required({ subject: true, state: true, sequence: true }).extend({ data });
}

/**
 * The same fields, each of which may be absent or null. Weiche passes a booking on whatever it lacks, and a consumer's
 * type guard must not turn away a cancellation for a missing stop.
 */
export function mayBeMissing<Shape extends Record<string, z.ZodType>>(shape: Shape) {
  const fields = Object.entries(shape).map(([name, field]) => [name, field.nullish()]);
  return Object.fromEntries(fields) as { [Name in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Name]>> };
}
