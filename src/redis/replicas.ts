import type { Redis } from 'ioredis';
import type { Logger } from '../log/logger.ts';
import { readInfo } from './info.ts';
import type { RedisSettings } from './settings.ts';

/** A replica reports every second. One that was silent for longer than this no longer holds intake up. */
const SILENT_AFTER_S = 3;
const WAIT_MS = 1000;

/**
 * Says how many replicas must confirm a write. Any living replica may be promoted, so all of them must.
 * A primary that has lost its last one may be cut off and about to be replaced, so for the length of the
 * grace it confirms nothing. The grace spans a failover, while the replicas find their new primary.
 */
export function replicaCounter(settings: RedisSettings, log: Logger): (primary: Redis) => Promise<number> {
  let lastSeenAt: number | undefined;
  return async (primary) => {
    if (settings.waitForReplicas !== 'auto') return settings.waitForReplicas;
    const alive = Object.values(await readInfo(primary, 'replication')).filter(
      (replica = '') => Number(/state=online,.*lag=(\d+)/.exec(replica)?.[1]) <= SILENT_AFTER_S,
    ).length;
    if (alive > 0) lastSeenAt = performance.now();
    if (lastSeenAt === undefined) return 0;
    if (performance.now() - lastSeenAt < settings.replicaGrace) return Math.max(alive, 1);
    lastSeenAt = undefined;
    log.warn('Redis has no replica left; events are now acknowledged once they are on the disk of the primary');
    return 0;
  };
}

/** Resolves once `count` replicas hold everything that the primary holds now. */
export async function awaitReplicas(primary: Redis, instance: string, count: number): Promise<void> {
  // WAIT covers this connection's last write only. A duplicate writes nothing, and its original may have
  // come through another node; a write of our own puts the mark behind both.
  const [, confirmed] = await Promise.all([
    primary.set(`{${instance}}:replication-mark`, '', 'EX', 60),
    primary.wait(count, WAIT_MS),
  ]);
  if (confirmed < count) throw new Error(`only ${confirmed} of ${count} Redis replicas confirmed the write`);
}
