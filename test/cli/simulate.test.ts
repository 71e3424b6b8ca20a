import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Random } from '../../src/cli/simulator/random.ts';
import { Simulator } from '../../src/cli/simulator/simulator.ts';
import { Traffic } from '../../src/cli/simulator/traffic.ts';
import { isRufbusleBooking } from '../../src/index.ts';
import { SECRET } from '../support/bodies.ts';
import { freePort } from '../support/redis-server.ts';
import { ARCHIVE, BIN, prepareWeiche, SOURCES, startWeiche, type Weiche } from '../support/weiche.ts';

let weiche: Weiche;
let config;

beforeAll(async () => {
  const api = { url: `http://127.0.0.1:${await freePort()}`, key: 'simulator' };
  config = {
    sources: { ...SOURCES, musterstadt: { type: 'rufbusle', secret: SECRET, api } },
    sinks: { archive: ARCHIVE, timetable: { type: 'gtfs', source: 'musterstadt' } },
    routes: [
      { name: 'bookings', events: 'booking.*', to: 'archive' },
      { name: 'refetch', events: 'feed.updated', to: 'timetable' },
    ],
  };
  weiche = await startWeiche(config);
});
afterAll(() => weiche.dispose());

const statesOf = (events) => [...new Map(events.map(({ subject, state }) => [subject, state])).values()];

test('a gateway that started first gets test bookings with stops, line and time, each to its end', async () => {
  const { code, stdout, stderr } = await weiche.cli('simulate', '--count', '6', '--rate', '6000');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('The gateway took all 12 webhooks');
  await expect.poll(() => statesOf(weiche.lines()).filter((state) => state !== 'open')).toHaveLength(6);
  for (const event of weiche.lines()) {
    expect(event).toMatchObject({ test: true, ride: { line: expect.any(String), boardingStop: expect.any(String) } });
    expect([isRufbusleBooking(event), Boolean(event.ride.departure ?? event.ride.pickupFrom)]).toEqual([true, true]);
  }
});

test('with --real they are unmarked, and Ctrl-C cancels those that are open', async () => {
  const known = weiche.lines().length;
  const events = () => weiche.lines().slice(known);
  const child = spawn(process.execPath, [BIN, 'simulate', '--real', '--rate', '1'], { cwd: weiche.dir });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => statesOf(events())).toEqual(['open']);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
  await expect.poll(() => statesOf(events())).toEqual(['canceled']);
  expect(events().filter((event) => event.test)).toEqual([]);
});

test('it says what stands in its way, and sends nothing', async () => {
  const town = (more = {}) => ({ type: 'rufbusle', secret: SECRET, ...more });
  const running = { listen: new URL(weiche.url).host, sources: { musterstadt: town({ secret: 'another' }) } };
  const real = { sources: { town: town({ api: { url: 'https://127.0.0.1:1', key: 'k' } }) } };
  const cases = [
    [{}, [], 1, 'Is `weiche serve` running?'],
    [running, [], 1, 'answered 401'],
    [{ sources: { a: town(), b: town() } }, [], 2, 'Name the source: a, b'],
    [real, ['--real'], 2, 'API of a real RufBusle'],
    [{ sinks: { crm: { type: 'http', url: 'http://127.0.0.1:1' } } }, ['--real'], 2, 'Add --yes'],
  ] as const;
  const known = weiche.lines().length;
  for (const [settings, args, code, message] of cases) {
    const other = await prepareWeiche(settings);
    onTestFinished(() => other.dispose());
    expect(await other.cli('simulate', ...args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  }
  expect(weiche.lines()).toHaveLength(known);
});

test.each([
  [false, ['booked', 'canceled', 'completed', 'no-show']],
  [true, ['booked', 'canceled', 'changed', 'completed', 'no-show', 'timetable']],
])('traffic with changes %s has %j, and ends every booking', async (withChanges, expected) => {
  const simulator = await Simulator.start();
  onTestFinished(() => simulator.close());
  const traffic = new Traffic(simulator, new Random(1), { count: 200, withChanges, withTimetables: withChanges });
  const kinds = new Set();
  while (!traffic.isOver) kinds.add(traffic.step().kind);
  expect([...kinds].sort()).toEqual(expected);
  const open = [...simulator.bookings.values()].filter(({ status, canceled }) => status === 'SCHEDULED' && !canceled);
  expect([simulator.bookings.size, open]).toEqual([200, []]);
});
