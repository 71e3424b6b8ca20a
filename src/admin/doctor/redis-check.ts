import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ReplyError } from 'ioredis';
import type { Config } from '../../gateway/config/schema.ts';
import { errorCode, UserError } from '../../platform/errors.ts';
import { formatSize } from '../../platform/format.ts';
import type { Logger } from '../../platform/log.ts';
import { liveNodes } from '../../store/monitoring/nodes.ts';
import { mayWake } from '../../store/outbox/wake.ts';
import { isLocked } from '../../store/redis/managed/directory-lock.ts';
import { shortPathTo } from '../../store/redis/managed/sockets.ts';
import { openRedis, type RedisAccess } from '../../store/redis/open-redis.ts';
import { isManagedBy } from '../../store/redis/settings.ts';
import { refuseNewerFormat, Store } from '../../store/store.ts';
import { type Check, compareClock, type Finding, failed, ok, scratchFolder, warning } from './check.ts';
import { problemsOfRunning } from './health-check.ts';

const CONNECT_MS = 1500;
/** The gateway deletes old history to stay below this share of the limit. Usage above it means a backlog. */
const NEARLY_FULL = 0.85;
const ADVICE = 'Check that it runs, the address under `redis`, and the firewall.';

async function isManagedRunning(dataDir: string): Promise<boolean> {
  const dir = join(dataDir, 'redis');
  if (!existsSync(dir)) return false;
  try {
    const short = shortPathTo(dir);
    return await isLocked(short.path).finally(short.release);
  } catch (error) {
    throw new UserError(`Cannot look into ${dir} (${errorCode(error)}). Run doctor as the user that runs Weiche.`);
  }
}

/** Starts a Redis in a scratch folder. In the real one, its lock would block a `serve` that starts meanwhile. */
async function* tryManaged(config: Config, log: Logger): AsyncGenerator<Finding> {
  const redis = await openRedis({ ...config, settings: config.redis, dataDir: scratchFolder(), log, managed: 'start' });
  const durability = await redis.durability().finally(() => redis.close());
  const detail = `${durability.detail}. It is not running now, so one was tried in a scratch folder.`;
  yield durability.ok ? ok(detail) : failed(`${detail} Check that redis-server starts by hand.`);
}

async function memoryOf(redis: RedisAccess): Promise<Finding> {
  const { usedBytes, limitBytes } = await redis.memory();
  if (!limitBytes) {
    return warning(`It uses ${formatSize(usedBytes)} and has no limit. Set \`redis.memory\`, or \`maxmemory\` there.`);
  }
  const use = `It uses ${formatSize(usedBytes)} of ${formatSize(limitBytes)}.`;
  if (usedBytes < limitBytes * NEARLY_FULL) return ok(use);
  return failed(`${use} Give it more memory, or fix the sinks whose deliveries wait (\`weiche status\`).`);
}

async function* tryRunning(redis: RedisAccess, config: Config, log: Logger): AsyncGenerator<Finding> {
  const store = new Store(redis.connect('commands'), config.instance);
  const isThere = await redis.whenReady(store.redis, CONNECT_MS);
  const durability = await redis.durability();
  if (!isThere || !durability.ok)
    return yield failed(`${durability.detail}. ${redis.managed ? "See the gateway's log." : ADVICE}`);
  yield await redis.confirmDurable(store.redis).then(
    () => ok(`${durability.detail}.`),
    (error: Error) =>
      failed(`No event can be acknowledged: ${error.message}. Check the replicas and \`redis.waitForReplicas\`.`),
  );
  await refuseNewerFormat(store);
  yield await memoryOf(redis);
  const nodes = await liveNodes(store);
  if (nodes.length > 0 && !nodes.some(({ roles }) => roles.includes('worker'))) {
    yield failed('Only receivers are running, so nothing is delivered. Start `weiche serve --role worker`.');
  }
  if (!redis.managed) {
    if (!(await mayWake(store))) {
      yield warning(`This user may not use channels, so workers poll for new events. Allow it \`&${store.prefix}*\`.`);
    }
    yield await compareClock('Redis', () => store.now());
  }
  if (nodes.length > 0) yield* problemsOfRunning(config, log);
}

export function redisCheck(config: Config, log: Logger): Check {
  const { redis: settings, dataDir, instance } = config;
  return {
    name: 'redis',
    ifSilent: ADVICE,
    async *run() {
      if (isManagedBy(settings) && !(await isManagedRunning(dataDir))) return yield* tryManaged(config, log);
      const redis = await openRedis({ ...config, settings, log, managed: 'attach' });
      try {
        yield* tryRunning(redis, config, log);
      } catch (error) {
        if (!(error instanceof ReplyError)) throw error;
        const [code] = (error as Error).message.split(' ');
        yield failed(`It refused a command (${code}). Allow this user Lua scripts and the keys {${instance}}:*.`);
      } finally {
        await redis.close();
      }
    },
  };
}
