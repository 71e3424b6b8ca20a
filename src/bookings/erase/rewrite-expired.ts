import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import { UserError } from '../../platform/errors.ts';
import type { Logger } from '../../platform/log.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { Documents } from '../../store/documents.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { Store } from '../../store/store.ts';

/**
 * Redis rewrites its append-only file only once that has grown, so in a quiet store expired personal data would stay
 * there for ever. So while the store may hold personal data, the file is rewritten once a day, or once in each
 * `personalDataRetention` if that is shorter.
 */
export async function rewriteExpired({
  redis,
  store,
  settings,
  log,
}: {
  redis: RedisAccess;
  store: Store;
  settings: { sinks: Readonly<Record<string, CommonSinkSettings>>; personalDataRetention: number };
  log: Logger;
}): Promise<void> {
  const periods = new Documents<number>(store, 'rewrite');
  const [since, now] = await Promise.all([periods.read('since'), store.now()]);
  if (since !== undefined && Math.abs(now - since) < Math.min(DAY_MS, settings.personalDataRetention)) return;
  const isAskedFor = Object.values(settings.sinks).some(({ personalData }) => personalData === 'include');
  const mayHoldAny = isAskedFor || (await store.redis.exists(store.key('personalIndex'))) === 1;
  if (since !== undefined) {
    await redis.rewriteLog().catch((error) => {
      // An external server may forbid it for good, so it is not asked again before the next period.
      if (redis.managed || !(error instanceof UserError)) throw error;
      log.warn({ reason: error.message }, "expired personal data stays in Redis's append-only file");
    });
  }
  if (mayHoldAny) await periods.write('since', now);
  else if (since !== undefined) await periods.remove('since');
}
