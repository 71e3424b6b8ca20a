import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import type { PackedCalls } from './calls.ts';
import { GARBLED } from './csv-rows.ts';
import type { FeedLimits } from './limits.ts';
import { type PackedIds, packIds } from './packed-ids.ts';
import type { Area } from './read-places.ts';
import type { Timetable } from './read-timetable.ts';
import type { ServiceDays } from './service-days.ts';
import { encodeSideFile } from './side-file.ts';

/** In columns, which load several times faster than an object for each stop and trip. -1 points at nothing. */
export interface RideTables {
  stops?: { ids: PackedIds; names: string[] };
  trips?: {
    ids: PackedIds;
    routeOf: Int32Array;
    routes: { routeId: string; line: string; agency: string; timeZone: string }[];
  };
  times?: {
    calls: PackedCalls;
    serviceOf: Int32Array;
    services: ServiceDays[];
    parentOf: Int32Array;
    lons: Float64Array;
    lats: Float64Array;
    areas: Area[];
  };
}

/** Leaves out a name that was not valid UTF-8, rather than show it wrong. */
const legible = (name: string) => (name.includes(GARBLED) ? '' : name);

function stopTable({ stops }: Timetable): RideTables['stops'] {
  return { ids: packIds(stops.keys()), names: Array.from(stops.values(), (stop) => legible(stop.name)) };
}

function tripTable({ trips, routes }: Timetable): RideTables['trips'] {
  return {
    ids: packIds(trips.keys()),
    routeOf: Int32Array.from(trips.values(), (trip) => trip.route?.index ?? -1),
    routes: Array.from(routes, ([routeId, { line, agency, timeZone }]) => ({
      routeId,
      line: legible(line),
      agency: legible(agency),
      timeZone,
    })),
  };
}

function timeTable({ calls: collected, trips, stops, areas }: Timetable): RideTables['times'] {
  const calls = collected.pack(trips.size);
  if (!calls) return undefined;
  const services = new Map<ServiceDays, number>();
  const serviceOf = Int32Array.from(trips.values(), ({ days, timesAreCertain }) => {
    if (!days || !timesAreCertain) return -1;
    if (!services.has(days)) services.set(days, services.size);
    return services.get(days) ?? -1;
  });
  return {
    calls,
    serviceOf,
    services: [...services.keys()],
    parentOf: Int32Array.from(stops.values(), (stop) => stops.get(stop.parent)?.index ?? -1),
    lons: Float64Array.from(stops.values(), (stop) => stop.lon),
    lats: Float64Array.from(stops.values(), (stop) => stop.lat),
    areas: areas.map((area) => ({ ...area, name: legible(area.name) })),
  };
}

/** Encodes as much as fits the limit, giving up times first, then lines, then stop names. */
export function encodeRideIndex(timetable: Timetable, limits: FeedLimits): { bytes: Buffer; warning?: CodedReason } {
  const stops = stopTable(timetable);
  const trips = tripTable(timetable);
  const times = timeTable(timetable);
  const choices: [RideTables, CodedReason?][] = [
    [{ stops, trips }, coded('index_without_times')],
    [{ stops }, coded('index_without_lines')],
  ];
  if (times) choices.unshift([{ stops, trips, times }]);
  for (const [tables, warning] of choices) {
    const bytes = encodeSideFile(tables);
    if (bytes.length <= limits.rideIndexBytes) return { bytes, warning };
  }
  return { bytes: encodeSideFile({}), warning: coded('index_without_stops') };
}
