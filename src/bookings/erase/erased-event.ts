import { isDeepStrictEqual } from 'node:util';
import type { WeicheEvent } from '../../events/event.ts';
import { type Payload, payloadIn, withPayload } from '../../events/payload.ts';
import type { Sender } from '../../intake/sources/sender.ts';
import { isJsonObject, isNested, valueAt } from '../../platform/json.ts';
import type { StoredEvent } from '../../store/events/stored-event.ts';

export interface ErasedEvent extends StoredEvent {
  /** `wasOpen`: something was removed that every sink gets, and not only those that ask for personal data. */
  erased?: { at: number; wasOpen: boolean };
}

const isDocumented = ([field, value]: [string, unknown], sender: Sender) =>
  Object.hasOwn(sender.bookings?.data.shape ?? {}, field) && !isNested(value);

/** Keeps only the sender's documented fields, which name no person. Any other field might. */
function documentedPart(payload: Payload, sender: Sender): Payload {
  if (sender.withoutPersonalData) return sender.withoutPersonalData(payload);
  if (!isJsonObject(payload.data)) return {};
  return { data: Object.fromEntries(Object.entries(payload.data).filter((entry) => isDocumented(entry, sender))) };
}

function keptPayload({ event, quarantined }: StoredEvent, sender: Sender): Payload {
  if (quarantined) return { data: { bytes: valueAt(event.data, 'bytes') } };
  return event.origin === 'gateway' ? payloadIn(event) : documentedPart(payloadIn(event), sender);
}

/** A change has the old values of the fields that it changed, of `data` and of Weiche's own. */
function keptPrevious({ previous }: WeicheEvent, sender: Sender): WeicheEvent['previous'] {
  const isKept = (entry: [string, unknown]) => /^(operator$|ride\.)/.test(entry[0]) || isDocumented(entry, sender);
  return previous && Object.fromEntries(Object.entries(previous).filter(isKept));
}

/** The event without anything that might name a person, as an erasure would leave it. */
export function documentedEvent(stored: StoredEvent, sender: Sender): WeicheEvent {
  return { ...withPayload(stored.event, keptPayload(stored, sender)), previous: keptPrevious(stored.event, sender) };
}

function redact(address: RegExp, value: unknown): unknown {
  if (typeof value === 'string') return value.replace(address, '[erased]');
  if (Array.isArray(value)) return value.map((item) => redact(address, item));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([field, inner]) => [field, redact(address, inner)]));
}

/** The event as it is kept after an erasure. The fields that order and route it stay. */
export function erasedEvent(
  stored: ErasedEvent,
  sender: Sender,
  address: RegExp | undefined,
  now: number,
): ErasedEvent {
  const { event } = stored;
  const kept = { payload: keptPayload(stored, sender), previous: keptPrevious(event, sender) };
  const { payload, previous } = address ? (redact(address, kept) as typeof kept) : kept;
  const isChanged = !isDeepStrictEqual([payload, previous], [payloadIn(event), event.previous]);
  const erased = stored.erased && !isChanged ? stored.erased : { at: now, wasOpen: isChanged };
  return { ...stored, event: { ...withPayload(event, payload), previous }, erased };
}
