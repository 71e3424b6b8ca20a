import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod';
import { placeHolds } from '../../bookings/restore-holds.ts';
import { scheduleGap } from '../../bookings/ride-lists/due-lists.ts';
import { UserError } from '../../platform/errors.ts';
import {
  beginCopyIn,
  copyIn,
  expireBookingsWithoutEvents,
  finishCopyIn,
  isPieceKind,
} from '../../store/backup/copy-in.ts';
import { readMeta } from '../../store/backup/copy-out.ts';
import { rebuildDeadlines } from '../../store/bookings/deadlines.ts';
import { recordAnew } from '../../store/bookings/ride-records.ts';
import { markRecovered } from '../../store/bookings/stored-booking.ts';
import { STORE_FORMAT, UNFINISHED_RESTORE } from '../../store/keys.ts';
import type { RestoreHold } from '../../store/outbox/restore-holds.ts';
import type { Store } from '../../store/store.ts';
import { type Header, LAST_KIND } from './back-up.ts';
import { FIRST_KIND, InvalidBackup, readLines } from './backup-file.ts';
import { isStateFile, StagedFiles } from './state-files.ts';

const headerSchema = z.object({ format: z.int(), version: z.string(), startedAt: z.iso.datetime() });
const metaSchema = z.record(z.string(), z.string());

export interface CheckedBackup {
  file: FileHandle;
  header: Header;
  meta: Record<string, string>;
}

async function readWhole(file: FileHandle, name: string): Promise<CheckedBackup> {
  let header: Header | undefined;
  let meta: CheckedBackup['meta'] | undefined;
  for await (const { kind, content } of readLines(file)) {
    if (meta) throw new InvalidBackup('it goes on after its end');
    if (!header) {
      if (kind !== FIRST_KIND) throw new InvalidBackup('its first line is not that of a backup');
      header = headerSchema.parse(JSON.parse(String(content)));
      if (header.format <= STORE_FORMAT) continue;
      throw new UserError(
        `${name} has format ${header.format}, written by a newer Weiche; this one reads up to format ${STORE_FORMAT}. Upgrade Weiche.`,
      );
    }
    if (kind === LAST_KIND) meta = metaSchema.parse(JSON.parse(String(content)));
    else if (kind === 'file' ? !isStateFile(String(content)) : kind !== 'bytes' && !isPieceKind(kind)) {
      throw new InvalidBackup('it holds an entry that no backup has');
    }
  }
  if (!header || !meta) throw new InvalidBackup('its end is missing');
  return { file, header, meta };
}

/** Reads it to the end, so that a bad one is refused before anything is written. */
export async function checkBackup(file: FileHandle, name: string): Promise<CheckedBackup> {
  try {
    return await readWhole(file, name);
  } catch (error) {
    const isMalformed = error instanceof SyntaxError || error instanceof z.ZodError;
    if (!isMalformed && !(error instanceof InvalidBackup)) throw error;
    const cause = isMalformed ? 'a line cannot be read' : error.message;
    throw new UserError(`${name} is damaged, incomplete or no backup of Weiche (${cause}). Nothing was changed.`);
  }
}

/** A gateway that has only been started leaves nothing worth keeping, and nor does an unfinished restore. */
export async function holdsData(store: Store): Promise<boolean> {
  const { format, logged } = await readMeta(store);
  return Number(format) !== UNFINISHED_RESTORE && (Number(logged) > 0 || Number(format) > STORE_FORMAT);
}

export interface Restored {
  events: number;
  feeds: string[];
  holds: Map<string, RestoreHold>;
}

/** Replaces all that the store holds. No gateway may be running on it. */
export async function restore(
  store: Store,
  { file, header, meta }: CheckedBackup,
  { dataDir, retention, replacesFeeds }: { dataDir: string; retention: number; replacesFeeds: boolean },
): Promise<Restored> {
  const files = new StagedFiles(dataDir);
  await files.discard();
  try {
    await beginCopyIn(store);
    for await (const line of readLines(file)) {
      if (isPieceKind(line.kind)) await copyIn(store, { kind: line.kind, json: line.content });
      else if (line.kind === 'file' || line.kind === 'bytes') await files.add(line);
    }
    await expireBookingsWithoutEvents(store, retention);
    await rebuildDeadlines(store);
    await recordAnew(store);
    const feeds = await files.moveIntoPlace(replacesFeeds);
    const holds = await placeHolds(store, meta.queued ?? '0');
    await markRecovered(store);
    await scheduleGap(store).begin(Date.parse(header.startedAt));
    await finishCopyIn(store, meta);
    return { events: await store.redis.xlen(store.key('log')), feeds, holds };
  } finally {
    await files.discard();
  }
}
