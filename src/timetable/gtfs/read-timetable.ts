import { dateOfDay } from '../../events/calendar.ts';
import type { FeedCounts } from '../../events/gateway-data.ts';
import { coded, type ReasonCode } from '../../events/wording/reasons.ts';
import { type FileFault, InvalidFeed, type Warnings, withCause } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { CALENDARS, readCalendar } from './read-calendar.ts';
import { readPlaces } from './read-places.ts';
import { readRoutes } from './read-routes.ts';
import { readStopTimes } from './read-stop-times.ts';
import { readTrips, type Trip } from './read-trips.ts';
import { type ServiceDays, unionOf } from './service-days.ts';

export type Timetable = Awaited<ReturnType<typeof readTimetable>>;

/** A ride needs two stops and a time. In draft Flex, one stop time with a window serves as both ends. */
const isUsable = ({ hasWindow, hasTime, stopTimes }: Trip) => hasWindow || (hasTime && stopTimes > 1);

const ONE_STOP_TIME = coded('one_stop_time');
const TIME_FAULTS: string[] = ['not_time', 'end_without_time'] satisfies ReasonCode[];

const isAboutTimes = ({ file, column, fault }: FileFault) =>
  file === 'stop_times.txt' && (TIME_FAULTS.includes(fault.code) || column?.endsWith('_window') === true);

/** Only services that a running trip uses count: a leftover calendar row does not keep a feed valid. */
function validity(trips: Iterable<Trip>, warnings: Warnings) {
  const used = new Set<ServiceDays>();
  let runningTrips = 0;
  let usableTrips = 0;
  for (const trip of trips) {
    if (!trip.route || !isUsable(trip)) continue;
    usableTrips++;
    if (!trip.days?.length) continue;
    runningTrips++;
    used.add(trip.days);
  }
  if (usableTrips === 0) {
    const cause = warnings.find(isAboutTimes) ?? warnings.find(({ fault }) => fault.code === ONE_STOP_TIME.code);
    throw new InvalidFeed(withCause(cause, coded('no_usable_trip')));
  }
  let first = Infinity;
  let last = -Infinity;
  for (const changes of used) {
    first = Math.min(first, changes[0] ?? first);
    // The last change lies one week after the last day of service.
    last = Math.max(last, (changes.at(-1) ?? last) - 7);
  }
  if (first > last) {
    const cause = warnings.find(({ file }) => file.startsWith('calendar'));
    const fault = coded('no_running_trip');
    throw new InvalidFeed(cause ? withCause(cause, fault) : { file: CALENDARS, fault });
  }
  return { runningTrips, validFrom: dateOfDay(first), validUntil: dateOfDay(last), serviceDays: unionOf(used) };
}

/** Reads and checks the tables that make the timetable, each after those that it points at. */
export async function readTimetable(feed: FeedReader) {
  const missing: (string | string[])[] = ['agency.txt', 'routes.txt', 'trips.txt', 'stop_times.txt'].filter(
    (file) => !feed.has(file),
  );
  if (!feed.has('calendar.txt') && !feed.has('calendar_dates.txt'))
    missing.push(['calendar.txt', 'calendar_dates.txt']);
  if (missing.length > 0) throw feed.missing(missing);
  const { routeRows, routes } = await readRoutes(feed);
  const places = await readPlaces(feed);
  const { tripRows, trips } = await readTrips(feed, routes, await readCalendar(feed));
  await feed.check('booking_rules.txt');
  const { stopTimeRows, calls } = await readStopTimes(feed, trips, places);
  // Real feeds carry many trips without stop times. They harm nobody, so only a sudden rise counts
  // (see feeds/validity-rules.ts).
  for (const [id, trip] of trips) {
    if (trip.stopTimes > 1 || trip.hasWindow) continue;
    const fault = trip.stopTimes === 0 ? coded('no_stop_times') : ONE_STOP_TIME;
    feed.warnings.add({ file: 'trips.txt', line: trip.line, column: 'trip_id', value: id, fault });
  }
  const counts: FeedCounts = { stops: places.stopRows, routes: routeRows, trips: tripRows, stopTimes: stopTimeRows };
  return {
    counts,
    ...validity(trips.values(), feed.warnings),
    routes,
    stops: places.stops,
    areas: places.areas,
    trips,
    calls,
  };
}
