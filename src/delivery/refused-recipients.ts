import type { Reason } from '../platform/reason.ts';
import type { RecipientResult } from './sinks/sink.ts';

/** A recipient whom the sink's server refuses, while others get its messages. Stored as JSON. */
export interface RefusedRecipient {
  address: string;
  /** The first refusal since a message last reached this recipient. */
  since: number;
  /** The last refusal's codes, such as `SMTP 550 5.1.1`. */
  reason: Reason;
}

/** A refusal stands until a message reaches that recipient, or the sink's results no longer name them. */
export function updateRefusedRecipients(before: RefusedRecipient[], results: RecipientResult[]): RefusedRecipient[] {
  return results.flatMap((result) => {
    const { address } = result;
    const known = before.find((recipient) => recipient.address === address);
    if (result.status === 'refused') return { address, since: known?.since ?? Date.now(), reason: result.reason };
    return result.status === 'unknown' && known ? known : [];
  });
}
