import type { Ride } from '../../events/event.ts';
import { CLOCK_MARGIN_MS, type Withholding } from '../../routing/plan.ts';
import type { ComparableBooking } from './compare.ts';
import type { SourceState } from './state.ts';

export interface WithholdingFacts extends Pick<SourceState, 'since' | 'covered' | 'firstRun'> {
  today: string;
  now: number;
  lookUpRide(data: unknown): Ride | undefined;
}

/** A night bus of yesterday's service day may be still to come. */
export function isPast({ rideDate, data }: ComparableBooking, { today, now, lookUpRide }: WithholdingFacts): boolean {
  if (rideDate >= today) return false;
  const { pickupUntil, departure } = lookUpRide(data) ?? {};
  return !(Date.parse(pickupUntil ?? departure ?? '') > now);
}

/**
 * Decides whether an unknown booking is withheld from sinks. That happens on days that no complete run has covered
 * yet (in the first run, or when a day enters the window), where the booking may be older than Weiche's store.
 * `recorded` bookings go to no sink; `listed` ones reach mail sinks as one list, and other sinks as usual.
 * Undefined means that its webhook was missed, and it is sent like any other.
 */
export function withholdingReason(
  listed: ComparableBooking,
  facts: WithholdingFacts,
): Withholding['reason'] | undefined {
  const { covered, since } = facts;
  if (covered && listed.rideDate >= covered.from && listed.rideDate <= covered.until) return undefined;
  const createdAt = listed.createdAt ? Date.parse(listed.createdAt) : undefined;
  if (createdAt !== undefined && createdAt > since + CLOCK_MARGIN_MS) return undefined;
  // Sinks may have had this booking from the lost store, so they must hear of its end. A list cannot tell them that.
  if (facts.firstRun === 'recover' && listed.state !== 'open')
    return listed.state === 'canceled' && !isPast(listed, facts) ? undefined : 'listed';
  // After the first run, a booking counts as known to the dispatch system only if it was created before that run.
  const predatesWeiche = !covered || (createdAt !== undefined && createdAt < since);
  return isPast(listed, facts) || (facts.firstRun === 'record' && predatesWeiche) ? 'recorded' : 'listed';
}
