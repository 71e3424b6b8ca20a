import { connectionFailure } from '../../outbound/connection-failure.ts';
import { NoAnswer, type Reply } from '../../outbound/exchange.ts';
import type { Outcome } from '../sink.ts';

const REFUSALS = [400, 413, 422];
const SHOWN_CHARACTERS = 1000;
/** A mistaken `Retry-After` must not stop a sink for days. */
const LONGEST_WAIT_MS = 3_600_000;

function retryAfterMs(header: string | string[] | undefined): number | undefined {
  const value = [header].flat()[0]?.trim() ?? '';
  // Every HTTP date starts with its weekday and is in GMT, though the asctime form does not say so.
  const date = /^[A-Z]/.test(value) ? Date.parse(value.replace(/( GMT)?$/, ' GMT')) : Number.NaN;
  const wait = /^\d+(\.\d+)?$/.test(value) ? Math.ceil(Number(value) * 1000) : date - Date.now();
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), LONGEST_WAIT_MS);
}

/** `secrets` are blanked out of the reply, since error pages like to quote the request. */
export function outcomeOfReply({ status, headers, body }: Reply, secrets: string[]): Outcome {
  if (status < 300) return { status: 'delivered' };
  const text = secrets.reduce((shown, secret) => shown.replaceAll(secret, '…'), body.toString());
  const failure = {
    reason: `HTTP ${status}`,
    reply: text.trim().slice(0, SHOWN_CHARACTERS) || undefined,
    retryAfterMs: retryAfterMs(headers['retry-after']),
  };
  if (REFUSALS.includes(status)) return { status: 'refused', ...failure };
  if (status < 400) return { status: 'down', ...failure, reason: `HTTP ${status}: redirects are not followed` };
  const busy = status === 429 || (status === 503 && failure.retryAfterMs !== undefined);
  return { status: busy || status === 401 || status === 407 ? 'down' : 'retry', ...failure };
}

export function outcomeOfError(error: unknown): Outcome {
  return { status: error instanceof NoAnswer ? 'retry' : 'down', reason: connectionFailure(error).reason };
}
