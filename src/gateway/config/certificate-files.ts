import { resolve } from 'node:path';
import type { Config } from './schema.ts';

const POSTGRES_PARAMETERS = ['sslrootcert', 'sslcert', 'sslkey'];

const absolute = (baseDir: string, paths: (string | null | undefined)[]) =>
  paths.flatMap((path) => (path ? resolve(baseDir, path) : []));

/** The certificates and keys that a reload reads anew. */
export function certificateFiles({ tls, admin, outbound, sinks, baseDir }: Config): string[] {
  const ofPostgres = Object.values(sinks).flatMap((sink) =>
    sink.type === 'postgres' ? POSTGRES_PARAMETERS.map((name) => new URL(sink.url).searchParams.get(name)) : [],
  );
  return [
    ...absolute(baseDir, [tls?.cert, tls?.key, admin.tls?.cert, admin.tls?.key, outbound.ca]),
    // pg reads these from the working directory.
    ...absolute('.', ofPostgres),
  ];
}

/** These are read only at the start. */
export function redisCertificateFiles({ redis, baseDir }: Config): string[] {
  const tls = redis?.tls;
  return typeof tls === 'object' ? absolute(baseDir, [tls.ca, tls.cert, tls.key]) : [];
}
