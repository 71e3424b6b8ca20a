// What the operations that decide about bookings have in common.

import * as z from 'zod';
import { newestOf } from '../events/booking.ts';
import { ReasonError } from '../events/wording/reason-error.ts';
import { coded } from '../events/wording/reasons.ts';
import type { Services } from '../gateway/services.ts';
import { senderOf } from '../intake/sources/registry.ts';
import { NotFound, UserError } from '../platform/errors.ts';
import { readWholeEvents } from '../store/events/stored-event.ts';
import { liveNodes } from '../store/monitoring/nodes.ts';
import { feedsIn } from '../timetable/feeds/feed.ts';
import { requireKnown, word } from './fields.ts';
import { type FoundBooking, findBookings } from './search/find-bookings.ts';

export const bookingName = z.strictObject({
  booking: word.describe("A booking's id, or its reference."),
  source: word.optional().describe('Where several sources have a booking of this id.'),
});

type BookingName = z.output<typeof bookingName>;

function severalFit(found: FoundBooking[]): UserError {
  const all = found.map(({ subject, source }) => `${subject} from ${source}`).join(', ');
  return new UserError(`Several bookings fit: ${all}. Give the booking's id and its source.`, 2);
}

/** The bookings of this id or reference, of which there must be at least one. */
export async function requireSomeBooking(
  { store, settings }: Pick<Services, 'store' | 'settings'>,
  { booking: name, source }: BookingName,
): Promise<[FoundBooking, ...FoundBooking[]]> {
  await requireKnown(store, settings, { source });
  const [found, ...others] = await findBookings(store, Object.keys(settings.sources), name, source);
  if (!found) throw new NotFound(`There is no booking ${JSON.stringify(name)} in the store.`, 1);
  return [found, ...others];
}

/** The one booking of this id or reference. A `webhook` source may have a subject of the same name, which is none. */
export async function requireBooking(services: Pick<Services, 'store' | 'settings'>, name: BookingName) {
  const all = await requireSomeBooking(services, name);
  const [found, ...others] = all.filter(({ source }) => services.settings.sources[source]?.type !== 'webhook');
  if (!found)
    throw new UserError(`${name.booking} is no booking, but a subject of the webhook source ${all[0].source}.`);
  if (others.length > 0) throw severalFit([found, ...others]);
  return found;
}

/**
 * For a filter by booking: turns a reference into its booking's id and source. Anything else is left as it is, since
 * an id may be known at several sources, or only to a quarantined body.
 */
export async function resolveReference(
  { store, settings }: Pick<Services, 'store' | 'settings'>,
  { booking, source }: Partial<BookingName>,
): Promise<Partial<BookingName>> {
  const found = booking === undefined ? [] : await findBookings(store, Object.keys(settings.sources), booking, source);
  if (!found[0] || found[0].subject === booking) return { booking, source };
  if (found.length > 1) throw severalFit(found);
  return { booking: found[0].subject, source: found[0].source };
}

/** A booking's newest event, personal data included, and its sender. Its source must still be configured. */
export async function requireNewestEvent(
  { store, settings }: Pick<Services, 'store' | 'settings'>,
  { source, subject, booking }: FoundBooking,
) {
  const id = newestOf(booking)?.id ?? '';
  const event = (await readWholeEvents(store, [id])).get(id)?.event;
  if (!event) throw new ReasonError(coded('booking_expired', { subject }));
  const configured = settings.sources[source];
  if (!configured) throw new ReasonError(coded('booking_source_removed', { subject, source }));
  return { event, sender: senderOf(configured) };
}

export async function requireOpenBooking(services: Pick<Services, 'store' | 'settings'>, name: BookingName) {
  const found = await requireBooking(services, name);
  const state = newestOf(found.booking)?.state ?? 'unknown';
  if (state !== 'open') {
    throw new ReasonError(coded('booking_not_open', { subject: found.subject, state: coded(`state_${state}`) }));
  }
  return { ...found, ...(await requireNewestEvent(services, found)) };
}

/** A command reads the file, which the gateway may not have loaded. The two must not move bookings by different rules. */
export async function requireLiveRules({ store, settings }: Pick<Services, 'store' | 'settings'>): Promise<void> {
  const node = (await liveNodes(store)).find(({ rulesVersion }) => rulesVersion !== settings.rulesVersion);
  if (!node) return;
  throw new ReasonError(coded('rules_not_in_force', { pid: node.pid, host: node.host, file: settings.file }));
}

/** On a machine that lacks the gateway's feed folder, every booked trip would seem to have left the timetable. */
export async function requireTimetables({ settings, feeds }: Pick<Services, 'settings' | 'feeds'>): Promise<void> {
  for (const sink of feedsIn(settings).keys()) {
    const { current, lastFetch } = await feeds.status(sink);
    const isPublished = lastFetch?.result === 'published' || lastFetch?.result === 'unchanged';
    if (isPublished && !current) throw new ReasonError(coded('feed_elsewhere', { sink, dataDir: settings.dataDir }));
  }
}
