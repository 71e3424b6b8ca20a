import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { UserError } from '../log/user-error.ts';
import { errorCode } from './error-code.ts';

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
