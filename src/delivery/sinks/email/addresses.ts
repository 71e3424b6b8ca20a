import addressparser from 'nodemailer/lib/addressparser';
import * as z from 'zod';
import { oneOrMany } from '../../../platform/config-values.ts';

export interface Mailbox {
  name: string;
  address: string;
}

const ADDRESS = /^[^\s@<>,;"]+@[^\s@<>,;"]+$/;
const EXPECTED = 'expected a mail address such as leitstelle@example.org or "Leitstelle <leitstelle@example.org>"';

// Addresses are parsed here, once, and reach nodemailer as objects, so that a comma in a name cannot add a recipient.
const mailboxesIn = (text: string): Mailbox[] => addressparser(text, { flatten: true });

// The parser takes the second of "a@x b@y" for a name, and that recipient would get nothing.
const isValid = ({ name, address }: Mailbox) => ADDRESS.test(address) && (name === address || !name.includes('@'));

const addressText = z
  .string({ error: EXPECTED })
  .refine((text) => mailboxesIn(text).length > 0 && mailboxesIn(text).every(isValid), EXPECTED);

export const mailbox = addressText
  .refine((text) => mailboxesIn(text).length <= 1, 'expected one address')
  .transform((text) => mailboxesIn(text)[0] as Mailbox);

/** A list, or one text with commas, as an environment variable holds it. */
export const mailboxes = oneOrMany(addressText).transform((texts) => texts.flatMap(mailboxesIn));
