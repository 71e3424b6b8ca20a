import type { Redis } from 'ioredis';
import type { Logger } from '../log/logger.ts';
import { readInfo } from './info.ts';
import type { RedisSettings } from './settings.ts';

/** A replica reports every second. One that was silent for longer than this no longer holds intake up. */
const SILENT_AFTER_S = 3;
const WAIT_MS = 1000;
const AFTER_FAILOVER_MS = 5000;

/**
 * Says how many replicas must confirm a write. Any living replica may be promoted, so all of them must.
 * A primary that has lost its last one may be cut off and about to be replaced, so for the length of the
 * grace it confirms nothing. One that was just promoted is not cut off, and waits only for the others to follow.
 */
export function replicaCounter(settings: RedisSettings, log: Logger): (primary: Redis) => Promise<number> {
  let graceEndsAt: number | undefined;
  let history: string | undefined;
  return async (primary) => {
    if (settings.waitForReplicas !== 'auto') return settings.waitForReplicas;
    const info = await readInfo(primary, 'replication');
    const alive = Object.values(info).filter(
      (replica = '') => Number(/state=online,.*lag=(\d+)/.exec(replica)?.[1]) <= SILENT_AFTER_S,
    ).length;
    const promoted = info.master_replid2 === history;
    history = info.master_replid;
    const now = performance.now();
    if (alive > 0) graceEndsAt = now + settings.replicaGrace;
    if (graceEndsAt === undefined) return 0;
    if (promoted) graceEndsAt = now + Math.min(settings.replicaGrace, AFTER_FAILOVER_MS);
    if (now < graceEndsAt) return Math.max(alive, 1);
    graceEndsAt = undefined;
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
