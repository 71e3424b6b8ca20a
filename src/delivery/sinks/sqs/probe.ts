import { inEnglish } from '../../../events/wording/reasons.ts';
import { connectionFailure } from '../../../platform/outbound/connection-failure.ts';
import type { ProbeResult } from '../sink.ts';
import { failureOfCall, NoCredentials } from './outcome.ts';

const ADVICE: [code: RegExp, advice: string][] = [
  [
    /QueueDoesNotExist|NonExistentQueue/,
    'Check `queueUrl` and `region`, and that these credentials may see the queue.',
  ],
  [/AccessDenied/, 'Allow sqs:SendMessage and sqs:GetQueueAttributes on the queue; this check needs the second.'],
  [/Token|Signature|Client|Security/, "Check the access key and its secret, `region`, and this machine's clock."],
];

function adviceFor(error: unknown, reason: string): string {
  if (error instanceof NoCredentials) {
    return 'Set `credentials`, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the machine a role.';
  }
  const known = ADVICE.find(([code]) => code.test(reason))?.[1];
  return known ?? (reason.includes('SQS') ? 'Check `queueUrl` and `endpoint`.' : connectionFailure(error).advice);
}

export async function probeQueue(
  fifo: boolean,
  readAttributes: () => Promise<Record<string, string | undefined> | undefined>,
): Promise<ProbeResult> {
  try {
    const attributes = await readAttributes();
    if (!attributes) return { ok: false, detail: 'The answer is not one from SQS. Check `queueUrl` and `endpoint`.' };
    const kind = attributes.FifoQueue === 'true' ? 'FIFO' : 'standard';
    if ((kind === 'FIFO') !== fifo) {
      return { ok: false, detail: `It is a ${kind} queue. A FIFO queue's name, and no other, must end in .fifo.` };
    }
    const limit = Number(attributes.MaximumMessageSize);
    return { ok: true, detail: `Found the ${kind} queue${limit ? `, for messages of up to ${limit} bytes` : ''}.` };
  } catch (error) {
    const reason = inEnglish(failureOfCall(error).reason);
    return { ok: false, detail: `Cannot read the queue's attributes: ${reason}. ${adviceFor(error, reason)}` };
  }
}
