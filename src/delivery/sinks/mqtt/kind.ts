import * as z from 'zod';
import { duration, trimmedText } from '../../../platform/config-values.ts';
import { serverAddress, serverUrl } from '../../../platform/outbound/server-url.ts';
import { everySink, type SinkKind } from '../sink.ts';

export const mqttSettings = z.strictObject({
  type: z.literal('mqtt').describe('An MQTT broker.'),
  ...everySink,
  url: serverUrl(
    'mqtts://[user:password@]host[:port], or mqtt://… without TLS',
    ({ scheme, host, path, query }) => /^mqtts?$/.test(scheme) && host !== '' && path === '' && query.size === 0,
  ).describe('`mqtts://user:password@host`, or `mqtt://` without TLS.'),
  topicPrefix: z
    .string()
    .regex(
      /^(?!\$)[^+#\p{C}]{0,255}[^+#/\p{C}]$/u,
      'expected topic levels such as kreis/rides, without + # or a last /',
    )
    .default('weiche')
    .describe('The topic is this, the source and the type, such as `weiche/musterstadt/booking.created`.'),
  clientId: trimmedText.optional().describe('For a broker that expects a certain one. Default: a random one.'),
  version: z
    .literal([5, '5', '3.1.1'], { error: 'expected 5 or 3.1.1' })
    .default(5)
    .describe('The version of MQTT. With 3.1.1, a broker cannot say that it refuses a message.'),
  timeout: duration.prefault('30s').describe('How long one batch may take, connecting included.'),
});

export type MqttSettings = z.output<typeof mqttSettings>;

export const mqtt: SinkKind<typeof mqttSettings> = {
  settings: mqttSettings,
  destination: ({ url, topicPrefix }) => ({
    description: `${serverAddress(url).description}, topics ${topicPrefix}/#`,
    outside: true,
  }),
  open: async (settings, { outbound }) => (await import('./mqtt-sink.ts')).openMqttSink(settings, outbound.ca),
};
