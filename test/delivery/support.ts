import { Redis } from 'ioredis';
import { pino } from 'pino';
import { afterAll, beforeAll } from 'vitest';
import { Drain } from '../../src/delivery/drain.ts';
import { ReplayRun } from '../../src/delivery/replay/replay-run.ts';
import { SinkLog } from '../../src/delivery/sink-log.ts';
import { setPaused } from '../../src/store/outbox/sink-states.ts';
import { Store } from '../../src/store/store.ts';
import { type RedisServer, startRedis } from '../support/redis-server.ts';

/** Runs a Redis for the test file. The function that it returns gives an empty store each time. */
export function storesOnOneRedis(): () => Store {
  let server: RedisServer;
  let redis: Redis;
  let count = 0;
  beforeAll(async () => {
    server = await startRedis({ config: ['appendfsync no'] });
    redis = new Redis(server.url);
  });
  afterAll(async () => {
    redis.disconnect();
    await server.stop();
  });
  return () => new Store(redis, `run${count++}`);
}

/** One drain, after time has passed: the breaker's cooldown is over and all retries are due. `answer` gives a status. */
export async function drainOnce({ store, committer }: any, name: string, answer: (event: any) => string) {
  const retries = store.key('retries', name);
  await setPaused(store, name, false);
  for (const key of await store.redis.zrange(retries, '0', '-1')) await store.redis.zadd(retries, 0, key);
  const send = async (events) => events.map((event) => ({ status: answer(event), reason: '' }));
  const sink: any = { batchSize: 2, concurrency: 2, format: ({ event }) => event, send };
  const settings: any = { personalData: 'include' };
  await new Drain({
    name,
    settings,
    sink,
    store,
    committer,
    redis: { isReplicated: () => false },
    log: new SinkLog(pino({ level: 'silent' }), name),
    lingerMs: 0,
  }).run();
}

export async function replayAll(parts: any, walks: AsyncIterable<any>[]) {
  const run = new ReplayRun(parts);
  await run.takeAll(walks);
  return run.tallies;
}
