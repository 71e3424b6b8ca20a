import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../log/logger.ts';
import { UserError } from '../../log/user-error.ts';

export type ManagedMode = 'start' | 'attach' | 'attach-or-start';

export interface ManagedServer {
  socket: string;
  whenOldFilesGone(): Promise<void>;
  close(): Promise<void>;
}

export async function openManagedServer(dataDir: string, mode: ManagedMode, log: Logger): Promise<ManagedServer> {
  const dir = join(dataDir, 'redis');
  const socket = join(dir, 'redis.sock');
  const whenOldFilesGone = async () => {};
  if (mode !== 'start' && existsSync(socket)) return { socket, whenOldFilesGone, close: async () => {} };
  if (mode === 'attach') throw new UserError('Weiche is not running.');
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const settings = ['--port', '0', '--unixsocket', socket, '--appendonly', 'yes', '--appendfsync', 'always'];
  const child = spawn('redis-server', [...settings, '--save', ''], { cwd: dir, stdio: 'ignore' });
  const exited = once(child, 'exit');
  while (!existsSync(socket) && child.exitCode === null) await sleep(5);
  log.debug('Started the managed Redis');
  const close = async () => {
    child.kill();
    await exited;
  };
  return { socket, whenOldFilesGone, close };
}
