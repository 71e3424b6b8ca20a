import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Command, Redis } from 'ioredis';
import type { Logger } from '../../platform/log.ts';
import { type RedisAddress, tlsFor } from './address.ts';

export type Info = Record<string, string | undefined>;

export async function readInfo(server: Redis, section = 'default'): Promise<Info> {
  const text = await server.info(section);
  return Object.fromEntries([...text.matchAll(/^(\w+):(.*)$/gm)].map(([, field, value]) => [field, value]));
}

export type RedisClient = Redis | Cluster;

/** `commands` fails fast while Redis is away. `blocking` waits for it, as BullMQ's workers and subscribers need. */
export type Use = 'commands' | 'blocking';

const TIMEOUT_MS = 2500;
const retryDelay = (attempt: number) => Math.min(attempt * 50, 500);

const EVERY_USE = {
  connectTimeout: TIMEOUT_MS,
  disconnectTimeout: 200,
  keepAlive: 5000,
  retryStrategy: retryDelay,
  sentinelRetryStrategy: retryDelay,
  sentinelReconnectStrategy: () => 2000,
  sentinelCommandTimeout: 1000,
  maxLoadingRetryTime: 100,
  // Else ioredis could move to another socket between a write and its confirmation, when a server announces maintenance.
  maintNotifications: 'disabled',
  // After a failover, the same name or the sentinels lead to the new primary.
  reconnectOnError: (error: Error) => error.message.startsWith('READONLY'),
} satisfies RedisAddress['options'];

const BY_USE = {
  commands: {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS + 500,
  },
  blocking: { maxRetriesPerRequest: null },
} satisfies Record<Use, RedisAddress['options']>;

/** All connections to one Redis. An outage is logged once, however many of them notice it. */
export class Connections {
  /** Why Redis is away, while it is. */
  outage: string | undefined;
  readonly #clients = new Set<RedisClient>();
  readonly #slot: number;
  #closed = false;

  constructor(
    private readonly address: RedisAddress,
    instance: string,
    private readonly log: Logger,
  ) {
    this.#slot = new Command('get', [`{${instance}}`]).getSlot();
  }

  connect(use: Use): RedisClient {
    const { clusterNodes } = this.address;
    const options = { ...EVERY_USE, ...BY_USE[use], ...this.address.options };
    const client = clusterNodes ? this.#connectCluster(clusterNodes, options, use) : new Redis(options);
    client.on('error', (error) => this.#lost(error));
    client.on('ready', () => this.#found());
    this.#clients.add(client);
    return client;
  }

  /** The client's connection to the server that holds our keys, if it is up. */
  primary(client: RedisClient): Redis | undefined {
    const connection = client instanceof Cluster ? this.#slotOwner(client) : client;
    return client.status === 'ready' && connection?.status === 'ready' ? connection : undefined;
  }

  async whenReady(client: RedisClient, timeoutMs: number): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    for (let pause = 2; !this.primary(client); pause = Math.min(pause * 2, 50)) {
      if (this.#closed || performance.now() >= deadline) return false;
      await sleep(pause);
    }
    return true;
  }

  close(): void {
    this.#closed = true;
    for (const client of this.#clients) if (client.status !== 'end') client.disconnect();
  }

  #connectCluster(
    nodes: NonNullable<RedisAddress['clusterNodes']>,
    redisOptions: RedisAddress['options'],
    use: Use,
  ): Cluster {
    // A node's own options outrank `redisOptions`. Those that the cluster announces get theirs through `natMap`.
    const withTls = ({ host, port }: (typeof nodes)[number]) => ({ host, port, tls: tlsFor(host, redisOptions.tls) });
    const cluster = new Cluster(nodes.map(withTls), {
      redisOptions,
      natMap(address) {
        const colon = address.lastIndexOf(':');
        return withTls({ host: address.slice(0, colon), port: Number(address.slice(colon + 1)) });
      },
      clusterRetryStrategy: retryDelay,
      slotsRefreshInterval: 2000,
      // It fails if it picks the node that is still connecting, so always with one node. `primary` checks readiness.
      enableReadyCheck: false,
      // Certificates are made out to names, so names must not be replaced by their addresses.
      dnsLookup: (host, done) => done(null, host),
      ...(use === 'commands' && { enableOfflineQueue: false, retryDelayOnFailover: 0, retryDelayOnClusterDown: 0 }),
    });
    let owner: Redis | undefined;
    cluster.on('refresh', () => {
      const current = this.#slotOwner(cluster);
      // A late reply from the former owner must not be confirmed by asking the new one.
      if (owner !== current) owner?.stream?.destroy();
      owner = current;
      if (owner?.status !== 'wait') return;
      owner.on('error', (error) => this.#lost(error));
      owner.connect().then(
        () => this.#found(),
        () => {}, // Reported as an error event.
      );
    });
    return cluster;
  }

  #slotOwner(cluster: Cluster): Redis | undefined {
    const owner = cluster.slots[this.#slot]?.[0];
    return cluster.nodes('master').find(({ options }) => `${options.host}:${options.port}` === owner);
  }

  // Only the message is logged: the error object carries the command's arguments, a password among them.
  #lost(error: Error & { lastNodeError?: Error; code?: string }): void {
    if (this.#closed) return;
    const cause = error.lastNodeError?.message || error.message || error.code || error.name;
    if (!this.outage) this.log.error({ cause }, `${this.address.label} cannot be reached; still trying`);
    this.outage = cause;
  }

  #found(): void {
    if (this.outage) this.log.info(`${this.address.label} is back`);
    this.outage = undefined;
  }
}
