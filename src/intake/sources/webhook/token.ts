import { createSecretKey, hash, timingSafeEqual } from 'node:crypto';
import { missingHeader, type SignatureScheme } from '../signature.ts';
import type { TokenSettings } from './settings.ts';

/** Hashes have one length, so comparing them tells nothing about the secret's. */
const digestOf = (bytes: Buffer) => hash('sha256', bytes, 'buffer');

/** The secret itself stands in a header. Whoever has it can send anything, so every header counts as the sender's. */
export function tokenScheme({ header, prefix = '' }: TokenSettings): SignatureScheme {
  const name = header.toLowerCase();
  return {
    key: (secret) => createSecretKey(digestOf(Buffer.from(prefix + secret))),
    covers: () => true,
    read(headers) {
      if (!headers[name]) return missingHeader(header);
      // Node reads and writes a header's bytes as Latin-1.
      const given = digestOf(Buffer.from(String(headers[name]), 'latin1'));
      return { matches: (key) => timingSafeEqual(given, key.export()) };
    },
    sign: (secret, _body, headers) => ({ ...headers, [name]: Buffer.from(prefix + secret).toString('latin1') }),
  };
}
