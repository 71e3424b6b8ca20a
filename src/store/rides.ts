import type { Store } from './store.ts';

const score = (date: string) => date.replaceAll('-', '');

/** The ids of a source's bookings with a service date from `from` to `until`, both included. No samples. */
export function bookingsBetween(store: Store, source: string, from: string, until?: string): Promise<string[]> {
  return store.redis.zrangebyscore(store.key('rides', source), score(from), until ? score(until) : '+inf');
}

export async function forgetRidesBefore(store: Store, source: string, date: string): Promise<void> {
  await store.redis.zremrangebyscore(store.key('rides', source), '-inf', `(${score(date)}`);
}
