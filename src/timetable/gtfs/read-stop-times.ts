import { coded } from '../../events/wording/reasons.ts';
import { CallCollector, NO_DROP_OFF, NO_PICKUP, NO_PLACE, NO_TIME } from './calls.ts';
import { BrokenRows, InvalidFeed } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { COUNT, TIME } from './field-types.ts';
import type { Places } from './read-places.ts';
import type { Trip } from './read-trips.ts';
import { UNKNOWN_ID } from './reference.ts';
import type { Column, Row } from './row.ts';
import { TripTimes } from './trip-times.ts';

const FILE = 'stop_times.txt';
const PLACE_COLUMNS = ['stop_id', 'location_group_id', 'location_id'];
// Early drafts of Flex spell it `dropoff`.
const WINDOW_STARTS = ['start_pickup_drop_off_window', 'start_pickup_dropoff_window'] as const;
const WINDOW_ENDS = ['end_pickup_drop_off_window', 'end_pickup_dropoff_window'] as const;
const REQUIRED = ['trip_id', 'stop_sequence', PLACE_COLUMNS, ['departure_time', 'arrival_time', ...WINDOW_STARTS]];
const NOWHERE = { name: 'stop_id', value: '' };

const findColumns = (row: Row) => ({
  trip: row.find('trip_id')[0],
  sequence: row.find('stop_sequence')[0],
  place: row.find(...PLACE_COLUMNS),
  arrival: row.find('arrival_time'),
  departure: row.find('departure_time'),
  timepoint: row.find('timepoint')[0],
  opens: row.find(...WINDOW_STARTS),
  closes: row.find(...WINDOW_ENDS),
  pickup: row.find('pickup_type')[0],
  dropOff: row.find('drop_off_type')[0],
});

type Columns = ReturnType<typeof findColumns>;

function readTime(row: Row, field: { name: string; value: string } | undefined): number {
  if (!field) return NO_TIME;
  const { name: column, value: text } = field;
  if (!TIME.accepts(text)) {
    row.warn(column, TIME.fault);
    return NO_TIME;
  }
  const digit = (fromEnd: number) => (fromEnd > text.length ? 0 : text.charCodeAt(text.length - fromEnd) - 48);
  const hours = digit(9) * 100 + digit(8) * 10 + digit(7);
  return hours * 3600 + (digit(5) * 10 + digit(4)) * 60 + digit(2) * 10 + digit(1);
}

/** Undefined unless both of its ends can be read. */
function readWindow(row: Row, columns: Columns, isRequired: boolean): { from: number; until: number } | undefined {
  const [opens, closes] = [row.filled(columns.opens), row.filled(columns.closes)];
  if (!opens && !closes && !isRequired) return undefined;
  if (!opens) row.warnOfMissing(columns.opens[0]?.name ?? WINDOW_STARTS[0]);
  else if (!closes) row.warnOfMissing(columns.closes[0]?.name ?? WINDOW_ENDS[0]);
  const [from, until] = [readTime(row, opens), readTime(row, closes)];
  if (!closes || from === NO_TIME || until === NO_TIME) return undefined;
  if (until < from) row.warn(closes.name, coded('before_window'));
  return { from, until };
}

function findPlace({ stops, groups, zones }: Places, column: string, id: string): number | undefined {
  if (column === 'location_id') return zones.get(id);
  if (column === 'location_group_id') return groups.get(id);
  // In draft Flex, stop_id names any of the three.
  return stops.get(id)?.index ?? zones.get(id) ?? groups.get(id);
}

function readPlace(row: Row, columns: Column[], places: Places, broken: BrokenRows): number {
  const { name, value } = row.filled(columns) ?? NOWHERE;
  const place = findPlace(places, name, value);
  if (place === undefined) {
    broken.add(row.line, name, value, coded('not_place'), places.whyUnknown(value));
    return NO_PLACE;
  }
  if (place >= 0 && places.whyNoStops) throw new InvalidFeed(places.whyNoStops);
  if (places.notForBoarding.has(place)) row.warn(name, coded('not_for_boarding'));
  return place;
}

/** Checks each stop time and adds it to its trip's digest. */
export async function readStopTimes(feed: FeedReader, trips: ReadonlyMap<string, Trip>, places: Places) {
  const broken = new BrokenRows(FILE, feed.warnings);
  const calls = new CallCollector(Math.min(feed.limits.rideIndexStopTimes, feed.maxRowsOf(FILE)));
  const times = new TripTimes(trips.size, feed.maxRowsOf(FILE), feed.warnings);
  let columns: Columns | undefined;
  let tripId = '';
  let trip: Trip | undefined;

  const onRow = (row: Row) => {
    columns ??= findColumns(row);
    const id = row.valueIn(columns.trip);
    // A trip's rows are mostly adjacent, which saves the look-up.
    if (id !== tripId) trip = trips.get(id);
    tripId = id;
    if (!trip) return broken.add(row.line, 'trip_id', id, UNKNOWN_ID.trip);
    trip.stopTimes++;
    trip.digest.add(row.digest);

    const place = readPlace(row, columns.place, places, broken);
    const arrives = row.filled(columns.arrival);
    const departs = row.filled(columns.departure);
    const departure = readTime(row, departs ?? arrives);
    const arrival = arrives && departs && arrives.value !== departs.value ? readTime(row, arrives) : departure;
    const window = readWindow(row, columns, place < 0);
    if (window) trip.hasWindow = true;
    else if (departure !== NO_TIME) trip.hasTime = true;
    if (!window && !(arrives && departs) && row.valueIn(columns.timepoint) === '1') {
      row.warnOfMissing(arrives ? 'departure_time' : 'arrival_time');
    }

    const position = row.valueIn(columns.sequence);
    const sequence = position ? Number(position) : Number.NaN;
    if (!COUNT.accepts(position)) row.warn('stop_sequence', COUNT.fault);
    if (sequence >= 0) {
      const isTimed = departure !== NO_TIME && arrival !== NO_TIME;
      // A time that cannot be read has a warning of its own, and so does not count as missing.
      const lacksTime = !window && !arrives && !departs;
      times.add(trip.index, { line: row.line, sequence, arrival: isTimed ? arrival : NO_TIME, departure, lacksTime });
    } else trip.timesAreCertain = false;

    calls.add(trip.index, sequence || 0, {
      place,
      from: window?.from ?? departure,
      until: window?.until ?? NO_TIME,
      flags:
        (row.valueIn(columns.pickup) === '1' ? NO_PICKUP : 0) |
        (row.valueIn(columns.dropOff) === '1' ? NO_DROP_OFF : 0),
    });
  };

  const stopTimeRows = await feed.table(FILE, REQUIRED, onRow, { maxRows: Infinity });
  if (stopTimeRows === 0) throw new InvalidFeed({ file: FILE, fault: coded('no_stop_times') });
  broken.refuseIfMany(stopTimeRows);
  times.finish(trips.keys());
  return { stopTimeRows, calls };
}
