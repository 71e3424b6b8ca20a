import type { Feeds } from '../../feeds/feeds.ts';
import { errorCode } from '../../outbound/error-code.ts';
import type { ReconciliationStatus } from '../../reconcile/status.ts';
import type { Fault, Watch } from '../watch.ts';
import type { Scene } from './scene.ts';

/** Reconciliation has been patient already, so whatever it reports is a fault. */
export function reconciliationWatches(source: string, { failing, webhooksMissing }: ReconciliationStatus): Watch[] {
  return [
    { concern: { alarm: 'reconciliation_failing', source }, judge: () => ({ fault: failing }) },
    { concern: { alarm: 'webhooks_missing', source }, judge: () => ({ fault: webhooksMissing }) },
  ];
}

export function deprecationWatch(
  { limits, now }: Scene,
  source: string,
  note?: { seenAt: number; detail: string },
): Watch {
  const isRecent = note && now - note.seenAt < limits.deprecationQuietAfter;
  return {
    concern: { alarm: 'api_deprecated', source },
    judge: () => (isRecent ? { fault: { since: note.seenAt, reason: note.detail || undefined } } : { isProven: true }),
  };
}

export async function feedFault({ limits, now }: Scene, feeds: Feeds, sink: string): Promise<Fault | undefined> {
  try {
    const { failing } = await feeds.status(sink);
    if (!failing || now - failing.since < limits.feedFailingAfter) return undefined;
    return { since: failing.since, reason: `the feed cannot be renewed: ${failing.reason}` };
  } catch (error) {
    // One unreadable folder must not blind every other watch.
    return { patienceMs: limits.feedFailingAfter, reason: `the feed's state cannot be read (${errorCode(error)})` };
  }
}
