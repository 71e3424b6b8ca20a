import { isBookingType } from '../../events/booking.ts';
import { hasRides, type SourceSettings, senderOf } from '../../intake/sources/registry.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import type { Rules } from '../../routing/rules.ts';

export interface SourcesAndRules {
  settings: { sources: Readonly<Record<string, SourceSettings>> };
  rules: Rules;
}

/** Whether a condition on the source's bookings reads the ride. */
export function needsFeed(source: string, rules: Rules): boolean {
  return rules.of(source).takers.some(({ condition }) => condition?.uses.some(({ path }) => path[0] === 'ride'));
}

/** How a source is reconciled, or why it is not. */
export function settingsFor(source: string, { settings, rules }: SourcesAndRules): ReconcileSettings | { off: string } {
  const configured = settings.sources[source];
  if (!hasRides(configured)) return { off: 'only RufBusle has an API to compare with' };
  if (!configured.api) return { off: 'it has no `api`' };
  if (!configured.reconcile) return { off: 'it has `reconcile: false`' };
  const types = [...senderOf(configured).eventTypes.filter(isBookingType), 'booking.changed'];
  const isRouted = types.some((type) => rules.routesFor({ source, type, origin: 'reconciliation' }).length > 0);
  return isRouted || configured.rideList.length > 0 ? configured.reconcile : { off: 'no route takes its bookings' };
}
