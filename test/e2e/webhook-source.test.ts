import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { adminClient, VIEWER_TOKEN } from '../support/admin-client.ts';
import { rufbusleBody, SECRET } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startSqsServer } from '../support/sqs-server.ts';
import { prepareWeiche, SOURCES, startWeiche, type Weiche } from '../support/weiche.ts';

const BIG = '820982911946154508';
const personalData = 'include';
let weiche: Weiche;
let sqs, queue, receiver, smtp;

beforeAll(async () => {
  [sqs, receiver, smtp] = await Promise.all([startSqsServer(), startHttpReceiver(), startSmtpServer()]);
  queue = await sqs.createQueue('orders.fifo');
  const http = (path: string, more = {}) => ({ type: 'http', url: `${receiver.url}/${path}`, personalData, ...more });
  weiche = await startWeiche({
    admin: { viewerToken: VIEWER_TOKEN },
    // The shortest of these limits sets how often alarms are checked.
    alarms: { signaturesFailingAfter: '1s' },
    sources: {
      musterstadt: SOURCES.musterstadt,
      shop: { type: 'webhook', preset: 'shopify', secret: SECRET },
      app: {
        type: 'webhook',
        secret: SECRET,
        signature: { header: 'X-Signature' },
        fields: { id: 'header.x-delivery', type: 'body.event', subject: 'body.order.id', occurredAt: 'body.sent_at' },
      },
    },
    sinks: {
      archive: { type: 'file', path: './events.jsonl', personalData },
      large: { type: 'file', path: './large.jsonl', personalData },
      rides: { type: 'file', path: './rides.jsonl' },
      alarms: { type: 'file', path: './alarms.jsonl' },
      queue: { type: 'sqs', queueUrl: queue.url, personalData },
      endpoint: http('plain'),
      ordered: http('ordered'),
      template: http('template', { body: '{"id":{{ data.id | json }},"says":"{{ summary }}"}' }),
      push: http('push', { format: 'ntfy', language: 'en' }),
      mail: { type: 'email', smtp: smtp.url, from: 'a@example.org', to: 'b@example.org', language: 'en', personalData },
    },
    operators: [{ name: 'bus', to: 'rides' }],
    routes: [
      { name: 'all', from: ['shop', 'app'], to: 'archive' },
      { name: 'paid', events: 'orders.paid', to: ['queue', 'endpoint', 'template', 'push', 'mail'] },
      { name: 'steps', from: 'app', events: 'step.*', to: 'ordered' },
      { name: 'large', from: 'app', events: 'sum', when: `data.total >= 100 || data.order.id == ${BIG}`, to: 'large' },
      { name: 'alarms', events: 'gateway.*', to: 'alarms' },
    ],
  });
});

afterAll(async () => {
  await weiche?.dispose();
  await Promise.all([sqs?.stop(), receiver?.stop(), smtp?.stop()]);
});

const hmac = (body: string) => createHmac('sha256', SECRET).update(body);

async function toApp(body: object | string, headers = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const response = await weiche.post('app', text, { 'x-signature': hmac(text).digest('hex'), ...headers });
  return ((await response.json()) as { result: string }).result;
}

const textOf = (file: string) => readFileSync(join(weiche.dir, file), 'utf8');
const sentTo = (path: string) => receiver.requests.filter((request) => request.path === `/${path}`);
const archived = (subject: string) => weiche.lines().filter((event) => event.subject === subject);

test('every kind of sink gets the body as it was sent, or in words', async () => {
  const body = `{\r\n\t"id": ${BIG},\n "total_price": 1.50, "gift": "🚌", "note": "<b>a\\u00e4\\/</b>"\n}\n`;
  const response = await weiche.post('shop', body, {
    'x-shopify-hmac-sha256': hmac(body).digest('base64'),
    'x-shopify-topic': 'orders/paid',
    'x-shopify-shop-domain': 'example.myshopify.com',
  });
  expect(response.status).toBe(202);

  const asSent = `"data":${body.replace(/[\r\n]/g, '')}}`;
  await expect.poll(() => archived(BIG)).toHaveLength(1);
  expect(textOf('events.jsonl')).toContain(asSent);
  expect(archived(BIG)[0]).toMatchObject({ generic: true, headers: { 'x-shopify-shop-domain': expect.any(String) } });
  await expect.poll(async () => (await queue.messages())[0]?.body).toContain(asSent.replace('🚌', '\\ud83d\\ude8c'));
  await expect.poll(() => sentTo('plain')[0]?.body).toContain(asSent);

  const title = `shop: orders.paid ${BIG}`;
  await expect.poll(() => sentTo('template')[0]?.body).toBe(`{"id":${BIG},"says":"${title}"}`);
  await expect.poll(() => sentTo('push')[0]?.body).toContain(`id: ${BIG}`);
  await expect.poll(() => smtp.mails).toMatchObject([{ subject: title, text: expect.stringContaining('<b>aä/</b>') }]);
  expect(smtp.mails[0].html).not.toContain('<b>aä');
  expect(smtp.mails[0].text).not.toMatch(/booking|ride/i);
});

test('a captured request is no new event under another id in an unsigned header', async () => {
  const body = { event: 'order.placed', order: { id: 'captured' } };
  expect(await toApp(body, { 'x-delivery': '1' })).toBe('stored');
  expect(await toApp(body, { 'x-delivery': '2' })).toBe('duplicate');
  expect(await toApp({ ...body, event: 'order.paid' }, { 'x-delivery': '1' })).toBe('stored');
});

test("a subject's events keep the order of their arrival, whatever their times, while other subjects pass", async () => {
  const subjectsSent = () => sentTo('ordered').map(({ body }) => JSON.parse(body).subject);
  let isRefusing = true;
  const taken: string[] = [];
  receiver.answer(({ path, body }) => {
    if (path !== '/ordered') return { status: 200 };
    const { subject, type } = JSON.parse(body);
    if (subject === 'slow' && isRefusing) return { status: 500 };
    taken.push(`${subject} ${type}`);
    return { status: 200 };
  });
  for (const step of [1, 2, 3]) await toApp({ event: `step.${step}`, order: { id: 'slow' }, sent_at: 1.8e9 - step });
  await expect.poll(subjectsSent).toContain('slow');
  await toApp({ event: 'step.1', order: { id: 'quick' } });
  await expect.poll(() => taken).toEqual(['quick step.1']);
  isRefusing = false;
  await adminClient(weiche).post('/api/sinks/ordered/resume');
  await expect.poll(() => taken).toEqual(['quick step.1', 'slow step.1', 'slow step.2', 'slow step.3']);
  expect(archived('slow').filter(({ overtaken, state, sequence }) => overtaken || state || sequence)).toEqual([]);
});

test('a condition reads the body, and one that cannot raises an alarm that quotes none of it', async () => {
  await toApp({ event: 'sum', total: 99.5, order: { id: 1 } });
  await toApp({ event: 'sum', total: 100, order: { id: 2 } });
  await toApp('{"event":"sum","total":0,"order":{"id":820982911946154509}}');
  await toApp(`{"event":"sum","total":0,"order":{"id":${BIG}}}`);
  await toApp({ event: 'sum', total: 'Erika', order: { id: 3 } });
  await expect.poll(() => weiche.lines('large.jsonl').map(({ subject }) => subject)).toEqual(['2', BIG]);
  expect(await toApp({ name: 'Erika' })).toBe('quarantined');

  const alarms = () => weiche.lines('alarms.jsonl').map(({ type }) => type);
  await expect.poll(alarms).toEqual(expect.arrayContaining(['gateway.condition_failed', 'gateway.quarantined']));
  expect(textOf('alarms.jsonl')).toContain('no type at body.event');
  expect(textOf('alarms.jsonl')).not.toContain('Erika');
});

test("a type that is named like a booking's or an alarm's makes it neither", async () => {
  const types = ['booking.canceled', 'booking.created', 'gateway.sink_down'];
  for (const event of types) expect(await toApp({ event, order: { id: 'namesake' } })).toBe('stored');
  await expect.poll(() => archived('namesake').map(({ type }) => type)).toEqual(types);
  expect(archived('namesake').filter(({ state, operator }) => state || operator)).toEqual([]);
  const { body: trace } = await adminClient(weiche).get('/api/trace/namesake');
  expect(trace).toMatchObject({
    bookings: [],
    events: types.map(() => ({ generic: true, deliveries: [{ sink: 'archive' }] })),
  });
  expect(weiche.lines('rides.jsonl')).toEqual([]);

  const assign = () => adminClient(weiche).post('/api/bookings/namesake/assign', { operator: 'bus' });
  expect((await assign()).text).toContain('is no booking, but a subject of the webhook source app');
  await weiche.post('musterstadt', rufbusleBody('booking.created', { id: 'namesake' }));
  expect((await assign()).status).toBe(200);
});

test('the body is hidden from viewers and logs, is replayed, and is reached by an erasure', async () => {
  const [admin, viewer] = [adminClient(weiche), adminClient(weiche, VIEWER_TOKEN)];
  await toApp({ event: 'order.placed', order: { id: 'anna-1' }, mail: 'Anna@example.org', street: 'Lindenweg' });
  await toApp({ event: 'order.shipped', order: { id: 'anna-1' }, street: 'Lindenweg' });
  await toApp({ event: 'newsletter', mail: 'anna@example.org', street: 'Lindenweg' });
  await toApp('Lindenweg, anna@example.org');
  await expect.poll(() => weiche.lines().filter(({ data }) => data.street)).toHaveLength(3);

  const found = async (query: string) => (await viewer.get(`/api/events?${query}`)).body.events;
  expect(await found('search=anna-1')).toMatchObject([{ type: 'order.shipped' }, { type: 'order.placed' }]);
  expect(await found('source=app&type=news*')).toMatchObject([{ type: 'newsletter' }]);
  const ids = (await found('source=app&limit=4')).map(({ id }) => id);
  for (const path of ['overview', 'events', ...ids.flatMap((id) => [`events/${id}`, `trace/${id}`])]) {
    for (const client of [viewer, admin]) {
      expect(await client.get(`/api/${path}`)).toMatchObject({
        status: 200,
        text: expect.not.stringMatching('Linden'),
      });
    }
  }
  expect((await viewer.post(`/api/events/${ids[1]}/reveal`)).status).toBe(403);
  const revealed = () => Promise.all(ids.map(async (id) => (await admin.post(`/api/events/${id}/reveal`)).text));
  expect(await revealed()).toEqual(ids.map(() => expect.stringContaining('Lindenweg')));
  expect(JSON.stringify(weiche.logs)).not.toContain('Lindenweg');

  expect(await weiche.cli('replay', '--booking', 'anna-1', '--sink', 'archive')).toMatchObject({ code: 0 });
  await expect
    .poll(() => archived('anna-1').slice(2))
    .toMatchObject(['order.placed', 'order.shipped'].map((type) => ({ type, replay: true, data: { event: type } })));

  const { body: report } = await admin.post('/api/erase', { email: 'anna@example.org' });
  expect(report).toMatchObject({ events: 4, erased: 4, sinks: [{ sink: 'archive', received: 3 }] });
  expect((await revealed()).join()).not.toMatch(/Lindenweg|example\.org/);
});

test('a restore does not hold such events back, as it does bookings', async () => {
  await adminClient(weiche).post('/api/sinks/large/pause');
  await toApp({ event: 'sum', total: 500, order: { id: 'restored' } });
  expect(await weiche.cli('backup', 'now.backup')).toMatchObject({ code: 0 });
  const other = await prepareWeiche({ sinks: { large: { type: 'file', path: './large.jsonl', personalData } } });
  onTestFinished(other.dispose);
  const restored = await other.cli('restore', join(weiche.dir, 'now.backup'));
  expect(restored).toMatchObject({ code: 0, stdout: expect.not.stringContaining('held') });
  await adminClient(weiche).post('/api/sinks/large/resume');
});

test('`send` signs a sample of any type, or a file', async () => {
  writeFileSync(join(weiche.dir, 'refund.json'), `{"id": 5, "order_id": ${BIG}1}`);
  const [sample, file] = await Promise.all([
    weiche.cli('send', 'app', 'sum', '--set', 'data.total=250', '--set', 'order.id=made-up'),
    weiche.cli('send', 'shop', 'refunds/create', '--file', 'refund.json'),
  ]);
  expect(sample.stdout).toMatch(/^202 stored: sum of subject made-up .*large/s);
  expect(file.stdout).toContain(`202 stored: refunds.create of subject ${BIG}1`);
  await expect.poll(() => weiche.lines('large.jsonl').at(-1)).toMatchObject({ subject: 'made-up', test: true });
  await expect.poll(() => archived(`${BIG}1`)).toEqual([expect.not.objectContaining({ test: true })]);
});

test('what still waits for a sink that no longer gets personal data becomes a dead letter, not an empty event', async () => {
  const admin = adminClient(weiche);
  await admin.post('/api/sinks/large/pause');
  await toApp({ event: 'sum', total: 500, order: { id: 'left' } });
  await weiche.reload({ sinks: { large: { type: 'file', path: './large.jsonl' } } });
  await admin.post('/api/sinks/large/resume');
  await expect
    .poll(async () => (await admin.get('/api/events?state=dead')).body.events)
    .toMatchObject([{ subject: 'left' }]);
  expect(textOf('large.jsonl')).not.toContain('"left"');
});
