// Turns a plan into the write that stores it.

import { ATTENTION, type Attention, copyOf } from '../events/booking.ts';
import { isOfBooking } from '../events/event.ts';
import { payloadIn, withPayload } from '../events/payload.ts';
import { comingUntil } from '../events/ride.ts';
import type { JsonText } from '../platform/exact-json.ts';
import { DAY_MS } from '../platform/time-units.ts';
import type { PlannedEvent } from '../routing/handover.ts';
import type { Plan } from '../routing/plan.ts';
import type { Rules } from '../routing/rules.ts';
import { deadlineUpdate } from '../store/bookings/deadlines.ts';
import { DAYS_NEEDED_AFTER_RIDE, MAX_RIDE_AHEAD_MS, type StoredBooking } from '../store/bookings/stored-booking.ts';
import type { Write } from '../store/commit.ts';
import { encodeEvent, encodePayload, type StoredEvent } from '../store/events/stored-event.ts';
import { isUnrouted, tagsOf } from '../store/events/tags.ts';
import { counter } from '../store/monitoring/counters.ts';
import type { Sender } from './sources/sender.ts';

export interface WriteContext {
  source: string;
  orderingKey: string;
  sender: Sender | undefined;
  rules: Rules;
  /** The `data` that has just arrived, and its text. Events that Weiche makes from it share both. */
  arrived?: { data: unknown; text: JsonText | undefined };
}

const textOf = (data: unknown, { arrived }: WriteContext) => (data === arrived?.data ? arrived?.text : undefined);

function countersOf(stored: StoredEvent, { rules }: WriteContext): string[] {
  const { source, origin, test } = stored.event;
  const counters = [counter('stored', source)];
  if (origin === 'webhook') counters.push(counter('webhook', source));
  // With operators, a booking that nobody takes has an alarm of its own.
  const isOperators = (name: string) => rules.operators.some((operator) => operator.name === name);
  if (isUnrouted(stored) && isOfBooking(stored.event) && !test) {
    if (!rules.of(source).operators.some(({ name }) => isOperators(name))) counters.push(counter('unrouted', source));
  }
  for (const route in stored.failed) counters.push(counter('conditionFailed', route));
  for (const sink in stored.skipped) counters.push(counter('skipped', sink));
  return counters;
}

/** Personal data is kept apart from the event, and only if a sink may come to need it. */
function separatePersonalData({ event, deliveries, lacksPersonalData }: PlannedEvent, context: WriteContext) {
  const { sender, rules } = context;
  if (event.origin === 'gateway' || !sender?.withoutPersonalData) return { event };
  const payload = payloadIn(event);
  // A generic event is nothing without its body, and a route that is added later may want it.
  const isWanted =
    event.generic ||
    rules.asksForPersonalData(event) ||
    deliveries.some(({ sink, impersonal }) => !impersonal && rules.sinks[sink]?.personalData === 'include');
  const personal =
    isWanted && !lacksPersonalData
      ? encodePayload({ ...payload, data: textOf(payload.data, context) ?? payload.data })
      : undefined;
  return { event: withPayload(event, sender.withoutPersonalData(payload)), personal };
}

/**
 * A webhook from before a restore or a lost store may have reached its sinks already. One that deduplicates, as a FIFO
 * queue does, would drop it and end on whatever it was sent just before. So unless it is the first that the store has
 * for that sink, it goes out as a deliberate repeat.
 */
function repeatFor(sink: string, [arrived]: PlannedEvent[], { storeRecoveredAt, sinks }: StoredBooking) {
  if (storeRecoveredAt === undefined || arrived?.event.origin !== 'webhook' || !sinks.has(sink)) return undefined;
  return Date.parse(arrived.event.occurredAt) <= storeRecoveredAt ? storeRecoveredAt.toString(36) : undefined;
}

function eventWrite(
  planned: PlannedEvent,
  previous: string | undefined,
  context: WriteContext,
  repeatOf: (sink: string) => string | undefined,
) {
  const { event, personal } = separatePersonalData(planned, context);
  const stored: StoredEvent = { event, previous, ...planned.record };
  const write: Write = {
    event: {
      id: event.id,
      stored: encodeEvent(stored, textOf(event.data, context)),
      tags: tagsOf(stored),
      personal,
      copyOf: planned.copyOf,
    },
    deliveries: planned.deliveries.map((delivery) => ({
      sink: delivery.sink,
      ref: { orderingKey: context.orderingKey, repeat: repeatOf(delivery.sink), ...delivery },
      journal: delivery.eventId === event.id ? undefined : { kind: 'queued', sink: delivery.sink, cause: 'followed' },
    })),
    counters: countersOf(stored, context),
  };
  return { stored, write };
}

/** `listed` are the lists that have the booking now. An event that did not look at the facts leaves them as they are. */
function attentionWrite({ booking, facts }: Plan, listed: readonly Attention[], source: string, subject: string) {
  if (!booking.attention && listed.length === 0) return undefined;
  const remove = ATTENTION.filter((each) => listed.includes(each) && !booking.attention?.includes(each));
  return { source, subject, remove, add: (facts && booking.attention) ?? [], until: facts ? comingUntil(facts) : 0 };
}

/** For an event of no booking, leave `subject` out. `stored` is the plan's first event, as it is stored. */
export function writeOf(
  plan: Plan,
  before: StoredBooking,
  subject: string | undefined,
  context: WriteContext,
  listed = before.attention ?? [],
): { write: Write; stored?: StoredEvent } {
  let lastArrival = before.lastArrival;
  const [first, ...others] = plan.events.map((planned) => {
    const result = eventWrite(planned, lastArrival, context, (sink) => repeatFor(sink, plan.events, before));
    lastArrival = planned.event.id;
    return result;
  });
  const write = first?.write ?? {};
  if (others.length > 0) write.followedBy = others.map((other) => other.write);
  if (subject === undefined) return { write, stored: first?.stored };

  const { source, sender } = context;
  const { version, changedAt, neededUntil } = before;
  write.booking = Object.assign(copyOf(plan.booking), { version: version + 1, changedAt, neededUntil, lastArrival });
  write.attention = attentionWrite(plan, listed, source, subject);
  write.deadlines = deadlineUpdate(source, subject, before.confirmations, plan.booking.confirmations);
  const event = first?.stored.event;
  const isNewest = event !== undefined && !event.test && plan.booking.versions.at(-1)?.id === event.id;
  const date = isNewest ? sender?.bookings?.serviceDate(event.data) : undefined;
  if (date) {
    const rideAt = Math.min(Math.max(Date.parse(date), 0), Date.now() + MAX_RIDE_AHEAD_MS);
    write.booking.neededUntil = rideAt + DAYS_NEEDED_AFTER_RIDE * DAY_MS;
    write.ride = { source, subject, date };
  }
  return { write, stored: first?.stored };
}
