import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import type { RedisOptions } from 'ioredis';
import { UserError } from '../../platform/errors.ts';
import { hostAndPort } from '../../platform/outbound/address.ts';
import { serverAddress } from '../../platform/outbound/server-url.ts';
import type { RedisSettings } from './settings.ts';

/** Where Redis is, and how to get in. */
export interface RedisAddress {
  /** For logs and messages: never holds a password. */
  label: string;
  options: Omit<RedisOptions, 'replyMapping' | 'tls'> & { tls?: ConnectionOptions };
  clusterNodes?: Address[];
}

interface Address {
  host: string;
  port: number;
}

/** Undefined where the settings name no server, so that Weiche runs its own. */
export function externalAddress(settings: RedisSettings, baseDir: string): RedisAddress | undefined {
  const { username, password, sentinel, cluster } = settings;
  const tls = tlsOptions(settings.tls, baseDir);
  if (cluster) {
    return { label: `Redis Cluster at ${list(cluster)}`, options: { username, password, tls }, clusterNodes: cluster };
  }
  if (sentinel) {
    return {
      label: `Redis "${sentinel.name}" of the sentinels at ${list(sentinel.nodes)}`,
      options: {
        username,
        password,
        tls,
        name: sentinel.name,
        sentinels: sentinel.nodes,
        sentinelUsername: sentinel.username,
        sentinelPassword: sentinel.password,
        sentinelTLS: tls,
        enableTLSForSentinelMode: tls !== undefined,
        // Leave a replaced primary when the sentinels say so, even if it still answers.
        failoverDetector: true,
      },
    };
  }
  if (!settings.url) return undefined;
  const { scheme, host, port = 6379, path, ...login } = serverAddress(settings.url);
  return {
    label: `Redis at ${hostAndPort({ host, port })}`,
    options: {
      host,
      port,
      db: Number(path),
      username: username ?? login.user ?? '',
      password: password ?? login.password ?? '',
      tls: tlsFor(host, tls ?? (scheme === 'rediss' ? {} : undefined)),
    },
  };
}

/** Node sends no server name unless it is given one, and hosts that route by it drop the handshake. An IP address is none. */
export function tlsFor(host: string, tls: ConnectionOptions | undefined): ConnectionOptions | undefined {
  return tls && !tls.servername && !isIP(host) ? { ...tls, servername: host } : tls;
}

function list(addresses: Address[]): string {
  return addresses.map(hostAndPort).join(', ');
}

function tlsOptions(tls: RedisSettings['tls'], baseDir: string): ConnectionOptions | undefined {
  if (typeof tls !== 'object') return tls ? {} : undefined;
  const read = (key: 'ca' | 'cert' | 'key') => {
    const path = tls[key];
    try {
      return path && readFileSync(resolve(baseDir, path));
    } catch (error) {
      throw new UserError(`redis.tls.${key} cannot be read: ${(error as Error).message}`, 2);
    }
  };
  const options = { ca: read('ca'), cert: read('cert'), key: read('key'), servername: tls.servername };
  try {
    createSecureContext(options);
  } catch (error) {
    throw new UserError(`redis.tls.cert and redis.tls.key are not a matching PEM pair: ${(error as Error).message}`, 2);
  }
  return options;
}
