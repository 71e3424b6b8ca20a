import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOM = 'size=2g';

/** The folder of one run. With `mounts`, and where that is allowed, it is a file system of its own that can fill up. */
export function createDisk(mounts: boolean) {
  const dir = mkdtempSync(join(tmpdir(), 'weiche-chaos-'));
  const isMounted = mounts && spawnSync('mount', ['-t', 'tmpfs', '-o', ROOM, 'weiche-chaos', dir]).status === 0;
  const remove = () => {
    process.off('exit', remove);
    if (isMounted) spawnSync('umount', ['--lazy', dir]);
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once('exit', remove);

  function fillMount(): () => void {
    const { blocks, bfree, bsize } = statfsSync(dir);
    const filler = join(dir, 'filler');
    execFileSync('mount', ['-o', `remount,size=${(blocks - bfree) * bsize + 2 ** 24}`, dir]);
    try {
      for (;;) appendFileSync(filler, Buffer.alloc(2 ** 20));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    }
    return () => {
      execFileSync('mount', ['-o', `remount,${ROOM}`, dir]);
      rmSync(filler);
    };
  }

  function limitFiles(writers: () => number[]): () => void {
    const limit = (size: string) => writers().map((pid) => spawnSync('prlimit', [`--pid=${pid}`, `--fsize=${size}:`]));
    if (limit('1').some(({ status }) => status !== 0)) throw new Error('a full disk needs mount or prlimit');
    return () => void limit('unlimited');
  }

  return {
    dir,
    isMounted,
    remove,
    /** Yields the way back. Without a mount, the `writers` get a limit on file sizes instead. */
    fill: (writers: () => number[]) => (isMounted ? fillMount() : limitFiles(writers)),
  };
}
