import * as z from 'zod';
import { eventSchema } from '../events/event.ts';
import { CAUSES } from '../events/planned-delivery.ts';
import { appointmentOf, isAppointment, isRequest } from '../events/wording/booking.ts';
import { inEnglish } from '../events/wording/reasons.ts';
import { reasonSchema } from '../platform/reason-schema.ts';
import type { EventRecord, SinkOutcome } from '../store/events/event-records.ts';
import { isUnrouted, referenceOf } from '../store/events/tags.ts';
import { instant, isoOf } from './fields.ts';

export const deliveryState = z.enum(['waiting', 'delivered', 'dead', 'skipped']);
export const eventFlag = z.enum(['unrouted', 'quarantined', 'condition-failed']);

export const deliveryOutcome = z.object({
  sink: z.string(),
  state: deliveryState,
  at: instant.optional(),
  firstDeliveredAt: instant.optional().describe('The sink took the event then, and `state` is that of a repeat.'),
});

export function deliveryOutcomeOf({
  sink,
  state,
  at,
  firstDeliveredAt,
}: SinkOutcome): z.output<typeof deliveryOutcome> {
  return { sink, state, at: isoOf(at), firstDeliveredAt: isoOf(firstDeliveredAt) };
}

const cause = z.enum(CAUSES);

/** An event without its payload, so it is small and names no person. */
export const eventSummary = z.object({
  ...eventSchema.omit({ data: true, changed: true, previous: true, overtaken: true, followed: true, replay: true })
    .shape,
  reference: z.string().optional().describe("BookBase's short code for the booking."),
  appointment: z.object({ startAt: z.string(), service: z.string() }).partial().optional().describe('For BookBase.'),
  isRequest: z.literal(true).optional().describe('In this event, the appointment is still to be confirmed.'),
  madeFor: cause.optional().describe('Why Weiche made the event, if it did so for a handover or a changed ride.'),
  handover: z
    .object({ cause, from: z.string().optional(), to: z.string().optional() })
    .optional()
    .describe('On the first event of a handover: the operators before and after.'),
  isByHand: z.literal(true).optional().describe('An administrator canceled the booking, to settle a doubt.'),
  flags: z.array(eventFlag),
  quarantined: z.string().optional().describe('Why the body could not be read as an event.'),
  codedQuarantined: reasonSchema.optional(),
  deliveries: z.array(deliveryOutcome),
});

export type EventSummary = z.output<typeof eventSummary>;

export function summaryOf({ stored, outcomes }: EventRecord): EventSummary {
  const { id, source, type, occurredAt, receivedAt, origin, subject, state, sequence, ride, test } = stored.event;
  const { operator, withdrawn, recovered, generic } = stored.event;
  const { madeFor, handover, isByHand } = stored;
  const flags: EventSummary['flags'] = [];
  if (isUnrouted(stored)) flags.push('unrouted');
  if (stored.quarantined) flags.push('quarantined');
  if (stored.failed) flags.push('condition-failed');
  return {
    ...{ id, source, type, occurredAt, receivedAt, origin, subject, state, sequence, ride, test },
    ...{ operator, withdrawn, recovered, generic, madeFor, handover, isByHand },
    reference: referenceOf(stored.event),
    appointment: subject && isAppointment(stored.event) ? appointmentOf(stored.event) : undefined,
    isRequest: (state === 'open' && isRequest(stored.event)) || undefined,
    flags,
    quarantined: inEnglish(stored.quarantined),
    codedQuarantined: stored.quarantined,
    deliveries: outcomes.map(deliveryOutcomeOf),
  };
}
