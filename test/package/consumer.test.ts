import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GetQueueAttributesCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { Ajv } from 'ajv';
import { expect, onTestFinished, test } from 'vitest';
import * as exported from '../../src/index.ts';
import { bookbase } from '../../src/intake/sources/bookbase/webhook.ts';
import { rufbusle } from '../../src/intake/sources/rufbusle/webhook.ts';
import { startSqsServer } from '../support/sqs-server.ts';
import { ARCHIVE, startWeiche } from '../support/weiche.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const body = (type: string, id: string, minute: number) => ({
  type,
  occurredAt: `2026-08-10T14:0${minute}:00.000Z`,
  data: { id, seats: 2 },
});

test("the guards and the JSON Schema know each sender's bookings as sinks get them, and nothing else", async () => {
  const sinks = { archive: ARCHIVE, full: { type: 'file', path: './full.jsonl', personalData: 'include' } };
  const weiche = await startWeiche({ sinks });
  onTestFinished(() => weiche.dispose());
  const samples = (sender) => sender.eventTypes.map((type) => sender.sample(type, new Date()));
  const ride = (id, data, type = 'booking.created') => ({ ...body(type, id, 1), data: { id, ...data } });
  await weiche.postAll('praxis', samples(bookbase));
  await weiche.postAll('musterstadt', [
    ...samples(rufbusle),
    ride('bkg_sparse', { rideDate: '2026-08-12', boardingStopId: null, addedLater: 1 }),
    ride('bkg_wrong', { rideDate: '2026-08-12', seats: 'two' }),
    ride('bkg_rated', { rideDate: '2026-08-12' }, 'booking.rated'),
  ]);
  const events = () => [...weiche.lines(), ...weiche.lines('full.jsonl')];
  await expect.poll(events).toHaveLength(2 * 14);

  const ajv = new Ajv({ validateFormats: false }).addSchema(JSON.parse(read('config/event.schema.json')), 'event');
  for (const event of events()) {
    const isBooking = !['feed.updated', 'booking.rated'].includes(event.type) && event.subject !== 'bkg_wrong';
    const expected = ['musterstadt', 'praxis'].map((source) => isBooking && event.source === source);
    const bySchema = ['Rufbusle', 'Bookbase'].map((name) =>
      ajv.validate(`event#/definitions/${name}BookingEvent`, event),
    );
    const byGuard = [exported.isRufbusleBooking(event), exported.isBookbaseBooking(event)];
    expect([byGuard, bySchema, ajv.validate('event', event)], JSON.stringify(event)).toEqual([
      expected,
      expected,
      true,
    ]);
  }
  expect([null, 'text', {}].filter(exported.isRufbusleBooking)).toEqual([]);
});

test('every dependency is bundled', () => {
  const { dependencies, bundleDependencies } = JSON.parse(read('package.json'));
  // `npm install NAME` turns `true` into a list, and adds nothing to a list.
  const unbundled = Object.keys(dependencies).filter(
    (name) => bundleDependencies !== true && !bundleDependencies.includes(name),
  );
  expect(unbundled, 'set "bundleDependencies" to true').toEqual([]);
});

test("the example keeps each booking's newest state through reordering, copies and a restart", async () => {
  const server = await startSqsServer();
  onTestFinished(() => server.stop());
  const sent = await server.createQueue('sent');
  const weiche = await startWeiche({ sinks: { dispatch: { type: 'sqs', queueUrl: sent.url } } });
  onTestFinished(() => weiche.dispose());
  await weiche.postAll('musterstadt', [
    body('booking.created', 'bkg_gone', 1),
    body('booking.canceled', 'bkg_gone', 2),
    body('booking.created', 'bkg_open', 3),
    body('booking.rated', 'bkg_open', 4),
  ]);
  await expect.poll(sent.events).toHaveLength(4);
  const events = await sent.events();
  const event = (type: string, subject: string) =>
    events.find((each) => each.type === type && each.subject === subject);

  const isEvent = new Ajv({ validateFormats: false }).compile(JSON.parse(read('config/event.schema.json')));
  expect(events.filter((each) => !isEvent(each))).toEqual([]);
  expect(isEvent({ ...events[0], state: 'lost' })).toBe(false);

  const sqs = new SQSClient({ endpoint: server.url, region: 'eu-central-1' });
  const file = join(weiche.dir, 'bookings.json');
  // A queue for each run, since the long poll of an ended consumer would take the next one's messages.
  async function consume(queue: string, messages: unknown[], left: number) {
    const { url: QueueUrl } = await server.createQueue(queue);
    const counts = async () =>
      (await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }))).Attributes;
    for (const message of messages)
      await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(message) }));
    const env = { ...process.env, AWS_REGION: 'eu-central-1', AWS_ENDPOINT_URL: server.url };
    const consumer = spawn(process.execPath, ['examples/dispatch-consumer.mjs', QueueUrl, file], {
      env,
      stdio: 'ignore',
    });
    onTestFinished(() => void consumer.kill());
    await expect
      .poll(counts)
      .toMatchObject({ ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesNotVisible: `${left}` });
    consumer.kill();
    await once(consumer, 'exit');
  }

  const [open, canceled] = [event('booking.created', 'bkg_open'), event('booking.canceled', 'bkg_gone')];
  await consume('first', [canceled, event('booking.rated', 'bkg_open'), { ...open, subject: 'test_1', test: true }], 0);
  await consume('second', [event('booking.created', 'bkg_gone'), 'no event', open, open], 1);
  expect(JSON.parse(read(file))).toEqual({
    'musterstadt:bkg_gone': { sequence: canceled.sequence, state: 'canceled', data: canceled.data },
    'musterstadt:bkg_open': { sequence: open.sequence, state: 'open', data: open.data },
  });
});
