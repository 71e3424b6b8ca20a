import { buffer } from 'node:stream/consumers';
import { DateTime } from 'luxon';
import { ZipFile } from 'yazl';

export interface Stop {
  id: string;
  name: string;
  lat: number;
  lon: number;
}

export interface Trip {
  id: string;
  line: string;
  stopIds: string[];
  /** Minutes into the service day at the first stop; past 1440 after midnight. */
  startsAt: number;
  /** A Flex trip has no times, but picks up anywhere along its stops for this many minutes. */
  windowMinutes?: number;
}

export interface District {
  stops: Stop[];
  lines: { name: string; title: string; transportMode: string }[];
  trips: Trip[];
  /** Service days, as YYYY-MM-DD. */
  validFrom: string;
  validUntil: string;
}

const MINUTES_BETWEEN_STOPS = 6;
const STOP_NAMES = {
  rathaus: 'Rathaus',
  markt: 'Marktplatz',
  schule: 'Schulzentrum',
  bahnhof: 'Bahnhof',
  klinik: 'Kreisklinik',
  muehle: 'Alte Mühle',
  kirche: 'Oberdorf, Kirche',
  see: 'Weißer See',
};

const localTime = (epochMs: number) => DateTime.fromMillis(epochMs, { zone: 'Europe/Berlin' });

export function serviceDay(epochMs: number, plusDays = 0): string {
  return localTime(epochMs).plus({ days: plusDays }).toFormat('yyyy-MM-dd');
}

export function minutesIntoDay(epochMs: number): number {
  const { hour, minute } = localTime(epochMs);
  return hour * 60 + minute;
}

const clock = (minutes: number) =>
  [Math.floor(minutes / 60), minutes % 60, 0].map((part) => String(part).padStart(2, '0')).join(':');

/** Trip ids read like `trp_R7_0740`. `trp_N1_2430` runs after midnight, and `trp_F2_0900` is Flex. */
export function createDistrict(now: number): District {
  const trips = (line: string, stops: (keyof typeof STOP_NAMES)[], starts: number[], windowMinutes?: number) =>
    starts.map((startsAt) => ({
      id: `trp_${line}_${clock(startsAt).replace(':', '').slice(0, 4)}`,
      line,
      stopIds: stops.map((stop) => `stp_${stop}`),
      startsAt,
      windowMinutes,
    }));
  const everyTwoHours = (first: number) => Array.from({ length: 7 }, (_, index) => first + index * 120);
  return {
    stops: Object.entries(STOP_NAMES).map(([key, name], index) => ({
      id: `stp_${key}`,
      name,
      lat: (5100 + index) / 100,
      lon: (1000 + ((index * 3) % 8)) / 100,
    })),
    lines: [
      { name: 'R7', title: 'Rathaus – Bahnhof', transportMode: 'BUS' },
      { name: 'R8', title: 'Oberdorf – Kreisklinik', transportMode: 'BUS' },
      { name: 'N1', title: 'Nachtbus', transportMode: 'TAXI' },
      { name: 'F2', title: 'Flexbus Seeufer', transportMode: 'TAXI' },
    ],
    trips: [
      ...trips('R7', ['rathaus', 'markt', 'schule', 'bahnhof'], everyTwoHours(7 * 60 + 40)),
      ...trips('R8', ['kirche', 'muehle', 'markt', 'klinik'], everyTwoHours(6 * 60 + 15)),
      ...trips('N1', ['bahnhof', 'markt', 'kirche'], [24 * 60 + 30]),
      ...trips('F2', ['see', 'muehle', 'bahnhof'], [9 * 60], 180),
    ],
    validFrom: serviceDay(now, -30),
    validUntil: serviceDay(now, 180),
  };
}

function stopTimes({ id, stopIds, startsAt, windowMinutes }: Trip) {
  return stopIds.map((stopId, index) => {
    const time = windowMinutes ? '' : clock(startsAt + index * MINUTES_BETWEEN_STOPS);
    return {
      trip_id: id,
      arrival_time: time,
      departure_time: time,
      stop_id: stopId,
      stop_sequence: index + 1,
      start_pickup_drop_off_window: windowMinutes ? clock(startsAt) : '',
      end_pickup_drop_off_window: windowMinutes ? clock(startsAt + windowMinutes) : '',
      pickup_type: 2,
      drop_off_type: 2,
    };
  });
}

function csv(rows: object[]): Buffer {
  const cell = (value: unknown) => (/[",\r\n]/.test(`${value}`) ? `"${`${value}`.replaceAll('"', '""')}"` : value);
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)];
  return Buffer.from(lines.map((line) => `${line.map(cell).join(',')}\n`).join(''));
}

/** The same bytes for the same district. */
export function gtfsZip({ stops, lines, trips, validFrom, validUntil }: District): Promise<Buffer> {
  const weekdays = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
  const tables = {
    agency: [
      {
        agency_id: 'mst',
        agency_name: 'Rufbus Musterstadt',
        agency_url: 'https://musterstadt.example',
        agency_timezone: 'Europe/Berlin',
      },
    ],
    stops: stops.map(({ id, name, lat, lon }) => ({ stop_id: id, stop_name: name, stop_lat: lat, stop_lon: lon })),
    routes: lines.map(({ name, title }) => ({
      route_id: `rte_${name}`,
      agency_id: 'mst',
      route_short_name: name,
      route_long_name: title,
      route_type: 3,
    })),
    trips: trips.map(({ id, line }) => ({ route_id: `rte_${line}`, service_id: 'daily', trip_id: id })),
    stop_times: trips.flatMap(stopTimes),
    calendar: [
      {
        service_id: 'daily',
        ...Object.fromEntries(weekdays.map((day) => [day, 1])),
        start_date: validFrom.replaceAll('-', ''),
        end_date: validUntil.replaceAll('-', ''),
      },
    ],
  };
  const zip = new ZipFile();
  const mtime = new Date(validFrom);
  for (const [name, rows] of Object.entries(tables)) zip.addBuffer(csv(rows), `${name}.txt`, { mtime });
  zip.end();
  return buffer(zip.outputStream);
}
