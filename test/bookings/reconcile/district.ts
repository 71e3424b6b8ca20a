import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { adminApp } from '../../../src/admin/admin-app.ts';
import { readKnown } from '../../../src/bookings/known-bookings.ts';
import { readState, STATE_TOPIC } from '../../../src/bookings/reconcile/state.ts';
import { Simulator, type SimulatorOptions } from '../../../src/cli/simulator/simulator.ts';
import { localDate } from '../../../src/events/calendar.ts';
import { loadConfig } from '../../../src/gateway/config/load-config.ts';
import { openCore } from '../../../src/gateway/core.ts';
import { Gateway } from '../../../src/gateway/gateway.ts';
import { createServices } from '../../../src/gateway/services.ts';
import { Documents } from '../../../src/store/documents.ts';
import { SECRET } from '../../support/bodies.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';
import { type SmtpServer, startSmtpServer } from '../../support/smtp-server.ts';
import { ARCHIVE, prepareWeiche } from '../../support/weiche.ts';

export const SOURCE = 'musterstadt';
export const QUIET = { webhook: false };
export const HALF_INTERVAL = 450_000;
export const day = (days: number) => localDate(Date.now(), days);

const rateLimit = { burst: 100_000, perSecond: 1000 };
const log = pino({ level: 'silent' });
let redis: RedisServer;
let smtp: SmtpServer;
let instances = 0;

beforeAll(async () => {
  [redis, smtp] = await Promise.all([startRedis(), startSmtpServer()]);
});
afterAll(() => Promise.all([redis.stop(), smtp.stop()]));

export const mailSink = (to: string) => ({ type: 'email', smtp: smtp.url, from: 'weiche@example.org', to });
export const mailsTo = (to: string) => smtp.mails.filter(({ recipients }) => recipients.includes(to));

interface Options {
  source?: object;
  api?: object;
  sinks?: object;
  routes?: object[];
  operators?: object[];
  /** The events that go to the archive. */
  archives?: string;
  alarms?: object;
  simulator?: SimulatorOptions;
}

/** A simulator, and a gateway in this process that `start` starts. `parts` are those of a command beside it. */
export async function district({
  source,
  api: assumed,
  sinks,
  routes,
  operators,
  archives,
  alarms,
  simulator,
}: Options = {}) {
  const rufbusle = await Simulator.start({ rateLimit, ...simulator });
  const instance = `test${++instances}`;
  const api = { url: rufbusle.api.url, key: rufbusle.key, rateLimit, ...assumed };
  const weiche = await prepareWeiche({
    redis: redis.url,
    instance,
    logLevel: 'silent',
    sources: { [SOURCE]: { type: 'rufbusle', secret: SECRET, api, ...source } },
    sinks: { archive: ARCHIVE, ...sinks },
    routes: [{ name: 'all', events: archives ?? 'booking.*', to: 'archive' }, ...(routes ?? [])],
    operators,
    alarms,
  });
  Object.assign(rufbusle.webhooks.settings, { url: `${weiche.url}/hooks/${SOURCE}`, secret: SECRET });
  const config = await loadConfig(join(weiche.dir, 'weiche.yaml'));
  const core = await openCore(() => config, 'attach', log);
  await core.redis.whenReady(core.store.redis, 10_000);
  const parts = createServices(core, config);
  let gateway: Gateway | undefined;
  onTestFinished(async () => {
    await rufbusle.close();
    await gateway?.stop();
    await core.redis.close();
    await weiche.dispose();
  });

  const status = async () => (await parts.reconciler.status(SOURCE)) ?? {};
  const keys = (): Promise<string[]> => redis.call('KEYS', `{${instance}}:*`);
  return {
    ...{ rufbusle, weiche, parts, status, keys, smtp },
    async start({ waitsForRun = true } = {}) {
      gateway = await Gateway.start(config, {
        roles: ['receiver', 'worker'],
        listens: true,
        adminApp,
        log,
        onFatal() {},
      });
      if (waitsForRun && parts.reconciler.sources.size > 0)
        await expect.poll(async () => (await status()).lastRun).toBeDefined();
    },
    async stop() {
      await gateway?.stop();
      gateway = undefined;
    },
    booking: async (id: string) => (await readKnown(parts.store, SOURCE, [id]))[0].booking,
    /** As if this much time had passed since closed bookings were first seen in another state. */
    async ageSightings(ms: number) {
      const state = await readState(parts.store, SOURCE);
      for (const [, doubt] of state.doubts) doubt.seenAt -= ms;
      await new Documents(parts.store, STATE_TOPIC).write(SOURCE, state);
    },
    run: () => parts.reconciler.runNow(SOURCE),
    /** Runs a schedule's job ahead of its time. */
    fire: (kind: string) =>
      Promise.all(
        parts.reconciler.schedules
          .filter((each) => each.kind === kind)
          .map(({ key }) => parts.tasks.request(kind, key)),
      ),
    loseStore: async () => redis.call('DEL', ...(await keys())),
    /** What the archive holds once every outbox is empty. */
    async heard(subject?: string) {
      await rufbusle.webhooks.settled();
      await expect.poll(() => redis.call('KEYS', `{${instance}}:outbox:*`)).toEqual([]);
      return weiche.lines().filter((event) => subject === undefined || event.subject === subject);
    },
  };
}

export const typesOf = (events: any[]) => events.map(({ type }) => type.replace('booking.', ''));
