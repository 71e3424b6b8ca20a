import type { WeicheEvent } from '../events/event.ts';
import type { Handover } from '../events/handover.ts';
import { isJsonObject } from '../events/json.ts';
import { type Payload, payloadIn, withPayload } from '../events/payload.ts';

function overlay(under: unknown, over: unknown): unknown {
  if (!isJsonObject(under) || !isJsonObject(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, overlay(under[key], value)])),
  };
}

/** The event as one sink gets it. `newer` is the event that `dataFrom` names; `personal` is given only if asked for. */
export function outgoingEvent(
  stored: WeicheEvent,
  handover: Omit<Handover, 'sink'>,
  newer?: WeicheEvent,
  personal?: Payload,
): WeicheEvent {
  // Where none is kept of the newer event, the personal data is the event's own.
  const payload = newer ? (overlay(personal, payloadIn(newer)) as Payload) : personal;
  let event = payload ? withPayload(stored, payload) : stored;
  if (newer) event = { ...event, state: newer.state, sequence: newer.sequence, ride: newer.ride };
  if (handover.asCreated) event = { ...event, type: 'booking.created', changed: undefined };
  const { overtaken, followed, replay } = handover;
  return overtaken || followed || replay ? { ...event, overtaken, followed, replay } : event;
}
