import { isOpen, readKnown } from '../../bookings/known-bookings.ts';
import { localDate } from '../../events/calendar.ts';
import { coded } from '../../events/wording/reasons.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { inChunks } from '../../platform/chunks.ts';
import { bookingsBetween } from '../../store/bookings/rides.ts';
import type { Store } from '../../store/store.ts';
import type { FeedStatus } from '../../timetable/feeds/status.ts';
import { feedSinksOf } from '../../timetable/rides/local-rides.ts';
import type { HealthDependencies } from './dependencies.ts';
import { orUnknown, type Problem } from './problem.ts';

/** How far ahead a timetable's end, or a day without trips, is a problem. */
const DAYS_AHEAD = 7;
const READ_AT_ONCE = 50;
const MAX_BOOKINGS_NAMED = 5;

function* ofFeed({ sink: name, current, held, failing, lastFetch }: FeedStatus, now: number): Generator<Problem> {
  if (failing) yield { code: 'feed_failing', name, since: failing.since, reason: failing.codedReason };
  if (lastFetch?.result === 'rejected')
    yield { code: 'feed_rejected', name, reason: lastFetch.codedDetail ?? lastFetch.detail };
  if (held?.cause === 'loses-trips') yield { code: 'feed_held', name, reason: held.codedReason };
  if (!current) return;
  const reason = coded('last_day', { date: current.validUntil });
  const hasSuccessor =
    held?.cause === 'starts-in-future' && held.validFrom <= localDate(Date.parse(current.validUntil), 1);
  if (current.validUntil < localDate(now)) yield { code: 'feed_expired', name, reason };
  else if (current.validUntil <= localDate(now, DAYS_AHEAD) && !hasSuccessor)
    yield { code: 'feed_expiring', name, reason };
}

export async function feedProblems({ feeds }: HealthDependencies, now: number): Promise<Problem[]> {
  const ofSink = async (sink: string) => [...ofFeed(await feeds.status(sink), now)];
  return (await Promise.all(feeds.sinks.map((sink) => orUnknown(ofSink(sink), 'feed_failing', sink)))).flat();
}

/** Stops at the first that it finds, since a day may have thousands. */
async function someOpenBookings(store: Store, source: string, date: string): Promise<string[]> {
  const ids = await bookingsBetween(store, source, date, date);
  for (const some of inChunks(ids, READ_AT_ONCE)) {
    const open = (await readKnown(store, source, some)).filter(isOpen);
    if (open.length > 0) return open.slice(0, MAX_BOOKINGS_NAMED).map(({ id }) => id);
  }
  return [];
}

/** For each source, the first coming day with open bookings on which none of its feeds has a trip. */
export async function daysWithoutTrips(dependencies: HealthDependencies, now: number): Promise<Problem[]> {
  const { store, settings, rules, feeds } = dependencies;
  const ofSource = Object.entries(settings.sources).map(async ([source, configured]): Promise<Problem[]> => {
    const sinks = hasRides(configured) ? feedSinksOf(source, settings, rules.routes) : [];
    if (sinks.length === 0) return [];
    const dates = Array.from({ length: DAYS_AHEAD + 1 }, (_, days) => localDate(now, days));
    const idle = await Promise.all(sinks.map((sink) => feeds.datesWithoutTrips(sink, dates)));
    for (const date of dates.filter((each) => idle.every((ofSink) => ofSink.includes(each)))) {
      const ids = await someOpenBookings(store, source, date);
      if (ids.length > 0)
        return [{ code: 'feed_without_trips', name: sinks[0], ids, reason: coded('no_trips', { date }) }];
    }
    return [];
  });
  const problems = (await Promise.all(ofSource)).flat();
  // Sources may share a feed.
  return problems.filter((one, index) => index === problems.findIndex(({ name }) => name === one.name));
}
