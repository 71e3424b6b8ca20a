import type { SinkKind } from '../sink.ts';
import { emailSettings } from './settings.ts';

export const email: SinkKind<typeof emailSettings> = {
  settings: emailSettings,
  destination: ({ to, cc = [], bcc = [] }) => ({
    description: [...to, ...cc, ...bcc].map(({ address }) => address).join(', '),
    outside: true,
  }),
  open: async (settings, context) => (await import('./email-sink.ts')).openEmailSink(settings, context),
};
