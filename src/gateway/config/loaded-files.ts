import { hash } from 'node:crypto';
import { basename } from 'node:path';
import { readBytes } from './read-text.ts';

/** By path: a hash of each file that a configuration was made from. It never leaves the process. */
export type LoadedFiles = Record<string, string>;

/** A file that is missing has a hash too, so that a new `.env` is noticed. */
export async function hashFiles(paths: string[]): Promise<LoadedFiles> {
  const hashOf = async (path: string) => {
    const read = await readBytes(path);
    return [path, hash('sha256', 'bytes' in read ? read.bytes : read.cause)];
  };
  return Object.fromEntries(await Promise.all(paths.map(hashOf)));
}

/** The names of those that are no longer what was loaded. */
export async function changedFiles(loaded: LoadedFiles): Promise<string[]> {
  const present = await hashFiles(Object.keys(loaded));
  return Object.keys(loaded).flatMap((path) => (present[path] === loaded[path] ? [] : basename(path)));
}
