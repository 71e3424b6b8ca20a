import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Yields the command's output, and rejects if it fails or hangs. */
export async function run(cwd, command, ...args) {
  return (await promisify(execFile)(command, args, { cwd, timeout: 600_000 })).stdout;
}
