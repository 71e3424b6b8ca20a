import { newestOf, orderingKeyOf } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import { inChunks } from '../platform/chunks.ts';
import { readBookings, type StoredBooking } from '../store/bookings/stored-booking.ts';
import { readEvents } from '../store/events/stored-event.ts';
import type { Store } from '../store/store.ts';

const READ_AT_ONCE = 1000;

export interface KnownBooking {
  id: string;
  booking: StoredBooking;
  /** Its newest event. Absent for an unknown booking, and if the event was deleted to make room in a full store. */
  event?: WeicheEvent;
}

export const isOpen = ({ booking }: KnownBooking) => newestOf(booking)?.state === 'open';

/** What Weiche knows of each of these bookings, in their order. */
export async function readKnown(store: Store, source: string, ids: string[]): Promise<KnownBooking[]> {
  const known: KnownBooking[] = [];
  for (const some of inChunks(ids, READ_AT_ONCE)) {
    const bookings = await readBookings(
      store,
      some.map((id) => orderingKeyOf(source, id)),
    );
    const stored = await readEvents(
      store,
      bookings.flatMap((booking) => newestOf(booking)?.id ?? []),
    );
    const events = new Map(stored.map((each) => [each?.event.id, each?.event]));
    for (const [index, booking] of bookings.entries()) {
      known.push({ id: some[index] as string, booking, event: events.get(newestOf(booking)?.id) });
    }
  }
  return known;
}
