import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { OPERATIONS } from '../../src/admin/operations/all.ts';
import { Throttle } from '../../src/platform/throttle.ts';
import { adminClient, VIEWER_TOKEN } from '../support/admin-client.ts';
import { startRedis } from '../support/redis-server.ts';
import { ADMIN_TOKEN, startWeiche, type Weiche } from '../support/weiche.ts';

let weiche: Weiche;
let redis, config, token, stranger;

beforeAll(async () => {
  redis = await startRedis();
  config = { redis: redis.url, admin: { token: undefined, viewerToken: VIEWER_TOKEN } };
  weiche = await startWeiche(config);
  token = readFileSync(join(weiche.dir, 'data/admin-token'), 'utf8').trim();
  stranger = adminClient(weiche, {});
});

afterAll(async () => {
  await weiche.dispose();
  await redis.stop();
});

async function signIn(given = token) {
  const cookie = (await stranger.post('/api/sign-in', { token: given })).headers.get('set-cookie');
  return { cookie, ...adminClient(weiche, { cookie: cookie.split(';')[0] }) };
}

const pathOf = ({ path }) => `/api${path.replace(/:\w+/g, 'archive')}`;

test('the generated token is for its owner alone, and the log names only its file', () => {
  const file = join(weiche.dir, 'data/admin-token');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(weiche.logged('token for the dashboard')).toMatchObject([{ file }]);
  expect(JSON.stringify(weiche.logs)).not.toContain(token);
});

test('nothing but the sign-in page answers without a token', async () => {
  for (const path of [...OPERATIONS.map(pathOf), '/metrics', '/api/openapi.json', '/api/session', '/elsewhere']) {
    expect([path, (await stranger.get(path)).status, (await stranger.post(path)).status]).toEqual([path, 401, 401]);
  }
  const [root, page] = [await stranger.get('/'), await stranger.get('/sign-in')];
  expect([root.status, root.text]).toEqual([200, page.text]);
  expect(root.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await (await signIn()).get('/')).text).not.toBe(page.text);
});

test('the viewer reads, and changes nothing', async () => {
  for (const viewer of [adminClient(weiche, VIEWER_TOKEN), await signIn(VIEWER_TOKEN)]) {
    expect((await viewer.get('/api/session')).body).toEqual({ role: 'viewer' });
    expect((await viewer.get('/metrics')).status).toBe(200);
    for (const operation of OPERATIONS.filter(({ method }) => method === 'POST')) {
      expect((await viewer.post(pathOf(operation))).status).toBe(403);
    }
  }
  const promoted = (await signIn(VIEWER_TOKEN)).cookie.split(';')[0].replace('=viewer.', '=admin.');
  expect((await adminClient(weiche, { cookie: promoted }).get('/api/session')).status).toBe(401);
});

test('a session changes things only from its own page, and ends with signing out', async () => {
  const session = await signIn();
  expect(session.cookie).toMatch(/Max-Age=43200; Path=\/; HttpOnly; SameSite=Strict$/);
  const resume = async (headers) => (await session.post('/api/sinks/archive/resume', {}, headers)).status;
  expect(await resume({ origin: 'https://other.example' })).toBe(403);
  expect(await resume({ origin: 'null' })).toBe(403);
  expect(await resume({ 'sec-fetch-site': 'same-site' })).toBe(403);
  expect(await resume({ 'content-type': 'text/plain' })).toBe(403);
  expect(await resume({ origin: weiche.adminUrl })).toBe(200);
  await session.post('/api/sign-out');
  expect((await session.get('/api/session')).status).toBe(401);
});

test('bad input is answered as JSON that names the cause', async () => {
  const admin = adminClient(weiche, token);
  const answers = [
    [admin.get('/api/events?since=soon'), 400, 'expected a time'],
    [admin.get('/api/events?since=2026-02-30'), 400, 'expected a time'],
    [admin.get('/api/events?sorce=praxis'), 400, 'did you mean "source"'],
    [admin.get('/api/events?limit=201'), 400, 'from 1 to 200'],
    [admin.get('/api/events?state=lost'), 400, 'condition-failed'],
    [admin.get('/api/events?before=nonsense'), 400, 'no cursor'],
    [admin.get('/api/events?sink=archiv'), 404, 'did you mean "archive"'],
    [admin.get('/api/trace/bkg_none'), 404, 'bkg_none'],
    [admin.get('/api/trace/%E0%A4%A'), 404, 'There is no'],
    [admin.get('/api/nothing'), 404, 'nothing at this address'],
    [admin.get('/api/sinks/archive/pause'), 405, 'only POST'],
    [admin.post('/api/sinks/constructor/pause'), 404, 'no sink'],
    [admin.post('/api/sinks/archive/pause', '{'), 400, 'JSON object'],
    [admin.post('/api/sinks/archive/pause', ' '.repeat(70_000)), 413, 'too large'],
  ] as const;
  for (const [answer, status, error] of answers) {
    expect(await answer).toMatchObject({ status, body: { error: expect.stringContaining(error) } });
  }
});

test('OpenAPI describes every operation', async () => {
  const { paths } = (await adminClient(weiche, token).get('/api/openapi.json')).body;
  expect(Object.values<object>(paths).flatMap(Object.keys)).toHaveLength(OPERATIONS.length);
  expect(paths['/api/trace/{id}'].get.parameters).toMatchObject([
    { name: 'id', in: 'path', required: true },
    { name: 'source', in: 'query', required: false },
  ]);
  expect(paths['/api/events'].get.responses[200].content['application/json'].schema.required).toContain('events');
});

test('guessing is throttled without shutting out a session or a long token', async () => {
  const session = await signIn();
  const statuses: number[] = [];
  for (let guess = 0; guess < 12; guess++)
    statuses.push((await stranger.post('/api/sign-in', { token: `guess-${guess}` })).status);
  expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);
  expect((await adminClient(weiche, VIEWER_TOKEN).get('/api/session')).status).toBe(429);
  expect((await session.get('/api/session')).status).toBe(200);
  expect((await adminClient(weiche, token).get('/api/session')).status).toBe(200);
  expect(JSON.stringify(weiche.logs)).not.toContain('guess-');
});

test('many addresses share one count', () => {
  const throttle = new Throttle();
  for (let address = 0; address < 110; address++) throttle.noteFailure(`192.0.2.${address}`);
  expect(throttle.secondsToWait('192.0.2.0')).toBe(0);
  expect(throttle.secondsToWait('192.0.2.200')).toBeGreaterThan(0);
});

test('an address is not blocked for longer when the clock is set back', () => {
  const throttle = new Throttle();
  for (let guess = 0; guess < 10; guess++) throttle.noteFailure('192.0.2.1');
  const earlier = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 3_600_000);
  onTestFinished(() => earlier.mockRestore());
  expect(throttle.secondsToWait('192.0.2.1')).toBeLessThanOrEqual(60);
});

test('a session and the generated token outlast a restart, but not a new token', async () => {
  const session = await signIn();
  await weiche.stop();
  await weiche.start();
  expect((await session.get('/api/session')).body).toEqual({ role: 'admin' });
  await weiche.reload({ ...config, admin: { token: ADMIN_TOKEN } });
  for (const client of [session, adminClient(weiche, token), adminClient(weiche, VIEWER_TOKEN)]) {
    expect((await client.get('/api/session')).status).toBe(401);
  }
  expect((await adminClient(weiche).get('/api/session')).status).toBe(200);
});

test('without Redis the API answers 503, and status says why', async () => {
  await redis.stop();
  expect(await adminClient(weiche).get('/api/overview')).toMatchObject({
    status: 503,
    body: { error: 'Redis cannot be reached.' },
  });
  expect(await weiche.cli('status')).toMatchObject({ code: 1, stdout: expect.stringContaining('cannot be reached') });
});
