import { coded } from '../../events/wording/reasons.ts';
import { Digest } from './digest.ts';
import { BrokenRows, InvalidFeed } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { IdTable, type Item } from './id-table.ts';
import type { Services } from './read-calendar.ts';
import type { Route } from './read-routes.ts';
import { UNKNOWN_ID } from './reference.ts';
import type { ServiceDays } from './service-days.ts';

const FILE = 'trips.txt';

export interface Trip extends Item {
  line: number;
  route: Route | undefined;
  days: ServiceDays | undefined;
  stopTimes: number;
  /** Whether any of its stop times has a time, or a pickup window, that can be read. */
  hasTime: boolean;
  hasWindow: boolean;
  /** False where the stop times do not say when a ride leaves, as for a trip that repeats at intervals. */
  timesAreCertain: boolean;
}

export async function readTrips(feed: FeedReader, routes: IdTable<Route>, services: Services) {
  const trips = new IdTable<Trip>();
  const broken = new BrokenRows(FILE, feed.warnings);
  const dayDigests = new Map([...services.days.values()].map((days) => [days, new Digest().addText(days.join())]));

  await feed.check('shapes.txt');
  const tripRows = await feed.table(FILE, ['route_id', 'service_id', 'trip_id'], (row) => {
    const route = routes.get(row.get('route_id'));
    const service = row.get('service_id');
    const days = services.days.get(service);
    if (!route) broken.add(row.line, 'route_id', row.get('route_id'), UNKNOWN_ID.route);
    else if (!days) broken.add(row.line, 'service_id', service, UNKNOWN_ID.service, services.faults.get(service));
    const duplicate = trips.get(row.get('trip_id'));
    if (duplicate && duplicate.route !== route) duplicate.route = undefined;
    if (duplicate && duplicate.days !== days) duplicate.timesAreCertain = false;
    trips.addRow(row, 'trip_id', (index, digest) => {
      const dayDigest = days && dayDigests.get(days);
      if (dayDigest) digest.add(dayDigest);
      const { line } = row;
      return {
        index,
        digest,
        line,
        route,
        days,
        stopTimes: 0,
        hasTime: false,
        hasWindow: false,
        timesAreCertain: true,
      };
    });
  });
  if (trips.size === 0) throw new InvalidFeed({ file: FILE, fault: coded('no_trip_rows') });
  broken.refuseIfMany(tripRows);
  feed.checks.provide('trip', trips);

  await feed.table('frequencies.txt', ['trip_id'], (row) => {
    const trip = trips.get(row.get('trip_id'));
    if (!trip) return;
    trip.timesAreCertain = false;
    trip.digest.add(row.digest);
  });
  return { tripRows, trips };
}
