import { stat } from 'node:fs/promises';
import { ifPresent } from '../../platform/durable-files.ts';
import { UserError } from '../../platform/errors.ts';
import { VERSION } from '../../platform/package.ts';
import { copyOut, readMeta } from '../../store/backup/copy-out.ts';
import { STORE_FORMAT } from '../../store/keys.ts';
import type { Store } from '../../store/store.ts';
import { refuseNewerFormat } from '../../store/store.ts';
import type { StoreIdentity } from '../../store/store-identity.ts';
import { FIRST_KIND, type Line, writeLines } from './backup-file.ts';
import { stateFileLines } from './state-files.ts';

/** A backup's first line. */
export interface Header {
  format: number;
  version: string;
  startedAt: string;
}

/** Its last line holds the store's `meta`. */
export const LAST_KIND = 'end';

export interface BackupReport extends Header {
  file: string;
  bytes: number;
  /** The events in the store when the backup began. Later ones may be in it too. */
  events: number;
}

const jsonLine = (kind: string, value: object): Line => ({ kind, content: Buffer.from(JSON.stringify(value)) });

/** A scheduled backup of what is left would otherwise replace the only copy of what was lost. */
export async function protectBackupOfLostStore(identity: StoreIdentity, file: string): Promise<void> {
  const [loss, earlier] = await Promise.all([identity.loss(), ifPresent(stat(file))]);
  if (!loss || !earlier || earlier.mtimeMs > loss.foundAt) return;
  throw new UserError(
    `The store was lost after ${file} was written, so it is not replaced. Restore it, or move it away.`,
  );
}

export async function backUp(store: Store, dataDir: string, file: string, signal?: AbortSignal): Promise<BackupReport> {
  const header = { format: STORE_FORMAT, version: VERSION, startedAt: new Date(await store.now()).toISOString() };
  const events = await store.redis.xlen(store.key('log'));
  async function* lines(): AsyncGenerator<Line> {
    yield jsonLine(FIRST_KIND, header);
    yield* stateFileLines(dataDir);
    for await (const { kind, json } of copyOut(store)) yield { kind, content: json };
    await refuseNewerFormat(store);
    yield jsonLine(LAST_KIND, await readMeta(store));
  }
  return { file, bytes: await writeLines(file, lines(), signal), events, ...header };
}
