import { join, resolve } from 'node:path';
import * as z from 'zod';
import { httpSettings } from '../../delivery/sinks/http/settings.ts';
import type { SinkKind } from '../../delivery/sinks/sink.ts';
import { everySink } from '../../delivery/sinks/sink.ts';
import { duration, flag, httpUrl, oneOrMany, secret, wholeNumber } from '../../platform/config-values.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { feedSink } from './feed-sink.ts';

const word = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], {
  error: 'expected text',
});

export const gtfsSettings = z
  .strictObject({
    type: z.literal('gtfs').describe('A timetable feed that is fetched, checked and published.'),
    ...everySink,
    source: z.string().optional().describe("Fetch through this source's API. Give either this or `url`."),
    url: httpUrl.optional().describe('Fetch from here. `user:password@` in it is sent as Basic authentication.'),
    headers: httpSettings.shape.headers.describe('Headers for `url`, such as a key. No other origin gets them.'),
    every: duration.prefault('1h').describe('How often to fetch without being told to.'),
    path: z
      .string()
      .regex(/[^/]$/, 'expected the name of a file, such as ./data/feeds/timetable.gtfs.zip')
      .optional()
      .describe('Where the published feed is put. Default: `feeds/<sink>.gtfs.zip` in `dataDir`.'),
    keep: wholeNumber
      .refine((count) => count >= 2 && count <= 100, 'must be from 2 to 100')
      .default(5)
      .describe('How many published versions are kept.'),
    public: flag.default(false).describe('Serve the feed to anyone, at `/feeds/<sink>.gtfs.zip`.'),
    token: oneOrMany(secret)
      .optional()
      .describe('Serve the feed to those who send this, as a Bearer token or Basic password. Several while rotating.'),
    command: oneOrMany(word)
      .refine(([program]) => Boolean(program), 'expected a program and its arguments')
      .optional()
      .describe('A program and its arguments, run without a shell after each publication and rollback.'),
    commandTimeout: duration
      .refine((ms) => ms <= 7 * DAY_MS, 'must be at most 7d')
      .prefault('30m')
      .describe('How long `command` may run.'),
    commandEnv: z
      .record(z.string().regex(/^\w+$/, 'expected the name of a variable'), word)
      .default({})
      .describe("Variables for `command`, which inherits none of Weiche's secrets."),
  })
  .superRefine((settings, context) => {
    const complain = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
    if (settings.source === undefined && !settings.url)
      complain([], 'give a "source" or a "url" to fetch the feed from');
    if (settings.source !== undefined && settings.url) complain(['url'], 'give either "source" or "url", not both');
    if (!settings.url && Object.keys(settings.headers).length > 0) complain(['headers'], 'these apply only to a "url"');
    if (settings.public && settings.token)
      complain(['token'], 'a public feed asks for no token; remove one of the two');
  });

export type GtfsSettings = z.output<typeof gtfsSettings>;

export const isGtfs = (settings: { type: string }): settings is GtfsSettings => settings.type === 'gtfs';

export const isServed = (settings: GtfsSettings) => settings.public || settings.token !== undefined;

export function publishedPath(
  sink: string,
  { path }: GtfsSettings,
  dirs: { baseDir: string; dataDir: string },
): string {
  return path === undefined ? join(dirs.dataDir, 'feeds', `${sink}.gtfs.zip`) : resolve(dirs.baseDir, path);
}

export const gtfs: SinkKind<typeof gtfsSettings> = {
  settings: gtfsSettings,
  destination: ({ source, url }) => ({
    description: `the timetable of ${url ? new URL(url).origin : source}`,
    outside: false,
  }),
  open: async (settings, context) => feedSink(settings, context),
};
