import * as z from 'zod';
import { LANGUAGES } from '../../../events/wording/language.ts';
import type { SinkKind } from '../sink.ts';
import { everySink } from '../sink.ts';
import { templateSource } from '../template.ts';
import { mailbox, mailboxes } from './addresses.ts';
import { isMicrosoft365, smtpSettings } from './smtp-settings.ts';

const MICROSOFT_RATE = { max: 30, per: 60_000 };

export const emailSettings = z
  .strictObject({
    type: z.literal('email').describe('Mail over SMTP.'),
    smtp: smtpSettings.describe('The mail server, as `smtp://user:password@host:587`, `smtps://…` or an object.'),
    from: mailbox.describe('The sender, as `weiche@example.org` or `Weiche <weiche@example.org>`.'),
    to: mailboxes.refine((all) => all.length > 0, 'needs at least one address').describe('The recipients.'),
    cc: mailboxes.optional().describe('Recipients of a copy.'),
    bcc: mailboxes.optional().describe('Recipients whom the others do not see.'),
    replyTo: mailbox.optional().describe('Where answers go.'),
    language: z.enum(LANGUAGES).default('de').describe('The language of the mails.'),
    subject: templateSource.optional().describe('A Liquid template in place of the subject.'),
    text: templateSource.optional().describe('A Liquid template in place of the body, as plain text.'),
    html: templateSource.optional().describe('A Liquid template in place of the body, as HTML.'),
    ...everySink,
  })
  .overwrite((set) => (!set.rateLimit && isMicrosoft365(set.smtp.host) ? { ...set, rateLimit: MICROSOFT_RATE } : set));

export type EmailSettings = z.output<typeof emailSettings>;

export function recipientsOf({ to, cc = [], bcc = [] }: EmailSettings): string[] {
  return [...new Set([...to, ...cc, ...bcc].map(({ address }) => address))];
}

export const email: SinkKind<typeof emailSettings> = {
  settings: emailSettings,
  destination: (settings) => ({ description: recipientsOf(settings).join(', '), outside: true }),
  open: async (settings, context) => (await import('./email-sink.ts')).openEmailSink(settings, context),
};
