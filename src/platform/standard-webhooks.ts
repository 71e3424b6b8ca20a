// The secrets of Standard Webhooks, which the HTTP sink signs with and a source can verify with.

import * as z from 'zod';

export const SECRET_PREFIX = /^whsec_/;

export function isBase64Secret(text: string): boolean {
  const encoded = text.replace(SECRET_PREFIX, '');
  return encoded !== '' && z.base64().safeParse(encoded).success;
}

/** A secret that is not base64 is the key itself, which the Standard Webhooks libraries call the raw format. */
export function signingKey(text: string): Buffer {
  return isBase64Secret(text) ? Buffer.from(text.replace(SECRET_PREFIX, ''), 'base64') : Buffer.from(text);
}
