import * as z from 'zod';
import { ALARM_KINDS } from '../../events/event-types.ts';
import { duration, httpUrl, name, oneOrMany, wholeNumber } from '../../platform/config-values.ts';
import { ROUTINE_CHECK_MS } from '../../platform/timers.ts';
import { duringSettings } from '../../routing/during.ts';

const silence = z.strictObject({
  after: duration.describe('How much operating time may pass without a webhook.'),
  during: duringSettings.optional().describe("The operating hours, written like a route's. Left out: always."),
});

const heartbeat = z.strictObject({
  url: httpUrl.describe('Gets a GET while all is well. It is treated as a secret.'),
  every: duration.prefault('1m').describe('The time between two calls.'),
});

export const alarmSettings = z.strictObject({
  sinkDownAfter: duration.prefault('1m').describe('How long a sink may fail without taking anything.'),
  backlogOldAfter: duration.prefault('15m').describe('How long a delivery may wait.'),
  feedFailingAfter: duration.prefault('15m').describe("How long renewing a gtfs sink's feed may fail."),
  reloadNeededAfter: duration.prefault('15m').describe('How long changed files may wait for a reload.'),
  signaturesFailingAfter: duration.prefault('2m').describe('How long signatures may fail while none succeeds.'),
  signatureFailures: wholeNumber
    .refine((count) => count >= 1, 'must be at least 1')
    .default(3)
    .describe('How many must have failed by then.'),
  storeFullPercent: wholeNumber
    .refine((percent) => percent >= 1 && percent <= 89, 'must be from 1 to 89, since intake stops at 90')
    .default(85)
    .describe("The share of the store's memory limit that counts as nearly full."),
  clearAfter: duration.prefault('30s').describe('How long a thing must be well again before its all-clear.'),
  updateAfter: duration
    .prefault('5m')
    .describe('The shortest time after which an open alarm about bookings is sent again, for further ones.'),
  quietAfter: duration
    .prefault('1h')
    .describe('Quarantined bodies, failing conditions and unrouted bookings are one incident until this long a pause.'),
  deprecationQuietAfter: duration
    .prefault('7d')
    .describe('How long the API must not have called itself deprecated before the all-clear.'),
  silence: z.record(name, silence).default({}).describe('The sources whose silence is an alarm, by name.'),
  disable: oneOrMany(z.enum(ALARM_KINDS)).default([]).describe('The alarms that are never raised.'),
  heartbeat: heartbeat.optional().describe("A monitor to call, so that Weiche's own death is noticed."),
});

export type AlarmSettings = z.output<typeof alarmSettings>;

const MIN_CHECK_MS = 25;

/** The pause between two checks follows the shortest threshold. */
export function checkPauseMs(settings: AlarmSettings): number {
  const shortest = Math.min(
    settings.sinkDownAfter,
    settings.backlogOldAfter,
    settings.feedFailingAfter,
    settings.reloadNeededAfter,
    settings.signaturesFailingAfter,
    settings.clearAfter,
    settings.updateAfter,
    settings.quietAfter,
    settings.deprecationQuietAfter,
    ...Object.values(settings.silence).map(({ after }) => after),
  );
  return Math.min(ROUTINE_CHECK_MS, Math.max(MIN_CHECK_MS, shortest / 4));
}
