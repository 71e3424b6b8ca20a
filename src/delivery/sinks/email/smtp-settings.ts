import * as z from 'zod';
import { flag, httpUrl, secret, wholeNumber } from '../../../platform/config-values.ts';
import { isLoopback } from '../../../platform/outbound/address.ts';
import { wellFormedAddress } from '../../../platform/outbound/server-url.ts';

const SUBMISSION_PORT = 587;
const IMPLICIT_TLS_PORT = 465;

export const isMicrosoft365 = (host: string) => /\.(office365|outlook)\.com\.?$/i.test(host);

const oauth2 = z
  .strictObject({
    clientId: secret.describe("The application's id."),
    clientSecret: secret.optional().describe("The application's secret."),
    refreshToken: secret.optional().describe('Left out: the client credentials flow, as Microsoft 365 offers it.'),
    tenant: z
      .string()
      .regex(/^[\w.-]+$/, "expected the tenant's id or domain")
      .optional()
      .describe('For Microsoft 365: the id or domain of the tenant, which gives `tokenUrl` and `scope`.'),
    tokenUrl: httpUrl
      .refine(
        (url) => !URL.canParse(url) || /^https:/i.test(url) || isLoopback(new URL(url).hostname),
        'must be https://',
      )
      .optional()
      .describe('The token endpoint of any other provider.'),
    scope: z.string().optional().describe('The scope to ask for.'),
  })
  .refine((set) => set.tenant || set.tokenUrl, 'needs `tenant` (Microsoft 365) or `tokenUrl`')
  .refine((set) => set.clientSecret || set.refreshToken, 'needs `clientSecret` or `refreshToken`');

const server = z
  .strictObject({
    host: z
      .string()
      .trim()
      .regex(/^([^\s:/@]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, 'expected a host name alone, without scheme or port')
      .describe('The mail server.'),
    port: wholeNumber
      .refine((port) => port >= 1 && port <= 65_535, 'expected a port from 1 to 65535')
      .optional()
      .describe('By default 587, or 465 with `tls: implicit`.'),
    user: secret.optional().describe('The login. Left out: a relay that asks for none.'),
    password: secret.optional().describe("The login's password."),
    oauth2: oauth2.optional().describe('Log in with OAuth 2 in place of a password.'),
    tls: z
      .enum(['required', 'implicit', 'none'])
      .optional()
      .describe(
        '`required`: STARTTLS, or TLS from the first byte on port 465. `implicit`: that, on any port. ' +
          'By default `required`, and `none` to loopback.',
      ),
    heloName: z
      .string()
      .trim()
      .regex(/^([\w.-]+|\[[\w:.]+\])$/, 'expected a host name such as weiche.example.org, or an address in brackets')
      .optional()
      .describe(
        "The name that Weiche greets the server with. By default `publicUrl`'s host, or else the sender's domain.",
      ),
    proxy: flag
      .default(false)
      .describe(
        'Tunnel through the proxy of `outbound`. Most mail servers are internal, and most proxies refuse SMTP.',
      ),
  })
  .refine((set) => !(set.password && set.oauth2), 'takes `password` or `oauth2`, not both')
  .refine((set) => set.user || !(set.password || set.oauth2), 'needs `user` to log in')
  .refine(
    (set) => !set.user || set.password !== undefined || set.oauth2,
    'needs `password` or `oauth2` for its `user`',
  );

/** The fields that a URL spells; undefined if it is no SMTP URL. */
function fieldsOf(text: string): object | undefined {
  const address = wellFormedAddress(text.trim());
  if (!address || !/^smtps?$/.test(address.scheme) || address.path !== '') return undefined;
  const { scheme, host, port, user, password, query } = address;
  return { host, port, user, password, ...Object.fromEntries(query), ...(scheme === 'smtps' && { tls: 'implicit' }) };
}

const EXPECTED_URL =
  'expected smtp://[user:password@]host[:port] or smtps://…; ' +
  'a password with any of / ? # % belongs in the object form, { host, port, user, password }';

const serverUrl = z.string().superRefine((text, context) => {
  const fields = fieldsOf(text);
  if (!fields) return context.addIssue({ code: 'custom', message: EXPECTED_URL });
  for (const { path, message } of server.safeParse(fields).error?.issues ?? [])
    context.addIssue({ code: 'custom', message: [...path, message].join(': ') });
});

function withDefaults(given: z.output<typeof server>) {
  const port = given.port ?? (given.tls === 'implicit' ? IMPLICIT_TLS_PORT : SUBMISSION_PORT);
  const encrypted = port === IMPLICIT_TLS_PORT ? 'implicit' : 'required';
  const usual = encrypted === 'required' && isLoopback(given.host) ? 'none' : encrypted;
  return { ...given, port, tls: given.tls === 'required' ? encrypted : (given.tls ?? usual) } as const;
}

export const smtpSettings = z
  .union([serverUrl, server])
  .transform((given) => withDefaults(typeof given === 'string' ? server.parse(fieldsOf(given)) : given));

export type SmtpSettings = z.output<typeof smtpSettings>;
export type OAuth2Settings = z.output<typeof oauth2>;
