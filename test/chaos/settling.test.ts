import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { minute, rufbusleBody } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startRedis } from '../support/redis-server.ts';
import { startWeiche } from '../support/weiche.ts';

/** The sink answers its first two requests only when told to. */
async function start() {
  const [redis, crm] = await Promise.all([startRedis(), startHttpReceiver()]);
  const weiche = await startWeiche({ redis: redis.url, sinks: { crm: { type: 'http', url: crm.url } } });
  onTestFinished(async () => {
    await weiche.dispose();
    await Promise.all([redis.stop(), crm.stop()]);
  });
  const held: (() => void)[] = [];
  crm.answer(async () => {
    if (held.length < 2) await new Promise<void>((resolve) => held.push(resolve));
    return { status: 200 };
  });
  const waiting = () => redis.call('zcard', '{weiche}:outbox:crm');
  return { redis, crm, weiche, held, waiting };
}

// Settlements do not wait for replicas. An older copy of the log stands for a promoted replica that lagged.
test('a failover that forgets a delivery does not leave its event as the last word', async () => {
  const { redis, crm, weiche, held, waiting } = await start();
  const [log, replica] = [join(redis.dir, 'appendonlydir'), join(redis.dir, 'replica')];

  await weiche.postAll('musterstadt', [rufbusleBody(), rufbusleBody('booking.canceled', {}, minute(1))]);
  await expect.poll(() => held.length).toBe(1);
  cpSync(log, replica, { recursive: true });
  held[0]();
  await expect.poll(async () => [held.length, await waiting()]).toEqual([2, 1]);

  await redis.kill();
  cpSync(replica, log, { recursive: true });
  await redis.restart();
  held[1]();
  await expect.poll(waiting).toBe(0);
  expect(
    crm
      .events()
      .map(({ state }) => state)
      .slice(0, 4),
  ).toEqual(['open', 'canceled', 'open', 'canceled']);
  expect(crm.events().at(-1).state).toBe('canceled');
});

test('a worker that is stopping waits for Redis to settle what it has sent', async () => {
  const { redis, weiche, held, waiting } = await start();
  await weiche.post('musterstadt', rufbusleBody());
  await expect.poll(() => held.length).toBe(1);
  await redis.kill();
  const stopped = weiche.stop();
  await expect.poll(() => weiche.logged('stopping')).toHaveLength(1);
  held[0]();
  await expect.poll(() => weiche.logged('delivered')).toHaveLength(1);
  // The outage has to outlast a few attempts to settle.
  await sleep(700);
  await redis.restart();
  expect(await stopped).toBe(0);
  expect(await waiting()).toBe(0);
});
