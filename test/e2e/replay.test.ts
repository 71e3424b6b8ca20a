import { afterAll, beforeAll, expect, test } from 'vitest';
import { localDate } from '../../src/events/calendar.ts';
import { bookbaseBody, minute, rufbusleBody, SECRET, signature } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startSqsServer } from '../support/sqs-server.ts';
import { SOURCES, startWeiche, type Weiche } from '../support/weiche.ts';

let weiche: Weiche;
let sqs, queue, crm, sinks;

const rideDate = localDate(Date.now(), 3);
const body = (type: string, id: string, at = 0) => rufbusleBody(`booking.${type}`, { id, rideDate }, minute(at));
const summaries = (events: any[]) =>
  events.map(({ subject, type, replay }) => `${subject} ${type.slice(8)}${replay ? ' again' : ''}`);

async function replay(...args: string[]) {
  const { code, stdout, stderr } = await weiche.cli('replay', '--json', ...args);
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

beforeAll(async () => {
  [sqs, crm] = await Promise.all([startSqsServer(), startHttpReceiver()]);
  queue = await sqs.createQueue('dispatch.fifo', { FifoQueue: 'true' });
  sinks = {
    dispatch: { type: 'sqs', queueUrl: queue.url, endpoint: sqs.url, region: 'eu-central-1' },
    crm: { type: 'http', url: crm.url },
  };
  weiche = await startWeiche({ sinks });
});

afterAll(async () => {
  await weiche.dispose();
  await Promise.all([sqs.stop(), crm.stop()]);
});

test('dead letters stay until they are replayed or dismissed, and a replay revives no canceled ride', async () => {
  crm.answer(({ body }) => ({ status: body.includes('booking.created') ? 422 : 200 }));
  await weiche.postAll('musterstadt', [
    body('created', 'stays'),
    body('created', 'goes'),
    body('created', 'odd'),
    body('canceled', 'goes', 1),
  ]);
  await expect.poll(() => crm.requests).toHaveLength(4);
  await expect.poll(() => replay('--dead', '--dry-run')).toMatchObject({ queued: 2, skipped: 1 });
  crm.answer({ status: 200 });

  expect(await replay('--dead', '--dismiss', '--booking', 'odd')).toMatchObject({ dismissed: 1 });
  expect((await replay('--dead')).sinks).toEqual([{ sink: 'crm', queued: 1, skipped: 1, dismissed: 0 }]);
  await expect.poll(() => summaries(crm.events().slice(4))).toEqual(['stays created again']);
  expect((await replay('--dead')).sinks).toEqual([]);
});

test("a replay gets past a FIFO queue's deduplication, with the same id", async () => {
  const [original] = (await queue.events()).filter(({ subject }) => subject === 'stays');
  await replay('--event', original.id, '--sink', 'dispatch');
  await expect.poll(async () => (await queue.events()).slice(4)).toEqual([{ ...original, replay: true }]);
});

test("a sink added by a reload is filled from stored events, or from the bookings' present state", async () => {
  const startAt = `${rideDate}T09:00:00.000Z`;
  await weiche.postAll('praxis', [
    bookbaseBody('booking.created', { id: 'moved' }),
    bookbaseBody('booking.rescheduled', { id: 'moved', startAt }, minute(1)),
    bookbaseBody('booking.created', { id: 'past', startAt: minute(0) }),
  ]);
  const files = { history: { type: 'file', path: 'history.jsonl' }, present: { type: 'file', path: 'present.jsonl' } };
  expect((await weiche.reload({ sinks: { ...sinks, ...files } })).msg).toBe('configuration reloaded');

  expect(await replay('--since', '1h', '--sink', 'history')).toMatchObject({ queued: 6, skipped: 1 });
  await expect
    .poll(() => summaries(weiche.lines('history.jsonl')))
    .toEqual(
      ['stays created', 'odd created', 'goes canceled', 'moved created', 'moved rescheduled', 'past created'].map(
        (line) => `${line} again`,
      ),
    );

  await replay('--current', '--sink', 'present');
  await expect
    .poll(() => summaries(weiche.lines('present.jsonl')).sort())
    .toEqual(['goes canceled again', 'moved created again', 'odd created again', 'stays created again']);
  expect(weiche.lines('present.jsonl').find(({ subject }) => subject === 'moved').data.booking.startAt).toBe(startAt);
});

test('deliveries for a renamed sink stay visible and can be moved, without overtaking newer ones', async () => {
  await weiche.cli('pause', 'crm');
  await weiche.postAll('musterstadt', [body('created', 'waits'), body('created', 'overtaken')]);
  await weiche.reload({ sinks: { customers: sinks.crm } });
  const before = crm.requests.length;
  await weiche.post('musterstadt', body('canceled', 'overtaken', 1));
  const { sinks: shown } = JSON.parse((await weiche.cli('status', '--json')).stdout);
  expect(shown.find(({ name }) => name === 'crm')).toMatchObject({ status: 'removed', waiting: 2 });

  expect(await replay('--from-sink', 'crm', '--sink', 'customers')).toMatchObject({ queued: 1, skipped: 1 });
  await expect.poll(() => summaries(crm.events().slice(before))).toEqual(['overtaken canceled', 'waits created']);
});

test('a reload changes secrets; a bad file or a change that needs a restart keeps the old configuration', async () => {
  const only = { customers: sinks.crm };
  const text = JSON.stringify(body('created', 'rotated'));
  const post = async (secret: string) =>
    (await weiche.post('musterstadt', text, { 'X-Rufbusle-Signature': signature(text, secret) })).status;
  const sources = { ...SOURCES, musterstadt: { type: 'rufbusle', secret: 'whsec_next' } };

  expect((await weiche.reload({ sinks: only, sources, retension: '1d' })).reason).toMatch(
    /weiche\.yaml:\d+.*"retention"/,
  );
  expect((await weiche.reload({ sinks: only, sources, instance: 'other' })).reason).toMatch(
    /`instance` needs a restart/,
  );
  expect([await post('whsec_next'), await post(SECRET)]).toEqual([401, 202]);
  await weiche.reload({ sinks: only, sources });
  expect([await post('whsec_next'), await post(SECRET)]).toEqual([200, 401]);
});

test('a replay that names nothing is wrong usage, and one of an unknown event fails', async () => {
  expect(await weiche.cli('replay')).toMatchObject({ code: 2, stderr: expect.stringContaining('--dead') });
  expect(await weiche.cli('replay', '--event', 'evt_none')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('evt_none'),
  });
});
