import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Cluster, Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { backUp } from '../../../src/admin/backup/back-up.ts';
import { checkBackup, restore } from '../../../src/admin/backup/restore.ts';
import { readSinkStates, setPaused } from '../../../src/store/outbox/sink-states.ts';
import { Store } from '../../../src/store/store.ts';
import { bookbaseBody, minute, rufbusleBody } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { freePort, startRedis } from '../../support/redis-server.ts';
import { ARCHIVE, startWeiche } from '../../support/weiche.ts';
import { readSoundStore } from './support.ts';

test('a backup under load holds all that was acknowledged, and restores soundly into a cluster', async () => {
  const [from, to, crm] = await Promise.all([
    startRedis(),
    startRedis({
      config: ['cluster-enabled yes', `cluster-port ${await freePort()}`, 'cluster-announce-ip 127.0.0.1'],
    }),
    startHttpReceiver(),
  ]);
  await to.call('cluster', 'addslotsrange', 0, 16383);
  const taken = new Set<string>();
  crm.answer(({ body }) => {
    const { id, subject } = JSON.parse(body);
    const status = { 3: 500, 7: 422 }[subject.at(-1)] ?? 200;
    if (status === 200) taken.add(id);
    return { status };
  });
  const weiche = await startWeiche({
    redis: from.url,
    sinks: { archive: ARCHIVE, crm: { type: 'http', url: crm.url, personalData: 'include' } },
    routes: [{ name: 'all', events: 'booking.*', to: ['archive', 'crm'] }],
  });
  const source = new Store(new Redis(from.url), 'weiche');
  onTestFinished(async () => {
    source.redis.disconnect();
    await weiche.dispose();
    await Promise.all([from.stop(), to.stop(), crm.stop()]);
  });
  await setPaused(source, 'archive', true);

  // Each step makes a new booking and changes an old one, which the backup may have copied already.
  const acknowledged: string[] = [];
  let steps = 0;
  async function traffic() {
    const step = steps++;
    const [ride, appointment] = [`bkg_${step}`, `b-ü${step % 60}`];
    const answers = await Promise.all([
      weiche.post('musterstadt', rufbusleBody('booking.created', { id: ride }, minute(step))),
      weiche.post('praxis', bookbaseBody('booking.rescheduled', { id: appointment }, minute(step))),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([202, 202]);
    acknowledged.push(`${ride} ${minute(step)}`, `${appointment} ${minute(step)}`);
  }
  const burst = (count: number) => Promise.all(Array.from({ length: count }, traffic));
  for (let round = 0; round < 10; round++) await burst(20);
  await source.redis.set(source.key('event', 'evt_shed'), '', 'PX', 3_600_000);
  // As if its only event were removed after the booking has been copied.
  await source.redis.set(source.key('booking', 'praxis:orphan'), '1 1 0 evt_removed [[],[],[]]');
  const before = [...acknowledged];

  // The store changes between any two steps of the copy.
  const redis = new Proxy(source.redis, {
    get: (client, name) =>
      name === 'callBuffer' ? (...args) => burst(3).then(() => client[name](...args)) : client[name].bind(client),
  });
  const file = join(weiche.dir, 'state.backup');
  await backUp(new Store(redis, 'weiche'), join(weiche.dir, 'data'), file);

  await expect.poll(() => to.call('cluster', 'info')).toContain('cluster_state:ok');
  const target = new Store(new Cluster([{ host: '127.0.0.1', port: to.port }]), 'moved');
  const handle = await open(file);
  await restore(target, await checkBackup(handle, file), {
    dataDir: join(weiche.dir, 'new'),
    retention: 60_000,
    replacesFeeds: false,
  });
  await handle.close();

  const expiries = [source, target].map((store) => store.redis.pexpiretime(store.key('event', 'evt_shed')));
  expect(await expiries[1]).toBe(await expiries[0]);
  expect(await target.redis.pttl(target.key('booking', 'praxis:orphan'))).toBeGreaterThan(0);
  expect(await target.redis.pttl(target.key('booking', 'musterstadt:bkg_0'))).toBe(-1);
  await target.redis.del(target.key('event', 'evt_shed'), target.key('booking', 'praxis:orphan'));
  const { events, queues } = await readSoundStore(target);
  const restored = [...events.values()].map(({ event }) => `${event.subject} ${event.occurredAt}`);
  expect(restored).toEqual(expect.arrayContaining(before));
  expect(restored.length).toBeGreaterThan(before.length);
  expect(restored.length).toBeLessThan(acknowledged.length);

  // On a slow machine, the dead letters have raised their alarm by now, which no route takes.
  const webhooks = [...events.values()].filter(({ event }) => event.origin === 'webhook');
  expect(queues.archive.outbox).toEqual(webhooks.map(({ event }) => event.id));
  const accountedFor = new Set([...queues.crm.outbox, ...queues.crm.dead, ...taken]);
  const owed = [...events.values()].filter(({ sinks }) => sinks?.includes('crm')).map(({ event }) => event.id);
  expect(owed.filter((id) => !accountedFor.has(id))).toEqual([]);
  expect(Math.min(queues.crm.dead.length, queues.crm.outbox.length)).toBeGreaterThan(0);
  expect((await readSinkStates(target)).get('archive')?.pausedAt).toBeDefined();
  expect(await target.redis.keys('*jobs*')).toEqual([]);
  expect(await target.redis.exists(target.key('documents', 'nodes'))).toBe(0);
  target.redis.disconnect();
});
