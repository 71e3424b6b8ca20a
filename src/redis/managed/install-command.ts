import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const INSTALL = {
  'apt-get': 'apt-get install -y',
  dnf: 'dnf install -y',
  apk: 'apk add',
  pacman: 'pacman -S --noconfirm',
  zypper: 'zypper install -y',
  brew: 'brew install',
};

/** A program's package, for each package manager. */
export type Packages = Record<keyof typeof INSTALL, string>;

export function isOnPath(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));
}

/** The shell line that installs a program on this system, if its package manager is a known one. */
export function installCommand(packages: Packages): string | undefined {
  const manager = (Object.keys(INSTALL) as (keyof Packages)[]).find(isOnPath);
  if (!manager) return undefined;
  const sudo = manager === 'brew' || process.getuid?.() === 0 ? '' : 'sudo ';
  const update = manager === 'apt-get' ? `${sudo}apt-get update && ` : '';
  return `${update}${sudo}${INSTALL[manager]} ${packages[manager]}`;
}
