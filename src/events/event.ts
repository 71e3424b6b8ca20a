import * as z from 'zod';

const flag = (meaning: string) => z.literal(true).optional().describe(meaning);

export const bookingStateSchema = z.enum(['open', 'canceled', 'completed', 'noshow']);

export const rideSchema = z
  .object({
    boardingStop: z.string(),
    alightingStop: z.string(),
    line: z.string(),
    routeId: z.string(),
    agency: z.string(),
    departure: z.iso.datetime(),
    pickupFrom: z.iso.datetime(),
    pickupUntil: z.iso.datetime(),
  })
  .partial();

const eventFields = z.object({
  id: z.string().describe('The same for every copy and retry: the idempotency key, unless `replay` is set.'),
  source: z.string().describe('The name of the source in the configuration; `gateway` where none applies.'),
  type: z.string().describe('Such as `booking.created`. Types that Weiche does not know pass through.'),
  occurredAt: z.iso.datetime({ offset: true }).describe("The sender's time of the event."),
  receivedAt: z.iso.datetime(),
  origin: z.enum(['webhook', 'reconciliation', 'gateway']),
  subject: z.string().optional().describe("The booking's id. With `generic`: the id of what the event is about."),
  state: bookingStateSchema.optional().describe("The booking's state in this event."),
  sequence: z.int().optional().describe('Higher for each newer state. Per `source` and `subject`, keep the highest.'),
  data: z.unknown().optional().describe('As the sender sent it.'),
  ride: rideSchema.optional().describe('What is known of the ride, for a RufBusle booking.'),
  operator: z.string().optional().describe("The operator that this event is for; at other sinks, the booking's."),
  changed: z
    .array(z.string())
    .optional()
    .describe('For `booking.changed`: the fields of `data` that changed, those of `ride` as `ride.departure`.'),
  previous: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('For `booking.changed`: the old value of each field in `changed`; null if it had none.'),
  generic: flag("It is from a `webhook` source: no booking's, whatever its type, and `data` is the whole body."),
  withdrawn: flag("On a `booking.canceled`: the ride still exists, but is no longer this sink's."),
  recovered: flag('The store was restored or lost, so this booking may have been reported before.'),
  overtaken: flag('A newer event of this booking arrived first.'),
  followed: flag('Sent only because the sink got this booking before.'),
  replay: flag('Sent again on request.'),
  personalDataMissing: flag(
    'The sink asks for personal data, but this event comes without. The customer has not changed.',
  ),
  truncated: flag('At an SQS sink: the event was too large, so its long values are left out.'),
  test: flag('A sample made up by `weiche send` or `weiche simulate`, not a real ride.'),
});

/** What every sink gets. Unknown fields at the top of a sender's body stand beside these. */
export const eventSchema = eventFields.loose();

export const EVENT_FIELDS: ReadonlySet<string> = new Set(Object.keys(eventFields.shape));

export type WeicheEvent = z.infer<typeof eventFields>;
export type BookingState = z.infer<typeof bookingStateSchema>;
export type Ride = z.infer<typeof rideSchema>;

export function isOfBooking({ subject, generic }: Pick<WeicheEvent, 'subject' | 'generic'>): boolean {
  return subject !== undefined && !generic;
}
