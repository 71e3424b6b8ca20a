import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import * as z from 'zod';
import { httpUrl, oneOrMany } from '../config-values.ts';
import { errorCode, UserError } from '../errors.ts';

// Kept apart from outbound.ts, so that reading and checking the configuration does not load undici.

export const outboundSettings = z.strictObject({
  proxy: httpUrl
    .optional()
    .describe('The proxy, with `user:password@` if it asks for them. Default: HTTPS_PROXY and HTTP_PROXY.'),
  noProxy: oneOrMany(z.string())
    .optional()
    .describe('Domains, addresses and networks that are reached without the proxy. Default: NO_PROXY.'),
  ca: z.string().min(1).optional().describe('A file of certificate authorities to trust besides the public ones.'),
});

export type OutboundSettings = z.output<typeof outboundSettings>;

/** A file holds any number of PEM certificates, or one in DER, as Windows exports them. */
function readCertificates(path: string): string[] {
  try {
    const bytes = readFileSync(path);
    const certificates = bytes.toString().match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    return (certificates ?? [bytes]).map((certificate) => new X509Certificate(certificate).toString());
  } catch (error) {
    throw new UserError(`outbound.ca: cannot read a PEM or DER certificate from ${path} (${errorCode(error)})`, 2);
  }
}

/** Giving Node a list of authorities replaces its own, so what it trusts by default is listed again. */
export function trustedAuthorities(path: string, env: NodeJS.ProcessEnv): string[] {
  const extra = env.NODE_EXTRA_CA_CERTS;
  const extras = extra && existsSync(extra) ? [readFileSync(extra, 'utf8')] : [];
  return [...rootCertificates, ...extras, ...readCertificates(path)];
}
