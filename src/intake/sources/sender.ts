import { randomBytes } from 'node:crypto';
import type * as z from 'zod';
import type { BookingState } from '../../events/event.ts';
import { TEST_PREFIX } from '../../events/event-types.ts';
import type { Payload } from '../../events/payload.ts';
import type { JsonText } from '../../platform/exact-json.ts';
import type { JsonObject } from '../../platform/json.ts';
import type { CodedReason } from '../../platform/reason.ts';
import type { Headers, SignatureScheme } from './signature.ts';

export function sampleId(): string {
  return TEST_PREFIX + randomBytes(5).toString('hex');
}

/** The `title` of a sender whose name Weiche does not know. */
export const UNNAMED_SENDER = 'the sender';

/** A webhook as it was posted. */
export interface Posted {
  bytes: Buffer;
  headers: Headers;
}

export type ParsedBody =
  | {
      kind: 'event';
      /** Equal for all copies of one event. */
      identity: (string | number)[];
      /** For a sender of bookings, in Weiche's spelling, which is the same for all of them. */
      type: string;
      occurredAt?: string;
      subject?: string;
      state?: BookingState;
      payload: Payload;
      /** `payload.data` as the sender wrote it. */
      dataText?: JsonText;
      /** Present if the event is no booking's, whatever its type, and its ids say nothing about being made up. */
      generic?: { isSample: boolean };
    }
  | { kind: 'ping' }
  /** `cause` names fields, never their values. */
  | { kind: 'unreadable'; cause: CodedReason };

/** What Weiche must know of a sender's bookings to keep their state and hand them over. */
export interface Bookings {
  /** The documented fields of a booking event's `data`. Conditions are type-checked against it; bodies are not. */
  data: z.ZodObject;
  /** The field of `data` below which it names a person. */
  personalField?: string;
  /** The booking's data as the sender would report it canceled. */
  asCanceled(data: unknown): unknown;
  /** The day on which the booking takes place, as YYYY-MM-DD. */
  serviceDate(data: unknown): string | undefined;
}

/** What `weiche init` tells a person to do at the sender. */
export interface Setup {
  /** Where to add the endpoint. */
  place: string;
  /** Which events to choose. */
  events(wants: { feed?: boolean }): string;
  /** Where the secret comes from. */
  secret: string;
  /** How to see that it works. */
  proof: string;
}

/** All that is particular to one kind of source. */
export interface Sender {
  title: string;
  signature: SignatureScheme;
  /** The types that it documents. The first is that of a sample, unless another is asked for. */
  eventTypes: readonly string[];
  /** The type of its test request, which is answered and not stored. */
  pingType?: string;
  /** The header that has the type, if the body does not. */
  typeHeader?: string;
  /** Present for a sender that may post more than a JSON object: a list, or a form, which this turns into JSON. */
  asJson?(text: string, headers: Headers): string;
  /** `posted` has been verified. */
  read(body: JsonObject, posted: Posted): ParsedBody;
  /** Present for a sender whose payloads name people. */
  withoutPersonalData?(payload: Payload): Payload;
  /** Absent for a sender whose events Weiche only passes on. It may then send any type. */
  bookings?: Bookings;
  /** A made-up body, as the sender would post it. It is marked, so that its event has `test`. */
  sample(type: string, now: Date): JsonObject;
  /** The headers that go with a sample, where the sender puts anything but its signature there. */
  sampleHeaders?(type: string, now: Date): Headers;
  /** For `weiche doctor`: why this is unlikely to be the right secret, or a good one. It never quotes the secret. */
  doubtAbout?(secret: string): string | undefined;
  setup: Setup;
}
