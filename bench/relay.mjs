// Weiche beside the baseline, in turns, each run on a fresh Redis with `appendfsync always`.
// Usage: node bench/relay.mjs [--only one,three,idle,drain,start] [--rounds 3] [--scale 1] [--relay weiche]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { median, printTable, quantile, shown, spread } from './support/figures.mjs';
import { post, requestsFor } from './support/load.mjs';
import { inScene, sqsSinks } from './support/processes.mjs';
import { startSqs } from './support/stand-ins.mjs';

const text = { type: 'string' };
const options = parseArgs({ options: { only: text, rounds: text, scale: text, relay: text } }).values;
const scaled = (count) => Math.ceil(count * (options.scale ?? 1));
const WARM_UP = 3000;
/** Long enough for idle connections to have been closed. */
const IDLE_MS = 5500;

async function setUp(scene, name, { sinks = 1, distanceMs = 0, suffix = '' }) {
  const redis = await scene.startRedis();
  const sqs = scene.add(await startSqs(distanceMs));
  const queueUrls = Array.from({ length: sinks }, (_, index) => `${sqs.url}/000000000000/queue${index}${suffix}`);
  const start = (role) =>
    name === 'weiche'
      ? scene.startWeiche({ redis: redis.url, sinks: sqsSinks(sqs, queueUrls) }, role)
      : scene.startBaseline({ redisPort: redis.port, endpoint: sqs.url, queueUrls }, role);
  let sent = 0;
  /** From the first request to the last message. */
  async function relayEvents(relay, count, connections) {
    const requests = requestsFor(count, sent);
    sent += count;
    const begin = performance.now();
    const [end, answerMs] = await Promise.all([
      sqs.arrivals.expect(count * sinks),
      post(relay.port, requests, connections),
    ]);
    return { ms: end - begin, answerMs };
  }
  return { redis, sqs, start, relayEvents };
}

async function throughput(scene, name, count, layout) {
  const { redis, sqs, start, relayEvents } = await setUp(scene, name, layout);
  const relay = await start();
  await relayEvents(relay, WARM_UP);
  const before = { bytes: await redis.usedBytes(), relayMs: relay.cpuMs(), redisMs: redis.cpuMs() };
  const { ms, answerMs } = await relayEvents(relay, count);
  if (sqs.arrivals.copies > 0) throw new Error(`${name} sent ${sqs.arrivals.copies} copies`);
  return {
    'events a second': (count / ms) * 1000,
    'acknowledgement p99, ms': quantile(answerMs, 0.99),
    'CPU of the relay, µs an event': ((relay.cpuMs() - before.relayMs) / count) * 1000,
    'CPU of Redis, µs an event': ((redis.cpuMs() - before.redisMs) / count) * 1000,
    'peak memory, MB': relay.peakMb(),
    'Redis memory, bytes an event': ((await redis.usedBytes()) - before.bytes) / count,
  };
}

async function idle(scene, name) {
  const { start, relayEvents } = await setUp(scene, name, {});
  const relay = await start();
  await relayEvents(relay, WARM_UP);
  const after = async (pauseMs, count) => {
    const times = [];
    while (times.length < count) {
      await sleep(pauseMs);
      times.push((await relayEvents(relay, 1, 1)).ms);
    }
    return median(times);
  };
  return {
    'after 0.1 s of quiet, ms': await after(100, scaled(40)),
    'after 5.5 s of quiet, ms': await after(IDLE_MS, scaled(5)),
  };
}

async function drain(scene, name, suffix) {
  const count = scaled(100_000);
  const { sqs, start } = await setUp(scene, name, { suffix });
  const receiver = await start('receiver');
  await post(receiver.port, requestsFor(count));
  const fillingMb = receiver.peakMb();
  await receiver.stop();
  const [end, relay] = await Promise.all([sqs.arrivals.expect(count), start()]);
  return {
    'events a second': (count / (end - sqs.arrivals.firstAt)) * 1000,
    'peak memory, MB': Math.max(fillingMb, relay.peakMb()),
  };
}

async function startUp(scene, name) {
  if (name !== 'weiche') return {};
  const sqs = scene.add(await startSqs());
  const { readyMs, stop } = await scene.startWeiche({ sinks: sqsSinks(sqs, [`${sqs.url}/000000000000/queue`]) });
  await stop();
  const helpMs = [];
  while (helpMs.length < 5) helpMs.push(await scene.timeCommand('--help'));
  return { 'to ready, with its own Redis, ms': readyMs, '`weiche --help`, ms': median(helpMs) };
}

const MEASURES = [
  ['one', 'One SQS sink', (scene, name) => throughput(scene, name, scaled(30_000), {})],
  [
    'three',
    'Three sinks 20 ms away',
    (scene, name) => throughput(scene, name, scaled(15_000), { sinks: 3, distanceMs: 20 }),
  ],
  ['idle', 'One event, request to message', idle],
  ['drain', 'Backlog, standard queue', (scene, name) => drain(scene, name, '')],
  ['drain', 'Backlog, FIFO queue', (scene, name) => drain(scene, name, '.fifo')],
  ['start', 'Start', startUp],
];

const rows = [];
for (const [key, title, measure] of MEASURES) {
  if (options.only && !options.only.split(',').includes(key)) continue;
  const runs = { weiche: [], baseline: [] };
  for (let round = 1; round <= (options.rounds ?? 3); round++) {
    for (const name of options.relay ? [options.relay] : ['baseline', 'weiche']) {
      console.error(`${title}: ${name}, round ${round}`);
      runs[name].push(await inScene((scene) => measure(scene, name)));
    }
  }
  for (const figure of Object.keys(runs.weiche[0] ?? runs.baseline[0])) {
    const [ours, theirs] = [runs.weiche, runs.baseline].map((all) => all.flatMap((run) => run[figure] ?? []));
    const ratio = ours.length > 0 && theirs.length > 0 ? `${shown(median(ours) / median(theirs))}×` : '';
    rows.push([
      `${title}: ${figure}`,
      ...[ours, theirs].map((values) => (values.length > 0 ? spread(values) : '')),
      ratio,
    ]);
  }
}
printTable(['Median (least–greatest)', 'Weiche', 'Baseline', 'Ratio'], rows);
