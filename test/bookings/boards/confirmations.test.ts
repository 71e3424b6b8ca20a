// Two nodes on one Redis, with a mail server and a push receiver. Deadlines are tested in routing/holders/.

import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';
import { type SmtpServer, startSmtpServer } from '../../support/smtp-server.ts';
import { until } from '../../support/until.ts';
import { startWeiche, type Weiche } from '../../support/weiche.ts';
import { PUBLIC_URL, startConfirming, tokenOf } from './support.ts';

let redis: RedisServer;
let smtp: SmtpServer;
let push: Awaited<ReturnType<typeof startHttpReceiver>>;
let boards: Awaited<ReturnType<typeof startConfirming>>;
let second: Weiche | undefined;

beforeAll(async () => {
  [redis, smtp, push] = await Promise.all([startRedis(), startSmtpServer(), startHttpReceiver()]);
  boards = await startConfirming(smtp, { redis: redis.url }, push.url);
});
afterAll(async () => {
  await Promise.all([boards?.stop(), second?.dispose()]);
  await Promise.all([redis?.stop(), smtp?.stop(), push?.stop()]);
});

async function press(url: string, answer: string, states: string[] = []) {
  const body = new URLSearchParams([['answer', answer], ...states.map((state) => ['state', state])]);
  const response = await fetch(url, { method: 'POST', body });
  return `${response.status} ${await response.text()}`;
}

const traceOf = async (id: string) => (await boards.api.get(`/api/trace/${id}`)).body;
const statusesOf = async (id: string) =>
  (await traceOf(id)).bookings[0].confirmations.map(({ operator, of, status }) => `${operator} ${of} ${status}`);
const answersIn = async (id: string) =>
  (await traceOf(id)).events.flatMap(({ steps }) => steps.filter(({ operator }) => operator));
const unconfirmed = async () =>
  (await boards.api.get('/api/overview')).body.problems.find(({ code }) => code === 'booking_unconfirmed');
const alarmsAbout = (id: string) => boards.mailsTo('duty').filter(({ text }) => text.includes(id));

/** What the forms on a board's page name for these bookings. */
async function statesOn(board: string, ...ids: string[]) {
  const values = [...(await boards.textOf(board)).matchAll(/name="state" value="(.*?)"/g)];
  const states = new Set(values.map(([, value]) => value.replaceAll('&#34;', '"')));
  return [...states].filter((state) => ids.includes(JSON.parse(state)[1]));
}

describe('a link', () => {
  test('is in the mail and the push; opening it changes nothing, and a press counts once', async () => {
    await boards.ride('plain');
    const link = await boards.linkFor('plain');
    const { headers } = await until('the push', () => push.requests.find(({ body }) => body.includes('plain')));
    const [{ url }] = JSON.parse(Buffer.from(String(headers['x-actions']).split('?')[3], 'base64').toString());
    const pushed = url.replace(PUBLIC_URL, boards.weiche.url);
    expect(await (await fetch(pushed)).text()).toMatch(/plain.*Können wir nicht fahren/s);
    for (const method of ['HEAD', 'GET']) {
      const { status, headers } = await fetch(`${link}?answer=confirmed`, { method });
      expect([status, headers.get('cache-control')]).toEqual([200, 'private, no-store']);
    }
    expect(await press(link, 'perhaps')).toMatch(/^400 /);
    expect(await statusesOf('plain')).toEqual(['taxi booking awaited']);

    const presses = await Promise.all([press(link, 'confirmed'), press(link, 'confirmed')]);
    for (const page of [...presses, await press(link, 'confirmed')]) expect(page).toMatch(/^200 .*Übernommen am/s);
    expect(await answersIn('plain')).toEqual([
      { kind: 'confirmed', operator: 'taxi', via: 'taxi-mail', at: expect.any(String) },
    ]);
    expect(JSON.stringify(boards.weiche.logs)).not.toContain(link.split('.').at(-1));
  });

  test('that is forged takes no answer', async () => {
    await boards.ride('target');
    const [text, signature] = (await boards.linkFor('target')).split('/').at(-1).split('.');
    const fields = Buffer.from(text, 'base64url').toString();
    const otherSink = Buffer.from(fields.replace('taxi-mail', 'bus-mail')).toString('base64url');
    const otherSignature = (await boards.linkFor('plain')).split('.').at(-1);
    for (const token of [`${text}.${otherSignature}`, `${otherSink}.${signature}`, text, `${text}.`, '.', '%E0%A4%A']) {
      const url = `${boards.weiche.url}/confirm/${token}`;
      expect(await press(url, 'declined')).toMatch(/^404 .*Dieser Link gilt nicht/s);
      expect(await (await fetch(url)).text()).not.toContain('target');
    }
    expect(await answersIn('target')).toEqual([]);
  });

  test('does not confirm a later change or cancellation; each has its own', async () => {
    await boards.ride('changing');
    const first = await boards.linkFor('changing');
    await press(first, 'confirmed');
    await boards.ride('changing', { seats: 5 }, 'booking.changed');
    expect(await press(first, 'confirmed')).toMatch(/^410 .*inzwischen geändert/s);
    expect(await statusesOf('changing')).toEqual(['taxi change awaited']);

    const ofChange = await boards.linkFor('changing', 1);
    await boards.ride('changing', { seats: 5 }, 'booking.canceled');
    expect(await press(ofChange, 'confirmed')).toMatch(/^410 .*inzwischen storniert/s);
    const ofCancellation = await boards.linkFor('changing', 2);
    expect(await press(ofCancellation, 'declined')).toMatch(/^409 /);
    expect(await press(ofCancellation, 'confirmed')).toMatch(/^200 .*Zur Kenntnis genommen am/s);
    expect(await statusesOf('changing')).toEqual(['taxi cancellation confirmed']);
  });

  test('for a ride since handed over says so, and shows nothing of what became of it', async () => {
    await boards.ride('moving');
    const link = await boards.linkFor('moving');
    await boards.ride('moving', { transportMode: 'BUS', boardingStopId: 'markt' }, 'booking.changed');
    const refusal = await press(link, 'confirmed');
    expect(refusal).toMatch(/^410 .*Nicht mehr Ihre Buchung/s);
    const withdrawal = await press(await boards.linkFor('moving', 1), 'confirmed');
    expect([withdrawal.includes('Rathaus'), `${refusal}${withdrawal}`.includes('Markt')]).toEqual([true, false]);
    expect(await statusesOf('moving')).toEqual(['taxi withdrawal confirmed', 'bus booking awaited']);
    expect(await press(await boards.linkFor('moving', 0, 'bus'), 'confirmed')).toMatch(/^200 .*Accepted on/s);
  });

  test('of a sample can be tried, and raises no alarm', async () => {
    await boards.ride('test_link');
    expect(await press(await boards.linkFor('test_link'), 'declined')).toMatch(/^200 .*TEST.*Abgelehnt am/s);
    expect(await unconfirmed()).toBeUndefined();
  });

  test("is in no mail to a sink that is not the operator's own", async () => {
    await boards.ride('wheelchair', { wheelchairUsers: 1 });
    const mail = await until('the notice', () => alarmsAbout('wheelchair')[0]);
    expect(mail.raw).not.toContain(`${PUBLIC_URL}/confirm`);
  });
});

describe('a board', () => {
  test('confirms with one press all that it showed, and nothing that came or changed since', async () => {
    for (const id of ['shown', 'altered']) await boards.ride(id);
    const states = await statesOn('taxi', 'shown', 'altered');
    await boards.ride('unseen');
    await boards.ride('altered', { seats: 6 }, 'booking.changed');
    expect(await press(boards.urlOf('taxi'), 'confirmed', states)).toMatch(/^409 .*vorbei sind: altered</s);
    expect((await Promise.all(['shown', 'altered', 'unseen'].map(statusesOf))).flat()).toEqual([
      'taxi booking confirmed',
      'taxi change awaited',
      'taxi booking awaited',
    ]);
  });

  test("takes no answer by its readToken, by another operator's token or board, or from a broken form", async () => {
    const states = await statesOn('taxi', 'unseen');
    const readOnly = boards.urlOf('taxi', '', tokenOf('taxi calendar'));
    expect(await (await fetch(readOnly)).text()).not.toContain('<form');
    for (const [url, given, status] of [
      [readOnly, states, 403],
      [boards.urlOf('taxi', '', tokenOf('bus')), states, 404],
      [boards.urlOf('bus'), states, 409],
      [boards.urlOf('taxi'), ['["nowhere","nothing",1]'], 409],
      [boards.urlOf('taxi'), ['{'], 400],
      [boards.urlOf('taxi'), [], 400],
    ] as const) {
      expect((await press(url, 'declined', [...given])).slice(0, 3)).toBe(String(status));
    }
    expect(await answersIn('unseen')).toEqual([]);
  });
});

describe('the district', () => {
  test('hears of a declined ride at once, and assigning it ends the problem', async () => {
    expect(await unconfirmed()).toBeUndefined();
    await boards.ride('refused');
    expect(await press(await boards.linkFor('refused'), 'declined')).toMatch(/^200 .*Abgelehnt am/s);
    expect(await unconfirmed()).toMatchObject({ name: 'musterstadt', count: 1, ids: ['refused'] });
    const [status, trace] = await Promise.all([boards.weiche.cli('status'), boards.weiche.cli('trace', 'refused')]);
    expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('refused') });
    expect(trace.stdout).toMatch(/! Booking: Declined by taxi \(via taxi-mail\), .*weiche assign refused OPERATOR/);
    expect(trace.stdout).toMatch(/\d\d:\d\d +declined +Declined by taxi \(via taxi-mail\)/);
    const { text } = await until('the alarm', () => alarmsAbout('refused')[0]);
    for (const part of ['vom Betreiber abgelehnt', '07:40', 'taxi', 'weiche assign']) expect(text).toContain(part);

    await boards.assign('refused', 'bus');
    expect([await unconfirmed(), await statusesOf('refused')]).toEqual([undefined, ['bus booking awaited']]);
    await until('the all-clear', () => boards.mailsTo('duty').some(({ subject }) => /Keine Bestätigung/.test(subject)));
  });

  test('enters an answer that came by phone, and sees in the rides who gave it', async () => {
    await boards.ride('phoned');
    const [{ sequence }] = (await traceOf('phoned')).bookings[0].confirmations;
    await boards.assign('phoned', 'bus');
    const confirm = async (body: object) => (await boards.api.post('/api/bookings/phoned/confirm', body)).text;
    expect(await confirm({})).toContain('from taxi (the withdrawal) and bus (the booking). Name the operator.');
    expect(await confirm({ operator: 'taxi', sequence })).toContain('has just changed');
    expect((await boards.weiche.cli('confirm', 'phoned', 'bus')).stdout).toContain('the booking is confirmed for bus');
    expect(await confirm({ operator: 'bus' })).toContain('awaits no confirmation from bus');
    const { stdout } = await boards.weiche.cli('rides', 'tomorrow');
    expect(stdout).toMatch(/phoned .*Withdrawal: To be confirmed by taxi.*Confirmed by bus \(entered by hand\), \w/);
    expect(stdout).toMatch(/shown .*Booking: Confirmed by taxi \(via taxi\), \w/);
  });
});

describe('on several nodes', () => {
  const atSecond = (url: string) => url.replace(boards.weiche.url, second.url);

  test('a deadline outlives the node that set it, and is reported once', async () => {
    const operators = boards.config.operators.map((each) => ({ ...each, confirmWithin: '1s' }));
    const config = { ...boards.config, operators };
    const sharingFeeds = { ...config, dataDir: join(boards.weiche.dir, 'data') };
    [second] = await Promise.all([startWeiche(sharingFeeds), boards.weiche.reload(config)]);
    expect(await (await fetch(atSecond(boards.urlOf('taxi')))).text()).not.toContain('forgotten');
    await boards.ride('forgotten');
    const link = await boards.linkFor('forgotten');
    await boards.weiche.stop();
    expect(await (await fetch(atSecond(boards.urlOf('taxi')))).text()).toContain('forgotten');
    const { text } = await until('the alarm', () => alarmsAbout('forgotten')[0]);
    expect(text).toContain('Buchung nicht bestätigt');

    await boards.weiche.start();
    expect(await unconfirmed()).toMatchObject({ ids: ['forgotten'] });
    expect(await press(atSecond(link), 'confirmed')).toMatch(/^200 /);
    expect([await unconfirmed(), alarmsAbout('forgotten').length]).toEqual([undefined, 1]);
  });

  test('a backup has the board, the answers, the problems and the key of the links', async () => {
    await press(boards.urlOf('taxi'), 'declined', await statesOn('taxi', 'unseen'));
    const [link, csv] = [await boards.linkFor('target'), await boards.textOf('taxi', '.csv')];
    const file = join(boards.weiche.dir, 'weiche.backup');
    expect(await boards.weiche.cli('backup', file)).toMatchObject({ code: 0 });
    await Promise.all([boards.weiche.stop(), second.stop()]);
    await redis.call('FLUSHALL');
    expect((await boards.weiche.cli('restore', file)).stdout).toContain('ask the operators to answer again');
    await boards.weiche.start();

    expect(await boards.textOf('taxi', '.csv')).toBe(csv);
    expect(await unconfirmed()).toMatchObject({ ids: ['unseen'] });
    expect([await statusesOf('plain'), (await answersIn('plain')).length]).toEqual([['taxi booking confirmed'], 1]);
    expect(await press(link, 'confirmed')).toMatch(/^200 .*Übernommen am/s);
  });
});
