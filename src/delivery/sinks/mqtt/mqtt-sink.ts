import type { IClientPublishOptions, Packet } from 'mqtt';
import { coded } from '../../../events/wording/reasons.ts';
import { failedProbe } from '../kept-connection.ts';
import { eventJson, type Outcome, type Sink } from '../sink.ts';
import { type Broker, brokerConnection, ping } from './connection.ts';
import type { MqttSettings } from './kind.ts';
import { diagnose, NO_MATCHING_SUBSCRIBERS, outcomeOfRejected } from './outcome.ts';

interface MqttMessage {
  topic: string;
  payload: string;
}

const MAX_TOPIC_BYTES = 65_535;
const PUBLISH_OPTIONS: IClientPublishOptions = { qos: 1, properties: { contentType: 'application/json' } };

/**
 * Percent-encoding keeps any text within one level, and free of wildcards and of characters that MQTT forbids.
 * Half of a surrogate pair has no encoding, so it is replaced first.
 */
function topicLevel(text: string): string {
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, '\ufffd'));
}

/** Sends the messages, and enters the broker's answer to each into `answers`. */
async function publish({ client, maxInFlight }: Broker, messages: MqttMessage[], answers: Map<MqttMessage, Outcome>) {
  // The client passes a reason code on only if it is an error.
  const unheard = new Set<number | undefined>();
  const noteUnheard = (packet: Packet) => {
    if (packet.cmd === 'puback' && packet.reasonCode === NO_MATCHING_SUBSCRIBERS) unheard.add(packet.messageId);
  };
  const delivered = (sent: Packet | undefined): Outcome =>
    unheard.has(sent?.messageId) ? { status: 'delivered', note: coded('mqtt_unheard') } : { status: 'delivered' };
  const waiting = messages.values();
  const sendInTurn = async () => {
    for (const message of waiting) {
      const sending = client.publishAsync(message.topic, message.payload, PUBLISH_OPTIONS);
      answers.set(message, await sending.then(delivered, outcomeOfRejected));
    }
  };
  client.on('packetreceive', noteUnheard);
  await Promise.all(Array.from({ length: Math.min(maxInFlight, messages.length) }, sendInTurn));
  client.off('packetreceive', noteUnheard);
  // Mosquitto acknowledges a message before it saves it, even when it is set to save every change. It saves before
  // it reads the next packet, so the batch counts as delivered only after one more round trip.
  await ping(client);
}

export function openMqttSink(settings: MqttSettings, ca: string[] | undefined): Sink<MqttMessage> {
  const connection = brokerConnection(settings, ca);

  async function send(messages: MqttMessage[]): Promise<Outcome[]> {
    const answers = new Map<MqttMessage, Outcome>();
    let hasJustConnected = false;
    try {
      await connection.use((broker, isNew) => {
        hasJustConnected = isNew;
        return publish(broker, messages, answers);
      });
      return messages.map((message) => answers.get(message) as Outcome);
    } catch (error) {
      // Brokers also hang up over a single message, such as one that is too large. They answer in order, so if the
      // connection worked a moment ago, the first message without an answer is set aside, and the others get through.
      const suspect = (hasJustConnected || answers.size > 0) && messages.find((message) => !answers.has(message));
      const { reason, reply } = diagnose(error);
      return messages.map((message): Outcome => {
        if (message === suspect) return { status: 'retry', reason: coded('broker_unacknowledged', { reason }), reply };
        // A rejection stands, but an acknowledgement does not count without the round trip that follows it.
        const answer = answers.get(message);
        return answer && answer.status !== 'delivered' ? answer : { status: 'down', reason, reply };
      });
    }
  }

  return {
    passesDataOn: true,
    batchSize: 100,
    concurrency: 1,
    format({ event }) {
      const topic = `${settings.topicPrefix}/${topicLevel(event.source)}/${topicLevel(event.type)}`;
      if (Buffer.byteLength(topic) > MAX_TOPIC_BYTES) throw new Error('the type is too long for a topic');
      return { topic, payload: eventJson(event) };
    },
    preview: ({ topic, payload }) => `topic: ${topic}\n\n${payload}`,
    send,
    probe: () =>
      connection
        .use(({ client }) => ping(client))
        .then(
          () => ({
            ok: true,
            detail: 'The broker accepts the connection. Only a delivery shows if it allows the topics.',
          }),
          (error) => failedProbe(diagnose(error)),
        ),
    close: () => connection.close(),
  };
}
