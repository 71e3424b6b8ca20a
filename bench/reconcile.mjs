// Reconciles 20,000 bookings twice, with the real command, its own Redis and a file sink, under RufBusle's rate limit.
// Usage: npm run build && node bench/reconcile.mjs [--first-only]
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { serviceDay } from '../dist/simulator/district.js';
import { Simulator } from '../dist/simulator/simulator.js';

const BOOKINGS = 20_000;
const BUCKET_REFILL_MS = 60_000;
const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

const rufbusle = await Simulator.start();
const days = Array.from({ length: 60 }, (_, day) => serviceDay(Date.now(), day));
for (let count = 0; count < BOOKINGS; count++) rufbusle.book({ rideDate: days[count % 60] }, { webhook: false });

const cwd = mkdtempSync(join(tmpdir(), 'weiche-bench-'));
const api = { url: rufbusle.api.url, key: rufbusle.key };
const config = {
  listen: 0,
  admin: { listen: 0 },
  sources: { musterstadt: { type: 'rufbusle', secret: 'whsec_bench', api } },
  sinks: { archive: { type: 'file', path: './events.jsonl' } },
  routes: { name: 'all', to: 'archive' },
};
writeFileSync(join(cwd, 'weiche.yaml'), JSON.stringify(config));

const gateway = spawn(process.execPath, [BIN, 'serve'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
const lines = createInterface(gateway.stdout);

/** The API's share is the time that the simulator, in this process, was busy. */
async function measure(name, start) {
  let before;
  rufbusle.api.faults.whileServingPage = () => {
    before ??= performance.eventLoopUtilization();
  };
  const logged = new Promise((resolve, reject) => {
    lines.on('line', (line) => /"reconcil(ed|iation failed)"/.test(line) && resolve(JSON.parse(line)));
    gateway.once('exit', () => reject(new Error('the gateway ended')));
  }).then((run) => ({ ...run, apiMs: Math.round(performance.eventLoopUtilization(before).active) }));
  const [{ ms, apiMs, bookings, found, reason }] = await Promise.all([logged, start?.()]);
  if (bookings !== BOOKINGS) throw new Error(`only ${bookings} bookings were compared: ${reason}`);
  const events = Object.values(found).reduce((sum, count) => sum + count, 0);
  const { rateLimited } = rufbusle.api.counters;
  console.log(
    `${name}: ${ms} ms, of which API ${apiMs} and Weiche ${ms - apiMs}; ${events} events, ${rateLimited} × 429`,
  );
}

try {
  await measure('first run');
  if (!process.argv.includes('--first-only')) {
    await sleep(BUCKET_REFILL_MS);
    await measure('second run', () => promisify(execFile)(process.execPath, [BIN, 'reconcile'], { cwd }));
  }
} finally {
  if (gateway.kill()) await once(gateway, 'exit');
  await rufbusle.close();
  rmSync(cwd, { recursive: true, force: true });
}
