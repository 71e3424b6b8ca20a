import type { WeicheEvent } from '../events/event.ts';
import type { Handover } from '../events/handover.ts';
import { type Payload, payloadIn, withPayload } from '../events/payload.ts';

/** The event as one sink gets it. `newer` is the event that `dataFrom` names; `personal` is given only if asked for. */
export function outgoingEvent(
  stored: WeicheEvent,
  handover: Omit<Handover, 'sink'>,
  newer?: WeicheEvent,
  personal?: Payload,
): WeicheEvent {
  const payload = personal ?? (newer && payloadIn(newer));
  let event = payload ? withPayload(stored, payload) : stored;
  if (newer) event = { ...event, state: newer.state, sequence: newer.sequence, ride: newer.ride };
  const { overtaken, followed, replay } = handover;
  return overtaken || followed || replay ? { ...event, overtaken, followed, replay } : event;
}
