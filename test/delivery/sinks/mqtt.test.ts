import fc from 'fast-check';
import { connect } from 'mqtt';
import { beforeAll, expect, test } from 'vitest';
import { aDelivery } from '../../support/events.ts';
import { MAX_PACKET_BYTES, MAX_PAYLOAD_BYTES, startMosquitto } from '../../support/servers/mosquitto.ts';
import { LOGIN, PASSWORD } from '../../support/servers/process.ts';
import { deliver, mistakesIn, openTestSink, sinkContract, statuses } from './contract.ts';
import { fixtureFor, serverContract } from './server-contract.ts';

let server: Awaited<ReturnType<typeof startMosquitto>>;
beforeAll(async () => {
  server = await startMosquitto();
});

let places = 0;

/** A topic prefix with a subscriber that is offline except while a test reads, so the broker keeps its messages. */
async function createPlace() {
  const prefix = `place-${++places}`;
  const taken: any[] = [];
  async function messages(filter = `${prefix}/#`) {
    const login = { username: 'weiche', password: PASSWORD, clientId: prefix, clean: false, reconnectPeriod: 0 };
    const client = connect(`mqtt://127.0.0.1:${server.port}`, login);
    (client.stream as any).setNoDelay();
    const end = `${prefix}/end`;
    const hasEnded = new Promise((resolve) =>
      client.on('message', (topic, _, packet) => (topic === end ? resolve(true) : taken.push(packet))),
    );
    await client.subscribeAsync([filter, end], { qos: 1 });
    // This queues up behind all that the broker has kept.
    await client.publishAsync(end, '', { qos: 1 });
    await hasEnded;
    // After this round trip, the broker has read all acknowledgements.
    await client.unsubscribeAsync(end);
    await client.endAsync();
    return taken;
  }
  await messages();
  const settings = ({ tls = false, port = tls ? server.tlsPort : server.port, login = LOGIN } = {}) => ({
    type: 'mqtt',
    url: `${tls ? 'mqtts' : 'mqtt'}://${login}@127.0.0.1:${port}`,
    topicPrefix: prefix,
  });
  const texts = async () => (await messages()).map(({ payload }) => String(payload));
  const events = async () => (await texts()).map((text) => JSON.parse(text));
  return { server, prefix, settings, messages, texts, events };
}

sinkContract('mqtt', async () => fixtureFor(await createPlace()), { replies: false });

serverContract('mqtt', createPlace);

test.each([5, '3.1.1'])('with MQTT %s, a full batch arrives in order, with QoS 1 and not retained', async (version) => {
  const { prefix, settings, messages } = await createPlace();
  const sink = await openTestSink({ ...settings(), version });
  const batch = Array.from({ length: sink.batchSize }, () => aDelivery());
  expect(await deliver(sink, ...batch)).toEqual(batch.map(() => ({ status: 'delivered' })));
  const topic = `${prefix}/musterstadt/booking.created`;
  expect((await messages()).map(({ topic, qos, payload }) => [topic, qos, JSON.parse(payload).id])).toEqual(
    batch.map(({ event }) => [topic, 1, event.id]),
  );
  const late = await createPlace();
  expect(await late.messages(`${prefix}/#`)).toEqual([]);
});

test("a sender's type is always one level of the topic, and no wildcard", async () => {
  const { prefix, settings, messages } = await createPlace();
  const odd = fc.constantFrom('/', '+', '#', '$', '%', '\0', '\n', '\u0085', '\uffff', '\ud800', '🚌', '.', 'a');
  const types = fc.sample(fc.string({ unit: odd, minLength: 1 }), { seed: 16, numRuns: 40 });
  const sink = await openTestSink(settings());
  const outcomes = await deliver(sink, ...types.map((type) => aDelivery({ type })));
  expect(statuses(outcomes)).toEqual(types.map(() => 'delivered'));
  const arrived = await messages();
  expect(arrived.map(({ topic }) => topic.split('/').map(decodeURIComponent))).toEqual(
    types.map((type) => [prefix, 'musterstadt', Buffer.from(type).toString()]),
  );
  expect(arrived.map(({ payload }) => JSON.parse(payload).type)).toEqual(types);
  expect(() => sink.format(aDelivery({ type: '/'.repeat(30_000) }))).toThrow('too long for a topic');
});

test.each(['', 'rides/', 'rides/+', 'rides/#', '$SYS', 'a\0b'])('the prefix %j is a mistake', (topicPrefix) => {
  expect(mistakesIn({ type: 'mqtt', url: 'mqtt://127.0.0.1', topicPrefix })).toContain('expected topic levels');
});

test('a message for a forbidden topic is not delivered, and one that nobody hears is noted', async () => {
  const settings = (await createPlace()).settings();
  const sendTo = async (topicPrefix: string) => deliver(await openTestSink({ ...settings, topicPrefix }), aDelivery());
  expect(await sendTo('forbidden')).toEqual([{ status: 'retry', reason: expect.stringContaining('Not authorized') }]);
  expect(await sendTo('unheard')).toEqual([{ status: 'delivered', note: 'nobody subscribes to its topic' }]);
});

test('a message above the limit that the broker announces is the only dead letter of its batch', async () => {
  const sink = await openTestSink((await createPlace()).settings());
  expect(await deliver(sink, aDelivery({ data: 'x'.repeat(MAX_PACKET_BYTES) }), aDelivery())).toEqual([
    { status: 'refused', reason: `the broker takes at most ${MAX_PACKET_BYTES} bytes` },
    { status: 'delivered' },
  ]);
});

test.each([
  [5, MAX_PAYLOAD_BYTES],
  ['3.1.1', MAX_PACKET_BYTES],
])('with MQTT %s, a message over which the connection ends is set aside', async (version, bytes) => {
  const sink = await openTestSink({ ...(await createPlace()).settings(), version });
  const small = aDelivery();
  expect(statuses(await deliver(sink, aDelivery({ data: 'x'.repeat(bytes) }), small))).toEqual(['retry', 'down']);
  expect(statuses(await deliver(sink, small))).toEqual(['delivered']);
});

test('what counts as delivered has been saved, even if the broker is killed the moment after', async () => {
  const { settings, events } = await createPlace();
  const sink = await openTestSink(settings());
  const deliveries = Array.from({ length: 5 }, () => aDelivery());
  for (const delivery of deliveries) {
    expect(statuses(await deliver(sink, delivery))).toEqual(['delivered']);
    await server.kill();
    await server.start();
  }
  expect(await events()).toEqual(deliveries.map(({ event }) => event));
});
