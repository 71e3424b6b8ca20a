import type { Store } from '../../store/store.ts';
import type { EventSummary } from '../event-summary.ts';
import { MAX_PER_PAGE } from '../fields.ts';
import type { EventFilter } from './filter.ts';
import { searchEvents } from './search-events.ts';

/** Every event that a search lists, over all its pages, newest first. */
export async function* matchingEvents(
  store: Store,
  sources: string[],
  filter: EventFilter,
): AsyncGenerator<EventSummary> {
  let before: string | undefined;
  do {
    const page = await searchEvents(store, sources, { ...filter, limit: MAX_PER_PAGE, before });
    yield* page.events;
    before = page.older;
  } while (before);
}
