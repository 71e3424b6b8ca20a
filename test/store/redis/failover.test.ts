import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster, startSentinelGroup } from '../../support/redis-groups.ts';
import { open } from './open.ts';

test.each([
  ['Sentinel', startSentinelGroup],
  ['Cluster', startCluster],
])('%s: killing the primary under load loses nothing, and work goes on', async (_, startGroup) => {
  const group = await startGroup();
  onTestFinished(group.stop);
  const { access, accept, accepted, lines } = await open({ redis: group.settings });
  const ran: string[] = [];
  const queueOptions = () => ({ connection: access.connect('blocking'), prefix: '{weiche}' });
  const queue = new Queue('jobs', queueOptions()).on('error', () => {});
  const worker = new Worker('jobs', async (job) => ran.push(job.name), queueOptions()).on('error', () => {});
  onTestFinished(() => worker.close(true));

  const acknowledged: string[] = [];
  let sending = true;
  onTestFinished(() => {
    sending = false;
  });
  const load = (async () => {
    for (let id = 0; sending; id++) (await accept(id)) ? acknowledged.push(String(id)) : await sleep(20);
  })();
  await expect.poll(() => acknowledged.length).toBeGreaterThan(50);
  expect(await access.durability()).toMatchObject({ ok: true });

  // Cut off from its replicas first, the primary takes writes that no successor will have.
  const primary = await group.primary();
  await primary.call('acl', 'setuser', 'default', '-psync', '-sync');
  await primary.call('client', 'kill', 'type', 'replica');
  const stored = await primary.call('scard', '{weiche}:accepted');
  await expect.poll(() => primary.call('scard', '{weiche}:accepted')).toBeGreaterThan(stored + 1);
  await primary.kill();

  const before = acknowledged.length;
  await expect.poll(() => acknowledged.length, { timeout: 40_000 }).toBeGreaterThan(before + 50);
  sending = false;
  await load;
  // The client may reconnect once more while the failover ends, and refuses commands meanwhile.
  const lost = (kept: string[]) => acknowledged.filter((id) => !kept.includes(id));
  await expect.poll(() => accepted().then(lost)).toEqual([]);

  await queue.add('after', {});
  await expect.poll(() => ran).toEqual(['after']);
  await expect.poll(async () => (await access.memory()).usedBytes).toBeGreaterThan(0);
  expect(lines.join()).not.toContain(group.settings.password);
});
