import { Notes } from './notes.ts';
import type { Store } from './store.ts';

/** By source: when its last rightly signed ping came, by Redis's clock. */
export const pingNotes = (store: Store) => new Notes<number>(store, 'pings');

export async function recordPing(store: Store, source: string): Promise<void> {
  await pingNotes(store).write(source, await store.now());
}
