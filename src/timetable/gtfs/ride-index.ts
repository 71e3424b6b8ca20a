import { DateTime } from 'luxon';
import { dateOfDay } from '../../events/calendar.ts';
import type { Ride } from '../../events/event.ts';
import { isoTime } from '../../platform/format.ts';
import { HOUR_MS } from '../../platform/time-units.ts';
import type { RideTables } from './build-ride-index.ts';
import { type Call, callsOf, NO_DROP_OFF, NO_PICKUP, NO_TIME } from './calls.ts';
import { idAt, positionOf } from './packed-ids.ts';
import { parseDay, runsOn } from './service-days.ts';
import { readSideFile } from './side-file.ts';
import { contains } from './zones.ts';

const MAX_CACHED_DAYS = 1000;

/** A booking's `data` will do: whatever is missing or of another type counts as unknown. */
export interface RideQuery {
  tripId?: unknown;
  rideDate?: unknown;
  boardingStopId?: unknown;
  alightingStopId?: unknown;
}

type Times = NonNullable<RideTables['times']>;

const asText = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');

export class RideIndex {
  private readonly areaNames: Map<string, string>;
  private readonly dayStarts = new Map<string, number>();

  constructor(
    private readonly tables: RideTables,
    /** Why the file could not be loaded. Such an index knows nothing. */
    readonly problem?: string,
  ) {
    this.areaNames = new Map(tables.times?.areas.map((area) => [area.id, area.name]));
  }

  /** What the feed says of a ride, leaving out what is unknown or ambiguous. Never throws. */
  lookUp(query: RideQuery | null | undefined): Ride {
    const from = asText(query?.boardingStopId);
    const to = asText(query?.alightingStopId);
    const trip = positionOf(this.tables.trips?.ids, asText(query?.tripId)) ?? -1;
    const route = this.tables.trips?.routes[this.tables.trips.routeOf[trip] ?? -1];
    const ride: Ride = {};
    const set = (key: keyof Ride, value: string | undefined) => {
      if (value) ride[key] = value;
    };
    set('boardingStop', this.nameOf(from));
    set('alightingStop', this.nameOf(to));
    set('line', route?.line);
    set('routeId', route?.routeId);
    set('agency', route?.agency);

    const { times } = this.tables;
    const day = parseDay(asText(query?.rideDate));
    const days = times?.services[times.serviceOf[trip] ?? -1];
    if (!times || !route?.timeZone || day === undefined || !days || !runsOn(days, day)) return ride;
    const call = this.boardingCall(times, callsOf(times.calls, trip), from, to);
    if (!call || call.from === NO_TIME) return ride;
    const start = this.dayStart(day, route.timeZone);
    const instant = (seconds: number) => isoTime(start + seconds * 1000);
    if (call.until === NO_TIME) ride.departure = instant(call.from);
    else {
      ride.pickupFrom = instant(call.from);
      ride.pickupUntil = instant(call.until);
    }
    return ride;
  }

  /** The ids of all trips, or of all stops and areas, in the feed's order. */
  ids(of: 'trips' | 'stops'): string[] {
    const packed = this.tables[of]?.ids;
    const ids = Array.from({ length: packed?.sorted.length ?? 0 }, (_, position) => idAt(packed, position) ?? '');
    return of === 'stops' ? [...ids, ...this.areaNames.keys()] : ids;
  }

  /** The ids of the places where a trip first picks up and last drops off. */
  endsOf(tripId: string): { boardingStopId: string; alightingStopId: string } | undefined {
    const { times, trips, stops } = this.tables;
    const trip = positionOf(trips?.ids, tripId);
    if (!times || trip === undefined) return undefined;
    const calls = callsOf(times.calls, trip);
    const idOf = (call?: Call) =>
      call && (call.place < 0 ? times.areas[~call.place]?.id : idAt(stops?.ids, call.place));
    const boardingStopId = idOf(calls.find(({ flags }) => !(flags & NO_PICKUP)));
    const alightingStopId = idOf(calls.findLast(({ flags }) => !(flags & NO_DROP_OFF)));
    return boardingStopId && alightingStopId ? { boardingStopId, alightingStopId } : undefined;
  }

  private nameOf(id: string): string | undefined {
    return this.tables.stops?.names[positionOf(this.tables.stops?.ids, id) ?? -1] ?? this.areaNames.get(id);
  }

  private boardingCall(times: Times, calls: Call[], from: string, to: string): Call | undefined {
    const pickups = calls.filter((call) => !(call.flags & NO_PICKUP));
    // A door-to-door ride names no boarding stop. It still gets a time if the trip has just one pickup window.
    if (!from && pickups.some((call) => call.until === NO_TIME)) return undefined;
    let candidates = from ? this.callsAt(times, pickups, from) : pickups;
    if (candidates.length > 1 && to) {
      const dropOffs = calls.filter((call) => !(call.flags & NO_DROP_OFF));
      const lastExit = this.callsAt(times, dropOffs, to, true).at(-1);
      // Within one window a ride can both begin and end.
      const end = lastExit ? calls.indexOf(lastExit) + (lastExit.until === NO_TIME ? 0 : 1) : calls.length;
      candidates = candidates.filter((call) => calls.indexOf(call) < end);
    }
    const [first] = candidates;
    return candidates.every((call) => call.from === first?.from && call.until === first.until) ? first : undefined;
  }

  /** A call at the stop itself, or at a platform of that station, wins over a zone or group that also covers it. */
  private callsAt(times: Times, calls: Call[], id: string, includeAreas = false): Call[] {
    const stop = positionOf(this.tables.stops?.ids, id);
    const isAtStop = ({ place }: Call) => stop !== undefined && (place === stop || times.parentOf[place] === stop);
    const atStop = calls.filter(isAtStop);
    if (atStop.length > 0 && !includeAreas) return atStop;
    const lon = times.lons[stop ?? -1] ?? Number.NaN;
    const lat = times.lats[stop ?? -1] ?? Number.NaN;
    const station = idAt(this.tables.stops?.ids, times.parentOf[stop ?? -1]) ?? id;
    return calls.filter((call) => {
      const area = call.place < 0 ? times.areas[~call.place] : undefined;
      if (!area) return isAtStop(call);
      if ((stop === undefined && area.id === id) || area.members.has(id) || area.members.has(station)) return true;
      return area.polygons.some((polygon) => contains(polygon, lon, lat));
    });
  }

  /** GTFS counts from noon minus 12 hours, which is not midnight on the two days when the clocks change. */
  private dayStart(day: number, zone: string): number {
    const key = `${day} ${zone}`;
    let start = this.dayStarts.get(key);
    if (start === undefined) {
      start = DateTime.fromISO(`${dateOfDay(day)}T12:00`, { zone }).toMillis() - 12 * HOUR_MS;
      if (this.dayStarts.size >= MAX_CACHED_DAYS) this.dayStarts.clear();
      this.dayStarts.set(key, start);
    }
    return start;
  }
}

/** Never rejects, since no delivery may fail because a stop's name is missing. See `problem`. */
export async function loadRideIndex(path: string): Promise<RideIndex> {
  try {
    return new RideIndex(await readSideFile<RideTables>(path));
  } catch (error) {
    return new RideIndex({}, (error as Error).message);
  }
}
