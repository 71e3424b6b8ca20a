import { chmodSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir, totalmem } from 'node:os';
import { sep } from 'node:path';
import { UserError } from '../../platform/errors.ts';
import type { Logger } from '../../platform/log.ts';
import { every, ROUTINE_CHECK_MS } from '../../platform/timers.ts';
import { externalAddress, type RedisAddress } from './address.ts';
import { checkServer, type ServerCheck } from './check-server.ts';
import { Connections, type RedisClient, readInfo, type Use } from './connections.ts';
import { durabilityGate } from './durability-gate.ts';
import { isConnectionLost, logFailure, RedisUnreachable } from './failures.ts';
import { type ManagedMode, type ManagedServer, openManagedServer } from './managed/managed-server.ts';
import { rewriteAppendOnlyFile } from './rewrite-log.ts';
import { type RedisSettings, redisSettings } from './settings.ts';

/**
 * Closes `dataDir` to other users, unless it is plainly not Weiche's alone: another user's (a mounted volume),
 * everybody's (sticky, as /tmp), or one that holds the home folder or the configuration.
 */
export function makeDataDirPrivate(dataDir: string, baseDir: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(dataDir);
  const start = realpathSync(dataDir).replace(/\/?$/, sep);
  const holdsMore = [homedir(), realpathSync(baseDir)].some((dir) => (dir + sep).startsWith(start));
  if (uid === process.getuid?.() && !(mode & 0o1000) && !holdsMore) chmodSync(dataDir, 0o700);
}

export type { RedisClient };

export interface RedisAccess {
  managed: boolean;
  /** A new connection with each call. It is not ready yet: see `whenReady`. */
  connect(use: Use): RedisClient;
  whenReady(client: RedisClient, timeoutMs: number): Promise<boolean>;
  /**
   * Call it straight after an accepting write on `client`, a duplicate's too, and acknowledge only if it resolves:
   * the server has then passed the persistence check, and its replicas hold the write. Without a write
   * before it, it tells whether one could be acknowledged now. It can block the connection for a second.
   */
  confirmDurable(client: RedisClient): Promise<void>;
  /** Resolves if Weiche cannot go on with its managed server. */
  failure: Promise<UserError> | undefined;
  /** Whether writes are waited for on replicas, as last seen. */
  isReplicated(): boolean;
  memory(): Promise<{ usedBytes: number; limitBytes: number | undefined }>;
  durability(): Promise<ServerCheck>;
  /** Resolves when deleted values have left the append-only file. */
  rewriteLog(): Promise<void>;
  close(): Promise<void>;
}

interface OpenOptions {
  settings: RedisSettings | undefined;
  instance: string;
  dataDir: string;
  /** What the paths of TLS files are relative to. */
  baseDir: string;
  log: Logger;
  managed: ManagedMode;
}

const REPLICA_CHECK_MS = 1000;
const FIRST_CONTACT_MS = 1500;

/** Refuses a Redis that is unfit. One that is merely away, or a replica for now, is checked again by `confirmDurable`. */
export async function openRedis(options: OpenOptions): Promise<RedisAccess> {
  const { instance, log } = options;
  const settings = options.settings ?? redisSettings.parse({});
  let address: RedisAddress | undefined = externalAddress(settings, options.baseDir);
  let server: ManagedServer | undefined;
  try {
    if (options.managed !== 'attach') makeDataDirPrivate(options.dataDir, options.baseDir);
  } catch (error) {
    // A node on an external Redis may need no files at all, and the managed server refuses such a folder itself.
    if (address) log.warn({ code: (error as NodeJS.ErrnoException).code }, 'dataDir cannot be created or made private');
  }
  if (!address) {
    server = await openManagedServer(options.dataDir, options.managed, log);
    address = { label: 'The managed Redis', options: { path: server.socket } };
  }
  const { label } = address;
  const connections = new Connections(address, instance, log);
  const control = connections.connect('commands');
  const gate = server ? undefined : durabilityGate({ settings, instance, label, log });

  const unreachable = () => `cannot be reached (${connections.outage ?? 'no answer yet'})`;
  function primary(client = control) {
    const connection = connections.primary(client);
    if (!connection) throw new RedisUnreachable(`${label} ${unreachable()}`);
    return connection;
  }

  async function watchReplicas() {
    const connection = connections.primary(control);
    if (connection) await gate?.watch(connection);
  }
  const countFailed = (error: Error) => logFailure(log, "Redis's replicas could not be counted", error);
  const expectsReplicas = () => Boolean(settings.sentinel || settings.cluster || gate?.isReplicated());
  const replicaCheckMs = () => (expectsReplicas() ? REPLICA_CHECK_MS : ROUTINE_CHECK_MS);
  const stopWatching = gate && every(replicaCheckMs, watchReplicas, countFailed);

  const access: RedisAccess = {
    managed: server !== undefined,
    connect: (use) => connections.connect(use),
    whenReady: (client, timeoutMs) => connections.whenReady(client, timeoutMs),
    confirmDurable: async (client) => (gate ? gate.confirm(primary(client)) : server?.confirmLog()),
    failure: server?.failure,
    isReplicated: () => gate?.isReplicated() ?? false,
    async memory() {
      const info = await readInfo(primary(), 'memory');
      const limits = [settings.memory ?? (server && managedMemoryLimit()) ?? 0, Number(info.maxmemory)].filter(Boolean);
      const limitBytes = limits.length > 0 ? Math.min(...limits) : undefined;
      return { usedBytes: Number(info.used_memory), limitBytes };
    },
    async durability() {
      try {
        const { ok, detail } = await checkServer(primary(), settings, instance);
        return { ok, detail: `${label} ${detail}` };
      } catch (error) {
        const cause = isConnectionLost(error) ? unreachable() : `cannot be checked (${(error as Error).message})`;
        return { ok: false, detail: `${label} ${cause}` };
      }
    },
    async rewriteLog() {
      await rewriteAppendOnlyFile(primary());
      await server?.whenOldFilesGone();
    },
    async close() {
      void stopWatching?.();
      connections.close();
      await server?.close();
    },
  };

  async function whyRefused(): Promise<string | undefined> {
    if (!(await connections.whenReady(control, FIRST_CONTACT_MS))) {
      const wrongPassword = /WRONGPASS|NOAUTH/.test(connections.outage ?? '');
      return wrongPassword ? 'refuses the sign-in: check the username and password under `redis`' : undefined;
    }
    try {
      const [{ ok, detail, mayPass }] = await Promise.all([
        checkServer(primary(), settings, instance),
        watchReplicas().catch(countFailed),
      ]);
      // A gateway waits for that. A command has no time to.
      if (!mayPass || options.managed !== 'start') return ok ? undefined : detail;
      log.error(`No event is acknowledged while ${label} ${detail}`);
      return undefined;
    } catch (error) {
      // It is checked again before the first event is acknowledged.
      logFailure(log, 'Redis could not be checked at the start', error);
      return undefined;
    }
  }

  const refusal = await whyRefused();
  if (!refusal) return access;
  await access.close();
  throw new UserError(`${label} ${refusal}.`, 2);
}

/** A rewrite forks the server and can double its memory, and Weiche itself needs some too. */
function managedMemoryLimit(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 4);
}
