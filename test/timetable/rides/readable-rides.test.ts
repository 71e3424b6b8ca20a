import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { rufbusleBody, SECRET } from '../../support/bodies.ts';
import { type SmtpServer, startSmtpServer } from '../../support/smtp-server.ts';
import { ARCHIVE, startWeiche, type Weiche } from '../../support/weiche.ts';

let simulator: Simulator;
let smtp: SmtpServer;
let weiche: Weiche;

const R7 = { tripId: 'trp_R7_0740', boardingStopId: 'stp_rathaus', alightingStopId: 'stp_bahnhof' };
const NIGHT = { tripId: 'trp_N1_2430', boardingStopId: 'stp_markt', alightingStopId: 'stp_kirche' };

let bookings = 0;
async function rideOf(data: object) {
  const id = `bkg_${bookings++}`;
  await weiche.post('musterstadt', rufbusleBody('booking.created', { id, ...data }));
  return (await vi.waitUntil(() => weiche.lines().find(({ subject }) => subject === id), 20_000)).ride;
}

beforeAll(async () => {
  [simulator, smtp] = await Promise.all([Simulator.start(), startSmtpServer()]);
  simulator.updateFeed((district) => Object.assign(district, { validFrom: '2026-01-01' }), { webhook: false });
  // Renamed after the feed was made.
  Object.assign(
    simulator.district.stops.find(({ id }) => id === 'stp_see'),
    { name: 'Strandbad' },
  );
  weiche = await startWeiche({
    sources: { musterstadt: { type: 'rufbusle', secret: SECRET, api: { url: simulator.api.url, key: simulator.key } } },
    sinks: {
      archive: ARCHIVE,
      night: { type: 'file', path: './night.jsonl' },
      mail: { type: 'email', smtp: smtp.url, from: 'weiche@example.org', to: 'leitstelle@example.org' },
      timetable: { type: 'gtfs', source: 'musterstadt' },
    },
    routes: [
      { name: 'all', events: 'booking.*', to: 'archive' },
      { name: 'night', events: 'booking.*', when: 'has(ride.line) && ride.line == "N1"', to: 'night' },
      { name: 'wheelchair', events: 'booking.*', when: 'data.wheelchairUsers > 0', to: 'mail' },
      { name: 'refetch', events: 'feed.updated', to: 'timetable' },
    ],
  });
  const isWarm = (ride) => ride?.line && ride.alightingStop === 'Strandbad';
  const probe = async () => isWarm(await rideOf({ ...R7, alightingStopId: 'stp_see' }));
  await vi.waitUntil(probe, { timeout: 20_000, interval: 200 });
});

afterAll(() => Promise.all([weiche.dispose(), simulator.close(), smtp.stop()]));

test('a mail names the day, the time and the stops', async () => {
  expect(await rideOf({ ...R7, wheelchairUsers: 1 })).toEqual({
    boardingStop: 'Rathaus',
    alightingStop: 'Bahnhof',
    line: 'R7',
    routeId: 'rte_R7',
    agency: 'Rufbus Musterstadt',
    departure: '2026-08-12T05:40:00.000Z',
  });
  await expect
    .poll(() => smtp.mails.map(({ subject }) => subject))
    .toEqual(['Zeit vorbei, Rollstuhl: Mi 12.08. 07:40 Rathaus → Bahnhof, 2 Plätze']);
});

test('a night ride is routed by its line, and is right past 24:00 and when the clocks change', async () => {
  const departures = {
    '2026-08-12': '2026-08-12T22:36:00.000Z',
    '2026-03-29': '2026-03-29T22:36:00.000Z',
    '2026-10-25': '2026-10-25T23:36:00.000Z',
  };
  for (const [rideDate, departure] of Object.entries(departures)) {
    expect(await rideOf({ ...NIGHT, rideDate })).toMatchObject({ departure });
  }
  await expect
    .poll(() => weiche.lines('night.jsonl').map(({ data }) => data.rideDate))
    .toEqual(Object.keys(departures));
});

test("a Flex ride has its window, and the API's name for its stop; an unknown one has nothing", async () => {
  const ride = await rideOf({ tripId: 'trp_F2_0900', boardingStopId: 'stp_see', alightingStopId: 'stp_bahnhof' });
  expect(ride).toMatchObject({
    boardingStop: 'Strandbad',
    pickupFrom: '2026-08-12T07:00:00.000Z',
    pickupUntil: '2026-08-12T10:00:00.000Z',
  });
  expect(ride.departure).toBeUndefined();
  expect(await rideOf({})).toBeUndefined();
});

test('a new timetable takes over, and explain knows it without the gateway', async () => {
  const later = '2026-08-12T05:45:00.000Z';
  simulator.updateFeed(undefined, { webhook: false });
  await weiche.post('musterstadt', { type: 'feed.updated', occurredAt: new Date(), data: {} });
  await expect.poll(() => rideOf(R7), { interval: 200 }).toMatchObject({ departure: later });

  await weiche.stop();
  writeFileSync(join(weiche.dir, 'body.json'), JSON.stringify(rufbusleBody('booking.created', R7)));
  const { stdout } = await weiche.cli('explain', 'musterstadt', '--file', 'body.json', '--json');
  expect(JSON.parse(stdout).event.ride).toMatchObject({ boardingStop: 'Rathaus', departure: later });
});
