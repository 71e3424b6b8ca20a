import type { BatchResultErrorEntry, SendMessageBatchResult } from '@aws-sdk/client-sqs';
import { coded } from '../../../events/wording/reasons.ts';
import { asCode } from '../../../platform/errors.ts';
import { connectionFailure } from '../../../platform/outbound/connection-failure.ts';
import type { Failure, Outcome } from '../sink.ts';

/** Errors of the queue or the account. SQS marks them as `SenderFault` too, but every message would get them. */
const QUEUE_CODES =
  /kms|access|auth|throttl|limit|QueueDoesNotExist|NonExistentQueue|token|signature|MissingParameter|Unsupported/i;
const QUEUE_PHRASES = /queue type|FIFO|MessageGroupId|Deduplication|KMS/i;

/** Errors that one message causes. */
const MESSAGE_CODES = /BatchRequestTooLong|InvalidMessageContents/;
const MESSAGE_PHRASES = /must be shorter than|invalid (binary )?character/i;

const DELIVERED: Outcome = { status: 'delivered' };

function outcomeOfFailedEntry({ Code, Message = '', SenderFault }: BatchResultErrorEntry): Outcome {
  const code = asCode(Code);
  const reason = code ? coded('sqs_entry_failed', { code }) : coded('sqs_unnamed_error');
  const failure = { reason, reply: Message || undefined };
  if (QUEUE_CODES.test(code ?? '') || QUEUE_PHRASES.test(Message)) return { status: 'down', ...failure };
  return { status: SenderFault ? 'refused' : 'retry', ...failure };
}

/** The entries' ids are their indexes in the batch. Only an entry that SQS names as taken counts as delivered. */
export function outcomesOfResult(count: number, { Successful, Failed }: SendMessageBatchResult): Outcome[] {
  const answers = new Map<string | undefined, Outcome>();
  for (const entry of Successful ?? []) answers.set(entry.Id, DELIVERED);
  for (const entry of Failed ?? []) answers.set(entry.Id, outcomeOfFailedEntry(entry));
  const unanswered: Outcome =
    answers.size > 0
      ? { status: 'retry', reason: coded('sqs_left_out') }
      : { status: 'down', reason: coded('not_sqs') };
  return Array.from({ length: count }, (_, index) => answers.get(String(index)) ?? unanswered);
}

/** The message is the cause's error code. */
export class NoCredentials extends Error {}

export function areCredentialsRefused(error: unknown): boolean {
  return /Token|Signature|UnrecognizedClient|InvalidSecurity|AccessDenied/.test((error as Error).name);
}

interface CallFailure extends Failure {
  /** The outcome, if the call held only one message. */
  status: 'down' | 'retry' | 'refused';
}

/** Why a whole call failed. Unless the sink is down, one of its messages may be the cause. */
export function failureOfCall(error: unknown): CallFailure {
  if (error instanceof NoCredentials)
    return { status: 'down', reason: coded('sqs_no_credentials', { code: error.message }) };
  const { name, message, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number } };
  const httpStatus = $metadata?.httpStatusCode;
  if (!httpStatus) return { status: 'down', reason: connectionFailure(error).codedReason };

  const fromSqs = '$fault' in (error as Error) && name !== 'Unknown' && asCode(name);
  const failure = fromSqs
    ? { reason: coded('sqs_call_failed', { code: name, status: httpStatus }), reply: withoutSignedRequest(message) }
    : { reason: coded('not_sqs_status', { status: httpStatus }) };
  if (httpStatus === 413 || MESSAGE_CODES.test(name)) return { status: 'refused', ...failure };
  if (!name.startsWith('InvalidParameterValue') || QUEUE_PHRASES.test(message)) return { status: 'down', ...failure };
  return { status: MESSAGE_PHRASES.test(message) ? 'refused' : 'retry', ...failure };
}

/** After the first line, AWS's complaint about a signature quotes the request, its session token included. */
function withoutSignedRequest(message: string): string | undefined {
  return message.split('\n')[0];
}
