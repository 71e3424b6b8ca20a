import { ErrorWithReasonCode, ReasonCodes } from 'mqtt';
import { coded } from '../../../events/wording/reasons.ts';
import { ConnectionClosed, type Diagnosis, diagnoseConnection } from '../kept-connection.ts';
import type { Outcome } from '../sink.ts';

// The numbers are the reason codes of MQTT 5 (section 2.4). Those below 16 are the return codes of MQTT 3.1.1.

export const NO_MATCHING_SUBSCRIBERS = 16;
const QUOTA_EXCEEDED = 151;
const PAYLOAD_FORMAT_INVALID = 153;

const ADVICE: [codes: number[], advice: string][] = [
  [[4, 5, 134, 135], 'Check the login in `url`.'],
  [[1, 132], 'If it does not speak MQTT 5, set `version: 3.1.1`.'],
  [[2, 133, 142], 'Check `clientId`. No other client may use the same.'],
  [[155], 'Allow QoS 1 at the broker.'],
];

export function diagnose(error: unknown): Diagnosis {
  if (!(error instanceof ErrorWithReasonCode)) {
    return diagnoseConnection((error as Error).message === 'Keepalive timeout' ? new ConnectionClosed() : error);
  }
  const { code } = error;
  const meaning = (ReasonCodes as Record<number, string>)[code] ?? 'Unknown error';
  const advice = ADVICE.find(([codes]) => codes.includes(code))?.[1] ?? "See the broker's log.";
  return { reason: coded('mqtt_error', { meaning, code }), advice };
}

/** For a message that the broker answered with an error, or that the client held back. Throws any other error again. */
export function outcomeOfRejected(error: unknown): Outcome {
  // The client compares each packet with the limit that the broker announced.
  const maxBytes = /exceeds the server Maximum Packet Size (\d+)/.exec((error as Error).message)?.[1];
  if (maxBytes) return { status: 'refused', reason: coded('broker_size', { bytes: Number(maxBytes) }) };
  if (!(error instanceof ErrorWithReasonCode)) throw error;
  const { reason } = diagnose(error);
  if (error.code === QUOTA_EXCEEDED) return { status: 'down', reason };
  // Permissions are given by topic, so "not authorized" may concern this message alone.
  return { status: error.code === PAYLOAD_FORMAT_INVALID ? 'refused' : 'retry', reason };
}
