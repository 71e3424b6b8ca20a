import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { type FileFault, quote, type Warnings } from './faults.ts';
import { LOCATIONS } from './reference.ts';

/** Rings of alternating longitudes and latitudes: the outline, then any holes. */
export type Polygon = Float64Array[];

export interface Zone {
  id: string;
  name: string;
  polygons: Polygon[];
}

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const field = (value: unknown, key: string): unknown => Object(value)[key];
const text = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '');
const number = (value: unknown) => (typeof value === 'number' ? value : Number.NaN);

function readRing(points: unknown): Float64Array {
  return Float64Array.from(list(points).flatMap((point) => [number(list(point)[0]), number(list(point)[1])]));
}

export interface Zones {
  zones: Zone[];
  /** Why an id names no zone, where the file shows it. */
  whyUnknown(id: string): FileFault | undefined;
}

const isRing = (ring: Float64Array) =>
  ring.length >= 8 && ring.every((degrees, i) => Math.abs(degrees) <= (i % 2 ? 90 : 180));

/** The zones of a parsed `locations.geojson`. A feature without an id cannot be referred to, and is passed over. */
export function readZones(collection: unknown, warnings: Warnings): Zones {
  const features = field(collection, 'features');
  const notCollection =
    collection === undefined || Array.isArray(features)
      ? undefined
      : { file: LOCATIONS, fault: coded('no_feature_collection') };
  if (notCollection) warnings.add(notCollection);
  const zones: Zone[] = [];
  const ids = new Set<string>();
  const misplaced = new Map<string, FileFault>();
  for (const [index, feature] of list(features).entries()) {
    const warn = (fault: CodedReason, id?: string) => {
      const found = { file: LOCATIONS, feature: index + 1, column: id && 'id', value: id, fault };
      warnings.add(found);
      return found;
    };
    const id = text(field(feature, 'id'));
    const properties = field(feature, 'properties');
    if (!id) {
      const [, value] =
        Object.entries(Object(properties)).find(([key]) => /^(location_|zone_|stop_)?id$/i.test(key)) ?? [];
      const meant = text(value);
      if (meant) misplaced.set(meant, warn(coded('id_misplaced', { id: quote(meant) })));
      else warn(coded('no_id'));
      continue;
    }
    const geometry = field(feature, 'geometry');
    const [type, coordinates] = [field(geometry, 'type'), field(geometry, 'coordinates')];
    const polygons = (type === 'Polygon' ? [coordinates] : list(coordinates)).map((rings) => list(rings).map(readRing));
    const isValid = polygons.length > 0 && polygons.every((rings) => rings.length > 0 && rings.every(isRing));
    if (!isValid || (type !== 'Polygon' && type !== 'MultiPolygon')) {
      warn(coded('no_polygon'), id);
    }
    if (ids.has(id)) warn(coded('used_twice'), id);
    ids.add(id);
    zones.push({ id, name: text(field(properties, 'stop_name')), polygons });
  }
  return { zones, whyUnknown: (id) => misplaced.get(id) ?? notCollection };
}

/** A ray from a point inside crosses the outline and the holes an odd number of times in all. */
export function contains(polygon: Polygon, lon: number, lat: number): boolean {
  let inside = false;
  for (const ring of polygon) {
    for (let to = 0, from = ring.length - 2; to < ring.length; from = to, to += 2) {
      const fromLat = ring[from + 1] ?? 0;
      const toLat = ring[to + 1] ?? 0;
      if (fromLat > lat === toLat > lat) continue;
      const fromLon = ring[from] ?? 0;
      if (lon < fromLon + (((ring[to] ?? 0) - fromLon) * (lat - fromLat)) / (toLat - fromLat)) inside = !inside;
    }
  }
  return inside;
}
