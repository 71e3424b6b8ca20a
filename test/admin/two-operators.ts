import { createServer } from 'node:http';
import { localDate } from '../../src/events/calendar.ts';
import { adminClient, VIEWER_TOKEN } from '../support/admin-client.ts';
import { bookbaseBody, rufbusleBody } from '../support/bodies.ts';
import { csv, feedFiles, zipOf } from '../support/feeds.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';
import { until } from '../support/until.ts';
import { startWeiche } from '../support/weiche.ts';

export const TOMORROW = localDate(Date.now(), 1);
export const TAXI_RULE = 'data.transportMode == "TAXI" || ride.line == "R7"';

/** Trip `t1` is on line R7, and all others are on line R8. Trip `night` runs late on the day after its service day. */
function timetable(trips: number, departure = '07:40') {
  const files = feedFiles({ trips });
  const others = Array.from({ length: trips - 1 }, (_, index) => `r8,daily,t${index + 2}`);
  return zipOf({
    ...files,
    'stop_times.txt':
      files['stop_times.txt'].replaceAll('07:40:00', `${departure}:00`) +
      csv('night,47:50:00,47:50:00,rathaus,1', 'night,47:55:00,47:55:00,bahnhof,2'),
    'routes.txt': csv('route_id,agency_id,route_short_name,route_type', 'r7,mv,R7,3', 'r8,mv,R8,3'),
    'trips.txt': csv('route_id,service_id,trip_id', 'r7,daily,t1', 'r8,daily,night', ...others),
  });
}

/** A running gateway with a timetable of twenty trips, where `taxi` has line R7 and the taxis, and `bus` the rest. */
export async function startTwoOperators() {
  let zip = timetable(20);
  const feed = await listenOnLoopback(createServer((_request, response) => response.end(zip)));
  const file = (name: string) => ({ type: 'file', path: `./${name}.jsonl` });
  const configWith = (when = TAXI_RULE) => ({
    admin: { viewerToken: VIEWER_TOKEN },
    sinks: {
      'taxi-queue': file('taxi-queue'),
      'bus-queue': file('bus-queue'),
      archive: file('archive'),
      timetable: { type: 'gtfs', url: `http://127.0.0.1:${feed.port}/gtfs.zip` },
    },
    operators: [
      { name: 'taxi', from: 'musterstadt', when, to: 'taxi-queue' },
      { name: 'bus', to: 'bus-queue' },
    ],
    routes: [
      { name: 'all', events: 'booking.*', to: 'archive' },
      { name: 'refetch', from: 'musterstadt', events: 'feed.updated', to: 'timetable' },
    ],
  });
  const weiche = await startWeiche(configWith());
  const api = adminClient(weiche);
  await until('the timetable', async () => (await api.get('/api/overview')).body.sinks.at(-1).feed.current);

  /** What a sink has got for a booking, such as `['created', 'withdrawn']`. */
  const got = (sink: string, id: string) =>
    weiche
      .lines(`${sink}.jsonl`)
      .filter(({ subject }) => subject === id)
      .map(({ type, withdrawn }) => (withdrawn ? 'withdrawn' : type.replace('booking.', '')));

  async function book(id: string, data: object = {}, type = 'booking.created') {
    const ride = { id, tripId: 't2', rideDate: TOMORROW, boardingStopId: 'rathaus', alightingStopId: 'bahnhof' };
    await weiche.post('musterstadt', rufbusleBody(type, { ...ride, ...data }, new Date().toISOString()));
  }

  let probes = 0;
  await until('the gateway to use the timetable', async () => {
    const id = `test_${probes++}`;
    await book(id);
    return (await api.get(`/api/trace/${id}`)).body.events[0].ride?.line;
  });

  return {
    ...{ weiche, api, configWith, got, book },

    async bookAppointment(id: string, reference: string) {
      const booking = { id, reference, startAt: `${TOMORROW}T09:00:00.000Z` };
      await weiche.post('praxis', bookbaseBody('booking.created', booking, new Date().toISOString()));
    },

    /** Publishes a timetable with the trips `t1` to `t<trips>`, which leave Rathaus at `departure`. */
    async publish(trips: number, departure?: string) {
      zip = timetable(trips, departure);
      await api.post('/api/feeds/timetable/refresh');
      await api.post('/api/feeds/timetable/accept');
    },

    async stop() {
      await weiche.dispose();
      await feed.stop();
    },
  };
}

export type TwoOperators = Awaited<ReturnType<typeof startTwoOperators>>;
