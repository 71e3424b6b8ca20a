import { join } from 'node:path';
import { Random } from '../../src/cli/simulator/random.ts';
import { BIN } from '../support/weiche.ts';
import { Admin } from './admin.ts';
import type { Facts, Period, Sent, SinkRecord } from './checker/records.ts';
import { createClock } from './clock.ts';
import { configFor, getsEveryEvent, OPERATOR_SINKS } from './config.ts';
import { createDisk } from './disk.ts';
import { District } from './district.ts';
import { startFront } from './front.ts';
import { GatewayNode } from './gateway-node.ts';
import { archiveAt, boardAt } from './local-sinks.ts';
import { type Sink, startEndpoint, startMailbox, startQueue } from './sinks.ts';
import { STORES, type StoreKind } from './stores.ts';
import { Traffic } from './traffic.ts';

export interface RigOptions {
  seed: string;
  store: StoreKind;
  /** Events a second. */
  rate: number;
  mounts?: boolean;
  /** Only webhooks and routes, which takes far less time: no API, timetable, operators or health. */
  isPlain?: boolean;
  /** Also Postgres, RabbitMQ and Mosquitto, which take seconds to start. */
  hasServers?: boolean;
  /** The gateway gets a clock that can jump. That needs a C compiler. */
  hasClock?: boolean;
  /** Of all sinks that have one but mail, in place of their defaults. */
  sinkTimeout?: string;
  /** Of the nodes on an external store. Undefined stands for both roles. */
  roles?: GatewayNode['role'][];
  /** In place of the built command. */
  bin?: string;
}

export type Rig = Awaited<ReturnType<typeof buildRig>>;

/** Senders, load balancer, nodes, store and sinks. Whatever it starts, it leaves in `releases`, also if it fails. */
export async function buildRig(options: RigOptions, releases: (() => unknown)[]) {
  const random = new Random(`${options.seed}/surroundings`);
  const configs = createDisk(false);
  const disk = createDisk(options.mounts ?? false);
  releases.push(configs.remove, disk.remove);
  const redisDir = join(disk.dir, 'redis');
  const store = await STORES[options.store](redisDir, random);
  releases.push(store.stop);
  const clock = options.hasClock ? createClock(configs.dir) : undefined;
  const district = new District();
  await district.api.listen();
  releases.push(() => district.api.close());

  let busyNode: string | undefined;
  const remotes = {
    queue: await startQueue('queue', random),
    fifo: await startQueue('queue.fifo', random),
    http: await startEndpoint(random, (node) => {
      busyNode = node;
    }),
    mail: await startMailbox(random),
    taxi: await startEndpoint(random),
    van: await startQueue('van', random),
    bus: await startQueue('bus.fifo', random),
  };
  releases.push(...Object.values(remotes).map(({ stop }) => stop));
  const servers = options.hasServers ? await (await import('./server-sinks.ts')).startServerSinks(releases) : {};
  const sinks: Record<string, Sink> = {
    ...remotes,
    ...servers,
    file: archiveAt(join(disk.dir, 'events.jsonl')),
    board: boardAt(() => receivers[0].url),
  };
  if (options.isPlain) for (const name of OPERATOR_SINKS) delete sinks[name];

  function config(node: string, reloads: number) {
    const settings = Object.entries(sinks).map(([name, { settings }]) => {
      const timeout = ['mail', 'file', 'board'].includes(name) ? undefined : options.sinkTimeout;
      const own = name === 'http' && { headers: { 'X-Node': node }, concurrency: 32 + (reloads % 2) };
      return [name, { ...settings, timeout, personalData: getsEveryEvent(name) ? 'include' : undefined, ...own }];
    });
    return {
      ...configFor(options.isPlain ? undefined : district, Object.fromEntries(settings)),
      dataDir: disk.dir,
      redis: store.settings,
    };
  }
  const roles = options.store === 'managed' ? [undefined] : (options.roles ?? ['receiver', 'worker', undefined]);
  const nodes = roles.map((role, index) => {
    const name = `${role ?? 'both'}-${index}`;
    const configFile = join(configs.dir, `${name}.yaml`);
    return new GatewayNode(name, role, { bin: options.bin ?? BIN, configFile, config, env: clock?.env });
  });
  const receivers = nodes.filter(({ role }) => role !== 'worker');
  const workers = nodes.filter(({ role }) => role !== 'receiver');
  releases.push(() => Promise.all(nodes.map((node) => node.retire())));
  await Promise.all(nodes.map((node) => node.start()));

  const admin = new Admin(nodes);
  releases.push(() => admin.stop());
  if (!options.isPlain) {
    // A first reconciliation would take the campaign's bookings for older ones, and mail them as one list.
    await admin.reconcile();
    void admin.watch();
  }

  const traffic = new Traffic(options.seed, options.rate, district, !options.isPlain);
  const front = await startFront(receivers, traffic, random);
  releases.push(front.stop, () => traffic.close());
  traffic.start(`${front.url}/`);

  const dead = new Map(Object.keys(sinks).map((name) => [name, [] as string[]]));
  const keysOf = (kind: string) => Object.keys(sinks).map((sink) => `{weiche}:${kind}:${sink}`);
  return {
    kind: options.store,
    isPlain: options.isPlain,
    configDir: configs.dir,
    remotes: Object.fromEntries(Object.entries(remotes).filter(([name]) => name in sinks)),
    ...{ disk, redisDir, store, clock, district, servers, sinks, nodes, receivers, admin, front, traffic },
    outages: [] as Period[],
    restores: [] as Period[],
    /** The worker that holds the HTTP sink. */
    busyWorker: () => workers.find(({ name }) => name === busyNode) ?? workers[0],

    /** Whether the gateway has acknowledged such a ride, of which nothing more is to come. */
    hasOpenRide: (matches: (facts: Facts) => boolean) =>
      traffic
        .finishedBy(performance.now())
        .some(({ state, acknowledgedAt, facts }) => state === 'open' && acknowledgedAt && matches(facts)),

    /** The sinks that have no event yet of a booking made after that one. */
    async sinksBehind(booking: number): Promise<string[]> {
      const newest = await Promise.all(Object.values(sinks).map((sink) => sink.newestBooking?.()));
      return Object.keys(sinks).filter((_, index) => newest[index] !== undefined && newest[index] <= booking);
    },

    isDrained: async () => (await store.call('exists', ...keysOf('outbox'), ...keysOf('parked'))) === 0,

    /** Notes the store's dead letters for `records`, and counts them. */
    async noteDeadLetters(): Promise<number> {
      let count = 0;
      for (const [name, ids] of dead) {
        const refs: string[] = await store.call('zrange', `{weiche}:dead:${name}`, 0, -1);
        ids.push(...refs.map((ref) => ref.split(' ')[0]));
        count += refs.length;
      }
      return count;
    },

    records: (names = Object.keys(sinks)): Promise<SinkRecord[]> =>
      Promise.all(
        names.map(async (name) => ({
          ...{ name, taken: [], refused: [], failed: [], dead: dead.get(name) ?? [] },
          ...(await sinks[name].record()),
          mayGetCustomers: getsEveryEvent(name),
          isRouted: OPERATOR_SINKS.includes(name) ? undefined : ({ isMailed }: Sent) => isMailed || name !== 'mail',
        })),
      ),
  };
}
