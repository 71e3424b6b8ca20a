import type { JsonObject } from '../platform/json.ts';
import { EVENT_FIELDS, type WeicheEvent } from './event.ts';

/** The sender's own part of an event: `data`, and any fields beside it that Weiche does not know. */
export interface Payload extends JsonObject {
  data?: unknown;
}

function fieldsOf(event: WeicheEvent, isWanted: (key: string) => boolean): JsonObject {
  const fields: JsonObject = {};
  for (const key in event) if (isWanted(key)) fields[key] = (event as JsonObject)[key];
  return fields;
}

export function payloadIn(event: WeicheEvent): Payload {
  return fieldsOf(event, (key) => key === 'data' || !EVENT_FIELDS.has(key));
}

/** The event with all of its sender's part replaced. */
export function withPayload(event: WeicheEvent, payload: Payload): WeicheEvent {
  const own = fieldsOf(event, (key) => EVENT_FIELDS.has(key)) as WeicheEvent;
  own.data = undefined;
  return Object.assign(own, payload);
}
