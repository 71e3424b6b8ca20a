// A ride list that is too long for one message goes out in numbered parts. They are cut from the stored event, so
// every retry and replay sends the same ones.

import type { WeicheEvent } from '../../../events/event.ts';
import { eventId } from '../../../events/event-id.ts';
import type { ListedBooking, ListedTrip, RidesListedData } from '../../../events/gateway-data.ts';
import { withBookings } from '../../../events/ride-list.ts';
import { valueAt } from '../../../platform/json.ts';
import { Pacer } from '../../../platform/pacer.ts';
import type { Delivery } from '../sink.ts';
import { sqsJson } from './json.ts';

/** With the rest of the event, a part fits a queue that still has SQS's former limit of 256 KiB. */
const MAX_PART_BYTES = 240 * 1024;

export function isRideList({ type, origin, data }: WeicheEvent): boolean {
  return type === 'rides.listed' && origin === 'gateway' && Array.isArray(valueAt(data, 'trips'));
}

/** As it stands in a message, with its comma. */
const bytesOf = (value: ListedTrip | ListedBooking) => Buffer.byteLength(sqsJson(value)) + 1;

/** The trip whole or, if it alone is larger than a part, in pieces that each fit one. */
function* piecesOf(trip: ListedTrip): Generator<{ trip: ListedTrip; bytes: number }> {
  const headBytes = bytesOf({ ...trip, bookings: [] });
  let [bookings, bytes] = [[] as ListedBooking[], headBytes];
  for (const booking of trip.bookings) {
    const own = bytesOf(booking);
    if (bookings.length > 0 && bytes + own > MAX_PART_BYTES) {
      yield { trip: withBookings(trip, bookings), bytes };
      [bookings, bytes] = [[], headBytes];
    }
    bookings.push(booking);
    bytes += own;
  }
  yield { trip: withBookings(trip, bookings), bytes };
}

/** `bytes` is about the size of the whole list. */
export async function partsOf({ event, key }: Delivery): Promise<{ parts: Delivery[]; bytes: number }> {
  const list = event.data as RidesListedData;
  const groups: ListedTrip[][] = [];
  const pacer = new Pacer();
  let [room, bytes] = [0, 0];
  for (const whole of list.trips) {
    for (const piece of piecesOf(whole)) {
      await pacer.restIfDue();
      if (piece.bytes > room) {
        groups.push([]);
        room = MAX_PART_BYTES;
      }
      groups.at(-1)?.push(piece.trip);
      room -= piece.bytes;
      bytes += piece.bytes;
    }
  }
  const parts = groups.map((trips, index) => {
    const part = index + 1;
    const data: RidesListedData = { ...list, listId: event.id, part, parts: groups.length, trips };
    // Consumers drop an id that they have seen, so each part has its own.
    return { event: { ...event, id: eventId(event.source, [event.id, part]), data }, key: `${key}_part${part}` };
  });
  return { parts, bytes };
}
