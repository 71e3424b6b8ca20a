import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventSchema } from '../../src/events/event.ts';
import { bookbaseBody, CUSTOMER, minute, rufbusleBody, SECRET, signature } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startSqsServer } from '../support/sqs-server.ts';
import { ARCHIVE, SOURCES, startWeiche, type Weiche } from '../support/weiche.ts';

const CRM_SECRET = `whsec_${Buffer.from('a secret of thirty-two bytes....').toString('base64')}`;

let weiche: Weiche;
let sqs, queue, smtp, crm;

beforeAll(async () => {
  [sqs, smtp, crm] = await Promise.all([startSqsServer(), startSmtpServer(), startHttpReceiver()]);
  queue = await sqs.createQueue('dispatch.fifo', { FifoQueue: 'true' });
  weiche = await startWeiche({
    sources: {
      ...SOURCES,
      rotating: { type: 'rufbusle', secret: ['whsec_old', SECRET] },
      unregistered: { type: 'rufbusle' },
    },
    sinks: {
      dispatch: { type: 'sqs', queueUrl: queue.url, endpoint: sqs.url, region: 'eu-central-1' },
      'duty-mail': { type: 'email', smtp: smtp.url, from: 'weiche@example.org', to: 'leitstelle@example.org' },
      crm: { type: 'http', url: crm.url, secret: CRM_SECRET, personalData: 'include' },
      archive: { ...ARCHIVE, overtaken: 'deliver' },
    },
    routes: [
      { name: 'bookings', events: 'booking.*', to: ['dispatch', 'archive'] },
      { name: 'all', to: 'archive' },
      {
        name: 'wheelchair',
        from: 'musterstadt',
        events: 'booking.*',
        when: 'data.wheelchairUsers > 0',
        to: 'duty-mail',
      },
      { name: 'crm', from: 'praxis', to: 'crm' },
    ],
  });
});

afterAll(async () => {
  await weiche.dispose();
  await Promise.all([sqs.stop(), smtp.stop(), crm.stop()]);
});

const queued = async (subject: string) => (await queue.events()).filter((event) => event.subject === subject);
const archived = (subject: string) => weiche.lines().filter((event) => event.subject === subject);
const typesOf = (events: any[]) => events.map(({ type }) => type);

/** Once a later event has come through, whatever was stored before it has too. */
async function flush() {
  const id = `bkg_flush${Math.random()}`;
  await weiche.post('musterstadt', rufbusleBody('booking.created', { id }));
  await expect.poll(async () => (await queued(id)).length + archived(id).length).toBe(2);
}

describe('delivery', () => {
  test("RufBusle's example reaches the queue as a superset of its body", async () => {
    const body = { ...rufbusleBody('booking.created', { platform: 'Ä3' }), attempt: 1, origin: 'gateway' };
    expect((await weiche.post('musterstadt', body)).status).toBe(202);
    await expect.poll(() => queued('bkg_5Rt8wY')).toHaveLength(1);
    const [message] = await queue.messages();
    expect(eventSchema.parse(JSON.parse(message.body))).toEqual({
      ...body,
      id: expect.stringMatching(/^evt_[0-9a-f]{24}$/),
      source: 'musterstadt',
      receivedAt: expect.any(String),
      origin: 'webhook',
      subject: 'bkg_5Rt8wY',
      state: 'open',
      sequence: expect.any(Number),
    });
    expect(message.messageAttributes).toMatchObject({
      type: { StringValue: 'booking.created' },
      source: { StringValue: 'musterstadt' },
    });
  });

  test("all of BookBase's events arrive in order, with the customer only where it is asked for", async () => {
    const types = ['created', 'confirmed', 'rescheduled', 'no_show', 'completed', 'cancelled'];
    const extra = { id: 'b-all', notes: CUSTOMER.name, previousStartAt: minute(99) };
    const bodies = types.map((type, index) => bookbaseBody(`booking.${type}`, extra, minute(index)));
    expect(await weiche.postAll('praxis', bodies)).toEqual(types.map(() => 202));
    await expect.poll(() => queued('b-all')).toHaveLength(6);
    await expect.poll(() => crm.requests).toHaveLength(6);

    const events = await queued('b-all');
    expect(events.map(({ type, state }) => `${type} ${state}`)).toEqual([
      'booking.created open',
      'booking.confirmed open',
      'booking.rescheduled open',
      'booking.noshow noshow',
      'booking.completed completed',
      'booking.canceled canceled',
    ]);
    for (const [index, event] of events.slice(1).entries())
      expect(event.sequence).toBeGreaterThan(events[index].sequence);
    const { customer: _customer, notes: _notes, ...impersonal } = bodies[0].data.booking;
    expect(events[0].data).toEqual({ booking: impersonal });
    const verified: any[] = crm.requests.map(({ body, headers }) => new Webhook(CRM_SECRET).verify(body, headers));
    expect(verified.map(({ data }) => data)).toEqual(bodies.map(({ data }) => data));
    expect(JSON.stringify([weiche.lines(), weiche.logs])).not.toContain('arkierung');
  });

  test('a route follows its booking: the cancellation reaches the mailbox though the condition no longer holds', async () => {
    await weiche.postAll('musterstadt', [
      rufbusleBody('booking.created', { id: 'bkg_wheel', wheelchairUsers: 1 }),
      rufbusleBody('booking.canceled', { id: 'bkg_wheel' }, minute(1)),
    ]);
    await expect.poll(() => smtp.mails).toHaveLength(2);
    expect(smtp.mails[0].subject).toMatch(/Rollstuhl/);
    expect(smtp.mails[1].subject).toMatch(/storn/i);
  });

  test('feed.updated and unknown types pass through, whatever their data', async () => {
    const bodies = [
      { type: 'feed.updated', occurredAt: minute(0) },
      { type: 'feed.updated', occurredAt: minute(0), data: { a: 1, b: [2] } },
      { type: 'feed.updated', occurredAt: minute(0), data: { b: [2], a: 1 } },
      { type: 'vehicle.delayed', occurredAt: minute(0), data: { id: 'veh_1' } },
    ];
    expect(await weiche.postAll('musterstadt', bodies)).toEqual([202, 202, 200, 202]);
    await expect.poll(() => weiche.lines().filter(({ subject }) => !subject)).toMatchObject(bodies.toSpliced(2, 1));
  });

  test('50 simultaneous copies give one message', async () => {
    const body = rufbusleBody('booking.created', { id: 'bkg_copies' });
    const answers = await Promise.all(Array.from({ length: 50 }, () => weiche.post('musterstadt', body)));
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(49).fill(200), 202]);
    await flush();
    // The file sink has no deduplication of its own that could hide a second delivery.
    expect(archived('bkg_copies')).toHaveLength(1);
    expect(await queued('bkg_copies')).toHaveLength(1);
  });

  test('sources do not share identities', async () => {
    const body = rufbusleBody('booking.created', { id: 'bkg_twice' });
    expect([(await weiche.post('musterstadt', body)).status, (await weiche.post('rotating', body)).status]).toEqual([
      202, 202,
    ]);
  });

  test('canceled followed by the older created leaves the queue on canceled', async () => {
    await weiche.postAll('musterstadt', [
      rufbusleBody('booking.canceled', { id: 'bkg_late' }, minute(5)),
      rufbusleBody('booking.created', { id: 'bkg_late' }),
    ]);
    await flush();
    expect(typesOf(await queued('bkg_late'))).toEqual(['booking.canceled']);
    const [canceled, created] = archived('bkg_late');
    expect(created).toMatchObject({ type: 'booking.created', overtaken: true });
    expect(created.sequence).toBeLessThan(canceled.sequence);
  });

  test('a late created of an open booking goes out with the newest data', async () => {
    const moved = bookbaseBody('booking.rescheduled', { id: 'b-moved', startAt: minute(9000) }, minute(5));
    await weiche.postAll('praxis', [moved, bookbaseBody('booking.created', { id: 'b-moved' })]);
    const atCrm = () => crm.events().filter(({ subject }) => subject === 'b-moved');
    await expect.poll(atCrm).toHaveLength(2);
    const [first, second] = atCrm();
    expect(second).toMatchObject({ type: 'booking.created', data: moved.data, sequence: first.sequence });
  });

  test('with SQS down, mail still flows, and the queue catches up in order', async () => {
    await sqs.stop();
    const mailsBefore = smtp.mails.length;
    const ids = ['bkg_down1', 'bkg_down2', 'bkg_down3'];
    for (const [index, type] of ['booking.created', 'booking.completed', 'booking.canceled'].entries()) {
      await weiche.postAll(
        'musterstadt',
        ids.map((id) => rufbusleBody(type, { id, wheelchairUsers: 1 }, minute(index))),
      );
    }
    await expect.poll(() => smtp.mails.length - mailsBefore).toBe(9);
    await expect.poll(() => weiche.logged('sink is down')).toMatchObject([{ sink: 'dispatch' }]);
    expect(await queued(ids[0])).toEqual([]);
    await sqs.start();
    for (const id of ids) {
      await expect
        .poll(async () => typesOf(await queued(id)))
        .toEqual(['booking.created', 'booking.completed', 'booking.canceled']);
    }
  });
});

describe('answers', () => {
  const body = JSON.stringify(rufbusleBody('booking.created', { id: 'bkg_refused' }));
  const now = () => Math.floor(Date.now() / 1000);
  const signed = (value: string) => ({ 'X-Rufbusle-Signature': value });

  test.each([
    ['no-signature', () => ({})],
    ['malformed-signature', () => signed('t=1,v1=abc')],
    ['wrong-secret', () => signed(signature(body, 'whsec_other'))],
    ['stale-timestamp', () => signed(signature(body, SECRET, now() - 400))],
  ])('%s gives 401, and one log line for a flood', async (cause, headers) => {
    for (let count = 0; count < 20; count++)
      expect((await weiche.post('musterstadt', body, headers())).status).toBe(401);
    await expect
      .poll(() => weiche.logs.filter((line) => line.cause === cause))
      .toMatchObject([{ source: 'musterstadt' }]);
  });

  test('the clock difference is named, and a timestamp from the future is refused too', async () => {
    expect(weiche.logged('stale timestamp')[0].msg).toMatch(/40\d s behind/);
    const response = await weiche.post('musterstadt', body, signed(signature(body, SECRET, now() + 400)));
    expect([response.status, (await response.json()).error]).toEqual([
      401,
      expect.stringMatching(/(39\d|400) s ahead/),
    ]);
  });

  test('any of several secrets will do, and so will a trailing slash', async () => {
    const old = JSON.stringify(rufbusleBody('booking.created', { id: 'bkg_old' }));
    expect((await weiche.post('rotating', old, signed(signature(old, 'whsec_old')))).status).toBe(202);
    expect((await weiche.post('rotating/', old)).status).toBe(200);
  });

  test('the signature covers the raw bytes', async () => {
    const spaced = `\ufeff${JSON.stringify(rufbusleBody('booking.created', { id: 'bkg_räw' }), null, '\t')}\r\n`;
    expect((await weiche.post('musterstadt', spaced)).status).toBe(202);
    await expect.poll(() => archived('bkg_räw')).toHaveLength(1);
  });

  test('ping, an unknown source, a large body and a source without a secret', async () => {
    expect((await weiche.post('praxis', { type: 'ping' })).status).toBe(200);
    expect((await weiche.post('constructor', body)).status).toBe(404);
    expect((await weiche.post('musterstadt', 'x'.repeat(1024 * 1024 + 1))).status).toBe(413);
    const response = await weiche.post('unregistered', body);
    expect([response.status, response.headers.get('retry-after')]).toEqual([503, '30']);
    expect(weiche.logs.some(({ msg }) => /unregistered.*secret/.test(msg))).toBe(true);
  });

  test.each([
    ['the body is not JSON', '{"type":'],
    ['the body is not UTF-8', Buffer.from([0x22, 0xff, 0x22])],
    ['nested deeper', `{"data":${'['.repeat(100_000)}${']'.repeat(100_000)}}`],
    ['occurredAt', JSON.stringify({ ...rufbusleBody(), occurredAt: 'yesterday' })],
  ])('a signed body that is no event is quarantined: %s', async (_cause, bytes) => {
    const response = await weiche.post('musterstadt', bytes);
    expect([response.status, await response.json()]).toEqual([202, { result: 'quarantined' }]);
  });

  test('health checks', async () => {
    for (const path of ['healthz', 'readyz']) expect((await fetch(`${weiche.url}/${path}`)).status).toBe(200);
  });
});

describe('commands', () => {
  test('send makes a sample that cannot pass for a ride', async () => {
    const mailsBefore = smtp.mails.length;
    const { code, stdout } = await weiche.cli('send', 'musterstadt', '--json');
    const { status, event, sinks } = JSON.parse(stdout);
    expect([code, status, sinks]).toEqual([0, 202, ['dispatch', 'archive', 'duty-mail']]);
    await expect
      .poll(() => queued(event.subject))
      .toMatchObject([{ test: true, data: { id: expect.stringMatching(/^test_/) } }]);
    await expect.poll(() => smtp.mails[mailsBefore]?.subject).toMatch(/TEST/);
  });

  test('explain names each route with its reason, shows the messages and sends nothing', async () => {
    const before = crm.requests.length;
    const { code, stdout } = await weiche.cli('explain', 'praxis', 'booking.cancelled');
    expect(code).toBe(0);
    expect(stdout).toMatch(/✓ crm +→ crm/);
    expect(stdout).toMatch(/✗ wheelchair +it does not take booking.canceled from praxis/);
    expect(stdout.split('── ').map((part) => part.includes('test@example.org'))).toEqual([false, false, false, true]);
    expect(crm.requests).toHaveLength(before);
  });

  test('wrong usage ends with 2 and names the nearest source', async () => {
    expect(await weiche.cli('send', 'musterstat')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"musterstadt"'),
    });
    expect((await weiche.cli('serve', '--role', 'boss')).code).toBe(2);
  });
});
