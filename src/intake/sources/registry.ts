import * as z from 'zod';
import type { WeicheEvent } from '../../events/event.ts';
import { oneOrMany } from '../../platform/config-values.ts';
import { valueAt } from '../../platform/json.ts';
import { bookbase } from './bookbase/webhook.ts';
import { apiSettings } from './rufbusle/api-settings.ts';
import { reconcileSettings, rideListSettings } from './rufbusle/schedule-settings.ts';
import { rufbusle } from './rufbusle/webhook.ts';
import type { Sender } from './sender.ts';
import { PRESETS } from './webhook/presets/registry.ts';
import { checkWebhookSettings, EXAMPLE_OPTIONS, webhookOptions } from './webhook/settings.ts';
import { webhookSender } from './webhook/webhook.ts';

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
  z
    .strictObject({ type: z.literal('webhook'), ...everySource, ...webhookOptions.shape })
    .superRefine(checkWebhookSettings),
]);

export type SourceSettings = z.output<typeof sourceSettings>;

/** The senders of bookings, by their source's `type`. */
export const SENDERS = { rufbusle, bookbase };

/** A source whose bookings are rides on a timetable. Only such a source has an API, reconciliation and ride lists. */
export type RideSource = Extract<SourceSettings, { rideList: unknown }>;

export function hasRides(settings: { type: unknown } | undefined): settings is RideSource {
  return settings?.type === 'rufbusle';
}

/** The day of a ride, as YYYY-MM-DD. Undefined for any other data. */
export const rideDateOf = (data: unknown) => rufbusle.bookings?.serviceDate(data);

interface Starter {
  label: string;
  /** The source's keys, but for its secret. */
  keys: Partial<z.input<typeof sourceSettings>>;
}

/** What `weiche init` offers, by the name that its `--sender` takes. The first is the default. */
export const STARTERS: Record<string, Starter> = Object.fromEntries([
  ...Object.entries(SENDERS).map(([type, { title }]) => [type, { label: title, keys: { type } }]),
  ...Object.entries(PRESETS).map(([preset, { title, label = title }]) => [
    preset,
    { label, keys: { type: 'webhook', preset } },
  ]),
  ['webhook', { label: 'Another sender', keys: { type: 'webhook', ...EXAMPLE_OPTIONS } }],
]);

const webhookSenders = new WeakMap<SourceSettings, Sender>();

export function senderOf(settings: SourceSettings): Sender {
  if (settings.type !== 'webhook') return SENDERS[settings.type];
  const sender = webhookSenders.get(settings) ?? webhookSender(settings);
  webhookSenders.set(settings, sender);
  return sender;
}

const ANY_WEBHOOK = webhookSender({ preset: 'standard-webhooks', fields: {} });

/** The sender of a stored event. If its source is no longer configured as it was, the event itself tells. */
export function senderOfEvent(event: WeicheEvent, sources: Readonly<Record<string, SourceSettings>>): Sender {
  if (event.generic) return ANY_WEBHOOK;
  const configured = sources[event.source];
  if (configured && configured.type !== 'webhook') return senderOf(configured);
  return valueAt(event.data, 'booking') ? bookbase : rufbusle;
}
