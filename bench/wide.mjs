// Every other use of the relay, at a usual size and at ten times that: the rate should not fall with the size.
// Usage: node bench/wide.mjs [--only PATTERN] [--scale 1] [--factors 1,10]
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { SMTPServer } from 'smtp-server';
import { DAY_MS, MINUTE_MS } from '../dist/platform/time-units.js';
import { Arrivals } from './support/arrivals.mjs';
import { formatNumber, median, printTable } from './support/figures.mjs';
import { post, requestsFor, rufbusleBody, SECRET, serialOf, signedRequest } from './support/load.mjs';
import { sqsSinks, withTestbed } from './support/processes.mjs';
import { startHttp, startSqs } from './support/stand-ins.mjs';

const option = { type: 'string' };
const options = parseArgs({ options: { only: option, scale: option, factors: option } }).values;
const factors = (options.factors ?? '1,10').split(',');
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function sqsSink(testbed) {
  const sqs = testbed.add(await startSqs());
  return { arrivals: sqs.arrivals, sinks: sqsSinks(sqs, [`${sqs.url}/000000000000/queue.fifo`]) };
}

async function httpSink(testbed) {
  const { arrivals, url } = testbed.add(await startHttp());
  return { arrivals, sinks: { sink0: { type: 'http', url, secret: `whsec_${'A'.repeat(32)}` } } };
}

async function mailSink(testbed) {
  const arrivals = new Arrivals();
  const onData = async (stream, _session, done) => {
    arrivals.record(/^Message-ID:\s*(\S+)/im.exec(await text(stream))[1]);
    done();
  };
  const smtp = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData,
  });
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  testbed.add({ stop: () => new Promise((resolve) => smtp.close(resolve)) });
  const address = `smtp://127.0.0.1:${smtp.server.address().port}`;
  return { arrivals, sinks: { sink0: { type: 'email', smtp: address, from: 'a@example.org', to: 'b@example.org' } } };
}

async function fileSink(testbed) {
  const [arrivals, path, chunk] = [new Arrivals(), join(testbed.dir, 'events.jsonl'), Buffer.alloc(1 << 24)];
  let [file, rest] = [undefined, ''];
  const following = setInterval(() => {
    file ??= existsSync(path) ? openSync(path) : undefined;
    const lines = (rest + (file ? chunk.latin1Slice(0, readSync(file, chunk)) : '')).split('\n');
    rest = lines.pop();
    for (const line of lines) arrivals.record(line.slice(0, 40));
  }, 10);
  testbed.add({ stop: () => clearInterval(following) ?? closeSync(file) });
  return { arrivals, sinks: { sink0: { type: 'file', path } } };
}

/** `request(number)` makes the events. Of each `count` requests, `share` are new ones. */
function relay({ sink = sqsSink, config = {}, request, share = 1, connections }) {
  return async (testbed, count) => {
    const { arrivals, sinks } = await sink(testbed);
    const weiche = await testbed.startWeiche({ sinks, ...config });
    const run = async (amount, first) => {
      const requests = request ? times(amount, (index) => request(first + index)) : requestsFor(amount, first);
      const [start, cpuMs] = [performance.now(), weiche.cpuMs()];
      const [end] = await Promise.all([
        arrivals.expect(Math.round(amount * share)),
        post(weiche.port, requests, connections),
      ]);
      return [amount / (end - start), (weiche.cpuMs() - cpuMs) / amount].map((each) => formatNumber(each * 1000));
    };
    const warmUp = Math.min(count, 3000);
    await run(warmUp, 0);
    const [rate, microseconds] = await run(count, warmUp);
    return `${rate} a second, ${microseconds} µs of CPU each, ${formatNumber(weiche.peakMb())} MB`;
  };
}

/** Times `measure` on a gateway that has stored and delivered so many events. */
function onFullStore(measure) {
  return async (testbed, count) => {
    const { arrivals, sinks } = await sqsSink(testbed);
    const weiche = await testbed.startWeiche({ sinks });
    await Promise.all([arrivals.expect(count), post(weiche.port, requestsFor(count))]);
    return `${formatNumber((await measure({ testbed, weiche, sinks, count })) / 1000)} s`;
  };
}

function bookbaseRequest(number) {
  const at = new Date(Date.now() + DAY_MS + number * MINUTE_MS).toISOString();
  const customer = { name: `Customer ${number}`, email: `customer${number}@example.com`, phone: null };
  const service = { id: 'service-1', name: 'Erstberatung' };
  const booking = {
    id: serialOf(number),
    reference: `BB-${number.toString(36).toUpperCase()}`,
    status: 'confirmed',
    service,
    startAt: at,
    endAt: at,
    customer,
  };
  const body = {
    id: `delivery-${number}`,
    type: 'booking.created',
    createdAt: new Date().toISOString(),
    data: { booking },
  };
  return signedRequest(body, 'town', 'BookBase-Signature');
}

const fixedTime = (number) => ({ ...rufbusleBody(number), occurredAt: '2026-08-10T14:32:05.000Z' });
const manySources = (count) =>
  Object.fromEntries(times(count, (index) => [`town${index}`, { type: 'rufbusle', secret: SECRET }]));
const manyRoutes = times(500, (index) => ({
  name: `line${index}`,
  events: 'booking.*',
  when: `data.tripId == "trp_${index}Vc4"`,
  to: 'sink0',
}));

/** Every other thousand cancels the thousand before it. */
function bookedAndCanceled(number) {
  const isCancellation = number % 2000 >= 1000;
  const change = isCancellation
    ? { type: 'booking.canceled', id: serialOf(number - 1000), note: serialOf(number) }
    : {};
  return signedRequest(rufbusleBody(number, change));
}

async function replayAll({ testbed, weiche, count }) {
  const { arrivals, sinks } = await sqsSink(testbed);
  await weiche.stop();
  await testbed.startWeiche({ sinks });
  const start = performance.now();
  const [end] = await Promise.all([arrivals.expect(count), testbed.timeCommand('replay', '--since', '1h')]);
  return end - start;
}

async function restart({ testbed, weiche, sinks }) {
  await weiche.stop();
  return (await testbed.startWeiche({ sinks })).readyMs;
}

async function idle(testbed, count) {
  const [redis, sqs] = [await testbed.startRedis(), testbed.add(await startSqs())];
  const sinks = sqsSinks(
    sqs,
    times(count, (index) => `${sqs.url}/000000000000/queue${index}`),
  );
  const weiche = await testbed.startWeiche({ redis: redis.url, sources: manySources(count), sinks });
  await Promise.all([sqs.arrivals.expect(count), post(weiche.port, [signedRequest(rufbusleBody(0), 'town0')], 1)]);
  // Node spends its first minute on compiling and collecting garbage.
  await sleep(MINUTE_MS);
  const before = [weiche.cpuMs(), redis.cpuMs()];
  await sleep(MINUTE_MS);
  const [ours, its] = [weiche, redis].map((each, index) => formatNumber((each.cpuMs() - before[index]) / 600));
  return `${ours}% of a core, Redis ${its}%, ${formatNumber(weiche.peakMb())} MB`;
}

const twoOperators = [
  { name: 'taxi', when: 'data.transportMode == "TAXI" || data.wheelchairUsers > 0', to: 'sink0' },
  { name: 'bus', to: 'sink1' },
];

async function twoSinks(testbed) {
  const sqs = testbed.add(await startSqs());
  const queueUrls = times(2, (index) => `${sqs.url}/000000000000/queue${index}.fifo`);
  return { arrivals: sqs.arrivals, sinks: sqsSinks(sqs, queueUrls) };
}

async function status({ testbed }) {
  const timesMs = [];
  while (timesMs.length < 9) timesMs.push(await testbed.timeCommand('status'));
  return median(timesMs);
}

const USES = [
  ['One route', 5000, relay({})],
  ['Two operators', 5000, relay({ sink: twoSinks, config: { operators: twoOperators, routes: undefined } })],
  [
    'BookBase bodies',
    5000,
    relay({ config: { sources: { town: { type: 'bookbase', secret: SECRET } } }, request: bookbaseRequest }),
  ],
  [
    '100 KB bodies',
    300,
    relay({ request: (number) => signedRequest(rufbusleBody(number, { padding: 'x'.repeat(100_000) })) }),
  ],
  ['500 routes with conditions', 5000, relay({ config: { routes: [...manyRoutes, { name: 'all', to: 'sink0' }] } })],
  [
    '200 sources',
    5000,
    relay({
      config: { sources: manySources(200) },
      request: (number) => signedRequest(rufbusleBody(number), `town${number % 200}`),
    }),
  ],
  [
    'A tenth duplicates',
    5000,
    relay({ share: 0.9, request: (number) => signedRequest(fixedTime(number % 10 === 9 ? number - 5 : number)) }),
  ],
  ['Half of them cancellations', 5000, relay({ request: bookedAndCanceled })],
  [
    'One booking, one connection',
    500,
    relay({
      connections: 1,
      request: (number) => signedRequest(rufbusleBody(number, { id: 'busy', note: serialOf(number) })),
    }),
  ],
  ['HTTP sink', 3000, relay({ sink: httpSink })],
  ['Mail sink', 200, relay({ sink: mailSink })],
  ['File sink', 5000, relay({ sink: fileSink })],
  ['`weiche replay`, to the last message', 10_000, onFullStore(replayAll)],
  ['`weiche backup`', 10_000, onFullStore(({ testbed }) => testbed.timeCommand('backup', 'all.backup'))],
  ['`weiche status`', 10_000, onFullStore(status)],
  ['Start on a full store', 10_000, onFullStore(restart)],
  ['Idle, with so many sources and sinks', 20, idle],
];

const rows = [];
for (const [title, usual, measure] of USES) {
  if (!new RegExp(options.only ?? '', 'i').test(title)) continue;
  const count = Math.ceil(usual * (options.scale ?? 1));
  const row = [title, formatNumber(count)];
  for (const factor of factors) row.push(await withTestbed((testbed) => measure(testbed, count * factor)));
  console.error(row.join(' | '));
  rows.push(row);
}
printTable(['Use', 'Size', ...factors.map((factor) => `At ${factor}× that size`)], rows);
