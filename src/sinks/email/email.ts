import type { SinkKind } from '../sink.ts';
import { emailSettings } from './settings.ts';

export const email: SinkKind<typeof emailSettings> = {
  settings: emailSettings,
  destination: ({ to, cc = [], bcc = [] }) => ({
    description: [...to, ...cc, ...bcc].map(({ address }) => address).join(', '),
    outside: true,
  }),
  open: () => Promise.reject(new Error('the email sink is not built yet')),
};
