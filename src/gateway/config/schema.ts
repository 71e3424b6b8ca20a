import { isIPv6 } from 'node:net';
import * as z from 'zod';
import { alarmSettings } from '../../health/alarms/settings.ts';
import { sourceSettings } from '../../intake/sources/registry.ts';
import { duration, httpUrl, name, oneOrMany, secret, trimmedText } from '../../platform/config-values.ts';
import { outboundSettings } from '../../platform/outbound/settings.ts';
import type { Route } from '../../routing/route.ts';
import { operatorSettings, routeSettings } from '../../routing/settings.ts';
import { redisSettings } from '../../store/redis/settings.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { LoadedFiles } from './loaded-files.ts';
import { sinkSettings } from './sinks.ts';

/** A valid configuration. Durations are milliseconds; `file`, `baseDir`, `dataDir` and the `tls` files are absolute. */
export interface Config extends Omit<Settings, 'operators' | 'routes'> {
  file: string;
  /** The file's folder, where the relative paths of sinks and `outbound` start. */
  baseDir: string;
  personalDataRetention: number;
  operators: Route[];
  routes: Route[];
  /** A hash of the operators and routes as written. It tells whether a file has the rules that a gateway runs. */
  rulesVersion: string;
  files: LoadedFiles;
  warnings: Diagnostic[];
}

const ADDRESS = /^(?:(?:\[(?<ipv6>[^\]]+)\]|(?<host>[\w.-]+)):)?(?<port>\d{1,5})$/;
const ADDRESS_ERROR = 'expected host:port such as 127.0.0.1:8080, 0.0.0.0:8080 or [::1]:8080, with a port up to 65535';

const address = z.union([z.string(), z.int()], { error: ADDRESS_ERROR }).transform((written, context) => {
  const { ipv6, host, port } = ADDRESS.exec(String(written).trim())?.groups ?? {};
  if (!port || Number(port) > 65_535 || (ipv6 && !isIPv6(ipv6))) context.addIssue(ADDRESS_ERROR);
  return { host: ipv6 ?? host ?? '127.0.0.1', port: Number(port) };
});

const tls = z
  .strictObject({
    cert: trimmedText.describe('A PEM file with the certificate and its chain.'),
    key: trimmedText.describe('A PEM file with the private key.'),
  })
  .optional()
  .describe('Serve HTTPS, where no proxy in front does.');

const admin = z.strictObject({
  listen: address.prefault('127.0.0.1:8081').describe('Where the dashboard, the admin API and the metrics listen.'),
  token: secret.optional().describe('Gives full access. Left out: generated once into `dataDir`.'),
  viewerToken: secret.optional().describe('Can change nothing and sees no personal data.'),
  tls,
});

export const configSchema = z.strictObject({
  listen: address
    .prefault('127.0.0.1:8080')
    .describe('Where webhooks, feeds and health checks listen. A port alone means 127.0.0.1; port 0 picks a free one.'),
  tls,
  admin: admin.prefault({}).describe('The admin listener.'),
  dataDir: trimmedText.default('./data').describe("The folder for Weiche's own files."),
  redis: redisSettings.optional().describe('Left out: Weiche runs its own, in `dataDir`.'),
  retention: duration.prefault('30d').describe('How long events are kept, and their duplicates recognised.'),
  personalDataRetention: duration
    .optional()
    .describe('How long personal data is kept; at most `retention`. Left out: 7d, or `retention` if that is shorter.'),
  reportRetention: duration.prefault('400d').describe('How long after its end a month stays in the monthly report.'),
  instance: name.default('weiche').describe('Separates, say, staging from production in one Redis.'),
  publicUrl: httpUrl
    .transform((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe('The address of `listen` from outside, for the addresses that Weiche prints and sends.'),
  logLevel: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'])
    .default('info')
    .describe('The least level that is logged.'),
  outbound: outboundSettings.prefault({}).describe('How every client reaches the outside.'),
  sources: z.record(name, sourceSettings).default({}).describe('The senders, by name. Each posts to `/hooks/<name>`.'),
  sinks: z.record(name, sinkSettings).default({}).describe('The destinations, by name.'),
  operators: oneOrMany(operatorSettings)
    .default([])
    .describe('Who drives which booking. An open booking has one operator: the first that matches.'),
  routes: oneOrMany(routeSettings)
    .default([])
    .describe('Which events go to which sinks. Every matching route applies.'),
  alarms: alarmSettings.prefault({}).describe('When Weiche raises its `gateway.*` alarms, and its heartbeat.'),
});

export type Settings = z.output<typeof configSchema>;
