// What the model's random districts do not have: samples, past rides, `follow: false`, and rarer edits and accidents.

import { beforeEach, expect, test, vi } from 'vitest';
import { bookbaseBody, CUSTOMER, rufbusleBody } from '../../support/bodies.ts';
import { DAY, dateOf, START } from './district.ts';
import { Rig } from './rig.ts';

const TAXI = { name: 'taxi', when: 'data.transportMode == "TAXI" || ride.line == "R7"', to: 'taxi' };
const BUS = { name: 'bus', to: 'bus' };
const SINKS = ['taxi', 'bus', 'duty', 'archive', 'taxi2'];
const NO_ATTENTION = { unassigned: [], 'in-doubt': [], misplaced: [] };

let rig: Rig;
let events: any[];

function load(rules: object, { sinks = SINKS, type = 'rufbusle', personalData = 'omit' } = {}) {
  const files = Object.fromEntries(sinks.map((name) => [name, { type: 'file', path: name, personalData }]));
  return rig.load({ sources: { town: { type, secret: 'secret' } }, sinks: files, ...rules });
}

const pass = (ms = 60_000) => vi.setSystemTime(Date.now() + ms);

/** The body of something that happens now. */
function happens(type: string, data: object = {}) {
  pass();
  return rufbusleBody(`booking.${type}`, { id: 'bkg', rideDate: dateOf(0), ...data }, new Date().toISOString());
}

const webhook = (type: string, data?: object) => rig.receive(happens(type, data));

function reconcile(fields: object, withholding?: object) {
  const { data } = happens('changed', fields);
  const state = data.canceled ? 'canceled' : 'open';
  return rig.reconcile([{ id: data.id, rideDate: data.rideDate, state, data }], withholding);
}

function publish(line: string | undefined, time = '06:00') {
  pass();
  rig.lookUp = () => (line ? { line, routeId: line, departure: `${dateOf(0)}T${time}:00.000Z` } : undefined);
  return rig.runTask();
}

/** What has been sent since the last call, such as `{ bus: 'created withdrawn' }`. */
async function sent() {
  const types: Record<string, string> = {};
  await rig.deliver((sink, event) => {
    events.push({ sink, ...event });
    types[sink] = `${types[sink] ?? ''} ${event.withdrawn ? 'withdrawn' : event.type.slice(8)}`.trim();
    return true;
  });
  return types;
}

const newestAt = (sink: string, subject = 'bkg') =>
  events
    .filter((event) => event.sink === sink && event.subject === subject)
    .sort((one, other) => other.sequence - one.sequence)[0];

beforeEach(async () => {
  vi.setSystemTime(START);
  rig = await Rig.open();
  events = [];
  await load({ operators: [TAXI, BUS] });
  await publish('R1');
});

test('a sample raises no alarm and gets no new ride, and what Weiche makes of it is a sample too', async () => {
  await publish(undefined);
  await webhook('created', { id: 'test_1' });
  expect(await rig.attention()).toEqual(NO_ATTENTION);
  await publish('R7');
  expect(await sent()).toEqual({ bus: 'created' });
  await rig.assign('test_1', 'taxi');
  expect(await sent()).toEqual({ bus: 'withdrawn', taxi: 'created' });
  expect(events.map((event) => event.test)).toEqual([true, true, true]);
});

test('a ride whose pickup has passed is left alone by a timetable and by reroute', async () => {
  await webhook('created');
  pass(36 * DAY);
  await publish('R7', '06:15');
  await load({ operators: [{ name: 'taxi', to: 'taxi' }] });
  expect(await rig.reviseAll('reroute')).toEqual([]);
  await webhook('completed');
  expect(await sent()).toEqual({ bus: 'created completed' });
});

test('a cancellation that was retried for minutes ends a ride that was handed over meanwhile', async () => {
  await webhook('created');
  const cancellation = happens('canceled');
  await publish('R7');
  await rig.receive(cancellation);
  expect(await sent()).toEqual({ bus: 'created withdrawn', taxi: 'created canceled' });
  expect(newestAt('taxi')).toMatchObject({ state: 'canceled', origin: 'webhook', operator: 'taxi' });
});

test.each([
  ['a replay', () => rig.replay('bkg', false)],
  ['a replay of the present state', () => rig.replay('bkg', true)],
  ['a repair', () => rig.repair('bus', 'bkg')],
])('an operator that has a ride hears of its handover, although %s was refused and dismissed', async (_, repeat) => {
  await webhook('created');
  expect(await sent()).toEqual({ bus: 'created' });
  await repeat();
  expect(await rig.refuseAndDismiss('bus')).toMatchObject([{ dismissed: 1 }]);
  await rig.assign('bkg', 'taxi');
  expect(await sent()).toEqual({ bus: 'withdrawn', taxi: 'created' });
});

test('a withdrawal that is repeated is not outdated by what happens at the next operator', async () => {
  await webhook('created');
  await rig.assign('bkg', 'taxi');
  await webhook('completed');
  await sent();
  await rig.repair('bus', 'bkg');
  expect(await sent()).toEqual({ bus: 'withdrawn' });
  expect(events.at(-1).overtaken).toBeUndefined();
});

test("a route's `events` and `follow: false` still apply once it has been removed", async () => {
  const wheelchair = { when: 'data.wheelchairUsers > 0' };
  const routes = [
    { name: 'once', ...wheelchair, follow: false, to: 'duty' },
    { name: 'no-changes', ...wheelchair, events: ['booking.created', 'booking.canceled'], to: 'archive' },
  ];
  await load({ operators: [TAXI, BUS], routes });
  await webhook('created', { wheelchairUsers: 1 });
  await load({ operators: [TAXI, BUS] });
  await reconcile({ wheelchairUsers: 0 });
  await webhook('canceled');
  expect(await sent()).toEqual({ bus: 'created changed canceled', duty: 'created', archive: 'created canceled' });
});

test('a route of a split that does not follow its bookings withdraws none', async () => {
  const events = 'booking.*';
  await load({
    routes: [
      { ...TAXI, events },
      { ...BUS, events, otherwise: true, follow: false },
    ],
  });
  await webhook('created');
  await publish('R7');
  expect(await sent()).toEqual({ bus: 'created', taxi: 'created' });
});

test.each(['recorded', 'listed'])('a booking that a first reconciliation has %s counts as held', async (reason) => {
  await reconcile({}, { reason, from: () => true });
  expect(await sent()).toEqual({});
  expect(await rig.reviseAll('reroute')).toEqual([]);
  await reconcile({ transportMode: 'TAXI' });
  expect(await sent()).toEqual({ bus: 'withdrawn', taxi: 'created' });
});

test('a canceled booking that is opened again goes to the operator of its new facts alone', async () => {
  await webhook('created');
  await webhook('canceled');
  await reconcile({ transportMode: 'TAXI' });
  expect(await sent()).toEqual({ bus: 'created canceled', taxi: 'created' });
});

test('the holders of a split that has been removed altogether hear of the changes and the end', async () => {
  await webhook('created');
  await load({ routes: [{ name: 'wheelchair', when: 'data.wheelchairUsers > 0', to: 'duty' }] });
  await publish('R7');
  expect(await rig.reviseAll('reroute')).toEqual([]);
  await webhook('canceled');
  expect(await sent()).toEqual({ bus: 'created changed canceled' });
});

test('a sink that replaces a holder hears of changes, and the booking is misplaced until it has the order', async () => {
  await webhook('created', { transportMode: 'TAXI' });
  expect(await sent()).toEqual({ taxi: 'created' });
  await load({ operators: [{ ...TAXI, to: 'taxi2' }, BUS] }, { sinks: ['taxi2', 'bus'] });
  await publish('R1', '06:15');
  expect(await sent()).toEqual({ taxi2: 'changed' });
  expect(await rig.attention()).toEqual({ ...NO_ATTENTION, misplaced: ['bkg'] });
  await rig.reviseAll('reroute');
  expect(await sent()).toEqual({ taxi2: 'created' });
  expect(await rig.attention()).toEqual(NO_ATTENTION);
});

test('a booking whose operator has been removed with its sink has none, until reroute gives it one', async () => {
  const withArchive = (operator) => ({ ...operator, to: [operator.to, 'archive'] });
  await load({ operators: [TAXI, BUS].map(withArchive) });
  await webhook('created', { transportMode: 'TAXI' });
  expect(await sent()).toEqual({ taxi: 'created', archive: 'created' });
  await load({ operators: [withArchive(BUS)] }, { sinks: ['bus', 'archive'] });
  await rig.runTask();
  expect(await sent()).toEqual({});
  expect(await rig.attention()).toEqual({ ...NO_ATTENTION, unassigned: ['bkg'], misplaced: ['bkg'] });
  await rig.reviseAll('reroute');
  expect(await sent()).toEqual({ bus: 'created', archive: 'changed' });
});

test('a late event sends no sink the order that was made for another', async () => {
  await publish(undefined);
  const routes = [{ name: 'all', to: 'archive' }];
  await load(
    { operators: [{ name: 'weekend', when: 'ride.weekday == "sat"', to: 'taxi' }, BUS], routes },
    { type: 'bookbase' },
  );
  const [created, confirmed, rescheduled] = ['created', 'confirmed', 'rescheduled'].map((type, index) => {
    pass();
    const startAt = `${dateOf(index === 2 ? 1 : 0)}T09:00:00.000Z`;
    return bookbaseBody(`booking.${type}`, { startAt }, new Date().toISOString());
  });
  for (const body of [created, rescheduled, confirmed]) await rig.receive(body);
  expect(await sent()).toEqual({ bus: 'created withdrawn', taxi: 'created', archive: 'created rescheduled' });
});

test('a webhook that is retried into a restored store takes a ride from nobody, and revives none', async () => {
  const [assigned, canceled] = [happens('created', { id: 'assigned' }), happens('created', { id: 'canceled' })];
  for (const body of [assigned, canceled]) await rig.receive(body);
  pass();
  await rig.assign('assigned', 'taxi');
  await webhook('canceled', { id: 'canceled' });
  await sent();
  pass();
  await rig.restore();
  pass();
  for (const body of [assigned, canceled]) await rig.receive(body);
  await sent();
  const openAt = (id: string) => ['taxi', 'bus'].filter((sink) => newestAt(sink, id)?.state === 'open');
  expect([openAt('assigned'), openAt('canceled')]).toEqual([['taxi'], []]);
});

test('after a restore, the end of a booking goes to all who may have it, without personal data', async () => {
  const operators = [{ name: 'weekend', when: 'ride.weekday == "sat"', to: 'taxi' }, BUS];
  const routes = [{ name: 'on-call', during: { dates: '2020-01-01' }, to: 'duty' }];
  await load({ operators, routes }, { type: 'bookbase', personalData: 'include' });
  const appointment = (type: string) => {
    pass();
    return rig.receive(bookbaseBody(type, { startAt: `${dateOf(0)}T09:00:00.000Z` }, new Date().toISOString()));
  };
  await appointment('booking.created');
  expect(await sent()).toEqual({ bus: 'created' });
  expect(events.pop().data.booking.customer).toEqual(CUSTOMER);
  await rig.backUp();
  await rig.restore();
  await appointment('booking.cancelled');
  expect(await sent()).toEqual({ bus: 'canceled', taxi: 'canceled', duty: 'canceled' });
  expect(JSON.stringify(events)).not.toContain(CUSTOMER.name);
});

test('telling operators again after a restore revives no booking that was canceled since, and leaves each with one', async () => {
  await load(
    { operators: [{ name: 'weekend', when: 'ride.weekday == "sat"', to: 'taxi' }, BUS] },
    { type: 'bookbase' },
  );
  const appointment = (type: string, id: string) => {
    pass();
    return rig.receive(bookbaseBody(type, { id, startAt: `${dateOf(0)}T09:00:00.000Z` }, new Date().toISOString()));
  };
  for (const id of ['canceled', 'assigned', 'kept']) await appointment('booking.created', id);
  await sent();
  await rig.backUp();
  await appointment('booking.cancelled', 'canceled');
  await rig.assign('assigned', 'weekend');
  await sent();
  pass();
  await rig.restore();
  pass();
  expect(await rig.reviseAll('recovery')).toHaveLength(3);
  await sent();
  const openAt = (id: string) => ['taxi', 'bus'].filter((sink) => newestAt(sink, id)?.state === 'open');
  expect(['canceled', 'assigned', 'kept'].map(openAt)).toEqual([[], ['taxi'], ['bus']]);
});

test("an event that says nothing of the booking's state is never skipped, however late it is, nor in a replay", async () => {
  await load({ operators: [BUS] });
  await webhook('created');
  const rated = happens('rated');
  await webhook('canceled');
  await sent();
  await rig.receive(rated);
  expect(await sent()).toEqual({ bus: 'rated' });
  expect(events.at(-1).overtaken).toBe(true);
  await rig.replay('bkg', false);
  expect((await sent()).bus).toContain('rated');
});
