import { createSecretKey } from 'node:crypto';
import { isBase64Secret, signingKey } from '../../../../platform/standard-webhooks.ts';
import { sampleId, UNNAMED_SENDER } from '../../sender.ts';
import { type Headers, hmacScheme } from '../../signature.ts';
import type { Preset } from '../preset.ts';

/** Svix sends the same three headers under its own names. They are taken as a set, so that no id goes unsigned. */
function renameHeaders(headers: Headers): Headers {
  if (headers['webhook-signature']) return headers;
  const renamed = ['id', 'timestamp', 'signature'].map((name) => [`webhook-${name}`, headers[`svix-${name}`]]);
  return { ...headers, ...Object.fromEntries(renamed) };
}

// Each attempt is signed anew, under the same id. The specification only recommends a form for the body.
export const standardWebhooks: Preset = {
  title: UNNAMED_SENDER,
  label: 'A sender that follows Standard Webhooks, or uses Svix',
  signature: hmacScheme({
    header: 'webhook-signature',
    encoding: 'base64',
    prefix: 'v1,',
    timestamp: { header: 'webhook-timestamp' },
    signed: '{header.webhook-id}.{timestamp}.{body}',
    key: (secret) => createSecretKey(signingKey(secret)),
  }),
  renameHeaders,
  fields: { id: ['header.webhook-id'], type: ['body.type'], subject: ['body.data.id'], occurredAt: ['body.timestamp'] },
  isTypeOptional: true,
  sampleType: 'contact.created',
  sample: (type, now) => ({
    body: { type, timestamp: now.toISOString(), data: { id: sampleId() } },
    headers: { 'webhook-id': sampleId() },
  }),
  doubtAbout: (secret) =>
    isBase64Secret(secret) ? undefined : 'Such a secret is usually whsec_ and then base64. It may have been cut short.',
  setup: {
    place: "In the sender's webhook settings, add an endpoint.",
    secret: 'The sender now shows the signing secret (whsec_…).',
    proof: 'Have it send an example, and look for that with `weiche events`.',
  },
};
