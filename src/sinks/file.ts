import { z } from 'zod';
import { everySink, type SinkKind } from './sink.ts';

const settings = z.strictObject({
  type: z.literal('file').describe('A file of JSON Lines.'),
  ...everySink,
  path: z.string().min(1, 'must not be empty').describe('The file. It and its folder are created if missing.'),
});

export const file: SinkKind<typeof settings> = {
  settings,
  destination: ({ path }) => ({ description: path, outside: false }),
  open: () => Promise.reject(new Error('the file sink is not built yet')),
};
