import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { alarmContent } from '../../src/delivery/content/alarm.ts';
import { localDate } from '../../src/events/calendar.ts';
import { alarmOfType } from '../../src/events/wording/alarms.ts';
import { newestTagged } from '../../src/store/events/log-selection.ts';
import { rufbusleBody } from '../support/bodies.ts';
import { startRedis } from '../support/redis-server.ts';
import { prepareWeiche } from '../support/weiche.ts';
import { attach } from './support.ts';

const SOURCE = 'musterstadt';
const MINUTE = 60_000;
const day = (days: number) => localDate(Date.now(), days);
const TAXI = { name: 'taxi', when: 'data.transportMode == "TAXI"', to: 'taxi' };

let redis;
let instances = 0;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.stop());

/** Nothing runs by itself. `alarmsAfter` moves the alarms' clock on, makes checks, and gives what they have sent. */
async function open(operators: object[], { instance = `b${++instances}`, sinkNames = ['taxi', 'bus'] } = {}) {
  const sinks = Object.fromEntries(sinkNames.map((name) => [name, { type: 'file', path: `${name}.jsonl` }]));
  const routes = [{ name: 'alarms', events: 'gateway.*', to: 'bus' }];
  // No worker delivers, so a backlog is to be expected.
  const config = { sinks, operators, routes, alarms: { disable: 'backlog_old' } };
  const weiche = await prepareWeiche({ redis: redis.url, instance, ...config });
  const { intake, store, alarms, redis: connection } = await attach(weiche);
  onTestFinished(() => connection.close().then(weiche.dispose));
  let now = Date.now();
  vi.spyOn(store, 'now').mockImplementation(async () => now);
  let seen = 0;
  return {
    ...{ intake, alarms },
    book(id: string, fields: object = {}, type = 'booking.created') {
      const { data } = rufbusleBody(type, { id, rideDate: day(2), ...fields });
      const state = data.canceled ? 'canceled' : 'open';
      const occurredAt = new Date().toISOString();
      const arrival = { source: SOURCE, identity: [id, type], origin: 'webhook', subject: id, payload: { data } };
      return intake.accept({ ...arrival, type, state, occurredAt, test: id.startsWith('test_') || undefined } as any);
    },
    async alarmsAfter(ms: number) {
      for (const step of [1, ms, 1]) {
        now += step;
        await alarms.check();
      }
      const stored = (await newestTagged(store, [], 500)).reverse();
      const sent = stored.map(({ event }) => event as any).filter(({ origin }) => origin === 'gateway');
      const fresh = sent.slice(seen);
      seen = sent.length;
      return fresh;
    },
  };
}

const mailOf = (event, language) => alarmContent(event, alarmOfType(event.type) as any, language);

test('a booking that no operator takes raises one alarm, which names it and says what to do', async () => {
  const { book, alarmsAfter, intake } = await open([TAXI]);
  await Promise.all([book('test_sample'), book('bkg_past', { rideDate: day(-3) })]);
  await book('bkg_taxi', { transportMode: 'TAXI' });
  expect(await alarmsAfter(MINUTE)).toEqual([]);

  await book('bkg_1', { rideDate: '2099-01-05' });
  const [alarm, ...others] = await alarmsAfter(1);
  expect(others).toEqual([]);
  expect(alarm).toMatchObject({ type: 'gateway.booking_unassigned', source: SOURCE, data: { count: 1 } });
  expect(alarm.data.rides).toEqual([{ id: 'bkg_1', cause: 'no-operator', date: '2099-01-05' }]);
  expect(mailOf(alarm, 'de').sections[0].items).toEqual(['Mo 05.01.2099, bkg_1: kein Betreiber']);
  expect(mailOf(alarm, 'en').sections[0].items).toEqual(['Mon 5 Jan 2099, bkg_1: no operator']);
  for (const language of ['de', 'en'])
    expect(mailOf(alarm, language).sections[1].items.join()).toMatch(/`weiche assign bkg_1 .*`weiche reroute`/);
  expect(await alarmsAfter(60 * MINUTE)).toEqual([]);

  await intake.revise(SOURCE, 'bkg_1', { cause: 'assignment', operator: 'taxi' });
  const [{ type, data }] = await alarmsAfter(MINUTE);
  expect(type).toBe('gateway.booking_unassigned_cleared');
  expect(data).toMatchObject({ incident: alarm.data.incident });
  expect(data.rides).toBeUndefined();
});

test('a booking that is with the fallback only for want of a timetable raises it too', async () => {
  const { book, alarmsAfter } = await open([
    { ...TAXI, when: 'ride.line == "R7"' },
    { name: 'kreisbus', to: 'bus' },
  ]);
  await book('bkg_1');
  expect((await alarmsAfter(1)).map(({ data }) => data.rides)).toMatchObject([
    [{ id: 'bkg_1', cause: 'fallback', operator: 'kreisbus' }],
  ]);
});

test('a booking whose operator was removed with its sinks is said to have none', async () => {
  const instance = 'removed';
  await (await open([TAXI], { instance })).book('bkg_1', { transportMode: 'TAXI' });
  const { intake, alarmsAfter } = await open([{ name: 'kreisbus', to: 'bus' }], { instance, sinkNames: ['bus'] });
  await intake.revise(SOURCE, 'bkg_1', { cause: 'timetable' });
  const alarm = (await alarmsAfter(1)).find(({ type }) => type === 'gateway.booking_unassigned');
  expect(alarm.data.rides).toEqual([{ id: 'bkg_1', cause: 'no-operator', date: day(2) }]);
});

test('further bookings have the open alarm sent again, first in its list, and at most once in five minutes', async () => {
  const { book, alarmsAfter, alarms } = await open([TAXI]);
  await book('bkg_first', { rideDate: day(1) });
  const [first] = await alarmsAfter(1);
  await Promise.all(Array.from({ length: 30 }, (_, n) => book(`bkg_${n}`)));
  expect(await alarmsAfter(4 * MINUTE)).toEqual([]);
  expect(await alarms.open()).toMatchObject([{ count: 31 }]);

  const [update, ...others] = await alarmsAfter(MINUTE);
  expect(others).toEqual([]);
  expect(update).toMatchObject({ type: first.type, data: { incident: first.data.incident, count: 31 } });
  expect(update.data.ids).not.toContain('bkg_first');
  expect(mailOf(update, 'en').notices).toEqual([expect.stringContaining('Further bookings')]);
  expect(mailOf(update, 'en').sections[0].items.at(-1)).toBe('… and 21 more');

  // One that ends is no news, but the open alarm stops naming it. One that takes another's place is.
  await book('bkg_0', {}, 'booking.canceled');
  expect(await alarmsAfter(60 * MINUTE)).toEqual([]);
  expect((await alarms.open())[0].ids).not.toContain('bkg_0');
  await Promise.all([book('bkg_1', {}, 'booking.canceled'), book('bkg_last', { rideDate: day(9) })]);
  expect((await alarmsAfter(1)).map(({ data }) => [data.count, data.ids[0]])).toEqual([[30, 'bkg_last']]);
});

test('a booking in doubt is reported with its cause, and again if a second doubt follows a settled one', async () => {
  const { book, alarmsAfter, intake } = await open([{ name: 'kreisbus', to: 'bus' }]);
  const doubt = (id: string, doubts: object) => intake.revise(SOURCE, id, { cause: 'doubt', doubts });
  for (const id of ['bkg_1', 'bkg_2', 'test_sample']) await book(id).then(() => doubt(id, { api: 'open' }));
  const [alarm] = await alarmsAfter(1);
  expect(alarm).toMatchObject({ type: 'gateway.booking_in_doubt', data: { ids: ['bkg_1', 'bkg_2'] } });
  expect(mailOf(alarm, 'de').sections[0].items[0]).toMatch(/bkg_1, kreisbus: fehlt in der API$/);
  for (const language of ['de', 'en'])
    expect(mailOf(alarm, language).sections[1].items.join()).toMatch(/settle bkg_1 --keep`.*settle bkg_1 --cancel`/);

  await doubt('bkg_2', { api: 'kept' });
  expect(await alarmsAfter(10 * MINUTE)).toEqual([]);
  await doubt('bkg_2', { trip: 'open' });
  expect((await alarmsAfter(1)).map(({ data }) => data.rides[0])).toMatchObject([
    { id: 'bkg_2', cause: 'not-in-timetable' },
  ]);
});
