import * as z from 'zod';
import { duration, flag, oneOrMany, timeOfDay, wholeNumber } from '../../../platform/config-values.ts';
import { listSchedule } from '../../../routing/settings.ts';

/** The store drops a booking soon after this many days. Reconciling further back would announce it again as new. */
export const MAX_DAYS_BACK = 6;
const MAX_DAYS_AHEAD = 366;

const daysAhead = wholeNumber.refine((days) => days <= MAX_DAYS_AHEAD, `must be at most ${MAX_DAYS_AHEAD}`);

const reconcileOptions = z.strictObject({
  every: duration.prefault('15m').describe('How often the narrow window is compared.'),
  daysBack: wholeNumber
    .refine((days) => days <= MAX_DAYS_BACK, `must be at most ${MAX_DAYS_BACK}, as older rides may be forgotten`)
    .default(1)
    .describe(`How many days before today both windows begin; at most ${MAX_DAYS_BACK}.`),
  daysAhead: daysAhead.default(1).describe('How many days after today the narrow window ends.'),
  wide: z
    .strictObject({
      at: timeOfDay.prefault('03:30').describe('When it is compared each night, in Europe/Berlin.'),
      daysAhead: daysAhead.default(60).describe('How many days after today it ends.'),
    })
    .prefault({})
    .describe('The wide window, which is also compared at start and by `weiche reconcile`.'),
  firstRun: z
    .enum(['announce', 'record'])
    .default('announce')
    .describe(
      "What an installation's first run does with existing bookings. `record` sends none, for a system that has them.",
    ),
  webhookGrace: duration
    .prefault('15m')
    .describe('How long after finding a missed booking to wait for any webhook before raising the alarm.'),
});

export type ReconcileSettings = z.output<typeof reconcileOptions>;

export const reconcileSettings = z
  .union([flag.transform((isOn) => isOn && reconcileOptions.parse({})), reconcileOptions])
  .prefault(true)
  .describe('Compares bookings with the API, where the source has `api` and they are routed. `false` turns it off.');

export const rideListSettings = oneOrMany(listSchedule)
  .default([])
  .describe('Daily lists of rides. Each is a `rides.listed` event, which a route must name.');
