import type { SinkKind } from '../sink.ts';
import { sqsSettings } from './settings.ts';

export const sqs: SinkKind<typeof sqsSettings> = {
  settings: sqsSettings,
  destination: ({ queueUrl }) => ({ description: queueUrl, outside: true }),
  open: () => Promise.reject(new Error('the sqs sink is not built yet')),
};
