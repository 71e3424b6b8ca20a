// An open booking that the API does not list is not canceled on that evidence. It is looked for beyond the window, and
// otherwise marked as in doubt until the API lists it again or an administrator decides.

import { type Booking, orderOf } from '../../events/booking.ts';
import { localDate } from '../../events/calendar.ts';
import { comingUntil } from '../../events/ride.ts';
import type { Intake } from '../../intake/intake.ts';
import type { BookingsPage } from '../../intake/sources/rufbusle/api-client.ts';
import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import type { ApiBooking } from '../../intake/sources/rufbusle/api-items.ts';
import { inChunks } from '../../platform/chunks.ts';
import type { Logger } from '../../platform/log.ts';
import type { KnownBooking } from '../known-bookings.ts';

/** How far beyond today a missing booking is looked for. */
const DAYS_SEARCHED = 2 * 366;
const DOUBTS_AT_ONCE = 64;

export const isComing = ({ event }: KnownBooking, now: number) => event !== undefined && comingUntil(event) >= now;

/** When a booking was made, by the sender's clock and as an `order`. 0 if no webhook has told that. */
function creationOrder({ versions: [first] }: Booking): number {
  return first?.type === 'booking.created' && !first.reconciled ? first.order : 0;
}

/** The same for a booking that the API lists. */
export function creationOrderOfListed({ booking }: KnownBooking, { createdAt }: ApiBooking, now: number): number {
  const byApi = createdAt ? orderOf({ type: 'booking.created', occurredAt: createdAt }, now) : 0;
  return Math.max(creationOrder(booking), byApi);
}

/**
 * An API that lags behind the webhooks does not list the newest bookings yet. A booking should be there once the API
 * has listed one that is at least as new, or if it arrived before `tooOldToLag`.
 */
export function shouldBeListed({ booking }: KnownBooking, listedUpTo: number, tooOldToLag: number): boolean {
  return creationOrder(booking) <= listedUpTo || (booking.firstArrivedAt ?? booking.changedAt) <= tooOldToLag;
}

/** The pages of the days after `until`, with nothing but the `missing` bookings on them. */
export async function* searchBeyondWindow<Note>(
  list: (from: string, until: string) => AsyncIterable<BookingsPage<Note>>,
  missing: KnownBooking[],
  { source, until, startedAt }: { source: string; until: string; startedAt: number },
  log: Logger,
): AsyncGenerator<BookingsPage<Note>> {
  const wanted = new Set(missing.map(({ id }) => id));
  if (wanted.size === 0) return;
  try {
    for await (const page of list(localDate(Date.parse(until), 1), localDate(startedAt, DAYS_SEARCHED))) {
      const items = page.items.filter(({ id, state }) => state && wanted.delete(id));
      yield { ...page, items, malformed: [], outsideWindow: 0 };
      if (wanted.size === 0) return;
    }
  } catch (error) {
    // The API may limit how far ahead it lists. The bookings then count as missing, which raises an alarm.
    if (!(error instanceof ApiError && error.status === 422)) throw error;
    log.warn({ source, reason: error.message }, 'the API lists no bookings beyond the window');
  }
}

/** Begins or ends the doubt. Returns the ids of the bookings that have changed since they were read, and are left. */
export async function setApiDoubt(
  intake: Intake,
  source: string,
  bookings: KnownBooking[],
  api: 'open' | undefined,
): Promise<string[]> {
  const changed = new Set<string>();
  const set = ({ id, booking }: KnownBooking) => {
    const onlyIf = ({ version }: { version: number }) => {
      if (version !== booking.version) changed.add(id);
      return !changed.has(id);
    };
    return intake.revise(source, id, { cause: 'doubt', doubts: { api } }, { onlyIf });
  };
  for (const some of inChunks(bookings, DOUBTS_AT_ONCE)) await Promise.all(some.map(set));
  return [...changed];
}
