import { type DeliveryRef, decodeRef } from './delivery-ref.ts';
import type { Store } from './store.ts';

/** The longest-waiting deliveries among those queued by then: up to `most` that are ready, and as many parked. */
export async function sampleWaiting(
  store: Store,
  sink: string,
  queuedBy: number,
  most: number,
): Promise<DeliveryRef[]> {
  const read = (key: 'parked' | 'outbox') =>
    store.redis.zrangebyscore(store.key(key, sink), '-inf', `(${(queuedBy + 1) * 1000}`, 'LIMIT', 0, most);
  return (await Promise.all([read('parked'), read('outbox')])).flat().map(decodeRef);
}

/** Newest first. */
export async function sampleDead(store: Store, sink: string, most: number): Promise<DeliveryRef[]> {
  return (await store.redis.zrevrange(store.key('dead', sink), 0, most - 1)).map(decodeRef);
}
