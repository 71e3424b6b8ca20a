import { type BookingStatus, statusOf } from '../admin/booking-status.ts';
import { requireBooking } from '../admin/open-booking.ts';
import { newestOf } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import type { RoutingRecord } from '../events/planned-delivery.ts';
import { keepKnownRide } from '../events/ride.ts';
import type { Services } from '../gateway/services.ts';
import { senderOf } from '../intake/sources/registry.ts';
import { UserError } from '../platform/errors.ts';
import { factsAsOf } from '../routing/splits.ts';
import { readEvents, readWholeEvents } from '../store/events/stored-event.ts';
import type { LocalRides } from '../timetable/rides/local-rides.ts';
import { type RoutedEvent, routeAsNew } from './dry-run.ts';
import { withFieldsSet } from './set-fields.ts';

export interface ExplainedBooking extends BookingStatus {
  /** The sinks whose last event of it was an open one. */
  holders: string[];
  /** Oldest first. */
  handovers: (NonNullable<RoutingRecord['handover']> & { at: string })[];
}

/** Who holds a stored booking, and what today's rules and timetable make of its newest data. */
export async function explainBooking(
  { store, settings, rules }: Services,
  name: { booking: string; source?: string },
  assignments: string[],
  rides: LocalRides,
): Promise<RoutedEvent & { booking: ExplainedBooking }> {
  const found = await requireBooking({ store, settings }, name);
  const { source, subject, booking, history } = found;
  const id = newestOf(booking)?.id ?? '';
  const newest = (await readWholeEvents(store, [id])).get(id)?.event;
  const configured = settings.sources[source];
  if (!newest) throw new UserError(`The data of ${subject} is past its retention.`);
  if (!configured) throw new UserError(`${subject} is from ${source}, which is no longer configured.`);

  const sender = senderOf(configured);
  const data = withFieldsSet(newest.data, assignments, sender, rides.sources.get(source));
  const { ride } = keepKnownRide(newest, { data, ride: rides.lookUp(source, data) });
  const firstArrival = booking.firstArrivedAt ?? history.at(-1)?.receivedAt;
  const facts: WeicheEvent = {
    ...factsAsOf({ ...newest, data, ride }, firstArrival),
    state: 'open',
    previous: undefined,
  };
  const routed = routeAsNew(settings, sender, facts);

  const events = await readEvents(store, history.map((link) => link.id).reverse());
  return {
    ...routed,
    // Conditions may read personal data, but only `weiche trace` shows it, since that records the access.
    sinks: routed.sinks.map(({ sink }) => ({ sink, event: routed.event })),
    booking: {
      ...statusOf(found, rules),
      holders: [...booking.sinks].flatMap(([sink, { state }]) => (state === 'open' ? sink : [])),
      handovers: events.flatMap((each) => (each?.handover ? { ...each.handover, at: each.event.receivedAt } : [])),
    },
  };
}
