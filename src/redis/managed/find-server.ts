import { spawnSync } from 'node:child_process';
import { UserError } from '../../log/user-error.ts';
import { installCommand, type Packages } from './install-command.ts';

export const SERVER_COMMANDS = ['redis-server', 'valkey-server'];

export const SERVER_PACKAGES: Packages = {
  'apt-get': 'redis-server',
  dnf: 'valkey',
  apk: 'redis',
  pacman: 'valkey',
  zypper: 'valkey',
  brew: 'redis',
};

/** The command of the first server on PATH that is new enough. */
export function findServer(): string {
  let tooOld: string | undefined;
  for (const command of SERVER_COMMANDS) {
    const { stdout } = spawnSync(command, ['--version'], { encoding: 'utf8' });
    const version = / v=([\d.]+)/.exec(stdout ?? '')?.[1];
    if (!version) continue;
    if (Number.parseInt(version, 10) >= 7) return command;
    tooOld = `${command} on PATH is version ${version}`;
  }
  const install = !tooOld && installCommand(SERVER_PACKAGES);
  throw new UserError(
    `Weiche keeps its events in Redis 7.0 or later, or Valkey, but ${tooOld ?? 'neither redis-server nor valkey-server is on PATH'}. ` +
      `Name a running one under \`redis:\`, or install one${install ? `:\n\n  ${install}` : ' (https://valkey.io/download/).'}`,
  );
}
