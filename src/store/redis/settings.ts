import * as z from 'zod';
import { byteSize, duration, flag, oneOrMany, secret, wholeNumber } from '../../platform/config-values.ts';
import { wellFormedAddress } from '../../platform/outbound/server-url.ts';

function isRedisUrl(text: string): boolean {
  const address = wellFormedAddress(text);
  if (!address) return false;
  const { scheme, host, path, query } = address;
  return /^rediss?$/.test(scheme) && host !== '' && /^\d*$/.test(path) && query.size === 0;
}

const url = z
  .string()
  .trim()
  .refine(
    isRedisUrl,
    'expected redis://HOST:PORT/DB or rediss://…; a password with special characters is best given as `password`',
  );

const HOST_AND_PORT = /^(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})$/;

const addresses = oneOrMany(
  z
    .string()
    .trim()
    .regex(HOST_AND_PORT, 'expected HOST:PORT')
    .transform((text) => {
      const [, ipv6, host = '', port] = HOST_AND_PORT.exec(text) ?? [];
      return { host: ipv6 ?? host, port: Number(port) };
    })
    .refine(({ port }) => port > 0 && port < 65_536, 'a port is between 1 and 65535'),
).refine((list) => list.length > 0, 'needs at least one HOST:PORT');

const tls = z.strictObject({
  ca: z.string().optional().describe('PEM file of the private CA that signed the certificates of the servers.'),
  cert: z.string().optional().describe('PEM file of a client certificate, for servers that ask for one.'),
  key: z.string().optional().describe('PEM file of the key of the client certificate.'),
  servername: z.string().optional().describe('The name in the certificates, where servers announce IP addresses.'),
});

const sentinel = z.strictObject({
  name: z.string().min(1).describe('The name under which the sentinels monitor the primary.'),
  nodes: addresses.describe('The sentinels, as HOST:PORT.'),
  username: z.string().optional().describe('ACL user on the sentinels.'),
  password: secret.optional().describe('Password of the sentinels, if they have one.'),
});

const fullForm = z
  .strictObject({
    url: url.optional().describe('One server: redis://HOST:PORT/DB, or rediss:// for TLS.'),
    sentinel: sentinel.optional().describe('A primary and its replicas under Redis Sentinel.'),
    cluster: addresses.optional().describe('Some nodes of a Redis Cluster, as HOST:PORT.'),
    username: z.string().optional().describe('ACL user.'),
    password: secret.optional().describe('Password of the servers.'),
    tls: z.union([flag, tls]).optional().describe('`true` for TLS with the usual CAs, or the files to use.'),
    memory: byteSize
      .optional()
      .describe('Memory that the store may use. Default: `maxmemory`; for the managed server, a quarter of the RAM.'),
    persistence: z
      .enum(['always', 'everysec', 'unverified', 'none'])
      .default('always')
      .describe('The weakest persistence to accept. With any but `always`, a crash can lose acknowledged events.'),
    waitForReplicas: z
      .union([z.literal('auto'), wholeNumber], { error: 'expected auto or a whole number' })
      .default('auto')
      .describe('How many replicas must hold an event before it is acknowledged. `auto`: all that are alive.'),
    replicaGrace: duration
      .prefault('45s')
      .describe('With `waitForReplicas: auto`, how long intake waits for the last replica before it goes on alone.'),
  })
  .superRefine((settings, context) => {
    const refuse = (message: string) => context.addIssue({ code: 'custom', message });
    const ways = [settings.url, settings.sentinel, settings.cluster].filter(Boolean).length;
    if (ways > 1) refuse('give only one of url, sentinel and cluster');
    if (ways === 0 && (settings.username || settings.password || settings.tls || settings.waitForReplicas !== 'auto')) {
      refuse('username, password, tls and waitForReplicas need one of url, sentinel and cluster');
    }
    if (typeof settings.tls === 'object' && !settings.tls.cert !== !settings.tls.key) {
      refuse('tls.cert and tls.key go together');
    }
  });

/** Without `url`, `sentinel` or `cluster`, the settings are those of the managed server. */
export const redisSettings = z.union([url.transform((address) => fullForm.parse({ url: address })), fullForm]);

export type RedisSettings = z.output<typeof redisSettings>;

export function isManagedBy(settings: RedisSettings | undefined): boolean {
  return !(settings?.url || settings?.sentinel || settings?.cluster);
}
