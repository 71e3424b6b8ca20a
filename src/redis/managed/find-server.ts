import { spawnSync } from 'node:child_process';
import { UserError } from '../../log/user-error.ts';

/** The command of the first server on PATH that is new enough. */
export function findServer(): string {
  for (const command of ['redis-server', 'valkey-server']) {
    const { stdout } = spawnSync(command, ['--version'], { encoding: 'utf8' });
    if (Number(/ v=(\d+)\./.exec(stdout ?? '')?.[1]) >= 7) return command;
  }
  throw new UserError('Weiche needs redis-server 7.0 or later, or valkey-server, on PATH.');
}
