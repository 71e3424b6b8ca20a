import { execFileSync } from 'node:child_process';

/** Tests start the real command, so dist/ must match the source. */
export default function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}
