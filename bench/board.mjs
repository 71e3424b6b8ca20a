// A board of 50, 500 and 5,000 rides is fetched again and again, while signed webhooks arrive at a steady rate.
// All its rides are overdue, until one press confirms them.
// After `npm run build`: node bench/board.mjs [rides…]
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { serviceDay } from '../dist/cli/simulator/district.js';
import { Simulator } from '../dist/cli/simulator/simulator.js';
import { formatNumber, median, printTable, quantile } from './support/figures.mjs';
import { post, postUntil, rufbusleBody, SECRET, signedRequest } from './support/load.mjs';
import { until, withTestbed } from './support/processes.mjs';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50, 500, 5000];
const FORMATS = { page: '', '.ics': '.ics', '.csv': '.csv' };
const FETCHES = 5;
const WARM_UP = 3000;
const UNDER_LOAD_MS = 4000;
/** Long enough for the pass that follows the first timetable. */
const SETTLE_MS = 7000;

async function measure(testbed, rides) {
  const rufbusle = await Simulator.start();
  testbed.add({ stop: () => rufbusle.close() });
  const redis = await testbed.startRedis();
  const token = randomBytes(24).toString('hex');
  const api = { url: rufbusle.api.url, key: rufbusle.key };
  const weiche = await testbed.startWeiche({
    redis: redis.url,
    sources: { town: { type: 'rufbusle', secret: SECRET, api, reconcile: false } },
    sinks: {
      taxi: { type: 'board', token },
      bus: { type: 'file', path: './orders.jsonl' },
      timetable: { type: 'gtfs', source: 'town' },
    },
    operators: [
      { name: 'taxi', when: 'data.transportMode == "TAXI"', to: 'taxi', confirmWithin: '1s' },
      { name: 'bus', to: 'bus' },
    ],
    routes: [{ name: 'refetch', events: 'feed.updated', to: 'timetable' }],
  });
  const log = () => readFileSync(join(testbed.dir, 'output.log'), 'utf8');
  await until(() => log().includes('a new feed is published'), 'the first feed is published');
  await sleep(SETTLE_MS);

  let sent = 0;
  const requestFor = (transportMode) => {
    const booking = rufbusle.book({ rideDate: serviceDay(Date.now(), 1 + (sent % 14)) }, { webhook: false });
    return signedRequest(rufbusleBody(sent++, { ...booking, transportMode }));
  };
  await post(
    weiche.port,
    Array.from({ length: rides }, () => requestFor('TAXI')),
  );
  const url = `http://127.0.0.1:${weiche.port}/boards/taxi/${token}`;
  const download = async (ending) => {
    const answer = await fetch(url + ending);
    if (!answer.ok) throw new Error(`the board answered ${answer.status}`);
    await answer.arrayBuffer();
    return Number(answer.headers.get('content-length')) / 1000;
  };

  // Cold code answers slowly, which would count against whatever is measured first.
  await post(
    weiche.port,
    Array.from({ length: WARM_UP }, () => requestFor('BUS')),
  );
  const warmAt = performance.now() + UNDER_LOAD_MS;
  await postUntil(
    weiche.port,
    () => requestFor('BUS'),
    () => performance.now() > warmAt,
  );

  const rows = [];
  for (const [format, ending] of Object.entries(FORMATS)) {
    const kilobytes = await download(ending);
    const [times, cpuBefore] = [[], weiche.cpuMs()];
    for (let count = 0; count < FETCHES; count++) {
      const start = performance.now();
      await download(ending);
      times.push(performance.now() - start);
    }
    rows.push([rides, format, kilobytes, median(times), (weiche.cpuMs() - cpuBefore) / FETCHES]);
  }
  rows.push([rides, 'none', 0, 0, 0]);
  for (const row of rows) {
    const endsAt = performance.now() + UNDER_LOAD_MS;
    const isOver = () => performance.now() > endsAt;
    const fetchWithoutPause = async () => {
      while (row[1] in FORMATS && !isOver()) await download(FORMATS[row[1]]);
    };
    const [{ answerMs }] = await Promise.all([
      postUntil(weiche.port, () => requestFor('BUS'), isOver),
      fetchWithoutPause(),
    ]);
    row.push(median(answerMs), quantile(answerMs, 0.99));
  }

  const [form] = /<form.*?<\/form>/s.exec(await (await fetch(url)).text());
  const states = [...form.matchAll(/name="state" value="(.*?)"/g)].map(([, state]) => state.replaceAll('&#34;', '"'));
  const body = new URLSearchParams([['answer', 'confirmed'], ...states.map((state) => ['state', state])]);
  const cpuBefore = weiche.cpuMs();
  let status;
  const pressed = fetch(url, { method: 'POST', body, redirect: 'manual' }).then((answer) => {
    status = answer.status;
  });
  const [{ seconds, answerMs }] = await Promise.all([
    postUntil(
      weiche.port,
      () => requestFor('BUS'),
      () => status,
    ),
    pressed,
  ]);
  if (status !== 303 || states.length !== rides) throw new Error(`confirming ${states.length} rides gave ${status}`);
  const cpuMs = weiche.cpuMs() - cpuBefore;
  return [...rows, [rides, 'confirm all', 0, seconds * 1000, cpuMs, median(answerMs), quantile(answerMs, 0.99)]];
}

const rows = [];
for (const rides of sizes) rows.push(...(await withTestbed((testbed) => measure(testbed, rides))));
printTable(
  ['Rides', 'Fetched', 'kB, compressed', 'Time, ms', 'CPU, ms', 'Acknowledgement: median, ms', 'p99, ms'],
  rows.map((row) => row.map((cell) => (typeof cell === 'number' ? formatNumber(cell) : cell))),
);
