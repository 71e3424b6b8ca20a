import type { Reconciler } from '../../../bookings/reconcile/reconciler.ts';
import { deprecations } from '../../../intake/api-for.ts';
import type { SourceSettings } from '../../../intake/sources/registry.ts';
import { lastPings } from '../../../store/monitoring/refusals.ts';
import { type AlarmCheck, type AlarmContext, unreadableState } from '../check.ts';
import { signatureCheck } from './signatures.ts';

/** Reconciliation's status shows only failures that have lasted, so these checks add no waiting time. */
async function reconciliationChecks(
  context: AlarmContext,
  reconciler: Reconciler,
  source: string,
): Promise<AlarmCheck[]> {
  const failing = { alarm: 'reconciliation_failing', source } as const;
  const missing = { alarm: 'webhooks_missing', source } as const;
  try {
    const status = await reconciler.status(source);
    if (!status) return [];
    return [
      {
        key: failing,
        evaluate: () => ({
          fault: status.failing && { since: status.failing.since, reason: status.failing.codedReason },
        }),
      },
      { key: missing, evaluate: () => ({ fault: status.webhooksMissing }) },
    ];
  } catch (error) {
    return [
      { key: failing, evaluate: () => ({ fault: unreadableState(context, error) }) },
      // While the state cannot be read, an open incident stays open.
      { key: missing, evaluate: ({ incident }) => ({ fault: incident && {} }) },
    ];
  }
}

function deprecationCheck(
  { limits, now }: AlarmContext,
  source: string,
  deprecation?: { seenAt: number; detail: string },
): AlarmCheck {
  const isRecent = deprecation && now - deprecation.seenAt < limits.deprecationQuietAfter;
  return {
    key: { alarm: 'api_deprecated', source },
    evaluate: () =>
      isRecent
        ? { fault: { since: deprecation.seenAt, reason: deprecation.detail || undefined } }
        : { clearsAtOnce: true },
  };
}

export async function checksOfSources(
  context: AlarmContext,
  sources: Readonly<Record<string, SourceSettings>>,
  reconciler: Reconciler,
): Promise<AlarmCheck[]> {
  const { store } = context;
  const [pings, deprecated] = await Promise.all([lastPings(store).readAll(), deprecations(store).readAll()]);
  const checks = Object.entries(sources).map(async ([source, configured]) => {
    const hasApi = 'api' in configured && configured.api;
    return [
      signatureCheck(context, source, pings.get(source)),
      ...(await reconciliationChecks(context, reconciler, source)),
      ...(hasApi ? [deprecationCheck(context, source, deprecated.get(source))] : []),
    ];
  });
  return (await Promise.all(checks)).flat();
}
