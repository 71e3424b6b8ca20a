import * as z from 'zod';
import { coded, reasonFields } from '../../events/wording/reasons.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import type { Reason } from '../../platform/reason.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import { readCounters } from '../../store/monitoring/counters.ts';
import type { Store } from '../../store/store.ts';
import { MAPPING_ADVICE, runReport } from './run-report.ts';
import { type Failure, readState, type SourceState } from './state.ts';

const FAILURES_WORTH_AN_ALARM = 3;

/** Why RufBusle's webhooks may not arrive, in the order in which to check. */
const LIKELY_CAUSES = [
  'The address cannot be reached from the internet: it is behind a VPN or a firewall, or in a private network.',
  'The endpoint is not subscribed to the event, so no attempt is made and none is shown as failed.',
  'The endpoint is deactivated, and its deliveries are discarded.',
  'The address is not HTTPS.',
];

export const reconciliationStatus = z.object({
  lastRun: runReport.optional(),
  lastSuccessAt: z.int().optional(),
  lastWideSuccessStartedAt: z.int().optional(),
  allComparedAt: z.int().optional().describe('When the last wide run began that succeeded and postponed nothing.'),
  waitsForFeedUntil: z.int().optional().describe('The first run waits for a feed, until then at the latest.'),
  failing: z.object({ since: z.int(), reason: z.string(), codedReason: reasonSchema }).optional(),
  webhooksMissing: z
    .object({ since: z.int(), count: z.int(), ids: z.array(z.string()), likelyCauses: z.array(z.string()) })
    .optional(),
});

export type ReconciliationStatus = z.infer<typeof reconciliationStatus>;

export function isLasting(failure: Failure): boolean {
  return failure.needsAction || failure.count >= FAILURES_WORTH_AN_ALARM;
}

function describeUnreadable({ ids, causes }: NonNullable<SourceState['unreadable']>): Reason {
  const params = { id: ids[0] ?? '', causes, advice: MAPPING_ADVICE };
  return ids.length === 1
    ? coded('booking_incomparable', params)
    : coded('bookings_incomparable', { ...params, count: ids.length });
}

export async function lastWebhookOf(store: Store, source: string): Promise<number> {
  return (await readCounters(store)).last('webhook', source) ?? 0;
}

export async function readStatus(
  store: Store,
  source: string,
  { webhookGrace }: ReconcileSettings,
): Promise<ReconciliationStatus> {
  const [state, now] = await Promise.all([readState(store, source), store.now()]);
  if (!state) return {};
  const { failures, unannounced, unreadable } = state;
  const [failure] = Object.values(failures)
    .filter(isLasting)
    .sort((a, b) => a.since - b.since);
  const status: ReconciliationStatus = {
    lastRun: state.runs[0],
    lastSuccessAt: state.lastSuccessAt,
    lastWideSuccessStartedAt: state.succeeded.wide,
    allComparedAt: state.allComparedAt,
    waitsForFeedUntil: state.waitsForFeedUntil,
  };
  if (failure) status.failing = { since: failure.since, ...reasonFields(failure.reason) };
  else if (unreadable) status.failing = { since: unreadable.since, ...reasonFields(describeUnreadable(unreadable)) };
  if (unannounced) {
    const { foundAt, count, ids } = unannounced;
    if (now >= foundAt + webhookGrace && (await lastWebhookOf(store, source)) < foundAt) {
      status.webhooksMissing = { since: foundAt, count, ids, likelyCauses: LIKELY_CAUSES };
    }
  }
  return status;
}
