import { hash } from 'node:crypto';
import { eventId } from '../events/event-id.ts';
import { stringifyExactly } from '../platform/exact-json.ts';
import type { JsonObject } from '../platform/json.ts';
import type { Reason } from '../platform/reason.ts';
import type { Write } from '../store/commit.ts';
import { encodeEvent, encodePayload, type StoredEvent } from '../store/events/stored-event.ts';
import { tagsOf } from '../store/events/tags.ts';
import { counter } from '../store/monitoring/counters.ts';
import type { Sender } from './sources/sender.ts';

interface Unreadable {
  source: string;
  sender: Sender;
  bytes: Buffer;
  /** The body, if it is a JSON object at all. */
  json: JsonObject | undefined;
  cause: Reason;
  keepsPersonalData: boolean;
}

/** Keeps a validly signed body that cannot be read as an event. One that may name a person is kept whole only if a sink asks for that. */
export function quarantine({ source, sender, bytes, json, cause, keepsPersonalData }: Unreadable): Write {
  const id = eventId(source, ['quarantined', hash('sha256', bytes)]);
  const now = new Date().toISOString();
  const whole = { data: { bytes: bytes.length, body: bytes.toString() } };
  const impersonal = sender.withoutPersonalData && {
    data: { bytes: bytes.length, body: json && stringifyExactly(sender.withoutPersonalData(json)) },
  };
  const stored: StoredEvent = {
    event: {
      id,
      source,
      type: 'quarantined',
      occurredAt: now,
      receivedAt: now,
      origin: 'webhook',
      generic: sender.bookings ? undefined : true,
      ...(impersonal ?? whole),
    },
    quarantined: cause,
  };
  const personal = impersonal && keepsPersonalData ? encodePayload(whole) : undefined;
  return {
    event: { id, stored: encodeEvent(stored), personal, tags: tagsOf(stored) },
    counters: [counter('webhook', source), counter('quarantined', source)],
  };
}
