import { getSystemErrorName } from 'node:util';
import type { NodemailerError } from 'nodemailer';
import { coded } from '../../../events/wording/reasons.ts';
import { errorCode } from '../../../platform/errors.ts';
import type { Failure } from '../sink.ts';
import { TokenError } from './access-tokens.ts';

type SmtpFailure = Failure & { status: 'retry' | 'refused' | 'down' };

/**
 * Servers that judge the sender only after DATA, as Microsoft 365, Gmail and Amazon SES do, answer 5xx to every mail
 * until the account is fixed. These are their codes and phrases for that.
 */
const ACCOUNT_STATUSES = [
  /5\.1\.[78]/, // the sender's address is bad or blocked
  /5\.(1\.90|2\.2|4\.5|7\.23\d)/, // a quota of the mailbox or the tenant
  /5\.2\.25\d/, // send-as denied, or throttled after repeated errors
  /5\.7\.(8|9|14|57|60|64|139)/, // login, send-as, connector
  /5\.7\.(2\d|30|32|40)/, // SPF, DKIM, DMARC, reverse DNS, TLS, sending rate; at Microsoft 365, no password logins
  /5\.7\.[567]\d\d/, // the sender, its IP address or its tenant is banned
];
const ACCOUNT_CODE = new RegExp(`^(53[0458]|\\d+[ -](${ACCOUNT_STATUSES.map(({ source }) => source).join('|')}))\\b`);
const ACCOUNT_PHRASES =
  /send ?as ?denied|to send as|quota|InvalidLicense|OutboundSpam|MailboxDisabled|AccountDisabled|not verified|verified sender|sender address rejected|sending (limit|paused|suspended)|rate limit|relay(ing)? (access )?denied/i;
const SERVER_BUSY = /^(421\b|4\d\d[ -]4\.3\.[12]\b|4\d\d[ -]4\.4\.2\b|4\d\d[ -]4\.7\.500\b)/;

/** Such as "550 5.1.1": a reply without its text. */
export function replyCode({ response = '' }: NodemailerError): string | undefined {
  return /^\d{3}(?:[ -][245]\.\d{1,3}\.\d{1,3}\b)?/.exec(response)?.[0].replace('-', ' ');
}

// nodemailer replaces the code of a socket's error with its own.
function causeCode(error: NodemailerError): string {
  return error.originalCode ?? (error.errno && error.errno < 0 ? getSystemErrorName(error.errno) : errorCode(error));
}

function failedStep(error: NodemailerError) {
  if (error.code === 'EAUTH') return 'mail_login';
  if (error.code === 'ETLS' || /CERT|SSL|TLS|SIGNATURE/.test(causeCode(error))) return 'mail_tls';
  if (error.code === 'EPROXY') return 'mail_proxy';
  if (/helo command rejected/i.test(error.response ?? '') || /^(EH|HE)LO$/.test(error.command ?? ''))
    return 'mail_greeting';
  if (error.command === 'MAIL FROM' || /sender address rejected/i.test(error.response ?? '')) return 'mail_sender';
  if (error.command === 'RCPT TO') return 'mail_recipients';
  if (error.command === 'DATA') return 'mail_account';
  return 'mail_connection';
}

/** Postfix, for one, reports a refused sender only at RCPT TO, so the reply counts as well as the step. */
function isAccountFault({ code, command, response = '', responseCode = 0 }: NodemailerError): boolean {
  if (responseCode < 500) return code === 'EAUTH' && /too many/i.test(response);
  return code === 'EAUTH' || command === 'MAIL FROM' || ACCOUNT_CODE.test(response) || ACCOUNT_PHRASES.test(response);
}

/** Looks at nodemailer's `code` before the SMTP status, since a failed STARTTLS or login carries a 5xx too. */
export function smtpFailure(error: NodemailerError): SmtpFailure {
  if (error instanceof TokenError)
    return { status: 'down', reason: coded('mail_token', { codes: error.message }), isAccountFault: error.isRefusal };
  if (error.name === 'AbortError') return { status: 'down', reason: coded('mail_late') };
  const { response: reply, responseCode = 0 } = error;
  const codes = replyCode(error) ? `SMTP ${replyCode(error)}` : causeCode(error);
  const afterData = error.code === 'EMESSAGE' && error.command === 'DATA';
  if (afterData && reply && ![ACCOUNT_CODE, ACCOUNT_PHRASES, SERVER_BUSY].some((sign) => sign.test(reply))) {
    return responseCode >= 500
      ? { status: 'refused', reason: coded('mail_refused', { codes }), reply }
      : { status: 'retry', reason: coded('mail_deferred', { codes }), reply };
  }
  return { status: 'down', reason: coded(failedStep(error), { codes }), reply, isAccountFault: isAccountFault(error) };
}

/** How to fix the error that a probe found. */
export function adviceFor(error: NodemailerError): string {
  if (error instanceof TokenError) return 'Check `smtp.oauth2`, and `outbound` if the provider lies behind a proxy.';
  if (error.code === 'EAUTH')
    return 'Check `smtp.user` and its password or OAuth 2 permission. Microsoft 365 may demand OAuth 2.';
  if (error.code === 'EPROXY')
    return 'The proxy must allow CONNECT to this port. For an internal server, leave out `smtp.proxy`.';
  if (failedStep(error) === 'mail_tls')
    return 'Check the port and `smtp.tls` (`none` for an internal relay without TLS); for a private CA, set `outbound.ca`.';
  return 'Check host, port and firewall. If only the proxy leads there, set `smtp.proxy: true`.';
}
