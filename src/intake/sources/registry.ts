import { z } from 'zod';
import type { WeicheEvent } from '../../events/event.ts';
import { oneOrMany } from '../../platform/config-values.ts';
import { valueAt } from '../../platform/json.ts';
import { bookbase } from './bookbase/webhook.ts';
import { apiSettings } from './rufbusle/api-settings.ts';
import { reconcileSettings, rideListSettings } from './rufbusle/schedule-settings.ts';
import { rufbusle } from './rufbusle/webhook.ts';
import type { Sender } from './sender.ts';

const everySource = {
  // A blank secret counts as none, so that `${SECRET:-}` can stand in the file before the sender has shown it.
  secret: oneOrMany(z.string().trim().nullable())
    .transform((secrets) => secrets.filter((secret): secret is string => Boolean(secret)))
    .default([])
    .describe('The signing secret; several while rotating. Without one the source answers 503.'),
};

export const sourceSettings = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('rufbusle'),
    ...everySource,
    api: apiSettings.optional().describe("RufBusle's API, for reconciliation, stop names and the timetable."),
    reconcile: reconcileSettings,
    rideList: rideListSettings,
  }),
  z.strictObject({ type: z.literal('bookbase'), ...everySource }),
]);

export type SourceSettings = z.output<typeof sourceSettings>;

export const SENDERS: Record<SourceSettings['type'], Sender> = { rufbusle, bookbase };

export function senderOf(settings: SourceSettings): Sender {
  return SENDERS[settings.type];
}

/** The sender of a stored event. If its source is no longer configured, the shape of its data tells. */
export function senderOfEvent(event: WeicheEvent, sources: Readonly<Record<string, SourceSettings>>): Sender {
  const configured = sources[event.source];
  if (configured) return senderOf(configured);
  return valueAt(event.data, 'booking') ? bookbase : rufbusle;
}
