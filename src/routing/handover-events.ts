// The events that Weiche makes about a booking: withdrawals, new orders, and changes that no sender reported.

import { type EventVersion, lastKnownTime, newestOf, typeBit } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import { eventId } from '../events/event-id.ts';
import { nextSequence, sequenceAfter } from '../events/ordering.ts';
import { payloadIn, withPayload } from '../events/payload.ts';
import type { Cause } from '../events/planned-delivery.ts';
import { isoTime } from '../platform/format.ts';
import type { Handover, KnownEvent, PlannedEvent, Withdrawal } from './handover.ts';

/** Why events are made. */
export interface Occasion {
  cause: Cause;
  /** The booking's present data and ride. */
  facts: KnownEvent;
  /** The webhook that has brought them, if it has just arrived. */
  webhook?: WeicheEvent;
  /** After a restore or a lost store: any operator may have the booking, and its own may not. */
  isUnclear?: boolean;
  /** The facts are from a backup, and the sender may have canceled the booking since. */
  mayHaveEnded?: boolean;
}

/** An event with the data of `facts`, and as yet without deliveries. It becomes the booking's newest if it is open. */
export function makeEvent(
  { draft, context }: Handover,
  { cause, facts, webhook, mayHaveEnded }: Occasion,
  fields: Partial<WeicheEvent> & Pick<WeicheEvent, 'type'>,
): { planned: PlannedEvent; version: EventVersion } {
  draft.lastStamp = (lastKnownTime(draft) ?? 0) + 1;
  const event = { ...facts.event };
  event.changed = undefined;
  event.previous = undefined;
  event.recovered = undefined;
  event.operator = draft.operator;
  event.state = 'open';
  event.occurredAt = isoTime(draft.lastStamp);
  event.receivedAt = isoTime(context.now);
  event.origin = 'reconciliation';
  Object.assign(event, fields);
  // A webhook that is retried into a restored store stays below what consumers were told in the time that was lost.
  // What follows from it must do so too, or it would bring back a canceled ride, or take a ride from its only holder.
  // The same holds for restored facts that nothing has confirmed.
  const sequence = webhook || mayHaveEnded ? sequenceAfter(draft) : nextSequence(draft, event);
  event.sequence = sequence;
  event.id = eventId(event.source, ['made', facts.event.id, event.type, sequence]);
  const order = newestOf(draft)?.order ?? 0;
  const version: EventVersion = { id: event.id, type: event.type, order, sequence, state: event.state ?? 'open' };
  if (version.state === 'open') draft.revision = version;
  const { lacksPersonalData } = facts;
  const planned = { event, lacksPersonalData, copyOf: facts.event.id, record: { madeFor: cause }, deliveries: [] };
  return { planned, version };
}

function makeFor(sinks: string[], ...[handover, occasion, fields]: Parameters<typeof makeEvent>): PlannedEvent {
  const { planned, version } = makeEvent(handover, occasion, fields);
  for (const sink of sinks) {
    planned.deliveries.push({ sink, eventId: version.id });
    handover.draft.sinks.set(sink, version);
  }
  return planned;
}

/** The split's sinks that do not hold the booking as far as the store knows, and are not told otherwise. */
function possibleHolders({ draft, rules, sinks, withdrawals }: Handover): Withdrawal[] {
  const told = new Set([...draft.holders.keys(), ...sinks, ...withdrawals.map(({ sink }) => sink)]);
  const found = new Map<string, Withdrawal>();
  for (const operator of rules.operators) {
    if (!(rules.followedTypes(operator) & typeBit('booking.canceled'))) continue;
    for (const sink of operator.to) {
      if (!told.has(sink) && !found.has(sink)) found.set(sink, { sink, operator: operator.name });
    }
  }
  return [...found.values()];
}

/** Each sink gets the data that it last had. Those that had the same for the same operator share one event. */
function withdrawalEvents(handover: Handover, occasion: Occasion): PlannedEvent[] {
  const { context } = handover;
  const withdrawals = [...handover.withdrawals, ...(occasion.isUnclear ? possibleHolders(handover) : [])];
  const groups = new Map<string, { had: WeicheEvent; operator?: string; sinks: string[] }>();
  for (const { sink, operator, lastSent } of withdrawals) {
    const had = (context.known(lastSent?.dataFrom ?? lastSent?.id) ?? occasion.facts).event;
    const key = `${had.id} ${operator}`;
    groups.set(key, { had, operator, sinks: [...(groups.get(key)?.sinks ?? []), sink] });
  }
  return [...groups.values()].map(({ had, operator, sinks }) => {
    const facts = { event: withPayload(had, context.asWithdrawn(payloadIn(had))), lacksPersonalData: true };
    const fields = { type: 'booking.canceled', state: 'canceled', withdrawn: true, operator } as const;
    return makeFor(sinks, handover, { ...occasion, facts }, fields);
  });
}

/** A ride that is taken over arrives as a new order. */
function creationEvents(handover: Handover, occasion: Occasion, told: string[]): PlannedEvent[] {
  const { holders } = handover.draft;
  const lacking = occasion.isUnclear ? handover.sinks : (handover.move?.joining ?? []);
  const sinks = lacking.filter((sink) => !told.includes(sink) && handover.takesCreation(sink));
  if (sinks.length === 0) return [];
  for (const sink of sinks) {
    const holder = holders.get(sink);
    if (holder) holders.set(sink, { ...holder, hasCreation: true });
  }
  return [makeFor(sinks, handover, occasion, { type: 'booking.created', recovered: occasion.isUnclear || undefined })];
}

/** What follows `change`, the event with the new facts if there is one: first the withdrawals, then the new order. */
export function handoverEvents(handover: Handover, occasion: Occasion, change?: PlannedEvent): PlannedEvent[] {
  if (!handover.move && !occasion.isUnclear) return [];
  const { draft } = handover;
  const { isUnclear, webhook } = occasion;
  // Consumers may have something newer than a webhook from before the recovery, so that one settles nothing.
  const mayBeOutdated = webhook && Date.parse(webhook.occurredAt) <= (draft.storeRecoveredAt ?? 0);
  if (isUnclear && !mayBeOutdated && !occasion.mayHaveEnded) draft.recovery = 'withdrawn';
  const told = change?.deliveries.map(({ sink }) => sink) ?? [];
  return [...withdrawalEvents(handover, occasion), ...creationEvents(handover, occasion, told)];
}
