import type { SinkKind } from '../sink.ts';
import { sqsSettings } from './settings.ts';

export const sqs: SinkKind<typeof sqsSettings> = {
  settings: sqsSettings,
  destination: ({ queueUrl }) => ({ description: queueUrl, outside: true }),
  async open(settings, { outbound }) {
    const { queueSink } = await import('./queue-sink.ts');
    return queueSink(settings, await outbound.dispatcher());
  },
};
