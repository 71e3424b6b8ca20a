import { z } from 'zod';
import { EVENT_FIELDS } from '../events/event.ts';
import type { JsonObject } from '../events/json.ts';
import type { Payload } from '../events/payload.ts';
import type { Reading } from './sender.ts';

// What both senders' bodies have in common. Types and ids go into keys, headers and labels, hence the bounds.

export const eventType = z.string().regex(/^[\w.:-]{1,100}$/, 'expected a name such as booking.created');

export const instant = z.iso.datetime({ offset: true, error: 'expected an ISO 8601 time with its zone' });

export const senderId = z.union([z.string().regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u), z.int().transform(String)], {
  error: 'expected an id of 1 to 200 printable characters',
});

export function unreadable(error: z.ZodError, ...parent: string[]): Reading {
  const cause = error.issues.map((issue) => `${[...parent, ...issue.path].join('.')}: ${issue.message}`).join('; ');
  return { kind: 'unreadable', cause };
}

/** A sender's unknown field passes through, unless it would pose as one of the event's own. */
export function payloadOf(body: JsonObject, ...consumed: string[]): Payload {
  const payload: Payload = { data: body.data };
  for (const key in body) {
    if (!EVENT_FIELDS.has(key) && !consumed.includes(key) && key !== '__proto__') payload[key] = body[key];
  }
  return payload;
}
