import type { BookingState, Ride, WeicheEvent } from '../events/event.ts';
import { eventId } from '../events/event-id.ts';
import { TEST_PREFIX } from '../events/event-types.ts';
import type { Payload } from '../events/payload.ts';
import type { JsonText } from '../platform/exact-json.ts';
import { isoTime } from '../platform/format.ts';
import { valueAt } from '../platform/json.ts';

/** An event before it has an id, a ride and a sequence: from a webhook, from reconciliation or from Weiche itself. */
export interface Arrival {
  source: string;
  /** Arrivals with the same source and identity are one event. */
  identity: readonly (string | number)[];
  type: string;
  /** Left out: the time of arrival. */
  occurredAt?: string;
  origin: WeicheEvent['origin'];
  subject?: string;
  state?: BookingState;
  payload: Payload;
  /** `payload.data` as the sender wrote it. That text is what is stored and sent. */
  dataText?: JsonText;
  /** Present for an event of a `webhook` source. */
  generic?: { isSample: boolean };
  changed?: string[];
  /** For a webhook: the latest instant at which it can have been signed, in milliseconds. */
  signedAt?: number;
  /** For an event of no booking: those with the same topic reach each sink in the order of their arrival. */
  topic?: string;
}

/** Synchronous and local: routing never waits for the network. */
export type RideLookUp = (source: string, data: unknown) => Ride | undefined;

function isSample({ subject, payload, identity, generic }: Arrival): boolean {
  if (generic) return generic.isSample;
  const id = subject ?? valueAt(payload.data, 'id') ?? identity[0];
  return typeof id === 'string' && id.startsWith(TEST_PREFIX);
}

/** The whole event, personal data included, lacking only its sequence. */
export function buildEvent(arrival: Arrival, lookUpRide: RideLookUp): WeicheEvent {
  const { source, subject, payload } = arrival;
  const receivedAt = isoTime(Date.now());
  const event: WeicheEvent = {
    id: eventId(source, arrival.identity),
    source,
    type: arrival.type,
    occurredAt: arrival.occurredAt ?? receivedAt,
    receivedAt,
    origin: arrival.origin,
    subject,
    state: arrival.state,
    sequence: undefined,
    operator: undefined,
    data: undefined,
    ride: subject === undefined ? undefined : lookUpRide(source, payload.data),
    changed: arrival.changed,
    previous: undefined,
    withdrawn: undefined,
    recovered: undefined,
    test: isSample(arrival) || undefined,
  };
  if (arrival.generic) event.generic = true;
  return Object.assign(event, payload);
}
