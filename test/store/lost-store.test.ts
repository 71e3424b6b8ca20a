import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { backUp, protectBackupOfLostStore } from '../../src/admin/backup/back-up.ts';
import type { Config } from '../../src/gateway/config/schema.ts';
import { type ManagedMode, openCore } from '../../src/gateway/core.ts';
import { markRecovered, readBookings } from '../../src/store/bookings/stored-booking.ts';
import { Documents } from '../../src/store/documents.ts';
import { encodeEvent } from '../../src/store/events/stored-event.ts';
import { acknowledgeStoreLoss, readStoreLoss } from '../../src/store/monitoring/store-loss.ts';
import { redisSettings } from '../../src/store/redis/settings.ts';
import { removeEvents } from '../../src/store/retention.ts';
import { rufbusleBody } from '../support/bodies.ts';
import { startRedis } from '../support/redis-server.ts';
import { prepareWeiche, startWeiche } from '../support/weiche.ts';
import { temporaryDir } from './redis/open.ts';

async function external() {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  return redis;
}

async function node(dataDir: string, url?: string, { mode = 'start' as ManagedMode, instance = 'weiche' } = {}) {
  const lines: string[] = [];
  const config = {
    redis: redisSettings.optional().parse(url),
    instance,
    dataDir,
    baseDir: '.',
    sources: {},
    retention: 1,
  } as Config;
  const core = await openCore(() => config, mode, pino({}, { write: (line) => void lines.push(line) }));
  onTestFinished(core.redis.close);
  await core.redis.whenReady(core.store.redis, 10_000);
  await core.identity.check();
  return {
    ...core,
    close: core.redis.close,
    accept(id: string) {
      const stored = encodeEvent({ event: { id, receivedAt: new Date().toISOString() } as any });
      return core.committer.submit({ decide: () => ({ event: { id, stored, tags: [] } }) });
    },
    async signs() {
      const [unknown] = await readBookings(core.store, ['musterstadt:unknown']);
      return {
        logged: lines.filter((line) => line.includes('STORE WAS LOST')).length,
        stored: (await readStoreLoss(core.store)) !== undefined,
        planned: unknown.storeRecoveredAt !== undefined,
      };
    },
  };
}

const LOST = { logged: 1, stored: true, planned: true };
const WHOLE = { logged: 0, stored: false, planned: false };

test.each(['redis', 'redis/appendonlydir'])(
  'a first start and a restart lose nothing; deleting %s does',
  async (path) => {
    const dataDir = temporaryDir();
    for (let start = 0; start < 2; start++) {
      const whole = await node(dataDir);
      expect(await whole.signs()).toEqual(WHOLE);
      await whole.close();
    }
    rmSync(join(dataDir, path), { recursive: true });
    const empty = await node(dataDir);
    expect(await empty.signs()).toEqual(LOST);
    await empty.close();
    expect(await (await node(dataDir)).signs()).toEqual({ ...LOST, logged: 0 });
  },
);

test("a gateway notices that the managed Redis's files were set back to an older copy", async () => {
  const weiche = await startWeiche();
  onTestFinished(weiche.dispose);
  const [files, copy] = [join(weiche.dir, 'data/redis/appendonlydir'), join(weiche.dir, 'copy')];
  await weiche.post('musterstadt', rufbusleBody('booking.created', { id: 'older' }));
  await weiche.stop();
  cpSync(files, copy, { recursive: true });
  await weiche.start();
  await weiche.post('musterstadt', rufbusleBody('booking.created', { id: 'newer' }));
  await weiche.stop();
  expect(weiche.logged('STORE WAS LOST')).toEqual([]);

  cpSync(copy, files, { recursive: true });
  await weiche.start();
  expect(weiche.logged('STORE WAS LOST')).toHaveLength(1);
  expect(JSON.parse((await weiche.cli('status', '--json')).stdout).problems).toMatchObject([{ code: 'store_lost' }]);
});

test.each([0, 2])('a node notices that its last event is gone, also after %i events of another', async (count) => {
  const redis = await external();
  const [one, other] = [await node(temporaryDir(), redis.url), await node(temporaryDir(), redis.url)];
  await other.accept('evt_kept');
  const keys = ['{weiche}:log', '{weiche}:meta'];
  for (const key of keys) await redis.call('COPY', key, `before ${key}`);
  await one.accept('evt_gone');
  for (const key of keys) await redis.call('COPY', `before ${key}`, key, 'REPLACE');
  for (let number = 0; number < count; number++) await other.accept(`evt_${number}`);
  expect(await one.signs()).toEqual(WHOLE);

  expect(await one.accept('evt_next')).toBe('written');
  await other.identity.check();
  expect([await one.signs(), await other.signs()]).toEqual([LOST, { ...LOST, logged: 0 }]);
});

test('an event that retention has removed is no loss', async () => {
  const { accept, store, recorder, identity, signs } = await node(temporaryDir(), (await external()).url);
  await accept('evt_old');
  await recorder.catchUp();
  expect(await removeEvents(store, { after: 0, retentionMs: 0, early: false })).toMatchObject({ removed: 1 });
  await identity.check();
  expect(await signs()).toEqual(WHOLE);
});

test('nothing is committed that was decided without knowing of the loss', async () => {
  const redis = await external();
  const { committer, signs } = await node(temporaryDir(), redis.url);
  await redis.call('FLUSHALL');
  const knew: boolean[] = [];
  await committer.submit({
    orderingKey: 'musterstadt:new',
    decide(booking) {
      knew.push(booking.storeRecoveredAt !== undefined);
      return { counters: [knew.at(-1) ? 'knowing' : 'unknowing'] };
    },
  });
  expect(knew).toEqual([false, true]);
  expect(await redis.call('HKEYS', '{weiche}:totals')).toEqual(['knowing']);
  expect(await signs()).toEqual(LOST);
});

test.each([
  ['a new node', (_: string, url: string) => node(temporaryDir(), url)],
  ['a command', (dataDir: string, url: string) => node(dataDir, url, { mode: 'attach' })],
])('the gateway reports a loss although %s was there first', async (_, first) => {
  const [redis, dataDir] = [await external(), temporaryDir()];
  await (await node(dataDir, redis.url)).close();
  await redis.call('FLUSHALL');
  await first(dataDir, redis.url);
  expect(await (await node(dataDir, redis.url)).signs()).toEqual(LOST);
});

test('another `instance` is an empty store too, but a restored one is no loss', async () => {
  const [redis, dataDir] = [await external(), temporaryDir()];
  const { store, identity, signs } = await node(dataDir, redis.url);
  await redis.call('HSET', '{weiche}:meta', 'id', 'of the backup');
  await markRecovered(store);
  await identity.check();
  expect(await signs()).toEqual({ ...WHOLE, planned: true });
  expect(await (await node(dataDir, redis.url, { instance: 'renamed' })).signs()).toEqual(LOST);
});

test.each([
  ['with events', '{weiche}:meta', WHOLE],
  ['that never got an event', '{weiche}:jobs:work:meta', WHOLE],
  ['that is gone', '{other}:meta', LOST],
])("an earlier release's store %s", async (_, key, expected) => {
  const [redis, dataDir] = [await external(), temporaryDir()];
  mkdirSync(join(dataDir, 'feeds'));
  await redis.call('HSET', key, 'format', 1);
  expect(await (await node(dataDir, redis.url)).signs()).toEqual(expected);
});

test.each([
  ["an earlier release's emptied folder", 0o700, false, LOST],
  ['a fresh mount point', 0o755, false, WHOLE],
  ["the folder of the user's own server", 0o700, true, WHOLE],
])('`redis` in dataDir, as %s', async (_, mode, isExternal, expected) => {
  const dataDir = temporaryDir();
  mkdirSync(join(dataDir, 'redis'));
  chmodSync(join(dataDir, 'redis'), mode);
  expect(await (await node(dataDir, isExternal ? (await external()).url : undefined)).signs()).toEqual(expected);
});

test('a first start that never reached Redis had no store', async () => {
  const [redis, dataDir] = [await external(), temporaryDir()];
  const config = { redis: redisSettings.parse(redis.url), instance: 'weiche', dataDir, baseDir: '.' } as Config;
  await redis.kill();
  await (await openCore(() => config, 'start', pino({ level: 'silent' }))).redis.close();
  writeFileSync(join(dataDir, 'admin-token'), 'generated');
  await redis.restart();
  expect(await (await node(dataDir, redis.url)).signs()).toEqual(WHOLE);
});

test('a loss is reported for a week, or until it is acknowledged', async () => {
  const { store } = await node(temporaryDir(), (await external()).url);
  const foundDaysAgo = (days: number) =>
    new Documents(store, 'store').write('loss', { foundAt: Date.now() - days * 86_400_000 });
  await foundDaysAgo(7.1);
  expect(await readStoreLoss(store)).toBeUndefined();
  await foundDaysAgo(6.9);
  expect(await readStoreLoss(store)).toBeDefined();
  await acknowledgeStoreLoss(store);
  expect(await readStoreLoss(store)).toBeUndefined();
});

test('a backup of the empty store does not replace one of the store that was lost', async () => {
  const [redis, dataDir] = [await external(), temporaryDir()];
  const { store, identity } = await node(dataDir, redis.url);
  const [before, after] = ['before', 'after'].map((name) => join(dataDir, name));
  await backUp(store, dataDir, before);
  await protectBackupOfLostStore(identity, before);
  await redis.call('FLUSHALL');
  await identity.check();
  await expect(protectBackupOfLostStore(identity, before)).rejects.toThrow('The store was lost after');
  await backUp(store, dataDir, after);
  utimesSync(after, new Date(), new Date(Date.now() + 1000));
  await protectBackupOfLostStore(identity, after);
});

test('commands that only read write nothing, and still know of a loss', async () => {
  const redis = await external();
  const weiche = await prepareWeiche({ redis: redis.url });
  onTestFinished(weiche.dispose);
  mkdirSync(join(weiche.dir, 'data/stores'), { recursive: true });
  writeFileSync(join(weiche.dir, 'data/stores/weiche'), 'the one that is gone');
  const file = join(weiche.dir, 'nightly');
  writeFileSync(file, 'the only copy');
  utimesSync(file, 0, 0);

  const [status, backup, ...others] = await Promise.all(
    ['status --json', 'backup nightly', 'events', 'replay --dead --dry-run'].map((line) =>
      weiche.cli(...line.split(' ')),
    ),
  );
  expect(JSON.parse(status.stdout).problems).toMatchObject([{ code: 'not_running' }, { code: 'store_lost' }]);
  expect(backup).toMatchObject({ code: 1, stderr: expect.stringContaining('The store was lost after') });
  expect(readFileSync(file, 'utf8')).toBe('the only copy');
  expect(others).toMatchObject([{ code: 0 }, { code: 0 }]);
  // A dry run keeps its preview, which expires.
  const preview = expect.stringMatching(/^\{weiche\}:preview/);
  expect(await redis.call('KEYS', '*')).toEqual([preview, preview]);

  await weiche.cli('pause', 'archive');
  expect(await redis.call('EXISTS', '{weiche}:recovered')).toBe(1);
});

test('an idle gateway notices, says so once, and goes on', async () => {
  const redis = await external();
  const weiche = await startWeiche({ redis: redis.url });
  onTestFinished(weiche.dispose);
  await redis.call('FLUSHALL');
  await expect.poll(() => weiche.logged('STORE WAS LOST')).toMatchObject([{ level: 50 }]);
  expect((await weiche.post('musterstadt', rufbusleBody())).status).toBe(202);
  await expect.poll(() => weiche.lines().map(({ type }) => type)).toContain('booking.created');
  expect(weiche.logged('STORE WAS LOST')).toHaveLength(1);
});
