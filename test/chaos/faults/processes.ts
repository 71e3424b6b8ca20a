import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../../src/cli/simulator/random.ts';
import { currentLogFiles } from '../../../src/store/redis/managed/log-files.ts';
import { LOCK_MS } from '../../../src/store/tasks.ts';
import { until } from '../../support/until.ts';
import type { GatewayNode } from '../gateway-node.ts';
import type { Rig } from '../rig.ts';
import { aWhile, cutReplies, type Fault, type FaultKinds } from './fault.ts';

/** A managed Redis comes and goes with its node. */
const storeTargets = (rig: Rig) => [rig.store, ...(rig.kind === 'managed' ? rig.nodes : [])];

const ofNode = (
  choose: (rig: Rig, random: Random) => GatewayNode,
  run: (node: GatewayNode, mark) => Promise<void>,
) => ({
  plan(rig: Rig, random: Random): Fault {
    const node = choose(rig, random);
    return { targets: [node], run: (mark) => run(node, mark) };
  },
});

const ofStore = (run: (rig: Rig, random: Random) => Promise<void>) => ({
  plan: (rig: Rig, random: Random): Fault => ({ targets: storeTargets(rig), run: () => run(rig, random) }),
});

const ofAll = (run: (rig: Rig, random: Random) => Promise<void>) => ({
  plan: (rig: Rig, random: Random): Fault => ({ targets: [rig.store, ...rig.nodes], run: () => run(rig, random) }),
});

async function killNode(node: GatewayNode, mark: () => void): Promise<void> {
  await node.stop('SIGKILL');
  mark();
  await node.start();
}

/** Redis goes first, so that whatever a node had only in its memory is gone with the node. */
async function killAll({ store, nodes }: Rig, meanwhile: () => void = () => {}): Promise<void> {
  const redis = await store.pid();
  process.kill(redis, 'SIGSTOP');
  await sleep(200);
  await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
  await store.kill(redis);
  meanwhile();
  await Promise.all([store.revive(), ...nodes.map((node) => node.start())]);
}

const UNFINISHED_WRITE = '*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$13\r\n{weiche}:torn\r\n$10\r\nunfinished\r\n';

export const PROCESS_FAULTS: FaultKinds = {
  'kill-worker': ofNode((rig) => rig.busyWorker(), killNode),
  'kill-receiver': { ...ofNode((rig, random) => random.pick(rig.receivers), killNode), stores: ['external'] },
  sigterm: ofNode(
    (rig, random) => random.pick([rig.busyWorker(), ...rig.nodes]),
    (node) => node.stop('SIGTERM').then(() => node.start()),
  ),
  'freeze-worker': ofNode(
    (rig) => rig.busyWorker(),
    async (node) => {
      node.freeze();
      await sleep(LOCK_MS + 5000);
      node.thaw();
    },
  ),
  reload: ofNode(
    (rig, random) => random.pick([rig.busyWorker(), ...rig.nodes]),
    (node) => node.reload(),
  ),

  'kill-redis': ofStore(async ({ store }, random) => {
    await store.kill(await store.pid());
    await aWhile(random, 0, 2000);
    await store.revive();
  }),
  'kill-primary': {
    stores: ['sentinel', 'cluster'],
    plan: ({ store }) => ({
      targets: [store],
      async run(mark) {
        await store.kill(await store.pid());
        mark();
        await store.revive();
      },
    }),
  },
  'kill-both': ofAll((rig) => killAll(rig)),
  'torn-log': ofAll((rig, random) =>
    killAll(rig, () => {
      const fragment = UNFINISHED_WRITE.slice(0, 1 + random.below(UNFINISHED_WRITE.length));
      appendFileSync(currentLogFiles(rig.redisDir).at(-1) as string, fragment);
    }),
  ),
  'freeze-redis': ofStore(async ({ store }, random) => {
    const pid = await store.pid();
    process.kill(pid, 'SIGSTOP');
    await aWhile(random, 1000, 11_000);
    process.kill(pid, 'SIGCONT');
  }),
  'redis-memory': ofStore(async ({ store }, random) => {
    await until('Redis to take a limit', () => store.call('config', 'set', 'maxmemory', '1mb'));
    await aWhile(random);
    await store.call('config', 'set', 'maxmemory', 0);
  }),
  'full-disk': ofAll(async ({ disk, store, nodes }, random) => {
    const redis = await store.pid();
    const free = disk.fill(() => [redis, ...nodes.map(({ pid }) => pid)]);
    await aWhile(random, 1500);
    free();
    await store.revive();
    await until('Redis to have room', () => store.call('ping'));
  }),

  'cut-redis': { ...ofStore(({ store }, random) => cutReplies(store, random)), stores: ['external'] },
  'clock-jumps': ofAll(async ({ clock }, random) => {
    // Signatures hold for five minutes, so webhooks go on through the smaller jumps.
    clock?.setAhead(random.pick([-3600, -240, 240, 3600]));
    await aWhile(random, 2000, 8000);
    clock?.setAhead(0);
  }),
};
