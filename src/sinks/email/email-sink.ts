import type { NodemailerError } from 'nodemailer';
import { joined } from '../../wording/values.ts';
import type { Outcome, Sink, SinkContext } from '../sink.ts';
import { AccessTokens } from './access-tokens.ts';
import { type Mail, mailComposer } from './compose.ts';
import type { EmailSettings } from './settings.ts';
import { remedy, replyCode, smtpFailure } from './smtp-failure.ts';
import { MOST_CONNECTIONS, openTransport, serverAddress } from './transport.ts';

const SEND_TIMEOUT_MS = 45_000;
const MOST_UNFINISHED = 10_000;

// They keep out-of-office replies away (RFC 3834, and Exchange's own).
const HEADERS = { 'Auto-Submitted': 'auto-generated', 'X-Auto-Response-Suppress': 'OOF, AutoReply' };

const isDeferral = ({ responseCode = 0 }: NodemailerError) => responseCode < 500;

const codesOf = (errors: NodemailerError[]) => `SMTP ${[...new Set(errors.map(replyCode))].join(', ')}`;

/** A mail that some recipients have and others were told to wait for. */
interface Unfinished {
  waiting: string[];
  refusals: NodemailerError[];
}

export function openEmailSink(settings: EmailSettings, context: SinkContext): Sink<Mail> {
  const { smtp, from, to, cc, bcc, replyTo } = settings;
  const tokens = smtp.oauth2 && new AccessTokens(smtp.oauth2, context);
  const transport = openTransport(smtp, context.outbound, tokens);
  const everyone = [...new Set([...to, ...(cc ?? []), ...(bcc ?? [])].map(({ address }) => address))];
  // By Message-ID. What is forgotten here goes to everyone again: a copy for some, but a loss for none.
  const unfinished = new Map<string, Unfinished>();

  /** Some recipients have the mail; `rejections` are the answers to the others. */
  function settle(messageId: string, rejections: NodemailerError[]): Outcome {
    const deferrals = rejections.filter(isDeferral);
    const refusals = [...(unfinished.get(messageId)?.refusals ?? []), ...rejections.filter((one) => !isDeferral(one))];
    const share = (some: NodemailerError[]) => `${some.length} of ${everyone.length} recipients (${codesOf(some)})`;
    unfinished.delete(messageId);
    if (deferrals.length === 0)
      return {
        status: 'delivered',
        note: refusals.length > 0 ? `the mail server refused ${share(refusals)}` : undefined,
      };
    unfinished.set(messageId, { waiting: deferrals.flatMap(({ recipient }) => recipient ?? []), refusals });
    if (unfinished.size > MOST_UNFINISHED) unfinished.delete(unfinished.keys().next().value as string);
    return { status: 'retry', reason: `the mail server deferred ${share(deferrals)}`, reply: deferrals[0]?.response };
  }

  function failureOf(error: NodemailerError) {
    if (error.code === 'EAUTH') tokens?.forget();
    return smtpFailure(error);
  }

  async function sendOne({ messageId, thread, attachment, ...content }: Mail): Promise<Outcome> {
    const recipients = unfinished.get(messageId)?.waiting ?? everyone;
    try {
      const { rejectedErrors = [] } = await transport.sendMail({
        ...content,
        ...{ from, to, cc, replyTo, messageId, inReplyTo: thread, references: thread },
        envelope: { from, to: recipients.map((address) => ({ name: '', address })) },
        headers: HEADERS,
        // In base64, no server touches the BOM or the line ends.
        attachments: attachment && [{ ...attachment, contentTransferEncoding: 'base64' }],
        signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
      });
      return settle(messageId, rejectedErrors);
    } catch (thrown) {
      const error = thrown as NodemailerError;
      // That the rest of a mail's recipients is turned away says nothing about the sink.
      return unfinished.has(messageId) && error.rejectedErrors
        ? settle(messageId, error.rejectedErrors)
        : failureOf(error);
    }
  }

  return {
    batchSize: 1,
    concurrency: MOST_CONNECTIONS,
    format: mailComposer(settings, context),
    preview: ({ subject, text, html, attachment }) =>
      joined(
        '\n',
        `To: ${everyone.join(', ')}`,
        `Subject: ${subject}`,
        attachment && `Attachment: ${attachment.filename}`,
        `\n${text ?? html}`,
      ),
    send: (mails) => Promise.all(mails.map(sendOne)),
    async probe() {
      const server = serverAddress(smtp);
      try {
        await transport.verify();
        const how = `${smtp.tls === 'none' ? 'without' : 'with'} TLS${smtp.user ? ' and a login' : ''}`;
        return { ok: true, detail: `${server} answers, ${how}. Sender and recipients are tried only by a real mail.` };
      } catch (thrown) {
        const error = thrown as NodemailerError;
        return { ok: false, detail: `${server}: ${failureOf(error).reason}. ${remedy(error)}` };
      }
    },
    close: async () => transport.close(),
  };
}
