import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { aDelivery } from '../../support/events.ts';
import { LOGIN, startRelay } from '../../support/servers/process.ts';
import { MAX_MESSAGE_BYTES, startRabbitMq } from '../../support/servers/rabbitmq.ts';
import { deliver, openTestSink, sinkContract, statuses } from './contract.ts';
import { fixtureFor, serverContract } from './server-contract.ts';

let server: Awaited<ReturnType<typeof startRabbitMq>>;
beforeAll(async () => {
  server = await startRabbitMq();
});

let places = 0;

/** A topic exchange and a queue of the same name. */
async function createPlace(pattern = '#', queueArguments = {}) {
  const name = `place-${++places}`;
  await server.channel().assertExchange(name, 'topic');
  await server.channel().assertQueue(name, { durable: true, arguments: queueArguments });
  await server.channel().bindQueue(name, name, pattern);
  const taken: any[] = [];
  async function messages() {
    const take = () => server.channel().get(name, { noAck: true });
    for (let message = await take(); message; message = await take()) taken.push(message);
    return taken;
  }
  const settings = ({ tls = false, port = tls ? server.tlsPort : server.port, login = LOGIN } = {}) => ({
    type: 'amqp',
    url: `${tls ? 'amqps' : 'amqp'}://${login}@127.0.0.1:${port}`,
    exchange: name,
  });
  const texts = async () => (await messages()).map(({ content }) => String(content));
  const events = async () => (await texts()).map((text) => JSON.parse(text));
  return { server, name, settings, messages, texts, events };
}

sinkContract('amqp', async () => fixtureFor(await createPlace()), { replies: false });

serverContract('amqp', createPlace);

test('a message is persistent, has the type as its routing key, and a fresh id when it is replayed', async () => {
  const { settings, messages } = await createPlace();
  const sink = await openTestSink(settings());
  const { event } = aDelivery({ operator: 'taxi' });
  await deliver(sink, { event, key: event.id });
  await deliver(sink, { event: { ...event, replay: true }, key: `${event.id}_1` });
  const properties = { deliveryMode: 2, contentType: 'application/json', type: 'booking.created', messageId: event.id };
  expect(await messages()).toMatchObject([
    {
      fields: { routingKey: 'booking.created' },
      properties: { ...properties, headers: { source: 'musterstadt', operator: 'taxi' } },
    },
    { properties: { messageId: `${event.id}_1` } },
  ]);
  expect(() => sink.format(aDelivery({ type: 'ü'.repeat(128) }))).toThrow('too long for a routing key');
});

test('a message that reaches no queue waits until one is bound', async () => {
  const { name, settings, events } = await createPlace('booking.created');
  const sink = await openTestSink(settings());
  const [routed, unrouted] = [aDelivery(), aDelivery({ type: 'booking.canceled' })];
  expect(await deliver(sink, unrouted, routed, aDelivery({ type: 'Erika Mustermann' }))).toEqual([
    { status: 'retry', reason: 'no queue is bound for the routing key booking.canceled' },
    { status: 'delivered' },
    { status: 'retry', reason: 'no queue is bound for the routing key of its type' },
  ]);
  await server.channel().bindQueue(name, name, 'booking.*');
  expect(statuses(await deliver(sink, unrouted))).toEqual(['delivered']);
  expect(await events()).toEqual([routed.event, unrouted.event]);
});

test('a message that a full queue turns down is tried again', async () => {
  const { settings } = await createPlace('#', { 'x-max-length': 1, 'x-overflow': 'reject-publish' });
  expect(await deliver(await openTestSink(settings()), aDelivery(), aDelivery())).toEqual([
    { status: 'delivered' },
    { status: 'retry', reason: expect.stringContaining('nack') },
  ]);
});

test('a message that is too large is the only dead letter of its batch', async () => {
  const { settings, events } = await createPlace();
  const sink = await openTestSink(settings());
  const small = aDelivery();
  expect(await deliver(sink, aDelivery({ data: 'x'.repeat(MAX_MESSAGE_BYTES) }), small)).toMatchObject([
    { status: 'refused', reason: `the broker takes at most ${MAX_MESSAGE_BYTES} bytes` },
    { status: 'retry' },
  ]);
  expect(statuses(await deliver(sink, small))).toEqual(['delivered']);
  expect(await events()).toEqual([small.event]);
});

test.each([
  ['', { exchange: 'nowhere' }, 'the exchange does not exist'],
  ['/nowhere', {}, 'refused the virtual host'],
])('with the path "%s" and %o, the sink is down and the probe says why', async (path, more, why) => {
  const settings = (await createPlace()).settings();
  const sink = await openTestSink({ ...settings, url: settings.url + path, ...more });
  expect(await deliver(sink, aDelivery())).toMatchObject([{ status: 'down', reason: expect.stringContaining(why) }]);
  expect(await sink.probe()).toEqual({ ok: false, detail: expect.stringContaining(why) });
});

test('without permission for the exchange the sink is down; without that for a topic, its messages wait', async () => {
  const [allowed, forbidden] = [await createPlace(), await createPlace()];
  const call = (name: string, ...args: string[]) =>
    server.evaluate(`rabbit_auth_backend_internal:${name}(${[...args, 'test'].map((arg) => `<<"${arg}">>`)})`);
  await call('add_user', 'limited', 'kennwort');
  await call('set_permissions', 'limited', '/', '^$', `^${allowed.name}$`, '^$');
  await call('set_topic_permissions', 'limited', '/', allowed.name, 'created', '^$');
  const open = (place: typeof allowed) => openTestSink(place.settings({ login: 'limited:kennwort' }));
  const denied = 'the broker denied a permission (403)';
  expect(await deliver(await open(forbidden), aDelivery())).toMatchObject([{ status: 'down', reason: denied }]);
  const sink = await open(allowed);
  expect(await deliver(sink, aDelivery({ type: 'feed.updated' }))).toMatchObject([{ status: 'retry', reason: denied }]);
  expect(statuses(await deliver(sink, aDelivery()))).toEqual(['delivered']);
});

test('while the broker blocks publishers, the sink is down, and piles up neither connections nor copies', async () => {
  const { settings, events } = await createPlace();
  const relay = await startRelay(server.port);
  onTestFinished(() => relay.stop());
  const sink = await openTestSink(settings({ port: relay.port }));
  const [before, held, after] = [aDelivery(), aDelivery(), aDelivery()];
  await deliver(sink, before);
  const alarm = '{resource_limit, disk, node()}';
  await server.evaluate(`rabbit_alarm:set_alarm({${alarm}, []}), [_] = rabbit_alarm:get_alarms()`);
  for (let attempt = 0; attempt < 3; attempt++) {
    expect(await deliver(sink, held)).toEqual([
      { status: 'down', reason: expect.stringContaining('blocks publishers') },
    ]);
  }
  await server.evaluate(`rabbit_alarm:clear_alarm(${alarm})`);
  await expect.poll(async () => statuses(await deliver(sink, after))).toEqual(['delivered']);
  expect(await events()).toEqual([before.event, held.event, after.event]);
  expect(relay.connections()).toBe(1);
});
