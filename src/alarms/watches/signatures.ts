import { hash } from 'node:crypto';
import { REFUSAL_PERIOD_MS } from '../../intake/refusals.ts';
import { readRefusals } from '../../store/refusals.ts';
import type { Watch } from '../watch.ts';
import type { Scene } from './scene.ts';

/** Enough to notice a change, and too little to check a guess against. */
const fingerprint = (secrets: readonly string[] = []) => hash('sha256', secrets.join('\n')).slice(0, 4);

/** The mark is the total of failures up to the last good signature. */
export function signatureWatch(scene: Scene, source: string, pingedAt = 0): Watch {
  const { store, settings, counters, limits, now } = scene;
  const investigate = async () => {
    const refusals = (await readRefusals(store)).filter((each) => each.source === source && each.status === 401);
    return { reason: refusals.find(({ cause }) => cause !== 'no-signature')?.detail };
  };
  return {
    concern: { alarm: 'signatures_failing', source },
    judge({ mark = 0, incident, suspectedAt, lastClearedAt = 0, circumstance: earlierSecret }) {
      const total = counters.total('badSignature', source);
      const goodAt = Math.max(counters.last('webhook', source) ?? 0, pingedAt);
      if (incident) return goodAt > Date.parse(incident.alarm.since) ? { isProven: true, mark: total } : { fault: {} };
      if (total <= mark) return {};

      // Refusals are counted late, so those counted just after a good signature may have come before it.
      const lateByMs = Math.min(REFUSAL_PERIOD_MS + 1000, limits.signaturesFailingAfter);
      const failedAt = counters.last('badSignature', source) ?? 0;
      if (failedAt < goodAt + lateByMs || goodAt > (suspectedAt ?? now)) return { mark: total };

      // Failures that ended while the secret stayed the same were likely a stranger's, who may well go on.
      const circumstance = fingerprint(settings.sources[source]?.secret);
      const isHushed = circumstance === earlierSecret && now - lastClearedAt < limits.signaturesRepeatAfter;
      const count = total - mark;
      if (isHushed || count < limits.signatureFailures) return {};
      return { fault: { count, patienceMs: limits.signaturesFailingAfter, circumstance, investigate } };
    },
  };
}
