import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { runChecks } from '../../src/admin/doctor/run-checks.ts';
import { Simulator } from '../../src/cli/simulator/simulator.ts';
import { coded } from '../../src/events/wording/reasons.ts';
import { loadConfig } from '../../src/gateway/config/load-config.ts';
import { SECRET } from '../support/bodies.ts';
import { createCertificates } from '../support/certificates.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';
import { freePort, startRedis } from '../support/redis-server.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { ARCHIVE, prepareWeiche, type Weiche } from '../support/weiche.ts';

// Scratch folders go when their process ends, which a test worker does not do in good order.
const scratch = mkdtempSync(join(tmpdir(), 'weiche-'));
vi.stubEnv('TMPDIR', scratch);

let simulator: Simulator;
beforeAll(async () => {
  simulator = await Simulator.start();
});
afterAll(async () => {
  await simulator.close();
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

const sources = (api: object = {}) => ({
  musterstadt: { type: 'rufbusle', secret: SECRET, api: { url: simulator.api.url, key: simulator.key, ...api } },
});
const TIMETABLE = { type: 'gtfs', source: 'musterstadt' };

async function prepared(config: object) {
  const weiche = await prepareWeiche(config);
  onTestFinished(weiche.dispose);
  return weiche;
}

/** By check: its findings as lines of `status: detail`. */
function byCheck(results: any[]) {
  const lines: Record<string, string> = {};
  for (const { check, status, detail } of results) lines[check] = `${lines[check] ?? ''}${status}: ${detail}\n`;
  return lines;
}

async function examined(weiche: Weiche, limitMs = 15_000) {
  return byCheck((await Promise.all(runChecks(await loadConfig(join(weiche.dir, 'weiche.yaml')), limitMs))).flat());
}

test('a sound set-up passes before and while it runs, and nothing is created or delivered', async () => {
  const smtp = await startSmtpServer();
  onTestFinished(smtp.stop);
  const mail = { type: 'email', smtp: smtp.url, from: 'w@example.org', to: 'l@example.org' };
  const weiche = await prepared({ sources: sources(), sinks: { archive: ARCHIVE, mail, timetable: TIMETABLE } });

  const { code, stdout } = await weiche.cli('doctor');
  expect(stdout).toMatch(/✓ redis .*syncs every write.*not running now/);
  expect(stdout).toMatch(/! listen .*No gateway is running/);
  expect(stdout).toMatch(/! feed timetable .*None is published yet/);
  expect(code).toBe(0);
  expect(readdirSync(scratch).filter((name) => name.includes('doctor'))).toEqual([]);
  expect([existsSync(join(weiche.dir, 'data')), weiche.lines(), smtp.mails]).toEqual([false, [], []]);

  await weiche.start();
  await expect.poll(() => existsSync(join(weiche.dir, 'data/feeds/timetable.gtfs.zip'))).toBe(true);
  const found = await examined(weiche);
  expect(Object.values(found).join('')).not.toContain('failed:');
  expect(found).toMatchObject({
    redis: expect.stringMatching(/^ok: The managed Redis syncs.*\nok: It uses/),
    listen: expect.stringMatching(/^ok/),
    'api musterstadt: assumptions': expect.stringMatching(/^ok/),
    'api musterstadt: feed': expect.stringMatching(/^ok/),
    'api musterstadt: clock': expect.stringMatching(/^ok/),
    'feed timetable': expect.stringMatching(/^ok: Version/),
  });
  expect((await weiche.post('musterstadt', { type: 'x', occurredAt: new Date(), data: {} })).status).toBe(202);
});

test('every failure is reported at once with its remedy, and no secret is shown', async () => {
  const redis = await startRedis({ config: ['appendfsync everysec', 'requirepass hidden-redis'] });
  const stranger = await listenOnLoopback(createServer((_request, response) => response.end('It works')));
  onTestFinished(async () => void (await Promise.all([redis.stop(), stranger.stop()])));
  const weiche = await prepared({
    listen: stranger.port,
    dataDir: './weiche.yaml',
    redis: `redis://:hidden-redis@127.0.0.1:${redis.port}`,
    outbound: { ca: './missing.pem' },
    admin: { tls: { cert: './missing.pem', key: './missing.key' } },
    sources: { ...sources({ key: 'hidden-key', bookings: { fromParameter: 'since' } }), praxis: { type: 'bookbase' } },
    sinks: {
      archive: ARCHIVE,
      crm: { type: 'http', url: `http://u:hidden-http@127.0.0.1:${await freePort()}/hidden-path` },
    },
  });
  const { code, stdout, stderr } = await weiche.cli('doctor', '--json');
  const { ok, checks } = JSON.parse(stdout);
  expect([code, ok]).toEqual([1, false]);
  expect(stdout + stderr).not.toContain('hidden-');
  const failure = (pattern: string) => expect.stringMatching(new RegExp(`^failed: .*${pattern}`));
  expect(byCheck(checks)).toMatchObject({
    dataDir: failure('ENOTDIR.*Name a folder'),
    'admin.tls': failure('missing.pem'),
    outbound: failure('outbound.ca'),
    redis: failure('Set `appendfsync always`'),
    listen: failure('change `listen`'),
    'source praxis': failure('no secret'),
    'api musterstadt: stops': failure('Put a valid key'),
    'api musterstadt: assumptions': failure('Change api.bookings.fromParameter'),
    'sink crm': failure('ECONNREFUSED'),
    'sink archive': expect.stringMatching(/^ok/),
  });

  const checked = await weiche.cli('check');
  expect(checked.code).toBe(2);
  expect(checked.stderr).toMatch(
    /^weiche.yaml:\d+:\d+: outbound.ca: cannot read.*\nweiche.yaml:\d+:\d+: admin.tls: The cert/,
  );
});

test('a wrong clock, an expired certificate and feed, a missing scope and a silent server are found', async () => {
  const [redis, certificates] = [await startRedis(), createCertificates()];
  const silent = await listenOnLoopback(createServer(() => {}));
  const weiche = await prepared({
    redis: redis.url,
    tls: { cert: './cert.pem', key: './key.pem' },
    sources: sources(),
    sinks: { timetable: TIMETABLE, slow: { type: 'gtfs', url: `http://127.0.0.1:${silent.port}/gtfs.zip` } },
  });
  writeFileSync(join(weiche.dir, 'cert.pem'), certificates.cert);
  writeFileSync(join(weiche.dir, 'key.pem'), certificates.key);
  const counts = { stops: 1, routes: 1, trips: 1, stopTimes: 2 };
  const old = {
    version: 'v1',
    validFrom: '2020-01-01',
    validUntil: '2020-12-31',
    counts,
    warnings: [],
    bytes: 1,
    fetchedAt: 1,
  };
  mkdirSync(join(weiche.dir, 'data/feeds/timetable'), { recursive: true });
  writeFileSync(
    join(weiche.dir, 'data/feeds/timetable/state.json'),
    JSON.stringify({ versions: [old], published: old }),
  );
  simulator.api.faults = { refuse: 'INSUFFICIENT_SCOPE' };
  const realNow = Date.now;
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + 3 * 86_400_000);
  onTestFinished(async () => {
    vi.restoreAllMocks();
    simulator.api.faults = {};
    certificates.remove();
    await Promise.all([redis.stop(), silent.stop()]);
  });

  expect(await examined(weiche, 2500)).toMatchObject({
    tls: expect.stringMatching(/^failed: The certificate expired/),
    redis: expect.stringMatching(/failed: This machine's clock is 259\d+ s ahead of Redis/),
    'api musterstadt: clock': expect.stringMatching(/^failed: .*ahead of RufBusle's API/),
    'api musterstadt: bookings': expect.stringMatching(/^failed: .*lacks the right to read \/api\/v1\/bookings/),
    'api musterstadt: feed': expect.stringMatching(/^failed: .*lacks the right/),
    'feed timetable': expect.stringMatching(/^failed: .*is missing.*\nfailed: .*has expired/),
    'sink slow': expect.stringMatching(/^failed: No answer within 2.5 s/),
  });
});

test('a held and a rejected feed are reported with their reasons in words', async () => {
  const weiche = await prepared({ sources: sources(), sinks: { timetable: TIMETABLE } });
  const held = { version: 'v2', reason: coded('feed_loses_trips', { before: 4, after: 1 }) };
  const offer = { rejection: coded('not_zip') };
  mkdirSync(join(weiche.dir, 'data/feeds/timetable'), { recursive: true });
  writeFileSync(join(weiche.dir, 'data/feeds/timetable/state.json'), JSON.stringify({ versions: [], held, offer }));

  const findings = (await examined(weiche))['feed timetable'];
  expect(findings).toMatch(/Version v2 is held: [\w ]+ from 4 to 1\./);
  expect(findings).toMatch(/The last fetch failed its check: [\w ]+ zip/);
});
