import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** It goes when the process ends, and so also where its check ran out of time. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'weiche-doctor-'));
  process.setMaxListeners(0).once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}
