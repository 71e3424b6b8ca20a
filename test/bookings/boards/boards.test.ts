import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { firstState } from '../../../src/bookings/reconcile/state.ts';
import { escapeHtml } from '../../../src/platform/html.ts';
import { CUSTOMER } from '../../support/bodies.ts';
import { HOSTILE_TEXT, NON_ASCII_TEXT } from '../../support/events.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { type Boards, calendarEvents, day, startBoards, tokenOf } from './support.ts';

let redis: RedisServer;
let boards: Boards;

beforeAll(async () => {
  redis = await startRedis();
  boards = await startBoards({ redis: redis.url });
});
afterAll(async () => {
  await boards?.stop();
  await redis?.stop();
});

const german = (date: string) => date.split('-').reverse().join('.');
/** Whether the page, the calendar and the CSV file have this text. */
const having = async (board: string, text: string) => (await boards.allOf(board)).map((all) => all.includes(text));
const [ALL, NONE] = [
  [true, true, true],
  [false, false, false],
];

describe('what a board shows', () => {
  test('its own bookings, at once, and no others', async () => {
    expect(await having('taxi', 'own_')).toEqual(NONE);
    await boards.ride('own_taxi', { wheelchairUsers: 1 });
    await boards.ride('own_bus', { transportMode: 'BUS' });
    expect([await having('taxi', 'own_taxi'), await having('taxi', 'own_bus')]).toEqual([ALL, NONE]);
    expect([await having('bus', 'own_taxi'), await having('bus', 'own_bus')]).toEqual([NONE, ALL]);
    expect(await having('taxi', 'test_')).toEqual(NONE);
    expect(await boards.rowOf('taxi', 'own_taxi')).toEqual({
      ...{ Datum: german(day(1)), Zeit: '07:40', Status: 'Offen', Linie: 'R7', Fahrt: 't1' },
      ...{ Einstieg: 'Rathaus', Ausstieg: 'Bahnhof', Plätze: '2', Rollstühle: '1', Verkehrsmittel: 'TAXI' },
      ...{ Buchung: 'own_taxi', Quelle: 'musterstadt', Betreiber: 'taxi' },
    });
    expect(await boards.eventOf('taxi', 'own_taxi')).toMatchObject({
      summary: '1 Rollstuhl, Rathaus → Bahnhof, 2 Plätze',
      location: 'Rathaus',
      status: 'CONFIRMED',
    });
  });

  test('a withdrawn ride stays as the board last had it, whatever becomes of it', async () => {
    await boards.ride('moved', { seats: 3 });
    const before = await boards.eventOf('taxi', 'moved');
    const elsewhere = { transportMode: 'BUS', seats: 7, boardingStopId: 'markt', rideDate: day(3) };
    await boards.ride('moved', elsewhere, 'booking.changed');
    expect(await boards.rowOf('bus', 'moved')).toMatchObject({ Status: 'Open', Seats: '7', From: 'Markt' });
    const page = await boards.textOf('taxi');
    await boards.ride('moved', elsewhere, 'booking.canceled');

    expect(await boards.rowOf('bus', 'moved')).toMatchObject({ Status: 'Canceled' });
    expect(await boards.rowOf('taxi', 'moved')).toMatchObject({
      ...{ Status: 'Nicht mehr Ihre Fahrt', Datum: german(day(1)), Plätze: '3', Einstieg: 'Rathaus' },
      ...{ Verkehrsmittel: 'TAXI', Betreiber: 'taxi' },
    });
    const after = await boards.eventOf('taxi', 'moved');
    expect(after).toMatchObject({ uid: before.uid, start: before.start, status: 'CANCELLED' });
    expect(after.uid).not.toBe((await boards.eventOf('bus', 'moved')).uid);
    const listOf = (html: string) => /<main.*<\/main>/s.exec(html)[0];
    expect(listOf(await boards.textOf('taxi'))).toBe(listOf(page));
  });

  test('a calendar event keeps its UID, and its SEQUENCE rises within 32 bits, through quick changes', async () => {
    const seen = [];
    for (const step of [
      () => boards.ride('busy'),
      () => boards.ride('busy', { seats: 4 }, 'booking.changed'),
      () => boards.assign('busy', 'bus'),
      () => boards.assign('busy', 'taxi'),
      () => boards.ride('busy', {}, 'booking.canceled'),
    ]) {
      await step();
      seen.push(await boards.eventOf('taxi', 'busy'));
    }
    expect(seen.map(({ status }) => status)).toEqual(['CONFIRMED', 'CONFIRMED', 'CANCELLED', 'CONFIRMED', 'CANCELLED']);
    expect(new Set(seen.map(({ uid }) => uid)).size).toBe(1);
    for (const [index, { sequence }] of seen.entries()) {
      expect(sequence).toBeGreaterThan(seen[index - 1]?.sequence ?? 0);
      expect(sequence).toBeLessThan(2 ** 31);
    }
  });

  // In 2098 the clocks change on 30 March and 26 October.
  test.each([
    ['2098-03-29', '2098-03-29T06:40:00Z'],
    ['2098-03-30', '2098-03-30T05:40:00Z'],
    ['2098-10-25', '2098-10-25T05:40:00Z'],
    ['2098-10-26', '2098-10-26T06:40:00Z'],
  ])('the 07:40 of %s leaves at %s', async (rideDate, start) => {
    await boards.ride(`on_${rideDate}`, { rideDate });
    expect(await boards.eventOf('taxi', `on_${rideDate}`)).toMatchObject({ start });
    expect(await boards.rowOf('taxi', `on_${rideDate}`)).toMatchObject({ Datum: german(rideDate), Zeit: '07:40' });
  });

  test('an appointment keeps its length through the hour that comes twice', async () => {
    await boards.appointment('twice', { startAt: '2098-10-26T02:45:00+02:00', endAt: '2098-10-26T02:15:00+01:00' });
    expect(await boards.eventOf('room', 'twice')).toMatchObject({
      start: '2098-10-26T00:45:00Z',
      end: '2098-10-26T01:15:00Z',
    });
  });

  test('an appointment that is moved to a time without a zone has that time in all three', async () => {
    await boards.appointment('local');
    const times = { startAt: '2098-07-01T09:00:00', endAt: '2098-07-01T09:45:00' };
    await boards.appointment('local', times, 'booking.rescheduled');
    expect(await boards.rowOf('room', 'local')).toMatchObject({ Datum: '01.07.2098', Zeit: '09:00–09:45' });
    expect(await boards.eventOf('room', 'local')).toMatchObject({
      start: '2098-07-01T07:00:00Z',
      end: '2098-07-01T07:45:00Z',
    });
  });

  test('counts that were sent as text are the same on the board, the ride list and the report', async () => {
    await boards.ride('as_text', { seats: '3', wheelchairUsers: '1' });
    expect(await boards.eventOf('taxi', 'as_text')).toMatchObject({ summary: expect.stringMatching(/^1 Rollstuhl/) });
    const counted = expect.objectContaining({ id: 'as_text', seats: 3, wheelchairUsers: 1 });
    const { lists } = (await boards.api.get(`/api/rides?date=${day(1)}`)).body;
    expect(lists[0].trips.flatMap(({ bookings }) => bookings)).toContainEqual(counted);
    expect((await boards.api.get(`/api/reports/${day(1).slice(0, 7)}`)).body.rides).toContainEqual(counted);
  });

  test('a pickup after midnight is on the next day, and a ride without a time fills its day', async () => {
    await boards.ride('late', { tripId: 'night', boardingStopId: 'markt' });
    await boards.ride('timeless', { tripId: 'unknown' });
    expect(await boards.rowOf('taxi', 'late')).toMatchObject({ Datum: german(day(2)), Zeit: '00:05' });
    expect(await boards.eventOf('taxi', 'timeless')).toMatchObject({ start: day(1), end: day(2) });
  });

  test('the page begins today, and the files a week ago', async () => {
    await boards.ride('days_ago_2', { rideDate: day(-2) });
    await boards.ride('days_ago_8', { rideDate: day(-8) });
    expect([await having('taxi', 'days_ago_2'), await having('taxi', 'days_ago_8')]).toEqual([
      [false, true, true],
      NONE,
    ]);
  });

  test('a booking without a date is a dead letter, since nobody would see it', async () => {
    await boards.ride('dateless', { rideDate: 'soon' });
    await expect.poll(async () => (await boards.api.get('/api/trace/dateless')).text).toContain('no readable date');
  });

  test("the sender's text stays text", async () => {
    const name = '=cmd();<img src=x>,"\\\r\nEND:VEVENT\r\nBEGIN:VEVENT';
    await boards.appointment('odd', { service: { id: 's', name } });
    const line = name.replaceAll('\r\n', ' ');
    expect(await boards.textOf('room')).not.toContain('<img');
    expect(await boards.eventOf('room', 'odd')).toMatchObject({ summary: line });
    expect(await boards.rowOf('room', 'odd')).toMatchObject({ Leistung: `'${line}` });
    const lines = (await boards.textOf('room', '.ics')).split('\r\n');
    expect(lines.filter((each) => Buffer.byteLength(each) > 75)).toEqual([]);
  });

  test.each([
    ['hostile', HOSTILE_TEXT],
    ['non-ASCII', NON_ASCII_TEXT],
  ])('%s text arrives as text in all three', async (id, boardingStopId) => {
    await boards.ride(id, { boardingStopId });
    const line = boardingStopId.replace(/\s+/g, ' ').trim();
    expect(await boards.textOf('taxi')).toContain(escapeHtml(line));
    expect([(await boards.eventOf('taxi', id)).location, (await boards.rowOf('taxi', id)).Einstieg]).toEqual([
      line,
      line,
    ]);
  });

  test('a board that is added later is filled by reroute', async () => {
    await boards.ride('earlier');
    const { sinks, operators } = boards.config;
    await boards.weiche.reload({
      ...boards.config,
      sinks: { ...sinks, added: { type: 'board', token: tokenOf('added') } },
      operators: [{ ...operators[0], to: ['taxi', 'added'] }, operators[1]],
    });
    expect(await having('added', 'earlier')).toEqual(NONE);
    expect(await boards.weiche.cli('reroute')).toMatchObject({ code: 0 });
    expect([await having('added', 'earlier'), await having('taxi', 'earlier')]).toEqual([ALL, ALL]);
  });
});

describe('after a restore', () => {
  const NOTICE = 'können hier fehlen';
  const keyOf = async (name: string) => (await redis.call('KEYS', '*}:meta'))[0].replace(/meta$/, name);
  const restoredAt = async (time: number) => redis.call('SET', await keyOf('recovered'), time);
  afterEach(async () => redis.call('DEL', await keyOf('recovered'), await keyOf('notes:reconciliation')));

  test('the page says that it may lack news, until its sources are reconciled or a week has passed', async () => {
    expect(await boards.textOf('taxi')).not.toContain(NOTICE);
    await restoredAt(Date.now() - 8 * 86_400_000);
    expect(await boards.textOf('room')).not.toContain(NOTICE);
    await restoredAt(Date.now());
    expect(await boards.textOf('taxi')).toContain(NOTICE);
    const state = JSON.stringify({ ...firstState(Date.now()), allComparedAt: Date.now() });
    await redis.call('HSET', await keyOf('notes:reconciliation'), 'musterstadt', state);
    expect(await boards.textOf('taxi')).not.toContain(NOTICE);
    expect(await boards.textOf('room')).toContain(NOTICE);
  });

  test("a board that may have had another's ride shows its cancellation, but not that it was driven", async () => {
    await boards.ride('driven');
    await boards.ride('called_off');
    await restoredAt(Date.now());
    await boards.ride('driven', {}, 'booking.completed');
    await boards.ride('called_off', {}, 'booking.canceled');
    expect([await having('taxi', 'driven'), await having('bus', 'called_off')]).toEqual([ALL, ALL]);
    expect(await having('bus', 'driven')).toEqual(NONE);
  });
});

describe('customers', () => {
  test('appear only with personalData: include, until they are erased', async () => {
    await boards.appointment('visit');
    expect([await having('desk', CUSTOMER.email), await having('room', CUSTOMER.email)]).toEqual([ALL, NONE]);
    expect(await boards.rowOf('desk', 'visit')).toMatchObject({ Name: CUSTOMER.name, Referenz: 'BB-7K3D9Q' });
    expect((await boards.api.post('/api/erase', { email: CUSTOMER.email })).status).toBe(200);
    expect([await having('desk', CUSTOMER.email), await having('desk', CUSTOMER.name)]).toEqual([NONE, NONE]);
    expect(await boards.rowOf('desk', 'visit')).toMatchObject({ Leistung: 'Erstberatung', Name: '' });
  });

  test('expire, even while a waiting delivery keeps them in the store', async () => {
    const sinks = { ...boards.config.sinks, crm: { type: 'file', path: './crm.jsonl', personalData: 'include' } };
    const routes = [...boards.config.routes, { name: 'crm', from: 'praxis', events: 'booking.*', to: 'crm' }];
    await boards.weiche.reload({ ...boards.config, sinks, routes });
    expect((await boards.api.post('/api/sinks/crm/pause')).status).toBe(200);
    await boards.appointment('expiring');
    expect(await having('desk', CUSTOMER.name)).toEqual(ALL);
    await boards.weiche.reload({ ...boards.config, sinks, routes, personalDataRetention: '1ms' });
    expect([await having('desk', CUSTOMER.name), await having('room', 'BB-7K3D9Q')]).toEqual([NONE, ALL]);
    expect(await boards.rowOf('room', 'expiring')).toBeDefined();
  });
});

test('a board cannot be paused, since it would go on showing new bookings', async () => {
  const { status, body } = await boards.api.post('/api/sinks/room/pause');
  expect([status, body.error]).toEqual([409, expect.stringContaining('replace its token')]);
});

describe('tokens', () => {
  const statusOf = async (url: string) => (await fetch(url)).status;
  const ENDINGS = ['', '.ics', '.csv'];

  test('no answer may be cached or indexed, or names the token in a header', async () => {
    for (const url of [...ENDINGS.map((ending) => boards.urlOf('taxi', ending)), boards.urlOf('taxi', '', 'wrong')]) {
      const headers = Object.fromEntries((await fetch(url)).headers);
      expect(headers).toMatchObject({
        'cache-control': 'private, no-store',
        'referrer-policy': 'no-referrer',
        'x-robots-tag': expect.stringContaining('noindex'),
      });
      expect(JSON.stringify(headers)).not.toContain(tokenOf('taxi'));
    }
  });

  test('an unchanged board is not sent again', async () => {
    const url = boards.urlOf('taxi');
    const headers = { 'if-none-match': (await fetch(url)).headers.get('etag') };
    expect((await fetch(url, { headers })).status).toBe(304);
    await boards.ride('news');
    expect((await fetch(url, { headers })).status).toBe(200);
  });

  test('the readToken opens all three, and neither token shows the other', async () => {
    const readToken = tokenOf('taxi calendar');
    for (const ending of ENDINGS) {
      const text = await (await fetch(boards.urlOf('taxi', ending, readToken))).text();
      expect([text.includes('own_taxi'), text.includes(tokenOf('taxi'))]).toEqual([true, false]);
    }
    expect(await having('taxi', readToken)).toEqual(NONE);
  });

  test('while rotating both tokens work, and afterwards only the new one', async () => {
    const withTokens = (...token: string[]) =>
      boards.weiche.reload({ ...boards.config, sinks: { ...boards.config.sinks, bus: { type: 'board', token } } });
    const statuses = () => Promise.all(['bus', 'new'].map((name) => statusOf(boards.urlOf('bus', '', tokenOf(name)))));
    await withTokens(tokenOf('new'), tokenOf('bus'));
    expect(await statuses()).toEqual([200, 200]);
    await withTokens(tokenOf('new'));
    expect(await statuses()).toEqual([404, 200]);
    await boards.weiche.reload(boards.config);
  });

  test("a wrong token, another operator's and an unknown board get the same answer", async () => {
    const answers = new Set<string>();
    for (const url of [
      ...ENDINGS.map((ending) => boards.urlOf('taxi', ending, tokenOf('bus'))),
      boards.urlOf('taxi', '', tokenOf('taxi').slice(0, -1)),
      boards.urlOf('taxi', '', ADMIN_TOKEN),
      boards.urlOf('taxi', '', '%E0%A4%A'),
      boards.urlOf(tokenOf('taxi'), '', ''),
      boards.urlOf('timetable', '', tokenOf('taxi')),
    ]) {
      const answer = await fetch(url);
      answers.add(`${answer.status} ${await answer.text()}`);
    }
    expect([...answers]).toEqual([expect.stringMatching(/^404 .*Diese Adresse gilt nicht/s)]);
  });

  test('guesses are throttled, and the operator at the same address is not', async () => {
    const guess = (count: number) => fetch(boards.urlOf('taxi', '', tokenOf(`guess ${count}`)));
    for (let count = 0; count < 10; count++) await guess(count);
    const { status, headers } = await guess(10);
    expect([status, Number(headers.get('retry-after')) > 0]).toEqual([429, true]);
    expect(await statusOf(boards.urlOf('taxi'))).toBe(200);
    expect(boards.weiche.logged('wrong board token')).toContainEqual(expect.objectContaining({ sink: 'taxi' }));
  });

  test('no token reaches the log, the metrics, the admin API or the store', async () => {
    const socket = connect(Number(new URL(boards.weiche.url).port), '127.0.0.1');
    socket.write(`GET /boards/taxi/${tokenOf('taxi')} HTTP/1.1\r\nHost: weiche\r\n\r\nnot http\r\n\r\n`);
    await once(socket.resume(), 'close');
    await fetch(boards.urlOf('taxi'), { method: 'PUT' });
    await expect.poll(() => boards.weiche.logged('a request failed')).not.toEqual([]);

    const answers = await Promise.all(['/metrics', '/api/overview', '/api/refusals'].map(boards.api.get));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    const keys = await redis.call('KEYS', '*');
    const all = JSON.stringify([boards.weiche.logs, answers.map(({ text }) => text), keys]);
    for (const token of ['taxi', 'taxi calendar', 'bus', 'guess 0'].map(tokenOf)) {
      expect(all).not.toContain(token.slice(0, 12));
      expect(all).not.toContain([...Buffer.from(token)].join());
    }
  });
});

test('without Redis a board is unavailable, never empty', async () => {
  expect(calendarEvents(await boards.textOf('taxi', '.ics')).length).toBeGreaterThan(0);
  await redis.stop();
  const answers = await Promise.all(['', '.ics', '.csv'].map((ending) => fetch(boards.urlOf('taxi', ending))));
  expect(answers.map(({ status }) => status)).toEqual([503, 503, 503]);
});
