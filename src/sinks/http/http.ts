import type { SinkKind } from '../sink.ts';
import { httpSettings } from './settings.ts';

export const http: SinkKind<typeof httpSettings> = {
  settings: httpSettings,
  destination: ({ url }) => ({ description: new URL(url).origin, outside: true }),
  open: () => Promise.reject(new Error('the http sink is not built yet')),
};
