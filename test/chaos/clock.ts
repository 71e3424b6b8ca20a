import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findServer } from '../../src/store/redis/managed/find-server.ts';

/** A wall clock of their own for the processes that get `env`, and for a managed Redis that they start. */
export function createClock(dir: string) {
  const [offsetFile, library, programs] = ['clock-offset', 'clock.so', 'bin'].map((name) => join(dir, name));
  const bytesOf = (seconds: number) => new BigInt64Array([BigInt(seconds)]);
  writeFileSync(offsetFile, bytesOf(0));
  const source = fileURLToPath(new URL('clock.c', import.meta.url));
  execFileSync('cc', ['-shared', '-fPIC', `-DOFFSET_FILE="${offsetFile}"`, '-o', library, source, '-ldl']);

  // Weiche passes nothing but PATH on to its Redis.
  const redis = findServer();
  mkdirSync(programs);
  writeFileSync(join(programs, basename(redis)), `#!/bin/sh\nLD_PRELOAD='${library}' exec '${redis}' "$@"\n`, {
    mode: 0o755,
  });
  return {
    env: { LD_PRELOAD: library, PATH: programs + delimiter + process.env.PATH },
    /** The file is mapped into the processes, so it must not be truncated. */
    setAhead: (seconds: number) => writeFileSync(offsetFile, bytesOf(seconds), { flag: 'r+' }),
  };
}
