import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { adminApp } from '../../admin/admin-app.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { UserError } from '../../platform/errors.ts';
import type { Logger } from '../../platform/log.ts';
import { Simulator } from '../simulator/simulator.ts';
import { configText } from './config-text.ts';
import { GatewayClient } from './gateway-client.ts';
import { DispatchSystem, Mailbox } from './stand-ins.ts';

// The shell waits for its input to close, which happens however this process ends. Then it kills the demo's Redis and
// removes the folder. After a normal exit, both are gone already.
const CLEAN_UP = 'read -r _; kill -9 "$(cat "$1/data/redis/redis.pid")"; rm -rf "$1"';

function makeFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'weiche-demo-'));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`The demo cannot make its folder in ${tmpdir()} (${code}). Set TMPDIR to another place.`);
  }
}

/**
 * A gateway stops a leftover Redis at its next start. The demo never reuses its folder, so a shell does that instead.
 */
function temporaryFolder(): { path: string; close(): Promise<void> } {
  const path = makeFolder();
  const cleaner = spawn('/bin/sh', ['-c', CLEAN_UP, 'clean-up', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleaned = once(cleaner, 'exit');
  return {
    path,
    async close() {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      cleaner.stdin.end();
      await cleaned;
    },
  };
}

/** The real gateway, and stand-ins for all that it talks to. */
export interface DemoEnvironment {
  rufbusle: Simulator;
  dispatch: DispatchSystem;
  mailbox: Mailbox;
  weiche: GatewayClient;
  publicUrl: string;
  boardUrl: string;
  configFile: string;
}

interface Closable {
  close(): Promise<void>;
}

/** Closes all in reverse order, and goes on past a failure. */
async function closeAll(opened: Closable[]): Promise<void> {
  try {
    await opened.pop()?.close();
  } finally {
    if (opened.length > 0) await closeAll(opened);
  }
}

/**
 * Starts the environment and calls `run`. All that was started is closed afterwards, also when the start or `run`
 * fails.
 */
export async function withEnvironment(
  ending: AbortController,
  log: Logger,
  run: (demo: DemoEnvironment) => Promise<void>,
) {
  const opened: Closable[] = [];
  const track = <Resource extends Closable>(resource: Resource) => {
    opened.push(resource);
    return resource;
  };
  try {
    const configFile = join(track(temporaryFolder()).path, 'weiche.yaml');
    const [token, secret] = [randomBytes(16).toString('hex'), `whsec_${randomBytes(24).toString('hex')}`];
    const rufbusle = track(await Simulator.start({ webhooks: { secret, timeScale: 1 / 600 } }));
    const dispatch = track(await DispatchSystem.start());
    const mailbox = track(await Mailbox.start());
    const addresses = { apiUrl: rufbusle.api.url, dispatchUrl: dispatch.url, smtpUrl: mailbox.url };
    const values = { token, secret, boardToken: randomBytes(24).toString('hex'), apiKey: rufbusle.key, ...addresses };
    const configure = async (publicUrl: string) => {
      await writeFile(configFile, configText({ ...values, publicUrl }));
      return loadConfig(configFile);
    };

    const gateway = await Gateway.start(await configure('http://127.0.0.1'), {
      roles: ['receiver', 'worker'],
      listens: true,
      adminApp,
      log,
      onFatal: (error) => ending.abort(error),
    });
    track({ close: () => gateway.stop() });
    const { public: publicUrl = '', admin = '' } = gateway.urls;
    // The links in mails need the port, which is known only now.
    await gateway.reload(await configure(publicUrl));
    const boardUrl = `${publicUrl}/boards/taxi-board/${values.boardToken}`;
    rufbusle.webhooks.settings.url = `${publicUrl}/hooks/musterstadt`;
    const weiche = track(new GatewayClient(admin, token, ending.signal));
    await run({ rufbusle, dispatch, mailbox, weiche, publicUrl, boardUrl, configFile });
  } finally {
    await closeAll(opened);
  }
}
