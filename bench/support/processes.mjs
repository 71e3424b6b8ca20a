import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { stringify } from 'yaml';
import { findServer } from '../../dist/store/redis/managed/find-server.js';
import { SECRET } from './load.mjs';

/** `BENCH_WEICHE` names the dist/cli/main.js of another build, to compare releases. */
const BIN = process.env.BENCH_WEICHE ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const BASELINE = fileURLToPath(new URL('../baseline.mjs', import.meta.url));
const env = {
  ...process.env,
  AWS_ACCESS_KEY_ID: 'bench',
  AWS_SECRET_ACCESS_KEY: 'bench',
  AWS_EC2_METADATA_DISABLED: 'true',
};
const START_TIMEOUT_MS = 120_000;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function until(condition, what) {
  for (const start = Date.now(); !(await condition()); await sleep(5)) {
    if (Date.now() - start > START_TIMEOUT_MS) throw new Error(`gave up waiting until ${what}`);
  }
}

/**
 * Gives `measure` a temporary folder and ways to start processes, and cleans up after it. CPU and memory figures need
 * Linux.
 */
export async function withTestbed(measure) {
  const testbed = new Testbed();
  try {
    return await measure(testbed);
  } finally {
    await testbed.end();
  }
}

class Testbed {
  dir = mkdtempSync(join(tmpdir(), 'weiche-bench-'));
  #resources = [];

  /** Takes anything with `stop`. */
  add(resource) {
    this.#resources.push(resource);
    return resource;
  }

  async end() {
    for (const resource of this.#resources.reverse()) await resource.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  #spawn(command, args) {
    const log = openSync(join(this.dir, 'output.log'), 'a');
    const child = spawn(command, args, { cwd: this.dir, env, stdio: ['ignore', log, log] });
    const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
    return this.add({
      assertAlive: () => {
        if (child.exitCode !== null) throw new Error(readFileSync(join(this.dir, 'output.log'), 'utf8').slice(-2000));
      },
      peakMb: () => Number(/VmHWM:\s+(\d+)/.exec(proc('status'))[1]) / 1024,
      cpuMs() {
        const [user, system] = proc('stat').split(') ')[1].split(' ').slice(11, 13);
        return (Number(user) + Number(system)) * 10;
      },
      stop: async () => child.kill() && once(child, 'exit'),
    });
  }

  async startRedis() {
    const port = await freePort();
    const durable = ['--appendonly', 'yes', '--appendfsync', 'always', '--save', ''];
    const server = this.#spawn(findServer(), ['--bind', '127.0.0.1', '--port', port, ...durable]);
    // Connecting fails until the server listens. If it never does, the ping rejects.
    const client = new Redis({ host: '127.0.0.1', port, retryStrategy: () => 10, maxRetriesPerRequest: 500 }).on(
      'error',
      () => {},
    );
    this.add({ stop: () => client.disconnect() });
    await client.ping();
    const usedBytes = async () => Number(/used_memory:(\d+)/.exec(await client.info('memory'))[1]);
    return { ...server, port, url: `redis://127.0.0.1:${port}`, usedBytes };
  }

  async #startRelay(port, args) {
    const startedAt = performance.now();
    const relay = this.#spawn(process.execPath, args);
    const isReady = () => {
      relay.assertAlive();
      return fetch(`http://127.0.0.1:${port}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );
    };
    await until(isReady, 'the relay is ready');
    return { ...relay, port, readyMs: performance.now() - startedAt };
  }

  /** As shipped: only addresses are set, beside what `config` says. */
  async startWeiche(config, role) {
    const port = await freePort();
    const sources = { town: { type: 'rufbusle', secret: SECRET } };
    const routes = [{ name: 'all', to: Object.keys(config.sinks) }];
    const settings = { listen: port, admin: { listen: await freePort() }, sources, routes, ...config };
    writeFileSync(join(this.dir, 'weiche.yaml'), stringify(settings, { aliasDuplicateObjects: false }));
    const profiling = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];
    return this.#startRelay(port, [...profiling, BIN, 'serve', ...(role ? ['--role', role] : [])]);
  }

  async startBaseline(settings, role) {
    const port = await freePort();
    return this.#startRelay(port, [BASELINE, JSON.stringify({ ...settings, port, secret: SECRET, role })]);
  }

  /** Runs a `weiche` command, and gives its time in ms. */
  async timeCommand(...args) {
    const start = performance.now();
    const child = spawn(process.execPath, [BIN, ...args], { cwd: this.dir, env, stdio: ['ignore', 'ignore', 'pipe'] });
    const [[code], stderr] = await Promise.all([once(child, 'exit'), text(child.stderr)]);
    if (code !== 0) throw new Error(`weiche ${args.join(' ')} ended with ${code}:\n${stderr}`);
    return performance.now() - start;
  }
}

export function sqsSinks(sqs, queueUrls) {
  const sink = (queueUrl) => ({ type: 'sqs', queueUrl, endpoint: sqs.url, region: 'eu-central-1' });
  return Object.fromEntries(queueUrls.map((url, index) => [`sink${index}`, sink(url)]));
}
