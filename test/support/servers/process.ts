import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll } from 'vitest';
import { findProgram } from '../../../scripts/test-servers.js';
import { createCertificates } from '../certificates.ts';
import { listenOnLoopback } from '../loopback-server.ts';

/** It needs percent-encoding in a URL, and each part of it can be searched for in output. */
export const PASSWORD = 'geheimnis/@:#%ä-kennwort';
export const LOGIN = `weiche:${encodeURIComponent(PASSWORD)}`;

/** Postgres refuses to run as root, so root runs the servers as `nobody`. */
const OWNER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

/** Run last to first when the test file ends, so that nothing is left even if a server came up only halfway. */
const cleanUps: (() => unknown)[] = [];
export async function stopServers(): Promise<void> {
  while (cleanUps.length > 0) await cleanUps.pop()?.();
}
// The fault campaign runs without the test runner, and calls it by itself.
if (process.env.VITEST) afterAll(stopServers);

/** A temporary folder with `server.key` and `server.pem`, and the means to run a server's programs in it. */
export function serverFolder(name: string) {
  const dir = mkdtempSync(join(tmpdir(), `weiche-${name}-`));
  const certificates = createCertificates();
  const own = (path: string) => OWNER && chownSync(path, OWNER.uid, OWNER.gid);
  own(dir);
  cleanUps.push(certificates.remove, () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));

  function write(file: string, text: string): string {
    const path = join(dir, file);
    writeFileSync(path, text, { mode: 0o600 });
    own(path);
    return path;
  }

  /** With `owner` as `{}`, root runs it itself: `nobody` may not reach a program in the project's folder. */
  function launch(program: string, args: string[], env: object = {}, owner: object | undefined = OWNER) {
    const path = findProgram(program);
    if (!path) throw new Error(`${program} is missing. \`npm test\` installs it.`);
    const child = spawn(path, args, { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, ...env }, ...owner });
    let output = '';
    const collect = (chunk: Buffer) => {
      output = (output + chunk).slice(-8000);
      child.emit('output');
    };
    child.stdout.on('data', collect);
    child.stderr.on('data', collect);
    const killAtExit = () => child.kill('SIGKILL');
    process.setMaxListeners(0).once('exit', killAtExit);
    // The output closes only when the server's own child processes have ended too.
    const closed = once(child, 'close').finally(() => process.off('exit', killAtExit));
    const end = async (signal: NodeJS.Signals) => {
      child.kill(signal);
      await closed;
    };
    // After SIGKILL, Postgres would leave its shared memory behind.
    cleanUps.push(() => end(program === 'postgres' ? 'SIGQUIT' : 'SIGKILL'));
    return {
      stdin: child.stdin,
      async prints(pattern: RegExp) {
        while (!pattern.test(output)) {
          const hasEnded = await Promise.race([once(child, 'output').then(() => false), closed]);
          if (hasEnded && !pattern.test(output)) throw new Error(`${program} has ended:\n${output}`);
        }
      },
      async succeeds() {
        if ((await closed)[0] !== 0) throw new Error(`${program} failed:\n${output}`);
      },
      kill: () => end('SIGKILL'),
    };
  }

  return {
    dir,
    caPath: certificates.caPath,
    keyPath: write('server.key', certificates.key),
    certPath: write('server.pem', certificates.cert),
    write,
    launch,
  };
}

/** Stands in front of a server's port, so that a test can take the server away without the cost of restarting it. */
export async function startRelay(port: number) {
  let isSilent = false;
  let connections = 0;
  const server = createServer({ noDelay: true }, (client) => {
    connections += 1;
    const upstream = connect({ host: '127.0.0.1', port, noDelay: true });
    client.on('data', (chunk) => isSilent || upstream.write(chunk));
    client.on('error', () => {}).on('close', () => upstream.destroy());
    pipeline(upstream, client, () => {});
  });
  return {
    ...(await listenOnLoopback(server)),
    connections: () => connections,
    /** While it is on, what clients send goes nowhere. */
    silence(on: boolean) {
      isSilent = on;
    },
  };
}
