import type { BookingState, WeicheEvent } from '../events/event.ts';
import type { Payload } from '../events/payload.ts';

/** An event before it has an id, a ride and a place: from a webhook, from reconciliation or from Weiche itself. */
export interface Arrival {
  source: string;
  /** Arrivals with the same source and identity are one event. */
  identity: readonly (string | number)[];
  type: string;
  occurredAt: string;
  origin: WeicheEvent['origin'];
  subject?: string;
  state?: BookingState;
  payload: Payload;
  changed?: string[];
  /** For an event of no booking: those with the same topic reach each sink in the order of their arrival. */
  topic?: string;
}
