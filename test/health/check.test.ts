import { Queue } from 'bullmq';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { metricsRenderer } from '../../src/admin/metrics/metrics.ts';
import { firstState, STATE_TOPIC } from '../../src/bookings/reconcile/state.ts';
import { Silence } from '../../src/health/alarms/checks/silence.ts';
import { alarmSettings } from '../../src/health/alarms/settings.ts';
import { overdueJobs } from '../../src/health/problems/jobs.ts';
import { deprecations } from '../../src/intake/api-for.ts';
import { noteAnswer } from '../../src/intake/response-metrics.ts';
import { Documents } from '../../src/store/documents.ts';
import { newestTagged } from '../../src/store/events/log-selection.ts';
import { readAlarmStates } from '../../src/store/monitoring/alarm-states.ts';
import { reportNode } from '../../src/store/monitoring/nodes.ts';
import type { Store } from '../../src/store/store.ts';
import { QUEUE } from '../../src/store/task-worker.ts';
import { FeedRecords } from '../../src/timetable/feeds/records.ts';
import { errorsOf, warningsOf } from '../gateway/config/load.ts';
import { startRedis } from '../support/redis-server.ts';
import { ARCHIVE, prepareWeiche, SOURCES } from '../support/weiche.ts';
import { attach } from './support.ts';

let redis;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.stop());

/** Nothing runs by itself here: each test makes its own checks, in an instance of its own. */
async function open(instance: string, config: any = {}) {
  const weiche = await prepareWeiche({
    redis: redis.url,
    instance,
    ...config,
    alarms: { clearAfter: '1ms', ...config.alarms },
  });
  const parts = await attach(weiche);
  onTestFinished(() => parts.redis.close().then(weiche.dispose));
  const events = async () => (await newestTagged(parts.store, [], 50)).map(({ event }) => event as any).reverse();
  const checkUntil = (...types: string[]) =>
    expect
      .poll(
        async () => {
          await parts.alarms.check();
          return (await events()).map(({ type }) => type.replace('gateway.', '')).sort();
        },
        { interval: 5 },
      )
      .toEqual(types.sort());
  return { ...parts, parts, events, checkUntil };
}

const SILENT = { alarms: { silence: { praxis: { after: '1ms' } } } };

test.each(['before', 'after'])('a crash just %s the event is stored neither loses nor doubles it', async (when) => {
  const [watching, notWatching] = [await open(when, SILENT), await open(when)];
  const types: string[] = [];
  for (const [node, type] of [
    [watching, 'source_silent'],
    [notWatching, 'source_silent_cleared'],
  ] as const) {
    const accept = node.intake.accept.bind(node.intake);
    vi.spyOn(node.intake, 'accept').mockImplementationOnce(async (...args) => {
      if (when === 'after') await accept(...args);
      throw new Error('crash');
    });
    await expect.poll(() => node.alarms.check().catch(({ message }) => message), { interval: 5 }).toBe('crash');
    types.push(type);
    await node.checkUntil(...types);
  }
  expect(await watching.alarms.open()).toEqual([]);
});

test('nodes that check at once raise one alarm, and then write nothing', async () => {
  const nodes = [await open('nodes', SILENT), await open('nodes', SILENT)];
  const checkAll = () => Promise.all([...nodes, ...nodes].map(({ alarms }) => alarms.check()));
  await expect.poll(() => checkAll().then(nodes[0].events), { interval: 5 }).not.toEqual([]);
  const changes = async () => /rdb_changes_since_last_save:(\d+)/.exec(await redis.call('INFO', 'persistence'))?.[1];
  const before = await changes();
  await checkAll();
  expect(await changes()).toBe(before);
  expect(await nodes[0].events()).toMatchObject([
    { source: 'praxis', data: { reason: 'no webhook has ever arrived' } },
  ]);
});

test('what was counted while nobody checked is still raised, unless that alarm is disabled', async () => {
  const config = { routes: [], alarms: { quietAfter: '1ms' } };
  const deaf = await open('late', { ...config, alarms: { disable: 'booking_unrouted' } });
  const arrival = {
    source: 'musterstadt',
    identity: ['1'],
    type: 'booking.created',
    subject: 'b1',
    state: 'open',
  } as const;
  await deaf.intake.accept({
    ...arrival,
    occurredAt: new Date().toISOString(),
    origin: 'webhook',
    payload: { data: {} },
  });
  for (let round = 0; round < 5; round++) await deaf.checkUntil('booking.created');
  const { checkUntil, events } = await open('late', config);
  await checkUntil('booking.created', 'booking_unrouted', 'booking_unrouted_cleared');
  const [booking, alarm] = await events();
  expect(alarm.data).toMatchObject({ count: 1, ids: [booking.id] });
});

test('reports what reconciliation, the API and a feed have noted', async () => {
  const api = { url: 'https://rufbusle.example', key: 'k' };
  const { store, checkUntil, alarms } = await open('api', {
    sources: { musterstadt: { ...SOURCES.musterstadt, api } },
    sinks: { archive: ARCHIVE, timetable: { type: 'gtfs', source: 'musterstadt' } },
    routes: { name: 'all', to: 'archive' },
    alarms: { feedFailingAfter: '1ms' },
  });
  const [states, feed] = [new Documents(store, STATE_TOPIC), new FeedRecords(store, 'timetable')];
  const state = firstState(1);
  const failure = { since: 1000, count: 1, reason: 'HTTP 401', needsAction: true };
  await states.write('musterstadt', {
    ...state,
    failures: { wide: failure },
    unannounced: { foundAt: 2000, count: 7, ids: ['b1'] },
  });
  await deprecations(store).write('musterstadt', { seenAt: Date.now() - 1000, detail: 'sunset: soon' });
  await feed.noteFailure('fetch', 'HTTP 500');
  const raised = ['reconciliation_failing', 'webhooks_missing', 'api_deprecated', 'sink_down'];
  await checkUntil(...raised);
  expect(await alarms.open()).toMatchObject([
    { source: 'musterstadt', reason: 'HTTP 401', since: '1970-01-01T00:00:01.000Z' },
    { count: 7, ids: ['b1'], likelyCauses: { length: 4 } },
    { reason: 'sunset: soon' },
    { sink: 'timetable', reason: 'the feed cannot be renewed: HTTP 500' },
  ]);

  await states.write('musterstadt', state);
  await deprecations(store).write('musterstadt', { seenAt: Date.now() - 8 * 86_400_000, detail: '' });
  await feed.noteSuccess('fetch');
  await checkUntil(...raised, ...raised.map((kind) => `${kind}_cleared`));
});

test('a state that cannot be read is an alarm, and stops no other check', async () => {
  const api = { url: 'https://rufbusle.example', key: 'k' };
  const { store, checkUntil } = await open('unreadable', {
    sources: { ...SOURCES, musterstadt: { ...SOURCES.musterstadt, api } },
    alarms: { ...SILENT.alarms, sinkDownAfter: '1ms' },
  });
  await store.redis.hset(store.key('documents', STATE_TOPIC), 'musterstadt', 'no JSON');
  await checkUntil('reconciliation_failing', 'source_silent');
});

const HOUR = 3_600_000;

function reportWorker(store: Store, more = {}) {
  const startedAt = new Date(Date.now() - 5 * HOUR).toJSON();
  return reportNode(store, 'one', {
    host: 'one',
    pid: 1,
    version: '1',
    roles: ['receiver', 'worker'],
    startedAt,
    ...more,
  });
}

test('a feed whose fetch is overdue is an alarm, unless it is known to fail', async () => {
  const { store, checkUntil, alarms } = await open('overdue', {
    sinks: { archive: ARCHIVE, timetable: { type: 'gtfs', url: 'https://feeds.example/feed.zip', every: '1h' } },
    routes: { name: 'all', to: 'archive' },
  });
  const feed = new FeedRecords(store, 'timetable');
  const fetchedAt = (at: number) => feed.noteFetch({ startedAt: at, report: { at, result: 'unchanged', detail: '' } });
  await reportWorker(store);
  await fetchedAt(Date.now() - 1.5 * HOUR);
  expect(await alarms.problems()).toEqual([]);
  expect(await redis.call('KEYS', '{overdue}:jobs*')).toEqual([]);
  await fetchedAt(Date.now() - 2 * HOUR);
  await checkUntil('job_overdue');
  expect(await alarms.open()).toMatchObject([{ reason: 'the feed timetable has not been fetched' }]);
  await feed.noteFailure('fetch', 'HTTP 500');
  await checkUntil('job_overdue', 'job_overdue_cleared');
  expect(await alarms.problems()).toMatchObject([{ code: 'feed_failing' }]);
});

test('a task that keeps failing becomes overdue, until it succeeds', async () => {
  const { store, tasks, parts } = await open('failing');
  await reportWorker(store);
  let fails = true;
  tasks.handle('sweep', async () => {
    if (fails) throw new Error('broken');
  });
  tasks.startWorking();
  await tasks.request('sweep', 'yard');
  const queue = new Queue(QUEUE, { connection: store.redis as any, prefix: store.key('jobs') });
  const inAnHour = () => overdueJobs(parts, Date.now() + HOUR);
  // Cuts each wait for a retry short.
  const retried = async () => {
    const problems = await inAnHour();
    if (problems.length === 0) await queue.promoteJobs();
    return problems;
  };
  await expect
    .poll(retried)
    .toMatchObject([{ code: 'job_overdue', reason: { code: 'task_late', params: { task: 'sweep/yard' } } }]);
  expect(await overdueJobs(parts, Date.now())).toEqual([]);
  fails = false;
  await queue.promoteJobs();
  await expect.poll(() => queue.getJobCountByTypes('delayed', 'waiting', 'active')).toBe(0);
  expect(await inAnHour()).toEqual([]);
  await tasks.stopWorking();
});

test('a problem that ends before its alarm starts the wait anew', async () => {
  const { store, alarms } = await open('anew');
  const suspectedAt = async () => (await readAlarmStates(store)).get('reload_needed/')?.suspectedAt;
  await reportWorker(store, { changedFiles: ['.env'] });
  await alarms.check();
  await alarms.check();
  expect(await suspectedAt()).toBeDefined();
  expect(await alarms.open()).toEqual([]);
  await reportWorker(store);
  await alarms.check();
  expect(await suspectedAt()).toBeUndefined();
});

test('a problem is listed although its alarm is disabled', async () => {
  const { store, alarms } = await open('disabled', {
    sources: { musterstadt: { ...SOURCES.musterstadt, api: { url: 'https://rufbusle.example', key: 'k' } } },
    alarms: { disable: 'api_deprecated' },
  });
  await deprecations(store).write('musterstadt', { seenAt: Date.now(), detail: '' });
  await alarms.check();
  await alarms.check();
  expect(await alarms.open()).toEqual([]);
  expect(await alarms.problems()).toMatchObject([{ code: 'not_running' }, { code: 'api_deprecated' }]);
});

test('a store that is nearly full is reported while it can still take the alarm', async () => {
  const { store, checkUntil, events } = await open('full', { redis: { url: redis.url, memory: '64MB' } });
  const used = Number(/used_memory:(\d+)/.exec(await redis.call('INFO', 'memory'))?.[1]);
  const ballast = Array.from(
    { length: Math.ceil((0.87 * 64 * 2 ** 20 - used) / 2 ** 20) },
    (_, index) => `ballast${index}`,
  );
  await Promise.all(ballast.map((key) => store.redis.setrange(key, 2 ** 20 - 100, 'x')));
  await checkUntil('store_nearly_full');
  expect((await events())[0].data.count).toBeGreaterThan(85);
  await store.redis.del(ballast);
  await checkUntil('store_nearly_full', 'store_nearly_full_cleared');
});

test.each([
  ['a weekend', 'mon-fri', '08:00-17:00', '2026-08-14T16:00+02:00', '2026-08-17T11:00+02:00'],
  ['the night that is an hour shorter', 'sat', '23:00-06:00', '2026-03-28T20:00+01:00', '2026-03-29T04:00+02:00'],
])('silence counts only operating hours, over %s', (_, weekdays, hours, heard, due) => {
  const { silence } = alarmSettings.parse({ silence: { town: { after: '4h', during: { weekdays, hours } } } });
  const clock = new Silence('town', silence.town);
  const counters = { total: () => 1, last: () => Date.parse(heard) };
  const faultAt = (now: number) => clock.check({ counters, now }).evaluate({}).fault;
  expect(faultAt(Date.parse(heard) + 1234)).toBeUndefined();
  expect(faultAt(Date.parse(due) - 1)).toBeUndefined();
  expect(faultAt(Date.parse(due))).toEqual({ since: Date.parse(heard) });
});

test('the configuration names an unknown source, and alarms that nobody would hear', async () => {
  const yaml = `sources: { praxis: { type: bookbase, secret: s } }
sinks: { crm: { type: http, url: 'https://crm.example' } }
routes: { name: all, to: crm }\n`;
  expect(await warningsOf(yaml)).toEqual([expect.stringContaining('no route takes gateway.*')]);
  expect(await warningsOf(yaml.replace('to: crm', "to: crm, events: '*'"))).toEqual([]);
  expect(await errorsOf(`${yaml}alarms: { silence: { praxs: { after: 1h } } }`)).toEqual([
    expect.stringMatching(/^4.*unknown source "praxs".*praxis/),
  ]);
});

test("the metrics keep a node's own values while Redis is away", async () => {
  const { parts } = await open('metrics');
  const render = metricsRenderer(() => parts);
  noteAnswer(202, 2);
  noteAnswer(200, 40);
  noteAnswer(401, 1);
  expect((await render()).text).toMatch(/^weiche_store_up 1$.*^weiche_delivered_total\{sink="archive"\} 0$/ms);
  await redis.kill();
  const lines = (await render()).text.split('\n');
  const histogram = ['bucket{le="0.001"} 0', 'bucket{le="0.025"} 1', 'bucket{le="+Inf"} 2', 'sum 0.042', 'count 2'];
  for (const line of [
    'store_up 0',
    'answers_total{status="401"} 1',
    ...histogram.map((part) => `acknowledgement_seconds_${part}`),
  ])
    expect(lines).toContain(`weiche_${line}`);
  expect(lines.filter((line) => /^weiche_(delivered|backlog)/.test(line))).toEqual([]);
  expect(lines).toContainEqual(expect.stringMatching(/^process_resident_memory_bytes \d+/));
});
