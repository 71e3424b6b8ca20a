import { coded } from '../../../events/wording/reasons.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import { ConnectionClosed, type Diagnosis, diagnoseConnection } from '../kept-connection.ts';
import type { Outcome } from '../sink.ts';

// A broker reports an error by closing the channel or the connection, with a reply code and a text. amqplib puts both
// into its error's message, and during the handshake nowhere else.

const KNOWN: [message: RegExp, reason: CodedReason, advice: string][] = [
  [/^Handshake terminated.* 403 /, coded('broker_login'), 'Check the login in `url`.'],
  [
    /^Expected ConnectionOpenOk/,
    coded('broker_virtual_host'),
    "Check the path of `url`, the user's permissions for that virtual host, and its limit of connections.",
  ],
  [/: 403 \(/, coded('broker_permission'), 'Give the user write permission on the exchange.'],
  [/ 404 \(/, coded('broker_no_exchange'), 'Declare it as durable, or correct `exchange`.'],
  [/: 320 \(/, coded('broker_closed'), 'Try again.'],
];

const CLOSED = /^(Unexpected close|Socket closed abruptly|Heartbeat timeout|Channel ended)/;

export function diagnose(error: unknown): Diagnosis {
  const { message, code } = error as Error & { code?: unknown };
  const [, reason, advice = "See the broker's log."] = KNOWN.find(([pattern]) => pattern.test(message)) ?? [];
  const reply = /with message "(.*)"$/s.exec(message)?.[1];
  if (reason) return { reason, reply, advice };
  if (typeof code === 'number') return { reason: coded('broker_error', { code }), reply, advice };
  return diagnoseConnection(CLOSED.test(message) ? new ConnectionClosed() : error);
}

/** RabbitMQ closes the channel over a single message in these two cases. It does not say which message it was. */
const TOO_LARGE = /message size \d+ is larger than (?:configured )?max size (\d+)/;
const TOPIC_DENIED = /access to topic '/;

/** The outcome of a message of so many bytes that was still unconfirmed when `error` ended its batch. */
export function outcomeOfUnconfirmed(error: unknown, bytes: number): Outcome {
  const { reason, reply = '' } = diagnose(error);
  const maxBytes = Number(TOO_LARGE.exec(reply)?.[1]);
  if (bytes > maxBytes) return { status: 'refused', reason: coded('broker_size', { bytes: maxBytes }) };
  if (maxBytes) return { status: 'retry', reason: coded('broker_batch_size') };
  return { status: TOPIC_DENIED.test(reply) ? 'retry' : 'down', reason, reply: reply || undefined };
}
