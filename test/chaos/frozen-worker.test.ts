import { expect, onTestFinished, test } from 'vitest';
import { minute, rufbusleBody } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startRedis } from '../support/redis-server.ts';
import { prepareWeiche } from '../support/weiche.ts';

test('the stale send of a worker frozen past its lock is followed by the newest event', async () => {
  const [redis, crm] = await Promise.all([startRedis(), startHttpReceiver()]);
  const config = { redis: redis.url, sinks: { crm: { type: 'http', url: crm.url } } };
  const [frozen, successor] = [
    await prepareWeiche(config, { args: ['--role', 'worker'] }),
    await prepareWeiche(config),
  ];
  onTestFinished(async () => {
    await Promise.all([frozen.dispose(), successor.dispose()]);
    await Promise.all([redis.stop(), crm.stop()]);
  });

  // The first request takes effect only when it is let through, as if the frozen process had still held it.
  const applied: any[] = [];
  let letThrough = () => {};
  const held = new Promise<void>((resolve) => {
    letThrough = resolve;
  });
  crm.answer(async ({ body }) => {
    if (crm.requests.length === 1) {
      frozen.signal('SIGSTOP');
      await held;
    }
    applied.push(JSON.parse(body));
    return { status: 200 };
  });

  const receiver = await prepareWeiche(config, { args: ['--role', 'receiver'] });
  onTestFinished(receiver.dispose);
  await Promise.all([frozen.start(), receiver.start()]);
  await receiver.postAll('musterstadt', [rufbusleBody(), rufbusleBody('booking.canceled', {}, minute(1))]);
  await expect.poll(() => crm.requests.length).toBe(1);
  await successor.start();
  const states = () => applied.map(({ state }) => state);
  await expect.poll(states).toEqual(['open', 'canceled']);

  letThrough();
  await expect.poll(states).toEqual(['open', 'canceled', 'open']);
  frozen.signal('SIGCONT');
  await expect.poll(states).toEqual(['open', 'canceled', 'open', 'canceled']);
  expect(applied.slice(2)).toEqual(applied.slice(0, 2));
  // A receiver that drops what it has seen must still take the repair.
  expect(crm.requests[3].headers['webhook-id']).not.toBe(crm.requests[2].headers['webhook-id']);
});
