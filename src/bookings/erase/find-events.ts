import { orderingKeyOf, splitOrderingKey } from '../../events/booking.ts';
import { type EventTexts, readTexts } from '../../store/events/erase-events.ts';
import { decodeEvent, type StoredEvent } from '../../store/events/stored-event.ts';
import { walkEntries } from '../../store/events/walk.ts';
import type { Store } from '../../store/store.ts';
import { bookingPattern, mentions, SIGNS_OF_AN_ADDRESS } from './mentions.ts';

export interface ErasureQuery {
  address?: RegExp;
  booking?: string;
  source?: string;
}

export interface FoundEvents {
  ids: string[];
  bookings: { source: string; id: string }[];
}

const eventIn = ({ stored }: EventTexts) => (decodeEvent(stored) as StoredEvent).event;
const anyMentions = ({ stored, personal }: EventTexts, pattern: RegExp) =>
  [stored, personal].some((text) => text && mentions(text, pattern));

/**
 * Finds the events that name the address and all other events of their bookings, or all events of the given
 * booking.
 */
export async function findEvents(store: Store, { address, booking, source: only }: ErasureQuery): Promise<FoundEvents> {
  const ids = new Set<string>();
  const bookings = new Map<string, FoundEvents['bookings'][number]>();
  const isInScope = (source: string) => source === (only ?? source);

  for await (const entries of address ? walkEntries(store) : []) {
    for await (const texts of readTexts(
      store,
      entries.map(({ id }) => id),
      SIGNS_OF_AN_ADDRESS,
    )) {
      if (!anyMentions(texts, address as RegExp)) continue;
      const { id, source, subject } = eventIn(texts);
      if (!isInScope(source)) continue;
      ids.add(id);
      if (subject !== undefined) bookings.set(orderingKeyOf(source, subject), { source, id: subject });
    }
  }

  const sought = booking === undefined ? [...bookings.values()] : [{ source: only, id: booking }];
  const patterns = sought.map(({ source, id }) => ({ source, pattern: bookingPattern(id) }));
  for await (const entries of sought.length > 0 ? walkEntries(store) : []) {
    for (const { id, orderingKey } of entries) {
      const { source } = splitOrderingKey(orderingKey);
      if (booking !== undefined && orderingKey === orderingKeyOf(source, booking) && isInScope(source)) {
        bookings.set(orderingKey, { source, id: booking });
      }
      if (bookings.has(orderingKey)) ids.add(id);
    }
    // A quarantined body, or an event of an unknown type, belongs to no booking but may name one.
    for await (const texts of readTexts(
      store,
      entries.flatMap(({ id, orderingKey }) => (orderingKey ? [] : id)),
    )) {
      const { id, source: from, origin } = eventIn(texts);
      const isNamed = patterns.some(({ source = from, pattern }) => source === from && anyMentions(texts, pattern));
      if (origin !== 'gateway' && isNamed) ids.add(id);
    }
  }
  return { ids: [...ids], bookings: [...bookings.values()] };
}
