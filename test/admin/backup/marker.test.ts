import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bookbaseBody, minute, rufbusleBody } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { startRedis } from '../../support/redis-server.ts';
import { ADMIN_TOKEN, ARCHIVE, prepareWeiche, startWeiche, type Weiche } from '../../support/weiche.ts';
import { filesWith } from './support.ts';

const MARKER = 'Qzxwvkjy';
const PERSON = { name: `Anna ${MARKER}`, email: `anna.${MARKER}@example.org`, phone: null };
const OTHER = { name: 'Bernd Bleibt', email: `hanna.${MARKER.slice(0, 4)}@example.org`, phone: null };
const VIEWER_TOKEN = 'test-viewer-token-0123456789abcdef';

let weiche: Weiche;
let crm;
let dataDir: string;

const configWith = (personalData: string, more = {}) => ({
  admin: { viewerToken: VIEWER_TOKEN },
  logLevel: 'debug',
  sinks: { archive: ARCHIVE, crm: { type: 'http', url: crm.url, personalData } },
  routes: [
    { name: 'all', events: ['booking.*', 'gateway.*'], to: 'archive' },
    { name: 'crm', events: 'booking.*', to: 'crm' },
    { name: 'broken', from: 'praxis', events: 'booking.*', when: 'int(data.booking.customer.name) > 0', to: 'archive' },
  ],
  ...more,
});

beforeAll(async () => {
  crm = await startHttpReceiver();
  // It quotes what it refuses, as many servers do.
  crm.answer(({ body }) => {
    const { subject, data } = JSON.parse(body);
    const quote = JSON.stringify(data.booking?.customer ?? data.note);
    return subject.includes('dead') ? { status: 422, body: `cannot take ${quote}` } : { status: 200 };
  });
  weiche = await startWeiche(configWith('omit'));
  dataDir = join(weiche.dir, 'data');
});

afterAll(() => Promise.all([weiche.dispose(), crm.stop()]));

const ask = (path: string, token = ADMIN_TOKEN, body?: object) =>
  fetch(`${weiche.adminUrl}${path}`, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
  });
const deadLetters = async () => (await (await ask('/api/dead-letters')).json()).total;
const sentToCrm = (subject: string) => crm.events().filter((event) => event.subject === subject);
const bookingOf = (id: string, customer: object = PERSON) => bookbaseBody('booking.created', { id, customer });

async function plant(round: string) {
  const bodies = [bookingOf(`${round}-taken`), bookingOf(`${round}-dead`), { customer: PERSON, round }];
  await weiche.postAll('praxis', bodies);
  await weiche.post('praxis', `{"round": "${round}", "customer": ${JSON.stringify(PERSON)}`);
}

/** All that is shown to those who may see no personal data, or with `token` to an administrator. */
async function everythingShown(token = VIEWER_TOKEN): Promise<string> {
  const { events } = await (await ask('/api/events', token)).json();
  expect(events.length).toBeGreaterThan(3);
  const paths = ['/metrics', '/api/overview', '/api/events', '/api/dead-letters', '/api/alarms', '/api/actions'];
  for (const { id } of events) paths.push(`/api/events/${id}`, `/api/trace/${id}`);
  const answers = await Promise.all(paths.map((path) => ask(path, token)));
  expect(paths.filter((_, index) => !answers[index].ok)).toEqual([]);
  const texts = await Promise.all(answers.map((answer) => answer.text()));
  return JSON.stringify([texts, weiche.logs, weiche.lines()]).toLowerCase();
}

test('a name that no sink asks for is nowhere', async () => {
  await plant('first');
  await expect.poll(deadLetters).toBe(1);
  await expect.poll(() => weiche.lines().some(({ type }) => type.startsWith('gateway.'))).toBe(true);
  expect(await everythingShown(ADMIN_TOKEN)).not.toContain(MARKER.toLowerCase());
  expect(JSON.stringify(crm.requests)).not.toContain(MARKER);
  expect(filesWith(weiche.dir, MARKER)).toEqual([]);
});

test('a name that one sink asks for reaches that sink and the store, and nothing else', async () => {
  await weiche.reload(configWith('include'));
  await plant('second');
  await weiche.postAll('praxis', [
    bookbaseBody('booking.confirmed', { id: 'second-taken', customer: { name: PERSON.name } }, minute(1)),
    bookingOf('other', OTHER),
  ]);
  await expect.poll(deadLetters).toBe(2);
  await expect.poll(() => sentToCrm('second-taken').length + sentToCrm('other').length).toBe(3);
  expect(sentToCrm('second-taken')[0].data.booking.customer).toEqual(PERSON);
  expect(await everythingShown()).not.toContain(MARKER.toLowerCase());
  expect(filesWith(dataDir, MARKER)).toEqual([expect.stringContaining('appendonlydir')]);
});

test('erasing removes it, also from deliveries that a drain holds already, and a resend brings nothing back', async () => {
  let letThrough = () => {};
  const gate = new Promise<void>((resolve) => {
    letThrough = resolve;
  });
  await ask('/api/sinks/crm/pause', ADMIN_TOKEN, {});
  await weiche.postAll('praxis', [
    bookingOf('slow'),
    bookbaseBody('booking.confirmed', { id: 'slow', customer: PERSON }, minute(1)),
  ]);
  crm.answer(() => gate.then(() => ({ status: 200 })));
  await ask('/api/sinks/crm/resume', ADMIN_TOKEN, {});
  await expect.poll(() => sentToCrm('slow')).toHaveLength(1);

  const email = ` Anna <${PERSON.email.toUpperCase()}>`;
  const rehearsal = await (await ask('/api/erase', ADMIN_TOKEN, { email, dryRun: true })).json();
  expect(rehearsal).toMatchObject({ events: 7, erased: 7, sinks: [{ sink: 'crm', received: 2, attempted: 1 }] });
  expect((await ask('/api/erase', VIEWER_TOKEN, { email })).status).toBe(403);
  const { code, stdout } = await weiche.cli('erase', email);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Data erased from: 7.*crm +2 +1/s)]);

  letThrough();
  await expect.poll(() => sentToCrm('slow')).toHaveLength(2);
  expect(JSON.stringify(sentToCrm('slow')[1])).not.toContain(MARKER);
  expect((await weiche.post('praxis', bookingOf('second-taken'))).status).toBe(200);
  await plant('second');
  expect(await everythingShown(ADMIN_TOKEN)).not.toContain(MARKER.toLowerCase());
  expect(filesWith(weiche.dir, MARKER)).toEqual([]);
  expect(filesWith(dataDir, OTHER.name)).toHaveLength(1);
});

test("a ride loses its undocumented fields and a sink's reply, also while Weiche is stopped", async () => {
  crm.answer({ status: 422, body: `cannot take ${MARKER}` });
  const ride = rufbusleBody('booking.created', { id: 'bkg_dead', note: MARKER });
  await weiche.postAll('musterstadt', [{ ...ride, caller: MARKER }, { broken: `bkg_dead of ${MARKER}` }]);
  await expect.poll(deadLetters).toBe(3);
  await weiche.stop();
  const report = JSON.parse((await weiche.cli('erase', '--booking', 'bkg_dead', '--json')).stdout);
  expect(report).toMatchObject({
    erased: 2,
    sinks: [
      { sink: 'archive', received: 1, attempted: 0 },
      { sink: 'crm', received: 0, attempted: 1 },
    ],
    redis: { managed: true, rewritten: true },
  });
  expect(filesWith(dataDir, MARKER)).toEqual([]);

  crm.answer({ status: 200 });
  weiche.configure(configWith('include', { personalDataRetention: '1s' }));
  await weiche.start();
  await ask('/api/replay', ADMIN_TOKEN, { dead: true });
  await expect.poll(() => sentToCrm('bkg_dead')).toHaveLength(2);
  expect(sentToCrm('bkg_dead')[1].data).toEqual({ ...ride.data, note: undefined });
});

test("expired personal data leaves the managed Redis's files by itself", async () => {
  // A rewrite may take a file away between listing and reading it, which the poll takes as one more try.
  await expect.poll(() => filesWith(dataDir, OTHER.name)).toEqual([]);
  expect(readFileSync(join(weiche.dir, 'events.jsonl'), 'utf8')).toContain('"other"');
});

test('erasing says so when an external Redis keeps its file', async () => {
  const redis = await startRedis({ config: ['user default on nopass ~* &* +@all -bgrewriteaof'] });
  const external = await prepareWeiche({ redis: redis.url });
  onTestFinished(async () => void (await Promise.all([external.dispose(), redis.stop()])));
  expect((await external.cli('erase', '--email', PERSON.email)).stdout).toMatch(/remains in Redis's append-only file/);
});

test("expired personal data leaves an external Redis's files, and erasing names a sink that has since lost it", async () => {
  const redis = await startRedis();
  const configOf = (personalData: string) => ({
    redis: redis.url,
    personalDataRetention: '1s',
    sinks: { archive: ARCHIVE, customers: { type: 'file', path: './customers.jsonl', personalData } },
  });
  const external = await startWeiche(configOf('include'));
  onTestFinished(async () => void (await Promise.all([external.dispose(), redis.stop()])));
  await external.post('praxis', bookingOf('switched'));
  await expect.poll(() => JSON.stringify(external.lines('customers.jsonl'))).toContain(MARKER);
  await external.reload(configOf('omit'));
  await expect.poll(() => filesWith(redis.dir, MARKER)).toEqual([]);

  const report = JSON.parse((await external.cli('erase', '--booking', 'switched', '--json')).stdout);
  expect(report.sinks).toEqual([{ sink: 'customers', received: 1, attempted: 0 }]);
});
