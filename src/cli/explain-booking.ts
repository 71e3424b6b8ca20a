import { type BookingStatus, statusOf } from '../admin/booking-status.ts';
import { requireBooking, requireNewestEvent } from '../admin/open-booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import type { RoutingRecord } from '../events/planned-delivery.ts';
import { keepKnownRide } from '../events/ride.ts';
import type { Services } from '../gateway/services.ts';
import { factsAsOf } from '../routing/splits.ts';
import { readEvents } from '../store/events/stored-event.ts';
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
  const { source, booking, history } = found;
  const { event: newest, sender } = await requireNewestEvent({ store, settings }, found);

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
