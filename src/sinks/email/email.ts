import { z } from 'zod';
import { everySink, type SinkKind } from '../sink.ts';

const settings = z.strictObject({ type: z.literal('email'), ...everySink });

export const email: SinkKind<typeof settings> = {
  settings,
  destination: () => ({ description: 'email', outside: true }),
  open: () => Promise.reject(new Error('the email sink is not built yet')),
};
