import { coded } from '../../../events/wording/reasons.ts';
import { retryAfterMs } from '../../../platform/backoff.ts';
import { connectionFailure } from '../../../platform/outbound/connection-failure.ts';
import { NoAnswer, type Reply } from '../../../platform/outbound/http-request.ts';
import type { Outcome } from '../sink.ts';
import type { Target } from './target.ts';

/** The statuses that blame this one message, and so make it a dead letter. */
const REFUSALS = [400, 413, 422];
/** The address or the headers are too long. The message is to blame only if it went into them. */
const RENDERED_REFUSALS = [414, 431];
/** The statuses that every message would get: no login, gone for good, or too many requests. */
const OUTAGES = [401, 407, 410, 429];
/** A Teams workflow that is switched off, suspended or deleted says this, with status 400. */
const WORKFLOW_OFF = /"code"\s*:\s*"WorkflowTriggerIsNotEnabled"/;

/** The target's secrets are blanked out of the reply, since error pages often quote the request. */
export function outcomeOfReply({ status, headers, body }: Reply, { secrets, isRendered }: Target): Outcome {
  if (status < 300) return { status: 'delivered' };
  const text = body.toString();
  const failure = {
    reason: coded('http_status', { status }),
    reply: secrets.reduce((shown, secret) => shown.replaceAll(secret, '…'), text).trim() || undefined,
    retryAfterMs: retryAfterMs(headers['retry-after']),
  };
  if (status < 400) return { status: 'down', ...failure, reason: coded('http_redirect', { status }) };
  if (WORKFLOW_OFF.test(text)) return { status: 'down', ...failure, reason: coded('workflow_off', { status }) };
  if (REFUSALS.includes(status) || (isRendered && RENDERED_REFUSALS.includes(status)))
    return { status: 'refused', ...failure };
  const isDown = OUTAGES.includes(status) || (status === 503 && failure.retryAfterMs !== undefined);
  return { status: isDown ? 'down' : 'retry', ...failure };
}

export function outcomeOfError(error: unknown): Outcome {
  return { status: error instanceof NoAnswer ? 'retry' : 'down', reason: connectionFailure(error).codedReason };
}
