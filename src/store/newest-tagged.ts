import { LogSelection } from './log-selection.ts';
import type { Store } from './store.ts';
import { readEvents, type StoredEvent } from './stored-event.ts';
import type { Tag } from './tags.ts';

/** Up to `most` examples of the events that bear all these tags, newest first. */
export async function newestTagged(store: Store, tags: Tag[], most: number): Promise<StoredEvent[]> {
  const selection = await LogSelection.of(store, { clauses: tags });
  const { done, value } = await selection.entries(-1, most).next();
  const events = await readEvents(store, done ? [] : value.map(({ id }) => id));
  return events.filter((stored) => stored !== undefined);
}
