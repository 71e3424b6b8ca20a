// Times the admin API on a full store, while webhooks arrive. Usage: npm run build && node bench/admin.mjs [events]
import { spawn } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { withParts } from '../dist/cli/with-parts.js';
import { SENDERS } from '../dist/sources/registry.js';

const COUNT = Number(process.argv[2] ?? 1_000_000);
const ROUNDS = 15;
const WEBHOOK_PAUSE_MS = 5;
const SECRET = 'benchmark-secret';
const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const START = Date.now();

/** Of ten events, eight are rides (one a cancellation, one with a wheelchair) and two appointments. */
function bodyOf(index) {
  const at = new Date(START + index).toISOString();
  if (index % 10 >= 8) {
    const booking = { id: `b-${index}`, reference: `BB-${index}`, status: 'confirmed', startAt: at, endAt: at };
    return ['praxis', { id: `d-${index}`, type: 'booking.created', createdAt: at, data: { booking } }];
  }
  const body = SENDERS.rufbusle.sample(index % 10 === 1 ? 'booking.canceled' : 'booking.created', new Date(at));
  const isRefused = index < 2000 && index % 10 === 2;
  const id = `bkg_${index % 10 === 1 ? index - 1 : index}`;
  Object.assign(body.data, { id, seats: isRefused ? 9 : 1, wheelchairUsers: Number(index % 10 === 3) });
  return [index === 4 ? 'rare' : 'musterstadt', body];
}

function configOf(refuser) {
  const rufbusle = { type: 'rufbusle', secret: SECRET };
  return {
    listen: '127.0.0.1:0',
    admin: { listen: '127.0.0.1:0', token: SECRET },
    redis: { memory: '8GB' },
    sources: { musterstadt: rufbusle, rare: rufbusle, praxis: { type: 'bookbase', secret: SECRET } },
    sinks: {
      archive: { type: 'file', path: './archive.jsonl' },
      paused: { type: 'file', path: './paused.jsonl' },
      refusing: { type: 'http', url: `http://127.0.0.1:${refuser.address().port}` },
    },
    routes: [
      { name: 'all', to: 'archive' },
      { name: 'lifts', from: 'musterstadt', events: 'booking.*', when: 'data.wheelchairUsers > 0', to: 'paused' },
      { name: 'groups', from: 'musterstadt', events: 'booking.*', when: 'data.seats > 8', to: 'refusing' },
    ],
  };
}

/** Gives the time at which half of the events were in. */
async function fill({ intake, settings }) {
  let next = 0;
  let halfTime;
  async function feed() {
    while (next < COUNT) {
      if (next === COUNT >> 1) halfTime = new Date().toISOString();
      const [source, body] = bodyOf(next++);
      const reading = SENDERS[settings.sources[source].type].read(body);
      await intake.accept({ ...reading, source, origin: 'webhook' }, { patienceMs: 60_000 });
    }
  }
  await Promise.all(Array.from({ length: 400 }, feed));
  return halfTime;
}

async function timed(url, init) {
  const start = performance.now();
  const response = await fetch(url, init);
  const body = await response.json();
  if (!response.ok) throw new Error(`${url}: ${response.status} ${body.error}`);
  return { ms: performance.now() - start, body };
}

function spread(times) {
  const sorted = times.toSorted((one, other) => one - other);
  return { 'median ms': Number(sorted[sorted.length >> 1].toFixed(1)), 'worst ms': Number(sorted.at(-1).toFixed(1)) };
}

let posted = COUNT;

async function webhooksDuring(url, work) {
  const times = [];
  let isOver = false;
  async function post() {
    while (!isOver) {
      posted += 10;
      const body = JSON.stringify(bodyOf(posted - (posted % 10))[1]);
      const seconds = Math.floor(Date.now() / 1000);
      const signature = `t=${seconds},v1=${createHmac('sha256', SECRET).update(`${seconds}.${body}`).digest('hex')}`;
      const headers = { 'x-rufbusle-signature': signature };
      times.push((await timed(`${url}/hooks/musterstadt`, { method: 'POST', body, headers })).ms);
      await sleep(WEBHOOK_PAUSE_MS);
    }
  }
  await Promise.all([post(), work().finally(() => (isOver = true))]);
  return { ...spread(times), items: times.length };
}

async function measure(config, { url, dashboard }) {
  const api = (path, method) =>
    timed(`${dashboard}/api${path}`, { method, headers: { authorization: `Bearer ${SECRET}` } });
  await api('/sinks/paused/pause', 'POST');
  const halfTime = await withParts({ config }, fill);
  while ((await api('/overview')).body.sinks[0].waiting > 0) await sleep(500);
  const { sources, memory } = (await api('/overview')).body;
  const stored = sources.reduce((sum, { counts }) => sum + counts.stored, 0);
  console.log(`${stored} events stored, in ${Math.round(memory.usedBytes / 1024 ** 2)} MB`);

  const middle = (await api(`/events?until=${halfTime}`)).body.older;
  const questions = {
    overview: '/overview',
    'booking search': '/events?search=bkg_10',
    'reference search': '/events?search=BB-18',
    'search without a result': '/events?search=nothing',
    trace: '/trace/bkg_10',
    'first page': '/events',
    'page of 200': '/events?limit=200',
    'page in the middle': `/events?before=${middle}`,
    'by time': `/events?until=${halfTime}`,
    'rare source': '/events?source=rare',
    'glob, source and sink': '/events?type=*.canceled&source=musterstadt&sink=archive',
    'filters that never meet': '/events?type=booking.canceled&source=praxis',
    delivered: '/events?state=delivered',
    'delivered, at the paused sink': '/events?state=delivered&sink=paused',
    waiting: '/events?state=waiting',
    'waiting, rare source': '/events?state=waiting&source=rare',
    'waiting, another source': '/events?state=waiting&source=praxis',
    'waiting, by time': `/events?state=waiting&until=${halfTime}`,
    'dead, all old': '/events?state=dead',
    'dead letters': '/dead-letters',
  };
  const rows = { 'webhooks, alone': await webhooksDuring(url, () => sleep(3000)) };
  rows['webhooks, meanwhile'] = await webhooksDuring(url, async () => {
    for (const [name, path] of Object.entries(questions)) {
      const answers = [];
      while (answers.length < ROUNDS) answers.push(await api(path));
      const { events, deadLetters, hasMore } = answers[0].body;
      rows[name] = { ...spread(answers.map(({ ms }) => ms)), items: (events ?? deadLetters)?.length, hasMore };
    }
  });
  console.table(rows);
}

const dir = mkdtempSync(join(tmpdir(), 'weiche-bench-'));
const refuser = createServer((_request, response) => response.writeHead(422).end()).listen(0, '127.0.0.1');
await once(refuser, 'listening');
const config = join(dir, 'weiche.yaml');
writeFileSync(config, JSON.stringify(configOf(refuser)));
const gateway = spawn(process.execPath, [BIN, 'serve', '--config', config], { stdio: ['ignore', 'pipe', 'inherit'] });
try {
  const ready = await new Promise((resolve, reject) => {
    createInterface(gateway.stdout).on('line', (line) => line.includes('Weiche is ready') && resolve(JSON.parse(line)));
    gateway.on('exit', () => reject(new Error('Weiche did not start')));
  });
  await measure(config, ready);
} finally {
  if (gateway.kill()) await once(gateway, 'exit');
  refuser.close();
  rmSync(dir, { recursive: true, force: true });
}
