import * as z from 'zod';
import { duration, httpUrl, positiveNumber, secret } from '../../../platform/config-values.ts';
import { isLoopback } from '../../../platform/outbound/address.ts';
import { assumptions } from './assumptions.ts';

/** Yields the address without `/api/v1` and without a trailing slash. */
const baseUrl = httpUrl
  .transform((text) => new URL(text))
  .refine((url) => url.protocol === 'https:' || isLoopback(url.hostname), 'must be https://, or the key is exposed')
  .refine((url) => !(url.username || url.password || url.search), 'must hold no login and no query; use `key`')
  .transform((url) => url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/i, ''));

const rateLimit = z.strictObject({
  burst: positiveNumber.default(120).describe('How many requests RufBusle allows in quick succession.'),
  perSecond: z
    .union([z.number(), z.string().transform(Number)])
    .refine((value) => Number.isFinite(value) && value > 0, 'expected a number above zero')
    .default(2)
    .describe('How many requests a second it allows after that.'),
});

export const apiSettings = z.strictObject({
  url: baseUrl.describe("The address of RufBusle's API, with or without `/api/v1`. HTTPS, except to loopback."),
  key: secret
    .regex(/^[\x20-\x7e]*$/, 'holds a line break or a character that no key has')
    .describe('The API key from the Stadt-Admin.'),
  timeout: duration.prefault('30s').describe('How long one page of a list may take.'),
  maxPages: positiveNumber.default(2500).describe('A list with more pages of 200 than this is given up as endless.'),
  rateLimit: rateLimit.prefault({}).describe('The limit per key. Lower it if other programs use the same key.'),
  ...assumptions.shape,
});

export type ApiSettings = z.output<typeof apiSettings>;
