import type { Ride, WeicheEvent } from '../events/event.ts';
import { eventId } from '../events/event-id.ts';
import { TEST_PREFIX } from '../events/event-types.ts';
import { valueAt } from '../events/json.ts';
import type { Arrival } from './arrival.ts';

/** Synchronous and local: routing never waits for the network. */
export type RideLookUp = (source: string, data: unknown) => Ride | undefined;

function isSample({ subject, payload, identity }: Arrival): boolean {
  const id = subject ?? valueAt(payload.data, 'id') ?? identity[0];
  return typeof id === 'string' && id.startsWith(TEST_PREFIX);
}

/** The whole event, personal data included, lacking only its sequence. */
export function buildEvent(arrival: Arrival, lookUpRide: RideLookUp): WeicheEvent {
  const { source, subject, payload } = arrival;
  const event: WeicheEvent = {
    id: eventId(source, arrival.identity),
    source,
    type: arrival.type,
    occurredAt: arrival.occurredAt,
    receivedAt: new Date().toISOString(),
    origin: arrival.origin,
    subject,
    state: arrival.state,
    sequence: undefined,
    data: undefined,
    ride: subject === undefined ? undefined : lookUpRide(source, payload.data),
    changed: arrival.changed,
    test: isSample(arrival) || undefined,
  };
  return Object.assign(event, payload);
}
