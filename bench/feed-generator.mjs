import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import yazl from 'yazl';

const STOPS = 20_000;
const ROUTES = 1000;
const SERVICES = 200;

const two = (number) => String(Math.floor(number)).padStart(2, '0');
const stopId = (stop) => `de:12073:${900_000_000 + stop}::1`;
const tripId = (trip) => `trip-${100_000_000 + trip}`;

function* table(header, count, row) {
  let text = `${header}\r\n`;
  for (let i = 0; i < count; i++) {
    text += `${row(i)}\r\n`;
    if (text.length < 65_536) continue;
    yield text;
    text = '';
  }
  yield text;
}

/** Writes a feed in the manner of German exports: long ids, quoted text, CRLF. */
export async function generateFeed(path, stopTimes, stopsPerTrip = 25) {
  const stopTime = (i) => {
    const trip = Math.floor(i / stopsPerTrip);
    const sequence = i % stopsPerTrip;
    const minutes = 300 + ((trip * 37) % 1100) + sequence * 2;
    const time = `${two(minutes / 60)}:${two(minutes % 60)}:00`;
    return `"${tripId(trip)}",${time},${time},"${stopId(((trip % ROUTES) * 17 + sequence * 31) % STOPS)}",${sequence},0,0`;
  };
  const tables = {
    agency: table(
      'agency_id,agency_name,agency_url,agency_timezone',
      1,
      () => 'a,Bus,https://example.org,Europe/Berlin',
    ),
    stops: table(
      'stop_id,stop_name,stop_lat,stop_lon',
      STOPS,
      (i) => `"${stopId(i)}","Ort ${i}, Mühle",52.${i},13.${i}`,
    ),
    routes: table('route_id,agency_id,route_short_name,route_type', ROUTES, (i) => `r${i},a,"${i}",3`),
    calendar: table(
      'service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date',
      SERVICES,
      (i) => `s${i},1,1,1,1,1,${i % 2},0,20200101,20991231`,
    ),
    trips: table(
      'route_id,service_id,trip_id',
      Math.ceil(stopTimes / stopsPerTrip),
      (i) => `r${i % ROUTES},s${i % SERVICES},"${tripId(i)}"`,
    ),
    stop_times: table(
      'trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type,drop_off_type',
      stopTimes,
      stopTime,
    ),
  };
  const zip = new yazl.ZipFile();
  for (const [name, chunks] of Object.entries(tables)) zip.addReadStream(Readable.from(chunks), `${name}.txt`);
  zip.end();
  await pipeline(zip.outputStream, createWriteStream(path));
}
