import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkBackup, restore } from '../../../src/admin/backup/restore.ts';
import { placeHolds } from '../../../src/bookings/restore-holds.ts';
import { RideLists } from '../../../src/bookings/ride-lists/ride-lists.ts';
import { localTime } from '../../../src/events/calendar.ts';
import { BASE, errorsOf, warningsOf } from '../../gateway/config/load.ts';
import { startSmtpServer } from '../../support/smtp-server.ts';
import { IS_TAXI, idsIn, rowsIn, startTowns, TOMORROW } from './towns.ts';

// It has just passed, so the latest list is that of tomorrow.
const at = localTime(Date.now()).toFormat('HH:mm');
const QUIET = { webhook: false };
const taxi = { name: 'Taxi Müller: Nord', when: IS_TAXI, to: 'taxi-queue', rideList: { at, to: 'taxi-list' } };
const bus = { name: 'bus', to: 'bus-queue', rideList: { at, to: 'bus-list' } };
const TAXI = { transportMode: 'TAXI', tripId: 'trp_R7_0740', seats: 1, wheelchairUsers: 0 };
const BUS = { ...TAXI, transportMode: 'BUS' };

test('an operator gets one reconciled list over its towns, once', async ({ onTestFinished }) => {
  const smtp = await startSmtpServer();
  onTestFinished(smtp.stop);
  const towns = await startTowns({
    operators: [{ ...taxi, rideList: [taxi.rideList, { at, to: 'mail' }] }, bus],
    routes: [{ name: 'town lists', events: 'rides.listed', to: 'others' }],
    sinks: { mail: { type: 'email', smtp: smtp.url, from: 'weiche@example.org', to: 'taxi@example.org' } },
  });
  const { altdorf, neustadt, listsAt } = towns;
  await towns.start();
  altdorf.book({ id: 'by-hand', ...BUS });
  altdorf.book({ id: 'bus', ...BUS });
  altdorf.book({ id: 'off', ...TAXI });
  await towns.settled();
  await towns.assign('by-hand', taxi.name);
  await towns.parts().intake.revise('altdorf', 'by-hand', { cause: 'doubt', doubts: { trip: 'open' } });
  altdorf.cancel('off', QUIET);
  neustadt.book({ id: 'missed', ...TAXI }, QUIET);
  await towns.fire();
  await expect
    .poll(() => [listsAt('taxi-list').length, listsAt('bus-list').length, smtp.mails.length])
    .toEqual([1, 1, 1]);

  expect(idsIn(listsAt('bus-list')[0])).toEqual(['bus']);
  const [list] = listsAt('taxi-list');
  expect(list).toMatchObject({ source: 'gateway', operator: taxi.name });
  expect(list.data).toMatchObject({ from: TOMORROW, reconciliation: 'fresh', totals: { bookings: 2 } });
  expect(list.data.trips).toMatchObject([
    { source: 'altdorf', bookings: [{ id: 'by-hand', operator: taxi.name, inDoubt: true }] },
    { source: 'neustadt', bookings: [{ id: 'missed' }] },
  ]);
  const [{ subject, text, html, attachments }] = smtp.mails;
  expect(subject).toMatch(/^Fahrtenliste Taxi Müller: Nord .*: 2 Buchungen, 2 Plätze, 1 fraglich$/);
  for (const part of [text, html]) expect(part).toMatch(/altdorf · .*fraglich:.*by-hand.*neustadt · .*missed/is);
  expect(String(attachments[0].content)).toMatch(
    /Quelle;Betreiber;Status\r\n.*by-hand;altdorf;Taxi Müller: Nord;Fraglich\r\n/,
  );

  // The schedule fires again, and then the sources are asked again, which shows that the list has been dealt with.
  const { store } = towns.parts();
  const runs = async () => (await towns.parts().reconciler.status('altdorf'))?.lastRun?.startedAt;
  const before = await runs();
  await towns.fire();
  await expect.poll(runs).not.toBe(before);
  await expect.poll(() => store.redis.keys(store.key('documents', 'reconciliation:[la][iw]*'))).toEqual([]);
  await towns.settled();
  expect([listsAt('taxi-list').length, listsAt('others').length]).toEqual([1, 0]);
});

test('a list that was left due is sent after the start, and names the town that failed', async () => {
  const towns = await startTowns({ operators: [taxi, bus] });
  await towns.start();
  towns.neustadt.book({ id: 'known', ...TAXI });
  await towns.settled();
  await towns.stop();
  towns.altdorf.book({ id: 'meanwhile', ...TAXI }, QUIET);
  towns.neustadt.api.faults.refuse = 'NOT_ENTITLED';
  const { store, reconciler } = towns.parts();
  const key = reconciler.schedules.find(({ key }) => key.includes('Taxi'))?.key as string;
  const dueAt = Date.now();
  await store.redis.hset(
    store.key('documents', 'reconciliation:lists:gateway'),
    key,
    JSON.stringify({ dueAt, date: TOMORROW }),
  );
  // This answer is from before the outage.
  await store.redis.hset(
    store.key('documents', 'reconciliation:awaited:neustadt'),
    key,
    JSON.stringify({ dueAt, outcome: 'fresh' }),
  );
  await towns.start();
  await expect.poll(() => towns.listsAt('taxi-list').map(idsIn)).toEqual([['known', 'meanwhile']]);
  expect(towns.listsAt('taxi-list')[0].data).toMatchObject({
    reconciliation: 'failed',
    sources: { altdorf: 'fresh', neustadt: 'failed' },
  });
});

test.each([
  ['is renamed, and has no sink of its own', [{ ...bus, name: 'old' }], [bus]],
  [
    'no longer takes the town',
    [bus],
    [
      { ...bus, from: 'neustadt' },
      { name: 'other', to: 'other' },
    ],
  ],
])('an operator keeps its rides on its list when it %s', async (_, before, after) => {
  const towns = await startTowns({ operators: before });
  await towns.start();
  towns.altdorf.book({ id: 'held' });
  await towns.settled();
  await towns.start({ operators: after });
  await towns.fire();
  await expect.poll(() => towns.listsAt('bus-list').map(rowsIn)).toMatchObject([[{ id: 'held', operator: 'bus' }]]);
});

test("after a restore, an operator's waiting list is held until its towns are reconciled", async () => {
  const towns = await startTowns({ operators: [taxi, bus] });
  await towns.start();
  await towns.stop();
  const { store, rules } = towns.parts();
  const due = { dueAt: Date.now(), date: TOMORROW };
  await new RideLists(towns.parts()).sendOperators(rules.operators[0], ['taxi-list'], due, {
    altdorf: 'fresh',
    neustadt: 'off',
  });
  const holds = await placeHolds(store, '+inf');
  expect(holds.get('taxi-list')?.sources).toEqual(['altdorf', 'neustadt']);
});

test('a list whose time came after the backup is sent after the restore, and an earlier one is not', async () => {
  const minutesAgo = (minutes: number) => Date.now() - minutes * 60_000;
  const listAt = (minutes: number, to: string) => ({ at: localTime(minutesAgo(minutes)).toFormat('HH:mm'), to });
  const operators = [
    { ...taxi, rideList: listAt(20, 'taxi-list') },
    { ...bus, rideList: listAt(60, 'bus-list') },
  ];
  const towns = await startTowns({ operators });
  await towns.start();
  await towns.stop();
  const { store } = towns.parts();
  const path = join(towns.weiche.dir, 'weiche.backup');
  await towns.weiche.cli('backup', path);
  const backup = await checkBackup(await open(path), path);
  backup.header.startedAt = new Date(minutesAgo(40)).toISOString();
  await restore(store, backup, { dataDir: towns.weiche.dir, retention: 86_400_000, replacesFeeds: false });
  await backup.file.close();
  await towns.start();
  await expect.poll(() => towns.listsAt('taxi-list')).toMatchObject([{ data: { reconciliation: 'fresh' } }]);
  await expect.poll(() => store.redis.keys(store.key('documents', 'reconciliation:[lg][ia][sp]*'))).toEqual([]);
  await towns.settled();
  expect(towns.listsAt('bus-list')).toEqual([]);
});

test("check knows a list's sink", async () => {
  const file = (...operators: string[]) =>
    `${BASE}operators:\n${operators.map((keys) => `  - { ${keys} }\n`).join('')}`;
  const listTo = (sink: string) => `name: a, to: dispatch, rideList: { at: "18:00", to: ${sink} }`;
  expect(await warningsOf(file(listTo('archive')))).toEqual([]);
  expect(await errorsOf(file(listTo('archiv')))).toEqual([
    expect.stringMatching(/^9: .*unknown sink "archiv".*"archive"/),
  ]);
  expect(await errorsOf(file('name: a, to: dispatch, rideList: { at: "18:00" }'))).toEqual([
    expect.stringContaining('to'),
  ]);
  expect(await warningsOf(file(`${listTo('archive')}, from: praxis`, 'name: b, to: archive'))).toEqual([
    expect.stringContaining('its list is always empty'),
    expect.stringContaining('belongs to the operator "b"'),
  ]);
});
