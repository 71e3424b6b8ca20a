import { coded } from '../../events/wording/reasons.ts';
import { type FileFault, InvalidFeed, withCause } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { LATITUDE, LONGITUDE } from './field-types.ts';
import { IdTable, type Item } from './id-table.ts';
import { LOCATIONS, UNKNOWN_ID } from './reference.ts';
import { type Polygon, readZones, type Zones } from './zones.ts';

export interface Stop extends Item {
  name: string;
  parent: string;
  lon: number;
  lat: number;
}

/** Where a Flex trip calls: a zone, or a group of stops and zones. */
export interface Area {
  id: string;
  name: string;
  members: Set<string>;
  polygons: Polygon[];
}

interface Stops {
  stopRows: number;
  stops: IdTable<Stop>;
  /** The indexes of stations, entrances, nodes and boarding areas. */
  notForBoarding: Set<number>;
  /** Set where `stops.txt` lists ids alone, which will do only if no trip calls at one of them. */
  whyNoStops?: FileFault;
}

/** A place is a stop's index or, below zero, the complement (`~`) of an index into `areas`. */
export interface Places extends Stops, Pick<Zones, 'whyUnknown'> {
  areas: Area[];
  zones: Map<string, number>;
  groups: Map<string, number>;
}

const DESCRIPTION = ['stop_name', 'stop_lat', 'stop_lon'];

async function readStops(feed: FeedReader, zones: ReadonlyMap<string, number>): Promise<Stops> {
  const stops = new IdTable<Stop>();
  const notForBoarding = new Set<number>();
  /** A station may come after its platforms. */
  const awaitingParent: { line: number; parent: string }[] = [];
  let whyNoStops: FileFault | undefined;
  await feed.check('levels.txt');
  const required = feed.has(LOCATIONS) ? ['stop_id'] : ['stop_id', ...DESCRIPTION];
  const stopRows = await feed.table('stops.txt', required, (row) => {
    const id = row.get('stop_id');
    const missing = DESCRIPTION.find((column) => !row.has(column));
    if (missing) whyNoStops = { file: 'stops.txt', fault: coded('stop_column_missing', { column: missing }) };
    if (missing && zones.has(id)) return;
    if (zones.has(id)) row.warn('stop_id', coded('also_zone'));

    const [latitude, longitude] = [row.get('stop_lat'), row.get('stop_lon')];
    const [lat, lon] = [Number.parseFloat(latitude), Number.parseFloat(longitude)];
    const hasOddPosition = latitude + longitude !== '' && !(LATITUDE.accepts(latitude) && LONGITUDE.accepts(longitude));
    const name = row.name('stop_name', hasOddPosition && !row.isRegular);
    const parent = row.get('parent_station');
    if (parent && !stops.has(parent)) awaitingParent.push({ line: row.line, parent });
    const duplicate = stops.get(id);
    if (duplicate && duplicate.name !== name) duplicate.name = '';
    stops.addRow(row, 'stop_id', (index, digest) => {
      if (Number(row.get('location_type')) > 0) notForBoarding.add(index);
      return { index, digest, name, parent, lon, lat };
    });
  });
  for (const { line, parent } of awaitingParent.filter(({ parent }) => !stops.has(parent))) {
    feed.warnings.add({ file: 'stops.txt', line, column: 'parent_station', value: parent, fault: UNKNOWN_ID.stop });
  }
  return { stopRows, stops, notForBoarding, whyNoStops };
}

export async function readPlaces(feed: FeedReader): Promise<Places> {
  const areas: Area[] = [];
  const zones = new Map<string, number>();
  const groups = new Map<string, number>();
  const areaIn = (kind: Map<string, number>, id: string): Area => {
    const known = areas[~(kind.get(id) ?? 0)];
    if (known) return known;
    const area = { id, name: '', members: new Set<string>(), polygons: [] };
    kind.set(id, ~areas.length);
    areas.push(area);
    return area;
  };

  const { zones: features, whyUnknown } = readZones(await feed.geojson(LOCATIONS), feed.warnings);
  for (const zone of features) Object.assign(areaIn(zones, zone.id), zone);
  const stops = await readStops(feed, zones);
  if (stops.stopRows === 0 && zones.size === 0) {
    if (!feed.has('stops.txt') && !feed.has(LOCATIONS)) throw feed.missing(['stops.txt']);
    const cause = feed.warnings.find(({ file }) => file === LOCATIONS);
    throw new InvalidFeed(withCause(cause, coded('no_places')));
  }
  feed.checks.provide('stop', stops.stops);
  feed.checks.provide('stopOrZone', { has: (id) => stops.stops.has(id) || zones.has(id) });

  const readGroups = (file: string, prefix: string, memberColumn: string) =>
    feed.table(file, [], (row) => {
      const id = row.get(`${prefix}_id`);
      if (!id) return;
      const group = areaIn(groups, id);
      group.name ||= row.name(`${prefix}_name`);
      const member = row.get(memberColumn);
      if (!member || group.members.has(member)) return;
      group.members.add(member);
      if (zones.has(member)) for (const polygon of areaIn(zones, member).polygons) group.polygons.push(polygon);
    });
  // The first draft of Flex lists members in location_groups.txt, and a later one borrowed the areas of Fares.
  await readGroups('location_groups.txt', 'location_group', 'location_id');
  await readGroups('location_group_stops.txt', 'location_group', 'stop_id');
  await feed.check('areas.txt');
  if (groups.size === 0) await readGroups('stop_areas.txt', 'area', 'stop_id');
  return { ...stops, areas, zones, groups, whyUnknown };
}
