import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createCertificates } from './certificates.ts';
import { freePort, type RedisServer, startRedis } from './redis-server.ts';
import { until as waitFor } from './until.ts';

const PASSWORD = 'pass:w@rd/of-the-servers';
const SENTINEL_PASSWORD = 'password-of-the-sentinels';

export interface RedisGroup {
  /** The value of `redis:` in a configuration. */
  settings: Record<string, any>;
  servers: RedisServer[];
  /** The living server that holds the instance's keys. */
  primary(): Promise<RedisServer>;
  stop(): Promise<void>;
}

const until = (condition: () => Promise<unknown>) => waitFor('the Redis servers to agree', condition);
const times = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));
const replicasOnline = async (server: RedisServer) =>
  (await server.call('info', 'replication')).split('state=online').length - 1;

/** Starts servers that speak TLS only, under a private CA, and ask for a password. */
export function securedServers() {
  const { caPath: ca, key, cert, remove } = createCertificates();
  const pem = join(dirname(ca), 'redis.pem');
  writeFileSync(pem, key + cert);
  const started: RedisServer[] = [];
  return {
    settings: { password: PASSWORD, tls: { ca } },
    async start(config: string[] = [], sentinel = false) {
      const port = await freePort();
      const password = sentinel ? SENTINEL_PASSWORD : PASSWORD;
      const tls = [`tls-port ${port}`, `tls-cert-file ${pem}`, `tls-key-file ${pem}`, `tls-ca-cert-file ${ca}`];
      const links = ['port 0', 'tls-auth-clients no', 'tls-replication yes', 'tls-cluster yes'];
      const replication = sentinel ? [] : [`masterauth ${PASSWORD}`, 'repl-diskless-sync-delay 0'];
      const server = await startRedis({
        port,
        sentinel,
        config: [...tls, ...links, `requirepass ${password}`, ...replication, ...config],
        client: { password, tls: { ca: readFileSync(ca) } },
      });
      started.push(server);
      return server;
    },
    async stop() {
      await Promise.all(started.map((server) => server.stop()));
      remove();
    },
  };
}

async function primaryAmong(servers: RedisServer[]): Promise<RedisServer> {
  let found: RedisServer | undefined;
  await until(async () => {
    const roles = await Promise.all(servers.map((server) => server.call('role').catch(() => [])));
    found = servers[roles.findIndex(([role]) => role === 'master')];
    return found;
  });
  return found as RedisServer;
}

/** A primary, two replicas and three sentinels, with passwords and TLS. A failover takes about two seconds. */
export async function startSentinelGroup(): Promise<RedisGroup> {
  const secured = securedServers();
  const first = await secured.start();
  const servers = [first, ...(await times(2, () => secured.start([`replicaof 127.0.0.1 ${first.port}`])))];
  await until(async () => (await replicasOnline(first)) === 2);
  const monitor = [
    `sentinel monitor main 127.0.0.1 ${first.port} 2`,
    `sentinel auth-pass main ${PASSWORD}`,
    'sentinel down-after-milliseconds main 1000',
    'sentinel failover-timeout main 2000',
  ];
  const sentinels = await times(3, () => secured.start(monitor, true));
  for (const sentinel of sentinels) {
    await until(async () => /slaves=2,sentinels=3/.test(await sentinel.call('info', 'sentinel')));
  }
  const nodes = sentinels.map(({ port }) => `127.0.0.1:${port}`);
  return {
    settings: { ...secured.settings, sentinel: { name: 'main', nodes, password: SENTINEL_PASSWORD } },
    servers,
    primary: () => primaryAmong(servers),
    stop: secured.stop,
  };
}

/** Three primaries, and two replicas of the one that holds `instance`, with passwords and TLS. */
export async function startCluster(instance = 'weiche'): Promise<RedisGroup> {
  const secured = securedServers();
  const busPorts = new Map<RedisServer, number>();
  const servers = await times(5, async () => {
    const busPort = await freePort();
    const server = await secured.start([
      'cluster-enabled yes',
      `cluster-port ${busPort}`,
      'cluster-node-timeout 1000',
      'cluster-allow-replica-migration no',
    ]);
    busPorts.set(server, busPort);
    return server;
  });
  const primaries = servers.slice(0, 3);
  const replicas = servers.slice(3);
  const SLOTS_EACH = 5462;
  for (const [index, server] of primaries.entries()) {
    await server.call('cluster', 'set-config-epoch', index + 1);
    await server.call('cluster', 'addslotsrange', index * SLOTS_EACH, Math.min((index + 1) * SLOTS_EACH, 16_384) - 1);
  }
  const owner = primaries[Math.floor((await servers[0].call('cluster', 'keyslot', `{${instance}}`)) / SLOTS_EACH)];
  for (const server of servers.filter((server) => server !== owner)) {
    await server.call('cluster', 'meet', '127.0.0.1', owner.port, busPorts.get(owner) as number);
  }
  const ownerId = await owner.call('cluster', 'myid');
  for (const replica of replicas) await until(() => replica.call('cluster', 'replicate', ownerId).catch(() => false));
  await until(async () => (await replicasOnline(owner)) === 2);
  for (const server of servers) {
    await until(async () => /cluster_state:ok/.test(await server.call('cluster', 'info')));
    await until(async () => (await server.call('cluster', 'replicas', ownerId)).length === 2);
  }
  return {
    settings: { ...secured.settings, cluster: servers.map(({ port }) => `127.0.0.1:${port}`) },
    servers,
    primary: () => primaryAmong([owner, ...replicas]),
    stop: secured.stop,
  };
}
