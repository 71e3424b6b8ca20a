import { open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';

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
