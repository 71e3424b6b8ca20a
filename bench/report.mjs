// A month's report is fetched from the admin API and printed by the command, while signed webhooks arrive at a steady
// rate. After `npm run build`: node bench/report.mjs [rides]
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { Redis } from 'ioredis';
import { parse } from 'yaml';
import { addMonths, datesOfMonth, localDate } from '../dist/events/calendar.js';
import { formatNumber, median, printTable, quantile } from './support/figures.mjs';
import { post, postUntil, rufbusleBody, signedRequest } from './support/load.mjs';
import { until, withTestbed } from './support/processes.mjs';

const [rides = 100_000] = process.argv.slice(2).map(Number);
const ROUNDS = 3;
const AT_ONCE = 10_000;
const month = addMonths(localDate(Date.now()).slice(0, 7), -1);
const dates = datesOfMonth(month);
const TYPES = ['completed', 'completed', 'completed', 'completed', 'canceled', 'noshow', 'created'];

// In a thread of its own, so that reading the answer does not delay the clock of the webhooks.
const FETCH = `
const { workerData: { url, token }, parentPort } = require('node:worker_threads');
const start = performance.now();
fetch(url, { headers: { authorization: 'Bearer ' + token } })
  .then((response) => response.json())
  .then(({ rides }) => parentPort.postMessage({ ms: performance.now() - start, count: rides.length }));`;

await withTestbed(async (testbed) => {
  const redis = await testbed.startRedis();
  const client = new Redis(redis.url);
  testbed.add({ stop: () => client.disconnect() });
  const { port, peakMb, cpuMs } = await testbed.startWeiche({
    redis: redis.url,
    sinks: { orders: { type: 'file', path: './orders.jsonl' } },
    operators: [
      { name: 'taxi', when: 'data.wheelchairUsers > 0', to: 'orders' },
      { name: 'bus', to: 'orders' },
    ],
    routes: [],
  });
  let sent = 0;
  const ride = () => {
    const [type, rideDate] = [`booking.${TYPES[sent % TYPES.length]}`, dates[sent % dates.length]];
    return signedRequest(rufbusleBody(sent++, { type, rideDate }));
  };
  while (sent < rides) await post(port, Array.from({ length: Math.min(AT_ONCE, rides - sent) }, ride));
  const recorded = () => client.hlen(`{weiche}:report:${month}`);
  await until(async () => (await client.zcard('{weiche}:outbox:orders')) === 0, 'all rides are delivered');
  const [unrecorded, cpuBefore] = [rides - (await recorded()), cpuMs() + redis.cpuMs()];
  await until(() => sleep(1000).then(async () => (await recorded()) === rides), 'all rides are recorded');
  const recordingMicros = ((cpuMs() + redis.cpuMs() - cpuBefore) * 1000) / unrecorded;
  const sizes = (await client.keys('{weiche}:report*')).map((key) => client.memory('USAGE', key, 'SAMPLES', 0));
  const bytes = (await Promise.all(sizes)).reduce((sum, size) => sum + size) / rides;

  const { admin } = parse(readFileSync(join(testbed.dir, 'weiche.yaml'), 'utf8'));
  const token = readFileSync(join(testbed.dir, 'data/admin-token'), 'utf8').trim();
  const workerData = { url: `http://127.0.0.1:${admin.listen}/api/reports/${month}`, token };
  async function viaApi() {
    const [{ ms, count }] = await once(new Worker(FETCH, { eval: true, workerData }), 'message');
    if (count !== rides) throw new Error(`the report has ${count} of ${rides} rides`);
    return ms;
  }
  const ways = {
    'No report, for comparison': () => sleep(1000, 1000),
    'Admin API': viaApi,
    '`weiche report --csv`': () => testbed.timeCommand('report', month, '--csv'),
    '`weiche report`': () => testbed.timeCommand('report', month),
  };

  // These two fields are the processor time of the commands that have ended.
  const commandsMs = () =>
    readFileSync('/proc/self/stat', 'utf8')
      .split(') ')[1]
      .split(' ')
      .slice(13, 15)
      .reduce((sum, ticks) => sum + ticks * 10, 0);
  const allCpuMs = () => cpuMs() + redis.cpuMs() + commandsMs();

  const rows = [];
  for (const [name, way] of Object.entries(ways)) {
    const before = allCpuMs();
    await way();
    const cpuSeconds = (allCpuMs() - before) / 1000;
    const times = [];
    const reports = (async () => {
      while (times.length < ROUNDS) times.push(await way());
    })();
    const webhook = () => signedRequest(rufbusleBody(sent++));
    const [{ answerMs }] = await Promise.all([postUntil(port, webhook, () => times.length === ROUNDS), reports]);
    const figures = [
      median(times) / 1000,
      cpuSeconds,
      median(answerMs),
      quantile(answerMs, 0.99),
      Math.max(...answerMs),
    ];
    rows.push([name, ...figures.map(formatNumber)]);
  }
  printTable(
    [`${rides} rides`, 'Seconds', 'CPU seconds', 'Acknowledgement median, ms', 'p99, ms', 'Slowest, ms'],
    rows,
  );
  console.log(`\n${formatNumber(bytes)} bytes a record. Peak memory: ${formatNumber(peakMb())} MB.`);
  console.log(
    `Recording the last ${unrecorded} rides took ${formatNumber(recordingMicros)} µs of processor time each.`,
  );
});
