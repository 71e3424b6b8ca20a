import { z } from 'zod';
import { everySink, type SinkKind } from '../sink.ts';

const settings = z.strictObject({ type: z.literal('http'), ...everySink });

export const http: SinkKind<typeof settings> = {
  settings,
  destination: () => ({ description: 'http', outside: true }),
  open: () => Promise.reject(new Error('the http sink is not built yet')),
};
