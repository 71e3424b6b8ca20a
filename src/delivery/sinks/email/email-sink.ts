import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import type { NodemailerError } from 'nodemailer';
import { inEnglish } from '../../../events/wording/reasons.ts';
import { joined } from '../../../events/wording/values.ts';
import { hostAndPort } from '../../../platform/outbound/address.ts';
import type { Outcome, ProbeResult, Sink, SinkContext } from '../sink.ts';
import { AccessTokens } from './access-tokens.ts';
import { type Mail, mailComposer } from './compose.ts';
import { type EmailSettings, recipientsOf } from './kind.ts';
import { outcomeOfRejections, type Progress, stillToReach } from './recipients.ts';
import { adviceFor, smtpFailure } from './smtp-failure.ts';
import { MAX_CONNECTIONS, openTransport } from './transport.ts';

// These suppress out-of-office replies (RFC 3834, and Exchange's own).
const HEADERS = { 'Auto-Submitted': 'auto-generated', 'X-Auto-Response-Suppress': 'OOF, AutoReply' };

type Outgoing = Mail & { progress?: Progress };

/** A container's own name has no dot, and many servers refuse the address that nodemailer then greets them with. */
function defaultHeloName({ from }: EmailSettings, { publicUrl }: SinkContext): string | undefined {
  const names = [publicUrl ? new URL(publicUrl).hostname : '', domainToASCII(from.address.split('@')[1] ?? '')];
  return names.map((name) => name.replace(/\.$/, '')).find((name) => name.includes('.') && !isIP(name));
}

export function openEmailSink(settings: EmailSettings, context: SinkContext): Sink<Outgoing> {
  const { from, to, cc, replyTo } = settings;
  const smtp = { ...settings.smtp, heloName: settings.smtp.heloName ?? defaultHeloName(settings, context) };
  const tokens = smtp.oauth2 && new AccessTokens(smtp.oauth2, context);
  const transport = openTransport(smtp, context.outbound, tokens);
  const everyone = recipientsOf(settings);
  const compose = mailComposer(settings, context);

  function failureOf(error: NodemailerError) {
    if (error.code === 'EAUTH') tokens?.forget();
    return smtpFailure(error);
  }

  async function sendOne(
    { messageId, thread, attachment, progress, ...content }: Outgoing,
    signal?: AbortSignal,
  ): Promise<Outcome> {
    const recipients = stillToReach(everyone, progress);
    if (recipients.length === 0) return outcomeOfRejections(everyone, [], progress);
    try {
      const mail = {
        ...content,
        ...{ from, to, cc, replyTo, messageId, inReplyTo: thread, references: thread },
        envelope: { from, to: recipients.map((address) => ({ name: '', address })) },
        headers: HEADERS,
        // In base64, no server touches the BOM or the line ends.
        attachments: attachment && [
          { ...attachment, content: await attachment.content(), contentTransferEncoding: 'base64' as const },
        ],
      };
      const { rejectedErrors = [] } = await transport.send(mail, signal);
      return outcomeOfRejections(everyone, rejectedErrors, progress);
    } catch (thrown) {
      const error = thrown as NodemailerError;
      // If some recipients have the mail already, a rejection of all the others does not mean that the sink is down.
      return progress && error.rejectedErrors
        ? outcomeOfRejections(everyone, error.rejectedErrors, progress)
        : failureOf(error);
    }
  }

  async function probe(): Promise<ProbeResult> {
    const server = hostAndPort(smtp);
    const answers = `${server} answers, ${smtp.tls === 'none' ? 'without' : 'with'} TLS`;
    try {
      if (smtp.user && !(await transport.offersLogin())) {
        const advice =
          'Servers often offer one only with TLS, or on port 587. If this one needs none, remove `smtp.user`.';
        return { ok: true, isWarning: true, detail: `${answers}, but offers no login, so none was made. ${advice}` };
      }
      await transport.verify();
      const login = smtp.user ? ', and takes the login' : '';
      return { ok: true, detail: `${answers}${login}. Sender and recipients are tested only by a real mail.` };
    } catch (thrown) {
      const error = thrown as NodemailerError;
      return { ok: false, detail: `${server}: ${inEnglish(failureOf(error).reason)}. ${adviceFor(error)}` };
    }
  }

  return {
    batchSize: 1,
    concurrency: MAX_CONNECTIONS,
    lookUp: (event) => context.circumstancesOf?.(context.name, event, settings.language),
    format: (delivery) => ({ ...compose(delivery), progress: delivery.progress && JSON.parse(delivery.progress) }),
    preview: ({ subject, text, html, attachment }) =>
      joined(
        '\n',
        `To: ${everyone.join(', ')}`,
        `Subject: ${subject}`,
        attachment && `Attachment: ${attachment.filename}`,
        `\n${text ?? html}`,
      ),
    send: (mails, signal) => Promise.all(mails.map((mail) => sendOne(mail, signal))),
    probe,
    close: async () => transport.close(),
  };
}
