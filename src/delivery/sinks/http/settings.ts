import * as z from 'zod';
import { LANGUAGES } from '../../../events/wording/language.ts';
import { duration, httpUrl, oneOrMany, wholeNumber } from '../../../platform/config-values.ts';
import { everySink } from '../sink.ts';
import { hasLiquid, mistakeInTemplate, type TemplateOutput, templateSource } from '../template.ts';
import { signingSecret } from './signature.ts';

const RESERVED_HEADER =
  /^(webhook-(id|timestamp|signature)|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|proxy-authorization)$/i;

/** The first decides where a request goes, and the second how its body is escaped. */
const FIXED_HEADER = /^(host|content-type)$/i;

/** The scheme, login, host and port, and then the rest. */
export function splitAfterHost(url: string): [base: string, rest: string] {
  const base = /^[^/]*\/*[^/?#]*/.exec(url)?.[0] ?? url;
  return [base, url.slice(base.length)];
}

const LIQUID_IN_HOST =
  'a template may stand only after the host, as in https://crm.example/bookings/{{ event.subject }}';

const url = httpUrl.superRefine((text, context) => {
  if (!hasLiquid(text)) return;
  const message = /\{[{%]/.test(splitAfterHost(text)[0]) ? LIQUID_IN_HOST : mistakeInTemplate(text);
  if (message) context.addIssue({ code: 'custom', message });
});

const headerValue = z
  .union([z.string().trim(), z.number().transform(String), z.boolean().transform(String)], { error: 'expected text' })
  .refine((value) => !/\p{Cc}/u.test(value), 'a header is one line of text');

const headers = z.record(z.string(), headerValue).superRefine((record, context) => {
  for (const [name, value] of Object.entries(record)) {
    const complain = (message: string) => context.addIssue({ code: 'custom', path: [name], message });
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) complain("a header's name has no spaces, colons or umlauts");
    else if (RESERVED_HEADER.test(name)) complain('Weiche sets this header itself');
    if (!hasLiquid(value)) continue;
    const mistake = FIXED_HEADER.test(name) ? 'this header cannot be a template' : mistakeInTemplate(value);
    if (mistake) complain(mistake);
  }
});

const fields = z.strictObject({
  type: z.literal('http').describe('An HTTP endpoint.'),
  ...everySink,
  url: url.describe(
    'Where events go. `user:password@` in it is sent as Basic authentication. Its path and query may hold Liquid.',
  ),
  method: z.enum(['POST', 'PUT', 'PATCH']).default('POST').describe('The method of each request.'),
  secret: oneOrMany(signingSecret)
    .optional()
    .describe(
      'Signs as Standard Webhooks specifies: base64, with or without `whsec_`; any other text is a raw key. Several while rotating.',
    ),
  headers: headers
    .default({})
    .describe('Headers to add, such as `Authorization` or `Content-Type`. Their values may hold Liquid.'),
  body: templateSource
    .optional()
    .describe('A Liquid template for the body, escaped as `Content-Type` requires. Default: the event as JSON.'),
  format: z
    .enum(['ntfy', 'slack', 'teams'])
    .optional()
    .describe("In place of `body`: the mails' wording, as a message for this service."),
  language: z.enum(LANGUAGES).default('de').describe('The language of `format` and of templates.'),
  timeout: duration.prefault('15s').describe('How long one request may take.'),
  concurrency: wholeNumber
    .refine((count) => count >= 1 && count <= 256, 'must be from 1 to 256')
    .optional()
    .describe('The most requests at once. By default 16, and up to 64 while some take over a second.'),
});

export type HttpSettings = z.output<typeof fields>;

export function bodyOutput({ headers }: HttpSettings): TemplateOutput {
  const contentType = Object.entries(headers).findLast(([name]) => name.toLowerCase() === 'content-type')?.[1];
  const mediaType = contentType?.split(';')[0]?.trim().toLowerCase() ?? 'application/json';
  if (/[/+]json$/.test(mediaType)) return 'json';
  if (/[/+](html|xml)$/.test(mediaType)) return 'html';
  return mediaType === 'application/x-www-form-urlencoded' ? 'form' : 'text';
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Without tags, a template has the same shape for every event, so a missing comma can be found at load. */
function mayYieldJson(template: string): boolean {
  return template.includes('{%') || isJson(template.replace(/\{\{.*?\}\}/gs, '0'));
}

/** An incoming webhook takes about one message a second. */
const SLACK_RATE = { max: 1, per: 1000 };

function checkFormat({ format, body, method, url, headers }: HttpSettings, context: z.RefinementCtx): void {
  if (!format) return;
  const complain = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
  if (body !== undefined) complain(['body'], '`format` writes the body, so give only one of the two');
  if (method !== 'POST') complain(['method'], `\`format: ${format}\` is sent by POST`);
  const contentType = Object.keys(headers).find((name) => name.toLowerCase() === 'content-type');
  if (contentType) complain(['headers', contentType], '`format` sets this header');
  if (format === 'ntfy' && !hasLiquid(url) && !/\/[\w-]{1,64}$/.test(splitAfterHost(url)[1].replace(/[?#].*/, '')))
    complain(['url'], 'must end in the topic, as in https://ntfy.example/leitstelle: up to 64 of A-Z a-z 0-9 - _');
}

export const httpSettings = fields
  .superRefine(checkFormat)
  .overwrite((set) => (set.format === 'slack' && !set.rateLimit ? { ...set, rateLimit: SLACK_RATE } : set))
  .refine((settings) => settings.body === undefined || bodyOutput(settings) !== 'json' || mayYieldJson(settings.body), {
    path: ['body'],
    error: 'the template does not yield JSON. Fix it, or name another Content-Type under `headers`',
  });
