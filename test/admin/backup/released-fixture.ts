import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { localDate } from '../../../src/events/calendar.ts';
import { bookbaseBody, minute, rufbusleBody, SECRET } from '../../support/bodies.ts';
import { type ReceivedRequest, startHttpReceiver } from '../../support/http-receiver.ts';
import { prepareWeiche, SOURCES, type Weiche } from '../../support/weiche.ts';
import { FEED, fixtureConfig } from './fixture.ts';

/**
 * What commit 9852a79 left behind, with Redis 7.0: its `data` folder, `weiche.backup` of the same state, and
 * `reported.json` with what its own commands said of that state.
 */
export const RELEASED_FIXTURE = fileURLToPath(new URL('9852a79.tar.gz', import.meta.url));

/** So far ahead that these rides never pass. The one that reconciliation finds cannot be, so it lies in the past. */
export const RIDE_DATE = '2199-08-12';

export const ride = (type: string, id: string, transportMode: string, at = minute(0)) =>
  rufbusleBody(type, { id, transportMode, rideDate: RIDE_DATE }, at);

export const appointment = (type: string, id: string, at = minute(0)) =>
  bookbaseBody(type, { id, startAt: `${RIDE_DATE}T07:00:00.000Z`, endAt: `${RIDE_DATE}T07:30:00.000Z` }, at);

/** The CRM refuses one booking for good, and fails on another. */
export const crmStatusFor = ({ body }: ReceivedRequest) =>
  ({ 'b-dead': 422, 'b-parked': 500 })[JSON.parse(body).subject] ?? 200;

/** The manual's recipe for two operators, and a route for whoever is on call on `onCallDates`. */
export function releasedConfig(receiver: string, rufbusle: Simulator, onCallDates: string) {
  const { sinks, retention, personalDataRetention } = fixtureConfig(receiver);
  const { archive, crm, timetable } = sinks;
  const http = (path: string) => ({ type: 'http', url: `${receiver}/${path}` });
  const rides = { from: 'musterstadt', events: 'booking.*' };
  const appointments = { from: 'praxis', events: 'booking.*' };
  return {
    retention,
    personalDataRetention,
    sources: {
      ...SOURCES,
      musterstadt: { type: 'rufbusle', secret: SECRET, api: { url: rufbusle.api.url, key: rufbusle.key } },
    },
    sinks: { archive, crm, timetable, taxi: http('taxi'), bus: http('bus'), duty: http('duty'), ops: http('ops') },
    routes: [
      { name: 'taxi-operator', ...rides, when: 'data.transportMode == "TAXI"', to: ['taxi', 'archive'] },
      { name: 'bus-operator', ...rides, otherwise: true, to: ['bus', 'archive'] },
      { name: 'crm', ...appointments, to: 'crm' },
      { name: 'on-call', ...appointments, during: { dates: onCallDates }, to: 'duty' },
      { name: 'alarms', events: ['gateway.dead_letters', 'gateway.dead_letters_cleared'], to: 'ops' },
    ],
  };
}

async function jsonOf(weiche: Weiche, ...args: string[]) {
  const { stdout, stderr } = await weiche.cli(...args, '--json');
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** What the commands say of the stored bookings. None of it changes while the CRM fails and the archive is paused. */
export async function report(weiche: Weiche) {
  const [events, canceled, dead] = await Promise.all([
    jsonOf(weiche, 'events', '--type', 'booking.*'),
    jsonOf(weiche, 'trace', 'bkg_taxi_canceled', '--payload'),
    jsonOf(weiche, 'trace', 'b-dead', '--personal-data'),
  ]);
  // The rest of a trace is explanation, which is worked out from the configuration and may be reworded.
  const traces = [...canceled.events, ...dead.events].map(({ event, routes, steps }) => ({ event, routes, steps }));
  return { events: events.events, traces };
}

/**
 * Run by `FIXTURE_FROM=/a/built/checkout npx vitest run test/admin/backup/released`.
 * Only that checkout's command touches the store.
 */
export async function makeReleasedFixture(checkout: string) {
  const [rufbusle, receiver] = await Promise.all([Simulator.start(), startHttpReceiver()]);
  receiver.answer((request) => {
    if (request.path === '/feed') return { status: 200, body: FEED as any };
    return { status: request.path === '/crm' ? crmStatusFor(request) : 200 };
  });
  const config = releasedConfig(receiver.url, rufbusle, '2020-01-01..2199-12-31');
  const weiche = await prepareWeiche(config, { bin: join(checkout, 'dist/cli/main.js') });
  const run = async (...args: string[]) => expect(await weiche.cli(...args)).toMatchObject({ code: 0 });
  const sentTo = (sink: string) => receiver.requests.filter(({ path }) => path === `/${sink}`).length;
  try {
    await weiche.start();
    await run('pause', 'archive');
    await run('reconcile');
    await weiche.postAll('musterstadt', [
      ride('booking.created', 'bkg_taxi_open', 'TAXI'),
      ride('booking.created', 'bkg_bus_open', 'BUS'),
      ride('booking.created', 'bkg_taxi_canceled', 'TAXI'),
      ride('booking.canceled', 'bkg_taxi_canceled', 'TAXI', minute(1)),
      ride('booking.created', 'bkg_bus_completed', 'BUS'),
      ride('booking.completed', 'bkg_bus_completed', 'BUS', minute(1)),
    ]);
    rufbusle.book(
      { id: 'bkg_reconciled', transportMode: 'TAXI', rideDate: localDate(Date.now(), -1) },
      { webhook: false },
    );
    await run('reconcile');
    await weiche.postAll('praxis', [
      ...['b-delivered', 'b-dead', 'b-parked'].map((id) => appointment('booking.created', id)),
      appointment('booking.confirmed', 'b-parked', minute(1)),
    ]);
    await expect.poll(() => ['taxi', 'bus', 'duty', 'ops'].map(sentTo)).toEqual([4, 3, 4, 1]);
    await expect.poll(async () => (await fetch(`${weiche.url}/feeds/timetable.gtfs.zip`)).status).toBe(200);
    writeFileSync(join(weiche.dir, 'reported.json'), JSON.stringify(await report(weiche)));
    await weiche.stop();
    await run('backup', 'weiche.backup');
    const contents = ['data', 'weiche.backup', 'reported.json'];
    execFileSync('tar', ['-czf', RELEASED_FIXTURE, '--owner=0', '--group=0', ...contents], { cwd: weiche.dir });
  } finally {
    await Promise.all([weiche.dispose(), rufbusle.close(), receiver.stop()]);
  }
}
