import { type ChannelModel, type ConfirmChannel, connect, credentials, type Message, type Options } from 'amqplib';
import { coded } from '../../../events/wording/reasons.ts';
import { asCode } from '../../../platform/errors.ts';
import { serverAddress } from '../../../platform/outbound/server-url.ts';
import { ConnectionClosed, failedProbe, KeptConnection, trusting } from '../kept-connection.ts';
import { type Delivery, eventJson, type Outcome, type Sink } from '../sink.ts';
import type { AmqpSettings } from './kind.ts';
import { diagnose, outcomeOfUnconfirmed } from './outcome.ts';

interface AmqpMessage {
  routingKey: string;
  body: Buffer;
  properties: Options.Publish;
}

interface Broker {
  connection: ChannelModel;
  channel: ConfirmChannel;
  lost: AbortSignal;
  /** The broker has stopped reading from this connection, as RabbitMQ does during a memory or disk alarm. */
  isBlocked: boolean;
}

const MAX_ROUTING_KEY_BYTES = 255;

const BLOCKED: Outcome = { status: 'down', reason: coded('broker_blocks') };
const NACKED: Outcome = { status: 'retry', reason: coded('broker_nack') };

function unroutable(routingKey: string): Outcome {
  const key = asCode(routingKey);
  return { status: 'retry', reason: key ? coded('broker_unbound', { key }) : coded('broker_type_unbound') };
}

function messageOf({ event, key }: Delivery): AmqpMessage {
  const { type, source, operator } = event;
  if (Buffer.byteLength(type) > MAX_ROUTING_KEY_BYTES) {
    throw new Error(`the type has more than ${MAX_ROUTING_KEY_BYTES} bytes, which is too long for a routing key`);
  }
  const headers = operator ? { source, operator } : { source };
  return {
    routingKey: type,
    body: Buffer.from(eventJson(event)),
    properties: { messageId: key, type, headers, contentType: 'application/json', persistent: true, mandatory: true },
  };
}

function brokerConnection({ url, timeout }: AmqpSettings, ca: string[] | undefined) {
  const { scheme, user, password = '' } = serverAddress(url);
  const options = {
    ...(scheme === 'amqps' && trusting(ca)),
    // amqplib would decode the URL's login as Latin-1.
    credentials: user ? credentials.plain(user, password) : undefined,
    clientProperties: { connection_name: 'weiche' },
    noDelay: true,
  };
  return new KeptConnection<Broker>({
    timeoutMs: timeout,
    async connect(lifetime) {
      const lose = (error?: Error) => lifetime.abort(error ?? new ConnectionClosed());
      // amqplib passes its options on to the socket, although its types do not name `signal`.
      const socketOptions = { ...options, signal: lifetime.signal };
      const connection = await connect(url, socketOptions);
      connection.on('error', lose).on('close', lose);
      const channel = await connection.createConfirmChannel();
      channel.on('error', lose);
      const broker: Broker = { connection, channel, lost: lifetime.signal, isBlocked: false };
      connection.on('blocked', () => {
        broker.isBlocked = true;
      });
      connection.on('unblocked', () => {
        broker.isBlocked = false;
      });
      return broker;
    },
    disconnect: ({ connection }) => connection.close(),
  });
}

/**
 * Resolves when every message has its outcome, or the broker blocks the connection. A blocked connection is kept:
 * the broker will still read what was written to it, and on a new one a booking's later events could overtake that.
 */
async function publish(broker: Broker, exchange: string, messages: AmqpMessage[], outcomes: Map<AmqpMessage, Outcome>) {
  const { connection, channel, lost } = broker;
  // A message that reaches no queue is confirmed like any other, but it is returned first.
  const returned = new Set<unknown>();
  const noteReturn = ({ properties }: Message) => returned.add(properties.messageId);
  const confirm = async (message: AmqpMessage) => {
    const { routingKey, body, properties } = message;
    const error = await new Promise((resolve) => channel.publish(exchange, routingKey, body, properties, resolve));
    // When the channel closes, amqplib fails the outstanding confirms just as it does for a nack.
    if (error) lost.throwIfAborted();
    if (returned.has(properties.messageId)) outcomes.set(message, unroutable(routingKey));
    else outcomes.set(message, error ? NACKED : { status: 'delivered' });
  };
  let stopWaiting = () => {};
  const blocked = new Promise<void>((resolve) => {
    stopWaiting = resolve;
  });
  channel.on('return', noteReturn);
  connection.on('blocked', stopWaiting);
  try {
    await Promise.race([Promise.all(messages.map(confirm)), blocked]);
  } finally {
    channel.off('return', noteReturn);
    connection.off('blocked', stopWaiting);
  }
}

export function openAmqpSink(settings: AmqpSettings, ca: string[] | undefined): Sink<AmqpMessage> {
  const { exchange } = settings;
  const connection = brokerConnection(settings, ca);
  return {
    passesDataOn: true,
    batchSize: 500,
    concurrency: 1,
    format: messageOf,
    preview: ({ routingKey, body, properties }) =>
      `routing key: ${routingKey}\nmessage id: ${properties.messageId}\n\n${body}`,
    async send(messages) {
      const outcomes = new Map<AmqpMessage, Outcome>();
      try {
        await connection.use(async (broker) => broker.isBlocked || publish(broker, exchange, messages, outcomes));
        return messages.map((message) => outcomes.get(message) ?? BLOCKED);
      } catch (error) {
        return messages.map((message) => outcomes.get(message) ?? outcomeOfUnconfirmed(error, message.body.length));
      }
    },
    probe: () =>
      connection
        .use(({ channel }) => channel.checkExchange(exchange))
        .then(
          () => ({ ok: true, detail: `Found the exchange ${exchange}. Only a delivery shows if a queue is bound.` }),
          (error) => failedProbe(diagnose(error)),
        ),
    close: () => connection.close(),
  };
}
