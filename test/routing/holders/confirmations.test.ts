// What an operator is asked to confirm, and by when. The clock stands still unless a test moves it.

import { beforeEach, expect, test, vi } from 'vitest';
import { rufbusleBody } from '../../support/bodies.ts';
import { dateOf } from './district.ts';
import { Rig } from './rig.ts';

const MINUTE = 60_000;
const PICKUP = Date.parse(`${dateOf(0)}T12:00:00Z`);
const TAXI = { name: 'taxi', when: 'data.transportMode == "TAXI"', to: ['taxi', 'archive'], confirmWithin: '30m' };
const BUS = { name: 'bus', to: ['bus', 'archive'], confirmWithin: '1h' };

let rig: Rig;

function load(...operators: object[]) {
  const sinks = ['taxi', 'taxi2', 'bus', 'archive'].map((name) => [name, { type: 'file', path: name }]);
  const sources = { town: { type: 'rufbusle', secret: 'secret' } };
  return rig.load({ sources, sinks: Object.fromEntries(sinks), operators });
}

/** Sets the clock to so many minutes before the pickup. */
const before = (minutes: number) => vi.setSystemTime(PICKUP - minutes * MINUTE);

function departAt(time: number) {
  rig.lookUp = () => ({ line: 'R7', routeId: 'r7', departure: new Date(time).toISOString() });
  return rig.runTask();
}

const dataOf = (data: object) => ({ id: 'bkg', rideDate: dateOf(0), transportMode: 'TAXI', ...data });
const webhook = (type: string, data: object = {}) =>
  rig.receive(rufbusleBody(`booking.${type}`, dataOf(data), new Date().toISOString()));

/** Such as "taxi booking awaited 570", with the minutes from when it is due until the pickup. */
async function asked(subject = 'bkg'): Promise<string[]> {
  const { all, missed } = await rig.confirmations(subject);
  const problems = all.filter(({ status, isOver }) => !isOver && (status === 'overdue' || status === 'declined'));
  const sequences = (list: { sequence: number }[]) => list.map(({ sequence }) => sequence).sort();
  expect(sequences(missed)).toEqual(subject.startsWith('test_') ? [] : sequences(problems));
  return all.map(
    ({ operator, of, status, dueAt }) => `${operator} ${of} ${status} ${(PICKUP - Date.parse(dueAt)) / MINUTE}`,
  );
}

beforeEach(async () => {
  before(600);
  rig = await Rig.open();
  await load(TAXI, BUS);
  await departAt(PICKUP);
});

test.each([
  [600, ['taxi booking awaited 570']],
  [30, ['taxi booking awaited 15']],
  [10, ['taxi booking awaited 8']],
  [-5, ['taxi booking awaited -7']],
  [-15, []],
])('a booking that comes %i minutes before its pickup: %j', async (minutes, expected) => {
  before(minutes);
  await webhook('created');
  expect(await asked()).toEqual(expected);
});

test('without an answer it is overdue until the ride is over, and then takes none', async () => {
  await webhook('created');
  before(570);
  expect(await asked()).toEqual(['taxi booking overdue 570']);
  before(-14);
  expect(await asked()).toEqual(['taxi booking overdue 570']);
  before(-15);
  expect([await rig.answer('bkg', 'taxi', 'confirmed'), await asked()]).toEqual([false, ['taxi booking lapsed 570']]);
});

test('a change, a new time and a cancellation each need their own', async () => {
  await webhook('created');
  for (const [minutes, step, of] of [
    [500, () => webhook('changed', { seats: 3 }), 'change'],
    [400, () => departAt(PICKUP + MINUTE), 'change'],
    [300, () => webhook('canceled'), 'cancellation'],
  ] as const) {
    await rig.answer('bkg', 'taxi', 'confirmed');
    expect(await asked()).toEqual([expect.stringContaining('confirmed')]);
    before(minutes);
    await step();
    expect(await asked()).toEqual([`taxi ${of} awaited ${minutes - 30}`]);
  }
  expect(await rig.answer('bkg', 'taxi', 'declined')).toBe(false);
});

test('a duplicate or an overtaken event leaves a confirmation standing', async () => {
  const changed = rufbusleBody('booking.changed', dataOf({ seats: 3 }), new Date(Date.now() + 1).toISOString());
  const created = rufbusleBody('booking.created', dataOf({}), new Date().toISOString());
  before(599);
  await rig.receive(changed);
  await rig.answer('bkg', 'taxi', 'confirmed');
  await rig.receive(changed);
  await rig.receive(created);
  expect(await asked()).toEqual([expect.stringContaining('confirmed')]);
});

test('a change gives no more time for a ride that is unconfirmed or declined', async () => {
  await webhook('created');
  before(590);
  await webhook('changed', { seats: 3 });
  expect(await asked()).toEqual(['taxi change awaited 570']);
  await rig.answer('bkg', 'taxi', 'declined');
  before(589);
  await webhook('changed', { seats: 4 });
  expect(await asked()).toEqual(['taxi change overdue 590']);
});

test('a ride that is put off must be confirmed before its old time', async () => {
  await webhook('created');
  await rig.answer('bkg', 'taxi', 'confirmed');
  before(25);
  await departAt(PICKUP + 180 * MINUTE);
  expect(await asked()).toEqual(['taxi change awaited 15']);
});

test('a handover asks both operators, each at its own sinks alone', async () => {
  await webhook('created');
  await rig.answer('bkg', 'taxi', 'confirmed');
  await rig.assign('bkg', 'bus');
  expect(await asked()).toEqual(['taxi withdrawal awaited 570', 'bus booking awaited 540']);
  expect(await rig.answer('bkg', 'archive', 'confirmed')).toBe(false);
  await rig.answer('bkg', 'taxi', 'confirmed');
  expect(await asked()).toEqual(['taxi withdrawal confirmed 570', 'bus booking awaited 540']);
  await rig.assign('bkg', 'taxi');
  expect(await asked()).toEqual(['taxi booking awaited 570', 'bus withdrawal awaited 540']);
});

test('whoever has declined need not confirm the withdrawal, and a waiting passenger needs the next answer', async () => {
  await webhook('created');
  await rig.answer('bkg', 'taxi', 'declined');
  expect(await asked()).toEqual(['taxi booking declined 570']);
  before(-5);
  await rig.assign('bkg', 'bus');
  expect(await asked()).toEqual(['bus booking awaited -7']);
});

test('a completed ride, a sample and a cancellation of a ride that was never ordered are no problem', async () => {
  await webhook('created');
  await webhook('created', { id: 'test_1' });
  await webhook('canceled', { id: 'unheard' });
  before(5);
  await webhook('completed');
  expect([await asked(), await asked('test_1'), await asked('unheard')]).toEqual([
    ['taxi booking lapsed 570'],
    ['taxi booking overdue 570'],
    [],
  ]);
});

test('what a first reconciliation found needs no answer, but its cancellation does', async () => {
  const { data } = rufbusleBody('booking.created', dataOf({}));
  await rig.reconcile([{ ...data, state: 'open', data }], { reason: 'recorded', from: () => true });
  expect(await asked()).toEqual([]);
  before(500);
  await webhook('canceled');
  expect(await asked()).toEqual(['taxi cancellation awaited 470']);
});

test('a sink that is added to the operator asks nothing again, and can answer', async () => {
  await webhook('created');
  await rig.answer('bkg', 'taxi', 'confirmed');
  await load({ ...TAXI, to: [...TAXI.to, 'taxi2'] }, BUS);
  expect(await rig.reviseAll('reroute')).toHaveLength(1);
  expect(await asked()).toEqual(['taxi booking confirmed 570']);
  await rig.answer('bkg', 'taxi2', 'declined');
  expect(await asked()).toEqual(['taxi booking declined 570']);
});

test('an operator that is renamed can still answer, and one without confirmWithin need not', async () => {
  await webhook('created');
  await webhook('created', { id: 'other' });
  await load({ ...TAXI, name: 'cabs' }, BUS);
  expect(await rig.answer('bkg', 'taxi', 'confirmed')).toBe(true);
  await load({ ...TAXI, confirmWithin: undefined }, BUS);
  expect(await asked('other')).toEqual([]);
});

test('a restore has the answers and deadlines of its backup, and repeating the orders asks nothing again', async () => {
  for (const id of ['bkg', 'later', 'refused']) await webhook('created', { id });
  await rig.answer('bkg', 'taxi', 'confirmed');
  await rig.answer('refused', 'taxi', 'declined');
  await rig.backUp();
  await rig.answer('later', 'taxi', 'confirmed');
  before(500);
  await rig.restore();
  const expected = ['confirmed', 'overdue', 'declined'].map((status) => [`taxi booking ${status} 570`]);
  expect(await Promise.all(['bkg', 'later', 'refused'].map(asked))).toEqual(expected);
  before(499);
  expect(await rig.reviseAll('recovery')).toHaveLength(3);
  expect(await Promise.all(['bkg', 'later', 'refused'].map(asked))).toEqual(expected);
});
