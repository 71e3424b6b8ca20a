// To the store, a clock that is set back by an hour looks as if all its times had moved an hour ahead.

import { once } from 'node:events';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { RateLimiter } from '../../src/delivery/rate-limiter.ts';
import { readApiWaits } from '../../src/intake/api-for.ts';
import { HOUR_MS } from '../../src/platform/time-units.ts';
import { Committer } from '../../src/store/committer.ts';
import { Documents } from '../../src/store/documents.ts';
import { encodeEvent } from '../../src/store/events/stored-event.ts';
import { liveNodes } from '../../src/store/monitoring/nodes.ts';
import { sampleWaiting } from '../../src/store/outbox/queued-deliveries.ts';
import { dueSinks, readSinkStates, tryNow } from '../../src/store/outbox/sink-states.ts';
import { Store } from '../../src/store/store.ts';
import { endWaitsFromTheFuture } from '../../src/store/task-times.ts';
import { LOCK_MS } from '../../src/store/tasks.ts';
import { isFetchDue, isMaintenanceDue } from '../../src/timetable/feeds/due.ts';
import { FeedRecords } from '../../src/timetable/feeds/records.ts';
import { drainOnce } from '../delivery/support.ts';
import { type RedisServer, startRedis } from '../support/redis-server.ts';

let server: RedisServer;
let stores = 0;
beforeAll(async () => {
  server = await startRedis({ config: ['appendfsync no'] });
});
afterAll(() => server.stop());

async function open() {
  const redis = new Redis(server.url, { maxRetriesPerRequest: null });
  onTestFinished(() => redis.disconnect());
  await once(redis, 'ready');
  const store = new Store(redis, `run${++stores}`);
  const committer = new Committer(store, async () => {}, pino({ level: 'silent' }));
  function enqueue(id: string) {
    const stored = encodeEvent({ event: { id, receivedAt: new Date().toISOString() } as any });
    const deliveries = [{ sink: 'out', ref: { eventId: id, orderingKey: `town:${id}` } }];
    return committer.submit({ decide: () => ({ event: { id, stored, tags: [] }, deliveries }) });
  }
  return { redis, store, committer, enqueue };
}

test.each(['down', 'retry'])('the wait after a sink has answered "%s" ends', async (status) => {
  const { redis, store, committer, enqueue } = await open();
  await enqueue('evt_1');
  await drainOnce({ store, committer }, 'out', () => status);
  expect((await dueSinks(store)).toTryNow).toEqual([]);

  await redis.hincrby(store.key('sink', 'out'), 'waitsFrom', HOUR_MS);
  if (status === 'down') await redis.hincrby(store.key('sink', 'out'), 'notBefore', HOUR_MS);
  else await redis.zincrby(store.key('retries', 'out'), HOUR_MS, 'town:evt_1');
  expect(await dueSinks(store)).toMatchObject({ toDrain: [], toTryNow: ['out'] });
  await tryNow(store, 'out');
  expect(await dueSinks(store)).toMatchObject({ toDrain: ['out'], toTryNow: [] });
});

test('a delivery that waits still grows old', async () => {
  const { redis, store, enqueue } = await open();
  await redis.hset(store.key('meta'), 'queued', (Date.now() + HOUR_MS) * 1000);
  await enqueue('evt_1');
  const queuedBy = Date.now() + 1;
  await expect.poll(() => Date.now() > queuedBy + 5).toBe(true);
  await enqueue('evt_2');
  expect((await readSinkStates(store)).get('out')?.oldestWaitingAt).toBeLessThanOrEqual(queuedBy);
  expect(await sampleWaiting(store, 'out', queuedBy, 5)).toMatchObject([{ eventId: 'evt_1' }]);
});

test("a dead worker's lock ends, and a timer comes", async () => {
  const { redis, store } = await open();
  const options = { connection: redis, prefix: store.key('jobs') };
  const queue = new Queue('work', options);
  const worker = new Worker('work', null, { ...options, lockDuration: HOUR_MS });
  onTestFinished(() => worker.close(true));
  const held = await queue.add('held', {});
  await worker.getNextJob('token');
  await redis.set(queue.toKey('stalled-check'), 1, 'PX', HOUR_MS);
  const early = await queue.add('early', {}, { timestamp: Date.now() + HOUR_MS, delay: 1000 });
  const right = await queue.add('right', {}, { delay: HOUR_MS });

  await endWaitsFromTheFuture(queue, store);
  for (const key of [`${held.id}:lock`, 'stalled-check']) {
    expect(await redis.pttl(queue.toKey(key))).toBeLessThanOrEqual(LOCK_MS);
  }
  expect([await early.getState(), await right.getState()]).toEqual(['waiting', 'delayed']);
});

test('a node that has died does not count as running', async () => {
  const { store } = await open();
  await new Documents(store, 'nodes').write('dead', { roles: ['worker'], seenAt: Date.now() + HOUR_MS });
  expect(await liveNodes(store)).toEqual([]);
});

test('a rate limit holds a sink back for one period', () => {
  const limiter = new RateLimiter({ max: 1, per: 1000 }, [[HOUR_MS, 1]]);
  expect([limiter.allowance(0), limiter.allowance(1000)]).toEqual([0, 1]);
});

test('a feed that is wanted is fetched, and no other', () => {
  const isDue = (recorded: object) => isFetchDue(recorded, { offer: {} } as any, 0);
  const lastFetch = { startedAt: HOUR_MS };
  expect(isDue({ lastFetch, fetch: { retryAt: HOUR_MS + 1000 } })).toBe(true);
  expect(isDue({ lastFetch: { startedAt: -1 }, wish: { id: 'a', dueAt: HOUR_MS } })).toBe(true);
  expect(isDue({ lastFetch })).toBe(false);
});

test("a feed's maintenance is tried again", async () => {
  const { store } = await open();
  const isDueAfterFailureAt = async (failedAt: number) => {
    await new Documents(store, 'feed:timetable').write('upkeep', { failedAt, retryAt: failedAt + 45_000 });
    return isMaintenanceDue({} as any, await new FeedRecords(store, 'timetable').read(), Date.now());
  };
  expect([await isDueAfterFailureAt(Date.now()), await isDueAfterFailureAt(Date.now() + HOUR_MS)]).toEqual([
    false,
    true,
  ]);
});

test('a wait for the API that nobody renews is over', async () => {
  const { store } = await open();
  await new Documents(store, 'api-waits').write('town/stops', { source: 'town', seenAt: Date.now() + HOUR_MS });
  expect(await readApiWaits(store)).toEqual([]);
});
