import { z } from 'zod';
import { everySink, type SinkKind } from '../sink.ts';

const settings = z.strictObject({ type: z.literal('sqs'), ...everySink });

export const sqs: SinkKind<typeof settings> = {
  settings,
  destination: () => ({ description: 'sqs', outside: true }),
  open: () => Promise.reject(new Error('the sqs sink is not built yet')),
};
