import * as z from 'zod';
import { erase, erasureReport } from '../../bookings/erase/erase.ts';
import { addressPattern } from '../../bookings/erase/mentions.ts';
import { UserError } from '../../platform/errors.ts';
import { requireKnown } from '../fields.ts';
import { resolveReference } from '../open-booking.ts';
import { operation } from '../operation.ts';

const ADDRESS = /^[^\s@<>]+@[^\s@<>]+$/;

/** Also accepts what is pasted from a mail program: `Anna <anna@example.org>`, `mailto:anna@example.org`. */
const email = z
  .string()
  .max(500)
  .transform((text) => (/<([^<>]*)>/.exec(text)?.[1] ?? text).trim().replace(/^mailto:/i, ''))
  .refine((address) => ADDRESS.test(address), 'expected one e-mail address, such as anna@example.org');

/** A booking's id goes into the record of actions, so an address given here by mistake is rejected. */
const booking = z
  .string()
  .trim()
  .regex(/^[^@]{1,200}$/, "expected a booking's id or reference; an address goes under `email`");

export const erasePerson = operation({
  method: 'POST',
  path: '/erase',
  summary: "Remove a person's data, by e-mail address or booking",
  input: z.strictObject({
    email: email.optional().describe('In any letter case. All bookings that name it are covered.'),
    booking: booking.optional().describe("A booking's id, or BookBase's reference."),
    source: z.string().optional().describe('Look only at this source.'),
    dryRun: z.boolean().default(false).describe('Report only.'),
  }),
  output: erasureReport,
  privateFields: ['email'],
  counts: ({ erased }) => ({ erased }),
  async run({ store, redis, settings }, { email, booking, source, dryRun }) {
    if ((email === undefined) === (booking === undefined)) {
      throw new UserError('Give either an e-mail address or a booking.', 2);
    }
    await requireKnown(store, settings, { source });
    const address = email === undefined ? undefined : addressPattern(email);
    const named = await resolveReference({ store, settings }, { booking, source });
    return erase({ store, redis, settings }, { address, ...named }, dryRun);
  },
});
