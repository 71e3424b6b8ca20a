import { z } from 'zod';
import { EVENT_FIELDS } from '../../events/event.ts';
import { toRfc3339 } from '../../events/instant.ts';
import type { Payload } from '../../events/payload.ts';
import { type JsonText, parseExactly, scanObject, withoutLineBreaks } from '../../platform/exact-json.ts';
import { BigInteger, isJsonObject, isNested, type JsonObject } from '../../platform/json.ts';
import type { ParsedBody, Posted, Sender } from './sender.ts';

/** Far above any real body, and far below what overflows the stack of a recursive reader. */
const MAX_NESTING = 64;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Parses a webhook's bytes. `body` is returned whenever they could be parsed, even if the sender cannot read it. */
export function readBody(sender: Sender, posted: Posted): { reading: ParsedBody; body?: JsonObject } {
  const unreadable = (cause: string) => ({ reading: { kind: 'unreadable', cause } as const });
  const hasRightForm = sender.asJson ? isNested : isJsonObject;
  let text: string;
  let body: unknown;
  let dataText: JsonText | undefined;
  try {
    text = utf8.decode(posted.bytes);
    if (sender.asJson) text = sender.asJson(text, posted.headers);
    const { depth, member } = scanObject(text, 'data');
    // Only the native parser is sure to survive any depth, and what is not JSON should be called that.
    body = depth > MAX_NESTING ? JSON.parse(text) : parseExactly(text);
    if (hasRightForm(body) && depth > MAX_NESTING) return unreadable(`the body is nested deeper than ${MAX_NESTING}`);
    dataText = member;
  } catch (error) {
    // The parser's own message quotes the body, which may name a person.
    return unreadable(error instanceof SyntaxError ? 'the body is not JSON' : 'the body is not UTF-8');
  }
  if (!hasRightForm(body)) return unreadable('the body is not a JSON object');
  const reading = sender.read(body as JsonObject, posted);
  if (reading.kind === 'event') reading.dataText = reading.payload.data === body ? withoutLineBreaks(text) : dataText;
  return { reading, body: body as JsonObject };
}

// What the senders' bodies have in common. Types and ids go into keys, headers and labels, hence the bounds.

export const eventType = z.string().regex(/^[\w.:-]{1,100}$/, 'expected a name such as booking.created');

const NO_INSTANT = 'expected an ISO 8601 time with its zone';

/** Yields RFC 3339. */
export const instant = z
  .string({ error: NO_INSTANT })
  .transform(toRfc3339)
  .pipe(z.string({ error: NO_INSTANT }));

export const senderId = z.union(
  [
    z.string().regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u),
    z.int().transform(String),
    z.instanceof(BigInteger).transform(String).pipe(z.string().max(200)),
  ],
  {
    error: 'expected an id of 1 to 200 printable characters',
  },
);

export function unreadable(error: z.ZodError, ...parent: string[]): ParsedBody {
  const cause = error.issues.map((issue) => `${[...parent, ...issue.path].join('.')}: ${issue.message}`).join('; ');
  return { kind: 'unreadable', cause };
}

/** A sender's unknown field passes through, unless it has the name of one of the event's own fields. */
export function payloadOf(body: JsonObject, ...consumed: string[]): Payload {
  const payload: Payload = { data: body.data };
  for (const key in body) {
    if (!EVENT_FIELDS.has(key) && !consumed.includes(key) && key !== '__proto__') payload[key] = body[key];
  }
  return payload;
}
