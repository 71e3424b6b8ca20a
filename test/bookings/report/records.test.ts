import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { backUp } from '../../../src/admin/backup/back-up.ts';
import { showReport } from '../../../src/admin/operations/report.ts';
import { addMonths, localDate } from '../../../src/events/calendar.ts';
import { loadConfig } from '../../../src/gateway/config/load-config.ts';
import { openCore } from '../../../src/gateway/core.ts';
import { createServices } from '../../../src/gateway/services.ts';
import { expireMonths } from '../../../src/store/bookings/ride-records.ts';
import { MemoryBudget } from '../../../src/store/memory-budget.ts';
import { applyRetention } from '../../../src/store/retention.ts';
import { Store } from '../../../src/store/store.ts';
import { rufbusleBody } from '../../support/bodies.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';
import { ARCHIVE, prepareWeiche, SOURCES } from '../../support/weiche.ts';

const MONTH = addMonths(localDate(Date.now()).slice(0, 7), -2);
const START = Date.now() - 3_600_000;

const { signal } = new AbortController();

let redis: RedisServer;
let instances = 0;

beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.stop());

/** The parts of a gateway, without a worker: nothing is recorded or removed until the test says so. */
async function setUp(first: object) {
  const instance = `records${++instances}`;
  const weiche = await prepareWeiche();
  async function configure(rules: object) {
    const sinks = { taxi: ARCHIVE, bus: { ...ARCHIVE, path: './bus.jsonl' } };
    weiche.configure({ redis: redis.url, instance, sinks, routes: [], ...rules });
    return loadConfig(join(weiche.dir, 'weiche.yaml'));
  }
  let config = await configure(first);
  const core = await openCore(() => config, 'attach', pino({ level: 'silent' }));
  await core.redis.whenReady(core.store.redis, 10_000);
  onTestFinished(async () => {
    await core.redis.close();
    await weiche.dispose();
  });
  let services = createServices(core, config);
  const { store, recorder } = core;
  const removeExpired = () => applyRetention(store, { ...config, retention: 1 }, signal);
  return {
    ...{ weiche, store, recorder, removeExpired },
    async reload(rules: object) {
      config = await configure(rules);
      services = createServices(core, config);
    },
    /** Its deliveries are withheld, so that no event waits for a sink. */
    accept(type: string, subject: string, minute: number, data: object = {}, origin: any = 'webhook') {
      const body = rufbusleBody(`booking.${type}`, { id: subject, rideDate: `${MONTH}-05`, ...data });
      const occurredAt = new Date(START + minute * 60_000).toISOString();
      const state: any = type === 'created' ? 'open' : type;
      const arrival = { source: 'musterstadt', identity: [type, subject, minute], type: body.type, occurredAt };
      const withholding = { reason: 'listed', from: () => true } as const;
      return services.intake.accept(
        { ...arrival, origin, subject, state, payload: { data: body.data } },
        { withholding },
      );
    },
    report: () => showReport.run(services, { month: MONTH }, {} as any),
    /** Until the store has neither events nor bookings. */
    forget: () =>
      expect
        .poll(async () => {
          await removeExpired();
          await recorder.keepUp(signal);
          return redis.call('KEYS', `${store.prefix}[eb]:*`);
        })
        .toEqual([]),
  };
}

const only = (name: string, to = name) => ({ operators: [{ name, to }] });
const rowsOf = ({ rides }) => rides.map(({ id, operator, outcome }) => `${id} ${operator} ${outcome}`);

test('retention removes no event before its ride is recorded, and a record takes under 300 bytes', async () => {
  const { accept, forget, report, store } = await setUp(only('taxi'));
  const stop = (number: number) => `${'Ä'.repeat(75)}${number % 20}`;
  const ids = Array.from({ length: 700 }, (_, index) => `bkg_${String(index).padStart(32, '0')}`);
  await Promise.all(
    ids.map((id, index) =>
      accept('canceled', id, 0, { boardingStopId: stop(index), alightingStopId: stop(index + 1) }),
    ),
  );
  await forget();
  const { rides } = await report();
  expect(rides.map(({ id }) => id)).toEqual(ids);
  expect(rides[0]).toMatchObject({ from: stop(0), to: stop(1) });
  const keys = await redis.call('KEYS', `${store.prefix}report*`);
  const sizes = await Promise.all(keys.map((key) => redis.call('MEMORY', 'USAGE', key, 'SAMPLES', '0')));
  expect(sizes.reduce((sum, size) => sum + size) / ids.length).toBeLessThan(300);
});

test('a booking does not expire with an earlier event while its end is still to be recorded', async () => {
  const { accept, recorder, removeExpired, store, report } = await setUp(only('taxi'));
  await accept('created', 'ride', 0);
  await recorder.catchUp();
  await accept('completed', 'ride', 1);
  await expect.poll(() => removeExpired().then(() => store.redis.xlen(store.key('log')))).toBe(1);
  expect(await store.redis.pttl(store.key('booking', 'musterstadt:ride'))).toBe(-1);
  expect(rowsOf(await report())).toEqual(['ride taxi completed']);
});

test('a store that is short of memory sheds its events only after recording them', async () => {
  const { accept, recorder, store, report } = await setUp(only('taxi'));
  await Promise.all(Array.from({ length: 450 }, (_, index) => accept('completed', `ride${index}`, 0)));
  const measure = async () => ({ usedBytes: 95, limitBytes: 100 });
  const log = pino({ level: 'silent' });
  await new MemoryBudget(
    store,
    measure,
    () => 60_000,
    () => recorder.step(),
    log,
  ).check();
  await expect.poll(() => store.redis.xlen(store.key('log'))).toBe(0);
  expect((await report()).totals).toMatchObject({ completed: 450, seats: 900 });
});

test('once the store has forgotten a booking, an old event changes nothing, and a late end keeps its operator', async () => {
  const { accept, forget, report, reload } = await setUp(only('taxi'));
  await accept('completed', 'ended', 1);
  await accept('created', 'open', 0);
  await accept('canceled', 'repeated', 1);
  await forget();
  await reload(only('bus'));
  await accept('created', 'ended', 0);
  await accept('noshow', 'open', 2);
  await accept('canceled', 'repeated', 9, {}, 'reconciliation');
  const after = await report();
  expect(rowsOf(after)).toEqual(['ended taxi completed', 'open taxi noshow', 'repeated taxi canceled']);
  expect(after.rides[2]).toMatchObject({
    canceledAt: new Date(START + 60_000).toISOString(),
    isCanceledAtLatest: undefined,
  });
});

test("a firm that takes over another's sink does not get its past rides", async () => {
  const { accept, report, reload, recorder } = await setUp(only('mueller', 'taxi'));
  await accept('completed', 'earlier', 1);
  await reload(only('schmidt', 'taxi'));
  await recorder.keepUp(signal);
  await accept('completed', 'later', 1);
  expect(rowsOf(await report())).toEqual(['earlier mueller completed', 'later schmidt completed']);
});

test('operators that are written later fill in the rides that their routes had', async () => {
  const { accept, report, reload, recorder } = await setUp({
    routes: [{ name: 'taxi', events: 'booking.*', to: 'taxi' }],
  });
  await recorder.keepUp(signal);
  await accept('completed', 'ride', 1);
  expect(rowsOf(await report())).toEqual(['ride undefined completed']);
  await reload(only('taxi'));
  await recorder.keepUp(signal);
  expect(rowsOf(await report())).toEqual(['ride taxi completed']);
});

test('a cancellation that only reconciliation found has no exact time', async () => {
  const { accept, report } = await setUp(only('taxi'));
  await accept('canceled', 'found', 1, {}, 'reconciliation');
  expect((await report()).rides).toMatchObject([{ isCanceledAtLatest: true }]);
});

test('a backup has a ride whose event is recorded and removed while it is being made', async () => {
  const { accept, forget, report, store, weiche } = await setUp(only('taxi'));
  await accept('completed', 'earlier', 1);
  await report();
  await accept('completed', 'fleeting', 1, { boardingStopId: 'new-stop' });
  // Just before the log is copied.
  const copyStep = async (...args: any[]) => {
    if (args[4].includes('loggedAtStart')) await forget();
    return (store.redis.callBuffer as any)(...args);
  };
  const client = new Proxy(store.redis, {
    get: (target, name) => (name === 'callBuffer' ? copyStep : target[name].bind(target)),
  });
  await backUp(new Store(client, store.prefix.slice(1, -2)), weiche.dir, join(weiche.dir, 'weiche.backup'));
  expect(await weiche.cli('restore', 'weiche.backup', '--replace')).toMatchObject({ code: 0 });
  expect(await store.redis.xlen(store.key('log'))).toBe(0);
  expect((await report()).rides).toMatchObject([{ id: 'earlier' }, { id: 'fleeting', from: 'new-stop' }]);
});

test('records that have outlived their events come back with a backup, and go with their month', async () => {
  const { accept, forget, report, store, weiche } = await setUp(only('taxi'));
  await accept('completed', 'old', 1);
  await forget();
  await accept('completed', 'unrecorded', 1);
  await backUp(store, weiche.dir, join(weiche.dir, 'weiche.backup'));
  await accept('completed', 'lost', 1);
  expect((await report()).rides).toHaveLength(3);
  expect(await weiche.cli('restore', 'weiche.backup', '--replace')).toMatchObject({ code: 0 });
  expect(rowsOf(await report())).toEqual(['old taxi completed', 'unrecorded taxi completed']);
  const { stderr } = await weiche.cli('report', localDate(Date.now()).slice(0, 7));
  expect(stderr).toContain('The store was restored or lost on');

  const sinceItsEnd = Date.now() - Date.parse(`${addMonths(MONTH, 1)}-01`);
  await expireMonths(store, sinceItsEnd + 60_000);
  expect((await report()).rides).toHaveLength(2);
  await expireMonths(store, sinceItsEnd - 60_000);
  expect(await redis.call('KEYS', `${store.prefix}report*${MONTH}`)).toEqual([]);
  expect(await report()).toMatchObject({ rides: [], recordsBegin: expect.any(String) });
});

test('the past rides of a source that has left the configuration are forgotten too', async () => {
  const { accept, reload, removeExpired, store } = await setUp(only('taxi'));
  await accept('created', 'past', 0);
  const rides = () => store.redis.zcard(store.key('rides', 'musterstadt'));
  expect(await rides()).toBe(1);
  await reload({ ...only('taxi'), sources: { praxis: SOURCES.praxis } });
  await removeExpired();
  expect(await rides()).toBe(0);
});
