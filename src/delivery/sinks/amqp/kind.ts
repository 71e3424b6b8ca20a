import * as z from 'zod';
import { duration } from '../../../platform/config-values.ts';
import { serverAddress, serverUrl } from '../../../platform/outbound/server-url.ts';
import { everySink, type SinkKind } from '../sink.ts';

export const amqpSettings = z.strictObject({
  type: z.literal('amqp').describe('An exchange of RabbitMQ, or of another broker that speaks AMQP 0-9-1.'),
  ...everySink,
  url: serverUrl(
    'amqps://user:password@host[:port][/vhost], or amqp://… without TLS',
    ({ scheme, host }) => /^amqps?$/.test(scheme) && host !== '',
  ).describe('`amqps://user:password@host/vhost`, or `amqp://` without TLS.'),
  exchange: z
    .string()
    .refine((name) => name !== '' && Buffer.byteLength(name) <= 255, 'expected a name of 1 to 255 bytes')
    .describe("The exchange. It must exist. The routing key is the event's type."),
  timeout: duration.prefault('30s').describe('How long one batch may take, connecting included.'),
});

export type AmqpSettings = z.output<typeof amqpSettings>;

export const amqp: SinkKind<typeof amqpSettings> = {
  settings: amqpSettings,
  destination: ({ url, exchange }) => ({
    description: `${serverAddress(url).description}, exchange ${exchange}`,
    outside: true,
  }),
  open: async (settings, { outbound }) => (await import('./amqp-sink.ts')).openAmqpSink(settings, outbound.ca),
};
