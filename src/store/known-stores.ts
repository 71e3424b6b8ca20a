import { existsSync, statSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { removeAbandonedDrafts, writeDurably } from '../platform/durable-files.ts';
import { errorCode } from '../platform/errors.ts';
import type { Logger } from '../platform/log.ts';
import type { Checkpoint } from './checkpoint.ts';

/** Weiche 0.1 wrote no `stores/`. Whether it has run here shows only in the other files that a gateway writes. */
function hasTraces(dataDir: string, isManaged: boolean): boolean {
  if (['feeds', 'stops', 'admin-token'].some((name) => existsSync(join(dataDir, name)))) return true;
  // Weiche makes this folder private. Any other is a fresh mount point, or belongs to a server that the user runs.
  const managedDir = join(dataDir, 'redis');
  return isManaged && existsSync(managedDir) && (statSync(managedDir).mode & 0o777) === 0o700;
}

/** What `dataDir` remembers of a store, so that an empty Redis can be told from a first start. */
export interface KnownStore {
  /** The id of the store that this instance last used. */
  id: string | undefined;
  checkpoint: Checkpoint | undefined;
  /** Whether there has been a store, even if its id is not known or `instance` was another. */
  hasExisted: boolean;
  remember(id: string, checkpoint?: Checkpoint): Promise<void>;
}

/**
 * Reads the two lines of `<dataDir>/stores/<instance>`. Call it before anything else writes to `dataDir`.
 * Only a gateway `writes` there: a command may run as another user, and would leave files that the gateway cannot replace.
 */
export async function readKnownStore(
  { dataDir, instance, isManaged }: { dataDir: string; instance: string; isManaged: boolean },
  writes: boolean,
  log: Logger,
): Promise<KnownStore> {
  const dir = join(dataDir, 'stores');
  // A node on an external Redis may have no usable dataDir, and works without.
  let hasWarned = false;
  function warn(error: unknown): undefined {
    if (!hasWarned)
      log.warn({ code: errorCode(error) }, 'dataDir cannot remember the store, so its loss may go unnoticed');
    hasWarned = true;
  }
  const unlessMissing = (error: unknown) => (errorCode(error) === 'ENOENT' ? undefined : warn(error));
  const create = () => mkdir(dir, { recursive: true, mode: 0o700 });

  const instances = await readdir(dir).catch(unlessMissing);
  const text = instances && (await readFile(join(dir, instance), 'utf8').catch(unlessMissing));
  const [id, checkpoint] = text?.trim().split('\n') ?? [];
  const hasExisted = instances ? instances.length > 0 : hasTraces(dataDir, isManaged);
  // The empty folder says that there has been no store yet, whatever else a start that fails leaves behind.
  if (writes && !hasExisted) await create().catch(warn);
  if (writes && instances) await removeAbandonedDrafts(join(dir, instance)).catch(warn);
  return {
    id,
    checkpoint,
    hasExisted,
    async remember(id, checkpoint = '') {
      if (!writes) return;
      await create()
        .then(() => writeDurably(join(dir, instance), `${id}\n${checkpoint}\n`))
        .catch(warn);
    },
  };
}
