import { inEnglish } from '../events/wording/reasons.ts';
import type { Logger } from '../platform/log.ts';
import { Digest } from '../platform/log.ts';
import type { Reason } from '../platform/reason.ts';
import { counter } from '../store/monitoring/counters.ts';
import { recordRefusal } from '../store/monitoring/refusals.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';

export interface Refused {
  status: 400 | 401 | 404 | 413 | 503;
  cause: string;
  /** For the log and the sender alike; the sender shows it to whoever set up the endpoint. */
  detail: Reason;
  /** For the log alone. */
  reason?: string;
}

/** Anyone can cause refusals, so they cost one log line and one write for each source and cause in this period. */
export const REFUSAL_PERIOD_MS = 10_000;

export function refusalReporter(store: Store, log: Logger): (source: string | undefined, refused: Refused) => void {
  const digest = new Digest<Refused & { source?: string }>(REFUSAL_PERIOD_MS, ({ reason, ...refusal }, count) => {
    const { source, status, cause, detail } = refusal;
    log.warn(
      { source, status, cause, reason, count: count > 1 ? count : undefined },
      `request refused: ${inEnglish(detail)}`,
    );
    const counters = source ? [counter('refused', source)] : [];
    // A request without the header does not come from the sender, so it says nothing about the secret.
    if (source && status === 401 && cause !== 'no-signature') counters.push(counter('badSignature', source));
    recordRefusal(store, { ...refusal, at: new Date().toISOString(), count }, counters).catch((error) =>
      logFailure(log, 'a refusal could not be recorded', error),
    );
  });
  return (source, refused) => digest.note(`${source} ${refused.cause}`, { ...refused, source });
}
