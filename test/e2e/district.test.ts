// config/district.yaml as it is shipped, with a simulated RufBusle for each town and real SMTP, SQS and ntfy servers.

import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Simulator } from '../../src/cli/simulator/simulator.ts';
import { localDate } from '../../src/events/calendar.ts';
import { calendarEvents, tokenOf } from '../bookings/boards/support.ts';
import { startNtfy } from '../support/servers/ntfy.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startSqsServer } from '../support/sqs-server.ts';
import { until } from '../support/until.ts';
import { prepareWeiche } from '../support/weiche.ts';

const { listen: _, ...district } = parse(readFileSync('config/district.yaml', 'utf8'), { merge: true });
const towns: Record<string, Simulator> = {};
let weiche, smtp, sqs, queue, ntfy, bookedBefore;

const mailsTo = (address: string, id: string) =>
  smtp.mails.filter(({ recipients, text }) => recipients.includes(address) && text.includes(id));
const subjectsAtTaxi = (id: string) => mailsTo('dispo@taxi.example', id).map(({ subject }) => subject);
const atBus = async (id: string) => (await queue.events()).filter(({ subject }) => subject === id);

beforeAll(async () => {
  [smtp, sqs, ntfy] = await Promise.all([startSmtpServer(), startSqsServer(), startNtfy()]);
  queue = await sqs.createQueue('kreisbus.fifo');
  const env = { SMTP_URL: smtp.url, BUS_QUEUE_URL: queue.url, PUSH_URL: `${ntfy.url}/duty` };
  Object.assign(env, { TAXI_BOARD_TOKEN: tokenOf('board'), TAXI_CALENDAR_TOKEN: tokenOf('calendar') });
  for (const [seed, name] of Object.keys(district.sources).entries()) {
    const secret = `whsec_${name}`;
    towns[name] = await Simulator.start({ seed, key: `key-${name}`, webhooks: { secret } });
    const variables = { SECRET: secret, API_URL: towns[name].api.url, API_KEY: towns[name].key };
    for (const [suffix, value] of Object.entries(variables)) env[`${name.toUpperCase()}_${suffix}`] = value;
  }
  bookedBefore = towns.altdorf.book({ tripId: 'trp_R7_0940', wheelchairUsers: 0 }, { webhook: false }).id;
  weiche = await prepareWeiche(district, { env });
  for (const [name, town] of Object.entries(towns)) town.webhooks.settings.url = `${weiche.url}/hooks/${name}`;
  await weiche.start();
  await until('each town is reconciled', () => weiche.logged('reconciled').length >= 3);
});

afterAll(async () => {
  await weiche?.dispose();
  await Promise.all([smtp?.stop(), sqs?.stop(), ...Object.values(towns).map((town) => town.close())]);
});

test('it loads without a warning', () => {
  expect(weiche.logged('warning')).toEqual([]);
});

test("the manual's operators and routes are the district's", () => {
  const examples = [...readFileSync('docs/routing.md', 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)];
  const shown = examples
    .map(([, yaml]) => parse(yaml))
    .flatMap(({ operators = [], routes = [] }) => [...operators, ...routes]);
  expect(shown.length).toBeGreaterThan(4);
  expect([...district.operators, ...district.routes]).toEqual(expect.arrayContaining(shown));
});

test('each ride reaches its operator, and a wheelchair the duty desk too', async () => {
  const byLine = towns.altdorf.book({ tripId: 'trp_R7_0740', wheelchairUsers: 0 }).id;
  const byMode = towns.neustadt.book({ tripId: 'not in the timetable', transportMode: 'TAXI', wheelchairUsers: 0 }).id;
  const otherTown = towns.bergheim.book({ tripId: 'trp_R7_0740', wheelchairUsers: 1 }).id;
  await expect.poll(() => atBus(otherTown)).toMatchObject([{ type: 'booking.created', operator: 'kreisbus' }]);
  await expect.poll(() => [byLine, byMode].map((id) => subjectsAtTaxi(id).length)).toEqual([1, 1]);
  await expect.poll(() => mailsTo('bereitschaft@kreis.example', otherTown).length).toBeGreaterThan(0);
  expect([await atBus(byLine), await atBus(byMode), subjectsAtTaxi(otherTown)]).toEqual([[], [], []]);
  expect(subjectsAtTaxi(byLine)[0]).toMatch(/ \d\d:\d\d altdorf, /);
  expect(subjectsAtTaxi(byMode)[0]).toContain(' neustadt, ');
});

test("explain gives a sample of a line that trip's stops and time, and names the condition that holds", async () => {
  const { stdout } = await weiche.cli('explain', 'altdorf', '--set', 'ride.line=R7');
  expect(stdout).toMatch(/^Ride: .* 07:40 Rathaus → Bahnhof, /m);
  expect(stdout).toMatch(/✓ wheelchair .*: when is true: data.wheelchairUsers > 0\n/);
});

test("a ride for today is pushed to the duty desk, in its mail's words", async () => {
  const { id } = towns.bergheim.book({ tripId: 'without a time', rideDate: localDate(Date.now()), wheelchairUsers: 0 });
  const push = await until('the push', async () =>
    (await ntfy.messages('duty')).find((each) => each.message.includes(id)),
  );
  expect(push).toMatchObject({
    title: expect.stringMatching(/^Kurzfristig, Neue Buchung: .* bergheim, /),
    priority: 5,
  });
  await expect.poll(() => mailsTo('bereitschaft@kreis.example', id)).toMatchObject([{ subject: push.title }]);
});

test('the taxi firm confirms a ride by its link, and sees a new time on its board and in its calendar', async () => {
  const { altdorf } = towns;
  const read = async (address: string) => (await fetch(`${weiche.url}/boards/taxi-board/${address}`)).text();
  const onBoard = async (id: string) =>
    (await read(tokenOf('board'))).split('<li ').findLast((item) => item.includes(id));
  expect(await onBoard(bookedBefore)).toMatch(/09:\d\d/);
  expect(await onBoard(bookedBefore)).not.toContain('<form');

  const { id } = altdorf.book({ tripId: 'trp_R7_1340', wheelchairUsers: 0 });
  const { text } = await until('the order', () => mailsTo('dispo@taxi.example', id)[0]);
  const [, path] = /https:\/\/weiche\.kreis\.example(\/confirm\/\S+)/.exec(text);
  expect(await (await fetch(weiche.url + path)).text()).toContain('<p class="headline">altdorf, ');
  await fetch(weiche.url + path, { method: 'POST', body: new URLSearchParams({ answer: 'confirmed' }) });
  expect(await onBoard(id)).toContain('badge good">Übernommen');

  const inCalendar = async () =>
    calendarEvents(await read(`${tokenOf('calendar')}.ics`)).find(({ description }) => description.includes(id));
  const before = await inCalendar();
  altdorf.updateFeed(({ trips }) => {
    for (const trip of trips) if (trip.id === 'trp_R7_1340') trip.startsAt += 60;
  });
  await expect.poll(() => onBoard(id)).toMatch(/Geändert.*Noch unbestätigt.*Abfahrt: 14:(\d\d) \(bisher 13:\1\)/s);
  const after = await inCalendar();
  expect([after.uid, after.sequence > before.sequence]).toEqual([before.uid, true]);
  expect(Date.parse(after.start) - Date.parse(before.start)).toBe(3_600_000);
});

test('a line that changes hands takes its ride along, and the cancellation follows it', async () => {
  const { neustadt } = towns;
  const { id } = neustadt.book({ tripId: 'trp_R8_0815', wheelchairUsers: 0 });
  await expect.poll(() => subjectsAtTaxi(id)).toHaveLength(1);
  neustadt.updateFeed(({ lines, trips }) => {
    lines.push({ name: 'R9', title: 'Oberdorf – Kreisklinik', transportMode: 'BUS' });
    for (const trip of trips) if (trip.id === 'trp_R8_0815') trip.line = 'R9';
  });
  await expect.poll(() => atBus(id)).toMatchObject([{ type: 'booking.created', ride: { line: 'R9' } }]);
  await expect.poll(() => subjectsAtTaxi(id)[1]).toMatch(/Nicht mehr Ihre Fahrt/);

  neustadt.cancel(id);
  await expect.poll(() => atBus(id)).toMatchObject([{ state: 'open' }, { state: 'canceled' }]);
  await expect
    .poll(() => weiche.lines('data/events.jsonl').filter(({ subject }) => subject === id))
    .toMatchObject([
      { type: 'booking.created', operator: 'taxi' },
      { type: 'booking.changed', operator: 'kreisbus', previous: { 'ride.line': 'R8', operator: 'taxi' } },
      { type: 'booking.canceled', operator: 'kreisbus' },
    ]);
  expect(subjectsAtTaxi(id)).toHaveLength(2);
});

test('a trip that the timetable lacks goes to the bus with an alarm, and to the taxi once it is known', async () => {
  const { altdorf } = towns;
  const { id } = altdorf.book({
    tripId: 'trp_R7_0840',
    transportMode: 'BUS',
    boardingStopId: 'stp_rathaus',
    alightingStopId: 'stp_markt',
  });
  await expect.poll(() => atBus(id)).toHaveLength(1);
  await expect
    .poll(() =>
      mailsTo('bereitschaft@kreis.example', id)
        .map(({ text }) => text)
        .join(),
    )
    .toContain('weiche assign');
  altdorf.updateFeed(({ trips }) => trips.push({ ...trips[0], id: 'trp_R7_0840', startsAt: 8 * 60 + 40 }));
  await expect
    .poll(async () => (await atBus(id))[1])
    .toMatchObject({ state: 'canceled', withdrawn: true, operator: 'kreisbus' });
  await expect.poll(() => subjectsAtTaxi(id)).toEqual([expect.stringContaining('08:40')]);
});
