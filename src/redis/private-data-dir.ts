import { chmodSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { sep } from 'node:path';

/**
 * Closes `dataDir` to other users, unless it is plainly not Weiche's alone: another user's (a mounted volume),
 * everybody's (sticky, as /tmp), or one that holds the home folder or the configuration.
 */
export function makeDataDirPrivate(dataDir: string, baseDir: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(dataDir);
  const start = realpathSync(dataDir).replace(/\/?$/, sep);
  const holdsMore = [homedir(), realpathSync(baseDir)].some((dir) => (dir + sep).startsWith(start));
  if (uid === process.getuid?.() && !(mode & 0o1000) && !holdsMore) chmodSync(dataDir, 0o700);
}
