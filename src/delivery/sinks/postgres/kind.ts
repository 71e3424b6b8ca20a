import * as z from 'zod';
import { duration } from '../../../platform/config-values.ts';
import { serverAddress, serverUrl } from '../../../platform/outbound/server-url.ts';
import { everySink, type SinkKind } from '../sink.ts';

const SSL_MODES = [null, 'disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];

const url = serverUrl(
  'postgres://user:password@host[:port]/database',
  ({ scheme, host, query }) => /^postgres(ql)?$/.test(scheme) && Boolean(host || query.get('host')),
).refine(
  (text) => SSL_MODES.includes(serverAddress(text).query.get('sslmode')),
  'expected sslmode=verify-full or sslmode=disable; for a private authority, set outbound.ca',
);

/** Short enough that no name made from it exceeds the 63 bytes at which Postgres cuts names off. */
const tablePrefix = z
  .string()
  .regex(
    /^([a-z_][a-z\d_]{0,39})?$/,
    'expected up to 40 of the characters a-z, 0-9 and "_", not starting with a digit',
  );

export const postgresSettings = z.strictObject({
  type: z.literal('postgres').describe('A PostgreSQL table of events, and one of bookings as they stand.'),
  ...everySink,
  url: url.describe('`postgres://user:password@host/database`. TLS is on, except to this machine.'),
  schema: z
    .string()
    .regex(/^[\w-]{1,63}$/, 'expected the name of a schema, such as reporting')
    .optional()
    .describe("The schema of the tables. It must exist. Default: the user's search path."),
  tablePrefix: tablePrefix.default('weiche_').describe('Goes before the names `events` and `bookings`.'),
  timeout: duration.prefault('30s').describe('How long one batch may take, connecting included.'),
});

export type PostgresSettings = z.output<typeof postgresSettings>;

export const postgres: SinkKind<typeof postgresSettings> = {
  settings: postgresSettings,
  destination: ({ url }) => ({ description: serverAddress(url).description, outside: true }),
  open: async (settings, context) => (await import('./postgres-sink.ts')).openPostgresSink(settings, context),
};
