import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { adminClient } from '../../support/admin-client.ts';
import { CUSTOMER, minute } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { prepareWeiche } from '../../support/weiche.ts';
import { FEED } from './fixture.ts';
import {
  appointment,
  crmStatusFor,
  makeReleasedFixture,
  RELEASED_FIXTURE,
  RIDE_DATE,
  releasedConfig,
  report,
  ride,
} from './released-fixture.ts';

const { FIXTURE_FROM } = process.env;
if (FIXTURE_FROM) test('the fixture is written anew', () => makeReleasedFixture(FIXTURE_FROM));

const summary = (events: any[]) => events.map(({ subject, type }) => `${subject} ${type.replace('booking.', '')}`);

test.each(['store', 'backup'])('the %s that 9852a79 made opens whole', async (kind) => {
  const [rufbusle, receiver] = await Promise.all([Simulator.start(), startHttpReceiver()]);
  // The time on call is over, so that route can only follow the bookings that it has.
  const config = releasedConfig(receiver.url, rufbusle, '2020-01-01');
  const weiche = await prepareWeiche({ ...config, alarms: { clearAfter: '1s' } });
  onTestFinished(async () => {
    await weiche.dispose();
    await Promise.all([rufbusle.close(), receiver.stop()]);
  });
  const admin = adminClient(weiche);
  const accepted: Record<string, any[]> = { '/taxi': [], '/bus': [], '/crm': [], '/duty': [], '/ops': [] };
  let isCrmRepaired = false;
  receiver.answer((request) => {
    if (request.path === '/feed') return { status: 503 };
    const status = request.path === '/crm' && !isCrmRepaired ? crmStatusFor(request) : 200;
    if (status === 200) accepted[request.path].push(JSON.parse(request.body));
    return { status };
  });

  execFileSync('tar', ['-xzf', RELEASED_FIXTURE, '--no-same-owner'], { cwd: weiche.dir });
  if (kind === 'backup') {
    rmSync(join(weiche.dir, 'data'), { recursive: true });
    expect(await weiche.cli('restore', 'weiche.backup')).toMatchObject({ code: 0, stderr: '' });
  }
  // A successful reconciliation would end the holds that follow a restore, before the state has been compared.
  rufbusle.api.faults.refuse = 'UNAUTHENTICATED';
  await weiche.start();

  // The commands say what the released ones said.
  const reported = JSON.parse(readFileSync(join(weiche.dir, 'reported.json'), 'utf8'));
  expect(reported.events).toHaveLength(11);
  expect(await report(weiche)).toMatchObject(reported);
  expect(reported.traces.at(-1).event.data.booking.customer).toEqual(CUSTOMER);
  expect((await admin.get('/api/alarms')).text).toContain('dead_letters');
  const feed = await fetch(`${weiche.url}/feeds/timetable.gtfs.zip`);
  expect(Buffer.from(await feed.arrayBuffer())).toEqual(FEED);
  rufbusle.api.faults.refuse = undefined;
  expect((await weiche.cli('reconcile', '--json')).stdout).toMatch(/"firstRun": ?false/);
  const [{ trips }] = JSON.parse((await weiche.cli('rides', RIDE_DATE, '--json')).stdout).lists;
  expect(trips[0].bookings.map(({ id }) => id)).toEqual(['bkg_bus_completed', 'bkg_bus_open', 'bkg_taxi_open']);

  const { rides } = (await admin.get(`/api/reports/${RIDE_DATE.slice(0, 7)}`)).body;
  expect(rides.map(({ id, operator, outcome }) => `${id} ${operator} ${outcome}`).sort()).toEqual([
    'bkg_bus_completed bus-operator completed',
    'bkg_bus_open bus-operator coming',
    'bkg_taxi_canceled taxi-operator canceled',
    'bkg_taxi_open taxi-operator coming',
  ]);

  // The pause has lasted, and what waited behind it goes out in order.
  expect(weiche.lines()).toEqual([]);
  expect((await admin.post('/api/sinks/archive/resume')).body).toMatchObject({ changed: true });
  await expect
    .poll(() => summary(weiche.lines()))
    .toEqual([
      'bkg_taxi_open created',
      'bkg_bus_open created',
      // A restore never announces a booking that is canceled by now.
      ...(kind === 'store' ? ['bkg_taxi_canceled created'] : []),
      'bkg_taxi_canceled canceled',
      'bkg_bus_completed created',
      'bkg_bus_completed completed',
      'bkg_reconciled created',
      // After a restore, any operator may have been given a booking since the backup, so each is told again what it has.
      // The reconciled ride's day is over, so it is not among these.
      ...(kind === 'backup' ? ['bkg_taxi_open created', 'bkg_bus_open created'] : []),
    ]);
  expect(weiche.lines().at(-1).origin).toBe('reconciliation');

  // Parked and dead deliveries go out with their personal data, and the open alarm ends without being raised again.
  isCrmRepaired = true;
  await admin.post('/api/sinks/crm/resume');
  await expect.poll(() => summary(accepted['/crm'])).toEqual(['b-parked created', 'b-parked confirmed']);
  expect(await weiche.cli('replay', '--dead')).toMatchObject({ code: 0 });
  await expect.poll(() => summary(accepted['/crm']).slice(2)).toEqual(['b-dead created']);
  expect(accepted['/crm'].map(({ data }) => data.booking.customer)).toEqual([CUSTOMER, CUSTOMER, CUSTOMER]);
  await expect.poll(() => accepted['/ops'].map(({ type }) => type)).toEqual(['gateway.dead_letters_cleared']);

  // Events stay known, and each open booking's end reaches its holder, although today's conditions would not send it there.
  expect(
    await weiche.postAll('musterstadt', [
      ride('booking.created', 'bkg_taxi_open', 'TAXI'),
      ride('booking.canceled', 'bkg_taxi_canceled', 'TAXI', minute(1)),
      ride('booking.canceled', 'bkg_taxi_open', 'BUS', minute(5)),
      ride('booking.canceled', 'bkg_bus_open', 'BUS', minute(5)),
      ride('booking.completed', 'bkg_reconciled', 'BUS', new Date().toISOString()),
    ]),
  ).toEqual([200, 200, 202, 202, 202]);
  const appointments = [
    appointment('booking.created', 'b-new'),
    appointment('booking.cancelled', 'b-delivered', minute(5)),
  ];
  expect(await weiche.postAll('praxis', appointments)).toEqual([202, 202]);
  await expect
    .poll(() => summary(accepted['/taxi']).sort())
    .toEqual(
      kind === 'store'
        ? ['bkg_reconciled completed', 'bkg_taxi_open canceled']
        : [
            // After the restore, the taxi is told again which rides it has and which it has not.
            'bkg_bus_open canceled',
            'bkg_reconciled completed',
            'bkg_taxi_open canceled',
            'bkg_taxi_open created',
          ],
    );
  await expect.poll(() => summary(accepted['/bus'])).toContain('bkg_bus_open canceled');
  await expect
    .poll(() => accepted['/duty'])
    .toMatchObject([{ subject: 'b-delivered', state: 'canceled', followed: true }]);
});
