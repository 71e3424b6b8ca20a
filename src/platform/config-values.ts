import * as z from 'zod';
import { MEGABYTE } from './format.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from './time-units.ts';

// The kinds of value that the configuration file is made of. `${VAR}` always yields text,
// so numbers and flags accept their spelling as text too.

const MS_PER_UNIT = { ms: 1, s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const BYTES_PER_UNIT = { b: 1, kb: 1024, mb: MEGABYTE, gb: 1024 * MEGABYTE };

function quantity(units: Record<string, number>, example: string) {
  const anyCase = (unit: string) => unit.replace(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  const pattern = new RegExp(`^(\\d+(?:\\.\\d+)?) ?(${Object.keys(units).map(anyCase).join('|')})$`);
  const error = `expected ${example}`;
  return z
    .string({ error })
    .regex(pattern, { error })
    .transform((text) => {
      const [, amount, unit = ''] = pattern.exec(text) ?? [];
      return Math.round(Number(amount) * (units[unit.toLowerCase()] ?? 0));
    })
    .refine((amount) => amount > 0, 'must be more than zero');
}

/** Yields milliseconds. Give a default with `.prefault('15m')`. */
export const duration = quantity(MS_PER_UNIT, 'a duration such as 500ms, 30s, 15m, 12h or 30d');

/** Yields bytes. */
export const byteSize = quantity(BYTES_PER_UNIT, 'a size such as 256KB, 512MB or 2GB');

export const wholeNumber = z.union([z.int().nonnegative(), z.string().regex(/^\d+$/).transform(Number)], {
  error: 'expected a whole number',
});

export const positiveNumber = wholeNumber.refine((count) => count > 0, 'must be at least 1');

export const flag = z.union([z.boolean(), z.stringbool()], { error: 'expected true or false' });

const TIME_ERROR = 'expected a time of day such as "18:00"';

export const timeOfDay = z
  .string({ error: TIME_ERROR })
  .trim()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, TIME_ERROR)
  .transform((text) => ({ hour: Number(text.slice(0, -3)), minute: Number(text.slice(-2)) }));

export type TimeOfDay = z.output<typeof timeOfDay>;

/** Pasted values often carry a stray space or line break, which no name, path or sender's secret contains. */
export const trimmedText = z.string().trim().min(1, 'must not be empty');

/** @alias */
export const secret = trimmedText;

/** Marks a secret that `weiche init` made up because the sender had not shown its own yet. */
export const TRIAL_SECRET_PREFIX = 'whsec_trial_';

// A "#", "/" or "?" that is not encoded ends the host, so `user:123#rest@host` would be sent to `user`, port 123.
// An "@" has no use after a "#". In a path or query it has, so there the text must read as `user:password@host/`.
const CUT_AT_FRAGMENT = /^[^#]*#.*@/;
const CUT_AT_PATH = /^https?:\/\/(?!localhost:)[\w-]+:\d*[/?][^@]*@[\w.-]+(:\d+)?\//i;

export const httpUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http:// or https:// address' })
  .refine(
    (text) => !CUT_AT_FRAGMENT.test(text) && !CUT_AT_PATH.test(text),
    'the host is unclear: in a password, write "#" as %23, "/" as %2F and "?" as %3F; after the host, write "@" as %40',
  );

/** Names of sources, sinks and instances go into URLs, file names and Redis keys. */
export const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'a name is up to 64 of the characters a-z, A-Z, 0-9, "-" and "_" (no umlauts)');

/** Wherever a list is expected, one value alone will do. */
export function oneOrMany<Item extends z.ZodType>(item: Item) {
  return z.union([z.array(item), item.transform((one) => [one as z.output<Item>])]);
}
