import { createHmac } from 'node:crypto';
import { secret } from '../../../platform/config-values.ts';
import { isBase64Secret, SECRET_PREFIX } from '../../../platform/standard-webhooks.ts';

/** Receivers decode what follows the prefix as base64. If it is not, they get another key and refuse every delivery. */
export const signingSecret = secret.refine(
  (text) => isBase64Secret(text) || !SECRET_PREFIX.test(text),
  'what follows whsec_ in a Standard Webhooks secret is base64. Make one with: openssl rand -base64 32',
);

/** The headers of Standard Webhooks. Each attempt is signed anew, since receivers refuse an old timestamp. */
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
