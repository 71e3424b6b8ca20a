import * as z from 'zod';
import { duration, flag, oneOrMany, timeOfDay, trimmedText } from '../platform/config-values.ts';
import { duringSettings } from './during.ts';

const words = oneOrMany(trimmedText).refine((list) => list.length > 0, 'must name at least one');

export const routeSettings = z.strictObject({
  name: trimmedText.max(100).describe('Stands in logs and traces.'),
  from: words.optional().describe('The sources. Left out: every source.'),
  events: words
    .optional()
    .describe(
      "Event types; `*` stands for any text. Left out: all but Weiche's own events about feeds, lists and alarms.",
    ),
  when: trimmedText.optional().describe('A condition in CEL, over `data`, `event` and `ride`.'),
  during: duringSettings
    .optional()
    .describe('One or several windows, in Europe/Berlin, in which the event must arrive.'),
  to: words.describe('The sinks.'),
  follow: flag.default(true).describe("Whether a booking's later events skip `when` and `during` once it was sent."),
  otherwise: flag.default(false).describe('Take only what no other route took.'),
});

export type RouteSettings = z.output<typeof routeSettings>;

export const listSchedule = z.strictObject({
  at: timeOfDay.describe('When the list is made, in Europe/Berlin.'),
  for: z.enum(['today', 'tomorrow']).default('tomorrow').describe('The service day that it lists.'),
});

export type ListSchedule = z.output<typeof listSchedule>;

export const operatorSettings = z.strictObject({
  name: trimmedText.max(100).describe("Stands in each event's `operator`, and in mails, lists and traces."),
  from: words.optional().describe('The sources. Left out: every source of bookings.'),
  when: trimmedText.optional().describe('A condition in CEL. Left out: all that no operator before it takes.'),
  during: duringSettings.optional().describe('One or several windows in which the booking must first arrive.'),
  to: words.describe('The sinks that get its bookings.'),
  rideList: oneOrMany(listSchedule.extend({ to: words.describe('The sinks that get the list.') }))
    .optional()
    .describe('Daily lists of the rides that it holds, each over all its sources. They need no route.'),
  confirmWithin: duration
    .optional()
    .describe('How long it may take to confirm a booking, a change or a cancellation. Left out: it is not asked.'),
});

export type OperatorSettings = z.output<typeof operatorSettings>;
