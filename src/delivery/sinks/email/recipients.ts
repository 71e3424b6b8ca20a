import { domainToASCII } from 'node:url';
import type { NodemailerError } from 'nodemailer';
import { coded } from '../../../events/wording/reasons.ts';
import type { Outcome, RecipientResult } from '../sink.ts';
import { replyCode } from './smtp-failure.ts';

/** Kept between attempts, for a mail that the server took for some recipients and deferred for others. */
export interface Progress {
  waiting: string[];
  /** The reply code for each recipient refused for good. */
  refusals: (string | undefined)[];
}

const isDeferral = ({ responseCode = 0 }: NodemailerError) => responseCode < 500;

// nodemailer names a recipient as it wrote it to the server: with its domain in lower case, and perhaps in Punycode.
const comparable = (address: string) => address.replace(/[^@]*$/, (domain) => domainToASCII(domain) || domain);
const isSame = (address: string, other = '') => comparable(address) === comparable(other);

/** Those of the sink's recipients who have still to get a mail. */
export function stillToReach(everyone: string[], progress: Progress | undefined): string[] {
  return everyone.filter((address) => progress?.waiting.some((waiting) => isSame(address, waiting)) ?? true);
}

/** For a mail that some recipients have. `rejections` are the answers to the others, `before` is the last attempt's. */
export function outcomeOfRejections(
  everyone: string[],
  rejections: NodemailerError[],
  before: Progress | undefined,
): Outcome {
  const tried = stillToReach(everyone, before);
  const recipients = everyone.map((address): RecipientResult => {
    const rejection = rejections.find(({ recipient }) => isSame(address, recipient));
    if (rejection && !isDeferral(rejection))
      return { address, status: 'refused', reason: coded('smtp_status', { codes: replyCode(rejection) ?? '' }) };
    return { address, status: !rejection && tried.includes(address) ? 'reached' : 'unknown' };
  });
  const deferrals = rejections.filter(isDeferral);
  const refusals = [...(before?.refusals ?? []), ...rejections.filter((one) => !isDeferral(one)).map(replyCode)];
  const share = (codes: Progress['refusals']) => ({
    count: codes.length,
    total: everyone.length,
    codes: [...new Set(codes)].join(', '),
  });
  if (deferrals.length === 0) {
    const note = refusals.length > 0 ? coded('mail_some_refused', share(refusals)) : undefined;
    return { status: 'delivered', note, recipients };
  }
  const progress: Progress = { waiting: deferrals.flatMap(({ recipient }) => recipient ?? []), refusals };
  const reason = coded('mail_some_deferred', share(deferrals.map(replyCode)));
  return { status: 'retry', reason, reply: deferrals[0]?.response, progress: JSON.stringify(progress), recipients };
}
