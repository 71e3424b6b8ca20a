import { expect, onTestFinished, test } from 'vitest';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startRedis } from '../support/redis-server.ts';
import { prepareWeiche } from '../support/weiche.ts';

const PERIOD_MS = 300;

test('a schedule fires once across workers, and outlives the one that set it', async () => {
  const [redis, monitor] = await Promise.all([startRedis(), startHttpReceiver()]);
  const config = { redis: redis.url, alarms: { heartbeat: { url: monitor.url, every: `${PERIOD_MS}ms` } } };
  const workers = await Promise.all([1, 2].map(() => prepareWeiche(config)));
  onTestFinished(async () => {
    await Promise.all(workers.map((worker) => worker.dispose()));
    await Promise.all([redis.stop(), monitor.stop()]);
  });
  const awaitBeats = (count: number) => {
    const wanted = monitor.requests.length + count;
    return expect.poll(() => monitor.requests.length).toBeGreaterThanOrEqual(wanted);
  };
  await workers[0].start();
  await awaitBeats(1);
  await workers[1].start();

  // A slow machine can only miss periods. Beyond them come the new worker's first call, and one at each edge.
  const [start, before] = [performance.now(), monitor.requests.length];
  await awaitBeats(12);
  expect(monitor.requests.length - before).toBeLessThanOrEqual((performance.now() - start) / PERIOD_MS + 3);

  await workers[0].stop();
  await awaitBeats(2);
});
