import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { secret } from '../../settings/values.ts';

const withoutPrefix = (text: string) => text.replace(/^whsec_/, '');

/** Receivers decode the secret, each in its own way if it is not base64, and would then refuse every delivery. */
export const signingSecret = secret.refine(
  (text) => withoutPrefix(text) !== '' && z.base64().safeParse(withoutPrefix(text)).success,
  'a Standard Webhooks secret is base64, with or without whsec_ before it. Make one with: openssl rand -base64 32',
);

export function signingKey(text: string): Buffer {
  return Buffer.from(withoutPrefix(text), 'base64');
}

/** The headers of Standard Webhooks, for this moment: a receiver refuses an old timestamp, so each attempt signs anew. */
export function webhookHeaders(id: string, body: Buffer, keys: Buffer[]): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signatures = keys.map(
    (key) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`,
  );
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    ...(keys.length > 0 && { 'webhook-signature': signatures.join(' ') }),
  };
}
