import type { WeicheEvent } from '../events/event.ts';
import type { RoutingRecord } from '../events/handover.ts';
import type { Store } from './store.ts';

export interface StoredEvent extends RoutingRecord {
  /** Without personal data. */
  event: WeicheEvent;
  /** The event of the same booking that arrived before it. */
  previous?: string;
  /** Why a rightly signed body could not be read. Such a record is never routed. */
  quarantined?: string;
}

export function decodeEvent(text: string | null | undefined): StoredEvent | undefined {
  return text ? (JSON.parse(text) as StoredEvent) : undefined;
}

/** Undefined for each event that is no longer retained. */
export async function readEvents(store: Store, ids: string[]): Promise<(StoredEvent | undefined)[]> {
  if (ids.length === 0) return [];
  return (await store.redis.mget(ids.map((id) => store.key('event', id)))).map(decodeEvent);
}
