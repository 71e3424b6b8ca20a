import { DateTime } from 'luxon';
import { dayOfDate, localDate, TIME_ZONE } from '../../events/calendar.ts';
import type { FeedHeldData } from '../../events/gateway-data.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Reason } from '../../platform/reason.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import type { FeedSummary } from '../gtfs/inspection.ts';
import { runsOn } from '../gtfs/service-days.ts';

const LOST_TRIPS_HOLD_MS = DAY_MS;

type Judged = Pick<FeedSummary, 'runningTrips' | 'validFrom' | 'validUntil'>;
type Hold = Pick<FeedHeldData, 'cause'> & { reason: Reason; endsAt: number };

export type FeedDecision =
  /** `warnings` come on top of the summary's own. */
  | { action: 'publish'; warnings: Reason[] }
  | { action: 'reject'; reason: Reason }
  | ({ action: 'hold'; reason: Reason } & Pick<FeedHeldData, 'cause' | 'until'>);

const startOf = (date: string, plusDays = 0) =>
  DateTime.fromISO(date, { zone: TIME_ZONE }).plus({ days: plusDays }).toMillis();

/** Why no trips run on a day, if it lies outside the feed's days of service. */
export function whyNoTrips({ validFrom, validUntil }: Omit<Judged, 'runningTrips'>, date: string): Reason | undefined {
  if (date < validFrom) return coded('feed_in_future', { date: validFrom });
  return date > validUntil ? coded('feed_ended', { date: validUntil }) : undefined;
}

/** Unlike `whyNoTrips`, this knows of the days without service in between, such as Sundays. */
export function hasTripsOn(feed: FeedSummary, date: string): boolean {
  return feed.serviceDays ? runsOn(feed.serviceDays, dayOfDate(date) ?? 0) : !whyNoTrips(feed, date);
}

function reasonsToHold(candidate: Judged, published: Judged | undefined, today: string, firstSeenAt: number): Hold[] {
  const found: Hold[] = [];
  if (candidate.validFrom > today) {
    // Waiting helps only if the published feed covers days before the new one's first.
    const helps = published && published.validFrom < candidate.validFrom;
    const reason = coded('feed_in_future', { date: candidate.validFrom });
    found.push({ cause: 'starts-in-future', reason, endsAt: helps ? startOf(candidate.validFrom) : 0 });
  }
  if (published && candidate.runningTrips * 2 < published.runningTrips) {
    const reason = coded('feed_loses_trips', { before: published.runningTrips, after: candidate.runningTrips });
    found.push({ cause: 'loses-trips', reason, endsAt: firstSeenAt + LOST_TRIPS_HOLD_MS });
  }
  return found;
}

/**
 * Decides what becomes of a usable feed. Times are epoch milliseconds. To judge a held feed again, pass when it was
 * first seen, or its day of waiting starts anew.
 */
export function judgeFeed(
  candidate: Judged,
  published: Judged | undefined,
  now: number,
  firstSeenAt = now,
): FeedDecision {
  const today = localDate(now);
  const publishedEndsAt = published ? startOf(published.validUntil, 1) : 0;
  const warnings: Reason[] = [];
  if (candidate.validUntil < today) {
    const date = candidate.validUntil;
    if (published && publishedEndsAt > now) {
      return { action: 'reject', reason: coded('feed_older', { date, publishedDate: published.validUntil }) };
    }
    warnings.push(coded(published ? 'feed_ended_too' : 'feed_ended', { date }));
  }

  const found = reasonsToHold(candidate, published, today, firstSeenAt);
  const reasons = found.map((hold) => hold.reason);
  const [longest] = found.toSorted((a, b) => b.endsAt - a.endsAt);
  const until = Math.min(longest?.endsAt ?? 0, publishedEndsAt);
  if (!longest || until <= now) return { action: 'publish', warnings: [...warnings, ...reasons] };
  const reason = reasons.reduce((first, second) => coded('both', { first, second }));
  return { action: 'hold', cause: longest.cause, reason, until: new Date(until).toISOString() };
}
