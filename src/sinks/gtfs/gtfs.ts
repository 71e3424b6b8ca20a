import type { SinkKind } from '../sink.ts';
import { gtfsSettings } from './settings.ts';

export const gtfs: SinkKind<typeof gtfsSettings> = {
  settings: gtfsSettings,
  destination: ({ source, url }) => ({
    description: `the timetable of ${url ? new URL(url).origin : source}`,
    outside: false,
  }),
  open: async (settings, context) => (await import('./feed-sink.ts')).feedSink(settings, context),
};
