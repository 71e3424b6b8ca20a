import * as z from 'zod';
import { duration, oneOrMany } from '../../../platform/config-values.ts';
import { PRESET_NAMES } from './presets/registry.ts';

const headerName = z.string().regex(/^[\w-]+$/, 'expected the name of a header, such as X-Signature');
const headerText = z.string().regex(/^[\x20-\x7e]*$/, 'may hold only the characters of ASCII');

const timestamp = z
  .strictObject({
    header: headerName.optional().describe('The header with the time.'),
    prefix: headerText.min(1).optional().describe("Or what stands before it in the signature's header, such as `t=`."),
    format: z.enum(['seconds', 'milliseconds', 'iso8601']).default('seconds').describe('How the time is written.'),
    tolerance: duration.prefault('5m').describe("How far it may be from this machine's clock."),
  })
  .refine(({ header, prefix }) => !header !== !prefix, 'needs either "header" or "prefix"');

const signature = z
  .strictObject({
    header: headerName.describe('The header with the signature.'),
    algorithm: z.enum(['sha256', 'sha512', 'sha1']).default('sha256').describe("The HMAC's hash function."),
    encoding: z.enum(['hex', 'base64']).default('hex').describe('How the signature is written.'),
    prefix: headerText.optional().describe('What stands before it, such as `sha256=`.'),
    separator: headerText
      .min(1)
      .optional()
      .describe("What stands between the header's parts. Left out: a comma, or a space if `prefix` has a comma."),
    timestamp: timestamp.optional().describe('A signed time. Older requests are refused.'),
    signed: headerText
      .regex(
        /^([^{}]|\{(timestamp|header\.[\w-]+)\})*\{body\}$/,
        'must end with {body}, and may hold {timestamp} and {header.NAME} before it',
      )
      .optional()
      .describe('What is signed, such as `v0:{timestamp}:{body}`. Left out: `{body}`, or `{timestamp}.{body}`.'),
  })
  .refine(({ signed, timestamp }) => !signed || signed.includes('{timestamp}') === Boolean(timestamp), {
    path: ['signed'],
    error: 'must hold {timestamp} if there is a "timestamp", and only then: a time that is not signed proves nothing',
  });

const token = z.strictObject({
  header: headerName.default('Authorization').describe('The header with the secret.'),
  prefix: headerText.optional().describe('What stands before it, such as `Bearer `.'),
});

export type TokenSettings = z.output<typeof token>;

const PLACE_ERROR = 'expected a place such as body.order.id or header.x-event';
const places = (meaning: string) =>
  oneOrMany(z.string({ error: PLACE_ERROR }).regex(/^(body(\.[^.]+)+|header\.[\w-]+)$/, PLACE_ERROR))
    .optional()
    .describe(meaning);

const fields = z.strictObject({
  id: places("The event's own id. Without one that is signed, events with the same type and body are one."),
  type: places('Its type. Left out: `webhook`.'),
  subject: places('The id of what it is about. Events of one subject reach each sink in the order of their arrival.'),
  occurredAt: places('Its time, in ISO 8601 or since 1970 in seconds or milliseconds. Left out: the time of arrival.'),
});

export const webhookOptions = z.strictObject({
  preset: z.enum(PRESET_NAMES).optional().describe('A known sender. It sets how to verify, and `fields`.'),
  signature: signature.optional().describe('For another sender that signs with an HMAC.'),
  token: token.optional().describe('For a sender that cannot sign, and sends the secret itself.'),
  fields: fields
    .prefault({})
    .describe('Where these are, as `body.order.id` or `header.x-event`; of a list, the first found.'),
});

export type WebhookSettings = z.output<typeof webhookOptions>;

/** Where `weiche init` starts for a sender that has no preset. */
export const EXAMPLE_OPTIONS = {
  signature: { header: 'X-Signature', algorithm: 'sha256', encoding: 'hex', prefix: 'sha256=' },
  // No `id`: if that place held the subject's id, its later events would pass for duplicates.
  fields: { type: 'body.type', subject: 'body.data.id' },
} satisfies z.input<typeof webhookOptions>;

export function checkWebhookSettings(settings: WebhookSettings, context: z.RefinementCtx): void {
  const { preset, signature, token, fields } = settings;
  if ([preset, signature, token].filter(Boolean).length !== 1)
    context.addIssue('needs exactly one of "preset", "signature" and "token": nothing unverified is accepted');
  // Fields are logged and shown to viewers.
  const secretPlace = `header.${token?.header}`.toLowerCase();
  for (const [name, list] of Object.entries(token ? fields : {})) {
    if (list.some((place) => place.toLowerCase() === secretPlace))
      context.addIssue({ code: 'custom', path: ['fields', name], message: 'that header holds the secret' });
  }
}
