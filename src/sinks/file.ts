import { z } from 'zod';
import { everySink, type SinkKind } from './sink.ts';

const settings = z.strictObject({ type: z.literal('file'), ...everySink });

export const file: SinkKind<typeof settings> = {
  settings,
  destination: () => ({ description: 'file', outside: true }),
  open: () => Promise.reject(new Error('the file sink is not built yet')),
};
