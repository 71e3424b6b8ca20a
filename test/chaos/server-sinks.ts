// The sinks on real servers. Weiche reaches each through a relay, which faults can stop or silence.

import { connectAsync } from 'mqtt';
import { startMosquitto } from '../support/servers/mosquitto.ts';
import { startPostgres } from '../support/servers/postgres.ts';
import { LOGIN, PASSWORD, startRelay } from '../support/servers/process.ts';
import { startRabbitMq } from '../support/servers/rabbitmq.ts';
import type { Message } from './checker/records.ts';
import { messageIn, stepIn } from './senders.ts';
import type { Sink } from './sinks.ts';
import { bookingNumber } from './traffic.ts';

export interface ServerSink extends Sink {
  relay: Awaited<ReturnType<typeof startRelay>>;
  /** `kill -9`, and a start. */
  crash?(): Promise<void>;
}

/** What a broker's consumer has got. */
function createConsumer() {
  const taken: Message[] = [];
  let newest = 0;
  return {
    take(body: Buffer) {
      const message = messageIn(String(body));
      taken.push(message);
      newest = Math.max(newest, bookingNumber(message.subject));
    },
    newestBooking: () => newest,
    record: async () => ({ taken }),
  };
}

async function startDatabase(): Promise<ServerSink> {
  const server = await startPostgres();
  await server.query('GRANT CREATE ON SCHEMA public TO weiche');
  const relay = await startRelay(server.port);
  return {
    relay,
    settings: { type: 'postgres', url: `postgres://${LOGIN}@127.0.0.1:${relay.port}/postgres` },
    crash: () => server.kill().then(server.start),
    async newestBooking() {
      return (await server.query('SELECT max(substr(subject, 5)::int) AS newest FROM weiche_events'))[0].newest;
    },
    async record() {
      // A table has no order of arrival.
      const events = await server.query("SELECT event::text FROM weiche_events ORDER BY event->'sequence'");
      const rows = await server.query('SELECT subject, state, data FROM weiche_bookings');
      return {
        taken: events.map(({ event }) => messageIn(event)),
        rows: rows.map(({ data, ...row }) => ({ ...row, step: stepIn(data.seats, data.booking?.reference) })),
      };
    },
  };
}

async function startExchange(): Promise<ServerSink> {
  const server = await startRabbitMq();
  const { take, ...consumer } = createConsumer();
  await server.channel().assertQueue('rides');
  await server.channel().bindQueue('rides', 'amq.topic', '#');
  async function consume() {
    const channel = server.channel();
    await channel.consume('rides', (message) => {
      if (!message) return;
      take(message.content);
      channel.ack(message);
    });
  }
  await consume();
  const relay = await startRelay(server.port);
  return {
    ...consumer,
    relay,
    settings: { type: 'amqp', url: `amqp://${LOGIN}@127.0.0.1:${relay.port}`, exchange: 'amq.topic' },
    crash: () => server.kill().then(server.start).then(consume),
  };
}

/** It is never killed, since Mosquitto can lose a message that is on its way to a subscriber. */
async function startTopic(releases: (() => unknown)[]): Promise<ServerSink> {
  const server = await startMosquitto();
  const { take, ...consumer } = createConsumer();
  const client = await connectAsync(`mqtt://127.0.0.1:${server.port}`, { username: 'weiche', password: PASSWORD });
  releases.push(() => client.endAsync(true));
  await client.on('message', (_topic, body) => take(body)).subscribeAsync('weiche/#', { qos: 1 });
  const relay = await startRelay(server.port);
  return { ...consumer, relay, settings: { type: 'mqtt', url: `mqtt://${LOGIN}@127.0.0.1:${relay.port}` } };
}

export async function startServerSinks(releases: (() => unknown)[]): Promise<Record<string, ServerSink>> {
  const [postgres, amqp, mqtt] = await Promise.all([startDatabase(), startExchange(), startTopic(releases)]);
  releases.push(...[postgres, amqp, mqtt].map(({ relay }) => relay.stop));
  return { postgres, amqp, mqtt };
}
