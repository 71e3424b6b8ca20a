import { randomUUID } from 'node:crypto';
import { open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { HOUR_MS } from './time-units.ts';

const DRAFT_ENDING = /\.[\da-f-]{36}\.partial$/;
/** A draft that was written to more recently may belong to a process that is still at work. */
const ABANDONED_AFTER_MS = HOUR_MS;

/** A file or a folder. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Within one file system. After a crash or a power cut, `to` is either what it was or all of `from`. */
export async function moveDurably(from: string, to: string): Promise<void> {
  await sync(from);
  await rename(from, to);
  await sync(dirname(to));
}

/** The file appears whole and on disk, or not at all. Only its owner can read it. */
export async function writeDurably(path: string, content: string | AsyncIterable<Buffer>): Promise<void> {
  const draft = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(draft, content, { mode: 0o600 });
    await moveDurably(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Removes what `writeDurably` left of this file when its process was killed. */
export async function removeAbandonedDrafts(path: string): Promise<void> {
  const folder = dirname(path);
  for (const name of await readdir(folder)) {
    if (!DRAFT_ENDING.test(name) || name.replace(DRAFT_ENDING, '') !== basename(path)) continue;
    const draft = await ifPresent(stat(join(folder, name)));
    if (draft && draft.mtimeMs < Date.now() - ABANDONED_AFTER_MS) await rm(join(folder, name), { force: true });
  }
}

/** Undefined if the file or folder is not there. */
export function ifPresent<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  return reading.catch((error) => (['ENOENT', 'ENOTDIR'].includes(error.code) ? undefined : Promise.reject(error)));
}
