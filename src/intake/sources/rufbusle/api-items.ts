import * as z from 'zod';
import { type BookingState, bookingStateSchema } from '../../../events/event.ts';
import { coded } from '../../../events/wording/reasons.ts';
import { isJsonObject, type JsonObject, valueAt } from '../../../platform/json.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import { instant, senderId } from '../envelope.ts';
import type { Assumptions } from './assumptions.ts';
import { rufbusleBooking } from './booking.ts';

export interface ApiBooking {
  id: string;
  rideDate: string;
  /** Only the fields that the webhook documents, and the configured extra ones. */
  data: JsonObject;
  /** Undefined for a status whose meaning is unknown. */
  state: BookingState | undefined;
  /** That status, safe to log. */
  unknownStatus?: string;
  /** The item does not say whether it is canceled, so `state` holds only if it is not. */
  mayBeCanceled?: true;
  createdAt?: string;
}

export interface ApiStop {
  id: string;
  name: string;
}

/** The cause names fields, never their values. */
export interface MalformedItem {
  id?: string;
  cause: CodedReason;
}

export type ParsedItem<Item> = { item: Item } | { malformed: MalformedItem };

export const BOOKING_FIELDS = rufbusleBooking.keyof().options;

// A field may be absent or null, as a stop may be on a door-to-door ride. One of another type cannot be trusted,
// and an object in its place could hold personal data.
const usableBooking = z.object({
  ...Object.fromEntries(BOOKING_FIELDS.map((field) => [field, rufbusleBooking.shape[field].nullish()])),
  id: senderId,
  rideDate: rufbusleBooking.shape.rideDate,
});

const usableStop = z.object({ id: senderId, name: z.string().trim().min(1) });

function fieldOf(item: unknown, name: string): unknown {
  return name.includes('.') ? valueAt(item, ...name.split('.')) : valueAt(item, name);
}

function malformed(raw: unknown, id: unknown, error: z.ZodError): ParsedItem<never> {
  const fields = error.issues.map((issue) => issue.path.join('.')).join(', ');
  const cause = isJsonObject(raw) ? coded('item_fields', { fields }) : coded('item_not_object');
  return { malformed: { id: senderId.safeParse(id).data, cause } };
}

/** For logs and messages: the server's text if it looks like a constant. Free text could hold personal data. */
export function constantOrHidden(text: unknown): string {
  return typeof text === 'string' && /^[\w.:-]{1,64}$/.test(text) ? text : '(not shown)';
}

export function stateOfStatus(status: unknown, { statuses }: Assumptions['bookings']): BookingState | undefined {
  return bookingStateSchema.options.find((state) => statuses[state].includes(status as string));
}

export function readBooking(raw: unknown, assumed: Assumptions['bookings']): ParsedItem<ApiBooking> {
  const data: JsonObject = {};
  const copyField = (field: string, apiName: string) => {
    const value = fieldOf(raw, apiName);
    if (value !== undefined) data[field] = value;
  };
  for (const field of BOOKING_FIELDS) copyField(field, assumed.fields[field] ?? field);
  for (const field of assumed.extraFields) if (!Object.hasOwn(data, field)) copyField(field, field);
  if (data.canceled === null) delete data.canceled;
  const usable = usableBooking.safeParse(data);
  if (!usable.success) return malformed(raw, data.id, usable.error);
  const { id, rideDate } = usable.data;
  const state = data.canceled === true ? 'canceled' : stateOfStatus(data.status, assumed);
  const createdAt = instant.optional().safeParse(fieldOf(raw, assumed.fields.createdAt ?? 'createdAt')).data;
  const unknownStatus = state ? undefined : constantOrHidden(data.status ?? 'none');
  const mayBeCanceled = (data.canceled === undefined && assumed.statuses.canceled.length === 0) || undefined;
  return { item: { id, rideDate, data, state, unknownStatus, mayBeCanceled, createdAt } };
}

export function readStop(raw: unknown, assumed: Assumptions['stops']): ParsedItem<ApiStop> {
  const id = fieldOf(raw, assumed.idField);
  const usable = usableStop.safeParse({ id, name: fieldOf(raw, assumed.nameField) });
  return usable.success ? { item: usable.data } : malformed(raw, id, usable.error);
}
