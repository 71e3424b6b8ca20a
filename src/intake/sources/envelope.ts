import * as z from 'zod';
import { EVENT_FIELDS } from '../../events/event.ts';
import { toRfc3339 } from '../../events/instant.ts';
import type { Payload } from '../../events/payload.ts';
import { coded } from '../../events/wording/reasons.ts';
import { type JsonText, parseExactly, scanObject, withoutLineBreaks } from '../../platform/exact-json.ts';
import { BigInteger, isJsonObject, isNested, type JsonObject } from '../../platform/json.ts';
import type { CodedReason } from '../../platform/reason.ts';
import type { ParsedBody, Posted, Sender } from './sender.ts';

/** Far above any real body, and far below what overflows the stack of a recursive reader. */
const MAX_NESTING = 64;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Parses a webhook's bytes. `body` is returned whenever they could be parsed, even if the sender cannot read it. */
export function readBody(sender: Sender, posted: Posted): { reading: ParsedBody; body?: JsonObject } {
  const unreadable = (cause: CodedReason) => ({ reading: { kind: 'unreadable', cause } as const });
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
    if (hasRightForm(body) && depth > MAX_NESTING) return unreadable(coded('body_too_deep', { limit: MAX_NESTING }));
    dataText = member;
  } catch (error) {
    // The parser's own message quotes the body, which may name a person.
    return unreadable(coded(error instanceof SyntaxError ? 'body_not_json' : 'body_not_utf8'));
  }
  if (!hasRightForm(body)) return unreadable(coded('body_not_object'));
  const reading = sender.read(body as JsonObject, posted);
  if (reading.kind === 'event') reading.dataText = reading.payload.data === body ? withoutLineBreaks(text) : dataText;
  return { reading, body: body as JsonObject };
}

// What the senders' bodies have in common. Types and ids go into keys, headers and labels, hence the bounds.

/** The schemas below give these reason codes as their messages. */
const FAULTS = ['expected_type', 'expected_instant', 'expected_id'] as const;
const [NO_TYPE, NO_INSTANT, NO_ID] = FAULTS;

export const eventType = z.string().regex(/^[\w.:-]{1,100}$/, NO_TYPE);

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
  { error: NO_ID },
);

export function unreadable(error: z.ZodError, ...parent: string[]): ParsedBody {
  const faults = error.issues.map(({ path, message }) =>
    coded(FAULTS.find((code) => code === message) ?? 'expected_other', { field: [...parent, ...path].join('.') }),
  );
  return { kind: 'unreadable', cause: coded('fields_unreadable', { faults }) };
}

/** A sender's unknown field passes through, unless it has the name of one of the event's own fields. */
export function payloadOf(body: JsonObject, ...consumed: string[]): Payload {
  const payload: Payload = { data: body.data };
  for (const key in body) {
    if (!EVENT_FIELDS.has(key) && !consumed.includes(key) && key !== '__proto__') payload[key] = body[key];
  }
  return payload;
}
