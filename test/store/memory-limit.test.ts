import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { localDate } from '../../src/events/calendar.ts';
import { inEnglish } from '../../src/events/wording/reasons.ts';
import { readinessProbe } from '../../src/intake/readiness.ts';
import { MemoryBudget } from '../../src/store/memory-budget.ts';
import { Store } from '../../src/store/store.ts';
import { adminClient } from '../support/admin-client.ts';
import { bookbaseBody, minute, rufbusleBody } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startRedis } from '../support/redis-server.ts';
import { ARCHIVE, startWeiche } from '../support/weiche.ts';

async function setUp(config: object, redisConfig: string[] = []) {
  const [redis, crm] = await Promise.all([startRedis({ config: redisConfig }), startHttpReceiver()]);
  const sinks = { archive: ARCHIVE, crm: { type: 'http', url: crm.url, personalData: 'include' } };
  const weiche = await startWeiche({ redis: redis.url, sinks, ...config });
  onTestFinished(async () => {
    await weiche.dispose();
    await Promise.all([redis.stop(), crm.stop()]);
  });
  return { redis, crm, weiche };
}

const created = (id: string, data = {}) => rufbusleBody('booking.created', { id, ...data });

test('under steady traffic and a short retention, the store comes back to the same size', async () => {
  const { redis, crm, weiche } = await setUp({ retention: '1s', reportRetention: '1s' });
  crm.answer(() => ({ status: crm.requests.length % 50 === 7 ? 500 : 200 }));
  const own = async () => (await redis.call('KEYS', '*')).filter((key) => !/:(jobs|minutes|notes):/.test(key)).sort();
  const afterRounds: { keys: string[]; bytes: number }[] = [];
  for (let round = 0; round < 3; round++) {
    const post = async (_, index: number) => {
      const id = `${round}-${index}`;
      await weiche.postAll('musterstadt', [
        created(id),
        created(id),
        rufbusleBody('booking.canceled', { id }, minute(1)),
      ]);
      await weiche.postAll('praxis', [bookbaseBody('booking.created', { id, startAt: minute(0) }), { unreadable: id }]);
    };
    await Promise.all(Array.from({ length: 60 }, post));
    await expect
      .poll(async () => (await own()).filter((key) => /:(e|b|j|p|tag|tags|rides|lane):/.test(key)))
      .toEqual([]);
    const keys = await own();
    const sizes = await Promise.all(keys.map((key) => redis.call('MEMORY', 'USAGE', key)));
    afterRounds.push({ keys, bytes: sizes.reduce((sum, size) => sum + size, 0) });
  }
  expect(new Set(weiche.lines().map(({ id }) => id)).size).toBe(3 * 60 * 3);
  expect(afterRounds[2].keys).toEqual(afterRounds[0].keys);
  expect(afterRounds[2].bytes).toBeLessThan(afterRounds[0].bytes + 1000);
});

test("retention leaves alone what waits, with its personal data, and a coming ride's state", async () => {
  const { redis, crm, weiche } = await setUp({ retention: '300ms' });
  const rideDate = localDate(Date.now(), 40);
  await weiche.postAll('musterstadt', [rufbusleBody('booking.canceled', { id: 'ahead', rideDate }, minute(1))]);
  await expect.poll(() => crm.requests).toHaveLength(1);
  await weiche.cli('pause', 'crm');
  const waiting = bookbaseBody('booking.created', { startAt: minute(0) });
  await weiche.postAll('praxis', [waiting, { unreadable: true }]);
  await expect.poll(() => redis.call('XLEN', '{weiche}:log')).toBe(2);

  expect(await weiche.postAll('musterstadt', [created('ahead', { rideDate })])).toEqual([202]);
  await weiche.cli('resume', 'crm');
  await expect.poll(() => crm.events().slice(1)).toMatchObject([{ data: waiting.data }]);
  await expect.poll(() => redis.call('XLEN', '{weiche}:log')).toBe(1);
  expect(weiche.lines().map(({ type }) => type)).toEqual(['booking.canceled', 'booking.created']);
});

test('near its limit the store sheds delivered history; full of undelivered events it answers 503, drains and comes back', async () => {
  const { crm, weiche } = await setUp({}, ['maxmemory 16mb', 'maxmemory-policy noeviction']);
  const large = (id: string) => created(id, { rideDate: localDate(Date.now(), 2), padding: 'x'.repeat(300_000) });
  for (let index = 0; index < 80; index++)
    expect((await weiche.post('musterstadt', large(`shed${index}`))).status).toBe(202);
  expect((await weiche.post('musterstadt', large('shed0'))).status).toBe(200);
  await expect.poll(() => crm.requests.length).toBe(80);

  await weiche.cli('pause', 'crm');
  let accepted = 0;
  while (accepted < 80 && (await weiche.post('musterstadt', large(`full${accepted}`))).status === 202) accepted += 1;
  expect(accepted).toBeGreaterThan(25);
  await expect
    .poll(() => weiche.logs.filter(({ cause }) => cause === 'store-full'))
    .toMatchObject([{ msg: expect.stringMatching(/full of undelivered events \(\d+\)$/) }]);

  await weiche.cli('resume', 'crm');
  await expect.poll(() => crm.requests.length).toBe(80 + accepted);
  await expect.poll(async () => (await weiche.post('musterstadt', large('back'))).status).toBe(202);
});

test('a store full of delivered, coming rides says so, and still takes their changes and cancellations', async () => {
  const redis = await startRedis();
  const usedBytes = Number(/used_memory:(\d+)/.exec(await redis.call('INFO', 'memory'))?.[1]);
  const weiche = await startWeiche({ redis: { url: redis.url, memory: `${usedBytes + 3_000_000}B` } });
  onTestFinished(async () => {
    await weiche.dispose();
    await redis.stop();
  });
  const ride = { rideDate: localDate(Date.now(), 2), padding: 'x'.repeat(1200) };
  const post = (type: string, id: string, at = 0) =>
    weiche.post('musterstadt', rufbusleBody(type, { id, ...ride }, minute(at)));
  let serial = 0;
  const book = () => post('booking.created', `ride${serial++}`);
  const fill = async () => {
    while (serial < 5000 && (await Promise.all(Array.from({ length: 20 }, book))).every(({ ok }) => ok));
    return (await book()).json();
  };
  await expect.poll(fill).toEqual({ error: expect.stringMatching(/^the store is full of coming bookings \(\d+\)$/) });

  expect((await fetch(`${weiche.url}/readyz`)).status).toBe(200);
  const { verdict, problems } = (await adminClient(weiche).get('/api/overview')).body;
  expect(verdict).toBe('failing');
  expect(problems).toMatchObject([{ code: 'store_nearly_full', reason: expect.stringContaining('the store is full') }]);
  expect((await post('booking.created', 'ride0', 1)).status).toBe(202);
  expect((await post('booking.canceled', 'ride1', 1)).status).toBe(202);
  expect((await post('booking.canceled', 'ride1', 1)).status).toBe(200);
  await expect.poll(() => weiche.lines().filter(({ state }) => state === 'canceled')).toHaveLength(1);
});

test.each([
  [0.89, [true, true, true]],
  [0.91, [false, true, true]],
  [0.94, [false, false, true]],
  [0.97, [false, false, false]],
])('at %s of its limit, the store has room for new events, changes and ends: %j', async (share, expected) => {
  const redis = await startRedis();
  const client = new Redis(redis.url);
  onTestFinished(() => {
    client.disconnect();
    return redis.stop();
  });
  const measure = async () => ({ usedBytes: share * 1e9, limitBytes: 1e9 });
  const budget = new MemoryBudget(
    new Store(client, 'weiche'),
    measure,
    () => 1000,
    async () => {},
    pino({ level: 'silent' }),
  );
  await budget.check();
  const urgencies = ['new', 'change', 'end'] as const;
  expect(await Promise.all(urgencies.map((urgency) => budget.whenRoom(urgency, 5000)))).toEqual(expected);
  const committer = { barrier: async () => {} } as any;
  expect(await readinessProbe(committer, budget)()).toBe(expected[2] ? undefined : 'the store is full');
  if (!expected[0]) expect(inEnglish(budget.whyFull)).toContain('other data in Redis');
});
