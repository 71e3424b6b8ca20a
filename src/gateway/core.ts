import { RideRecorder } from '../bookings/report/recorder.ts';
import { UserError } from '../platform/errors.ts';
import type { Logger } from '../platform/log.ts';
import { Committer } from '../store/committer.ts';
import { readKnownStore } from '../store/known-stores.ts';
import { MemoryBudget } from '../store/memory-budget.ts';
import { openRedis, type RedisAccess } from '../store/redis/open-redis.ts';
import { isManagedBy } from '../store/redis/settings.ts';
import { refuseNewerFormat, Store } from '../store/store.ts';
import { StoreIdentity } from '../store/store-identity.ts';
import { Tasks } from '../store/tasks.ts';
import type { Config } from './config/schema.ts';

const FIRST_CONTACT_MS = 500;

/** The connections to Redis and what is built on them. They last as long as the process, through reloads. */
export interface Core {
  redis: RedisAccess;
  store: Store;
  identity: StoreIdentity;
  committer: Committer;
  budget: MemoryBudget;
  recorder: RideRecorder;
  tasks: Tasks;
  log: Logger;
}

export type ManagedMode = Parameters<typeof openRedis>[0]['managed'];

/** `config` gives the configuration in force. Close the core with `redis.close()`. */
export async function openCore(config: () => Config, managed: ManagedMode, log: Logger): Promise<Core> {
  const { redis: settings, instance, dataDir, baseDir } = config();
  const known = await readKnownStore({ dataDir, instance, isManaged: isManagedBy(settings) }, managed === 'start', log);
  const redis = await openRedis({ settings, instance, dataDir, baseDir, log, managed });
  const store = new Store(redis.connect('commands'), instance);
  // Waiting for replicas blocks a connection and covers only its own writes, so commits get a connection of their own.
  const commits = new Store(redis.connect('commands'), instance);
  const identity = new StoreIdentity(store, known, log);
  const recorder = new RideRecorder(store, config);
  const budget = new MemoryBudget(
    store,
    redis.memory,
    () => config().retention,
    () => recorder.step(),
    log,
  );
  const committer = new Committer(
    commits,
    async (bytes) => {
      await redis.confirmDurable(commits.redis);
      await budget.noteWritten(bytes);
    },
    log,
    identity,
  );
  const [isReachable] = await Promise.all(
    [store, commits].map((each) => redis.whenReady(each.redis, FIRST_CONTACT_MS)),
  );
  try {
    // The check writes to an empty store, so a command makes it only when it is about to write anyway.
    if (isReachable) await Promise.all([refuseNewerFormat(store), managed === 'start' && identity.check()]);
  } catch (error) {
    // If Redis goes away just now, a gateway still starts, and checks the format when Redis is back.
    if (error instanceof UserError || managed !== 'start') {
      await redis.close();
      throw error;
    }
  }
  const tasks = new Tasks(redis, store, log);
  return { redis, store, identity, committer, budget, recorder, tasks, log };
}
