import type { Redis } from 'ioredis';
import type { Logger } from '../../platform/log.ts';
import { KEYS } from '../keys.ts';
import { readInfo } from './connections.ts';
import type { RedisSettings } from './settings.ts';

/** A replica reports every second. One that was silent for longer than this is no longer waited for. */
const SILENT_AFTER_S = 3;
const WAIT_MS = 1000;
const AFTER_FAILOVER_MS = 5000;

/** Until `endsAt`, a primary confirms nothing with fewer replicas than this. */
interface Requirement {
  replicas: number;
  endsAt: number;
}

/**
 * Says how many replicas must confirm a write. Any connected replica may be promoted, so all of them must.
 * - A primary that has lost its last one may be cut off and about to be replaced, so it waits for `replicaGrace`.
 * - A primary that has restarted may have been replaced already, by a replica that is now missing. It needs them all.
 * - A primary that was just promoted waits only briefly for the others to follow.
 */
export function replicaCounter(settings: RedisSettings, log: Logger): (primary: Redis) => Promise<number> {
  const graceMs = settings.replicaGrace;
  /** By replication id, which a restart and a promotion both change. */
  const requirements = new Map<string | undefined, Requirement>();
  let peak = { replicas: 0, seenAt: 0 };

  function firstRequirement(isPromoted: boolean, now: number): Requirement {
    if (!isPromoted) return { replicas: peak.replicas, endsAt: now + graceMs };
    return { replicas: Math.min(1, peak.replicas), endsAt: now + Math.min(graceMs, AFTER_FAILOVER_MS) };
  }

  return async (primary) => {
    if (settings.waitForReplicas !== 'auto') return settings.waitForReplicas;
    const info = await readInfo(primary, 'replication');
    const alive = Object.values(info).filter(
      (replica = '') => Number(/state=online,.*lag=(\d+)/.exec(replica)?.[1]) <= SILENT_AFTER_S,
    ).length;
    const now = performance.now();
    const required =
      requirements.get(info.master_replid) ?? firstRequirement(requirements.has(info.master_replid2), now);
    const areMissing = alive < required.replicas && now < required.endsAt;
    requirements.set(
      info.master_replid,
      areMissing ? required : { replicas: Math.min(1, alive), endsAt: now + graceMs },
    );
    if (areMissing) return required.replicas;
    if (alive >= peak.replicas || now - peak.seenAt > graceMs) peak = { replicas: alive, seenAt: now };
    if (alive === 0 && required.replicas > 0) {
      log.warn('Redis has no replica left; events are now acknowledged once they are on the disk of the primary');
    }
    return alive;
  };
}

/** Resolves once `count` replicas hold everything that the primary holds now. */
export async function awaitReplicas(primary: Redis, instance: string, count: number): Promise<void> {
  // WAIT covers this connection's last write only. A duplicate writes nothing, and its original may have
  // come through another node; so write something now, which the replicas get after both.
  const [, confirmed] = await Promise.all([
    primary.set(`{${instance}}:${KEYS.replicationMark}`, '', 'EX', 60),
    primary.wait(count, WAIT_MS),
  ]);
  if (confirmed < count) throw new Error(`only ${confirmed} of ${count} Redis replicas confirmed the write`);
}
