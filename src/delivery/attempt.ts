import type { WeicheEvent } from '../events/event.ts';
import { type Payload, payloadIn, withPayload } from '../events/payload.ts';
import type { PlannedDelivery } from '../events/planned-delivery.ts';
import { coded } from '../events/wording/reasons.ts';
import { isJsonObject } from '../platform/json.ts';
import { decodeEvent, decodePayload } from '../store/events/stored-event.ts';
import type { Delivery, Failure, Outcome, Sink } from './sinks/sink.ts';
import type { WaitForTurn } from './trip-order.ts';
import type { Item } from './window.ts';

/** A deep merge in which `over` wins. */
function overlay(under: unknown, over: unknown): unknown {
  if (!isJsonObject(under) || !isJsonObject(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, overlay(under[key], value)])),
  };
}

/**
 * The event as one sink gets it. `newer` is the event that the delivery's `dataFrom` names.
 * `personal` is the payload with personal data, given only for a sink that asks for it.
 */
function outgoingEvent(
  stored: WeicheEvent,
  delivery: Omit<PlannedDelivery, 'sink'>,
  newer?: WeicheEvent,
  personal?: Payload,
): WeicheEvent {
  // If the newer event's personal data is not stored, `personal` is the older event's, so the newer fields go on top.
  const payload = newer ? (overlay(personal, payloadIn(newer)) as Payload) : personal;
  let event = payload ? withPayload(stored, payload) : stored;
  if (newer)
    event = { ...event, state: newer.state, sequence: newer.sequence, ride: newer.ride, operator: newer.operator };
  if (delivery.operator) event = { ...event, operator: delivery.operator };
  if (delivery.asCreated) event = { ...event, type: 'booking.created', changed: undefined, previous: undefined };
  const { overtaken, followed, replay } = delivery;
  return overtaken || followed || replay ? { ...event, overtaken, followed, replay } : event;
}

/** One try at one delivery. retry-policy.ts decides what follows from it. */
export interface Attempt {
  item: Item;
  outcome: Outcome;
  /** False if it never left Weiche, and so says nothing about the sink. */
  wasSent: boolean;
  /** Whether anything in its batch had personal data. */
  hadPersonalData: boolean;
}

/** Whether the sink would get personal data with this event, if that were stored. */
export type ExpectsPersonalData = (event: WeicheEvent) => boolean;

function deliveryOf(sink: Sink, item: Item, expectsPersonalData?: ExpectsPersonalData): Delivery {
  const { stored, newer, personal, progress } = item.fetched;
  const dataAsText = sink.passesDataOn === true && !newer;
  const own = decodeEvent(stored, dataAsText);
  if (!own) throw new Error('the event is missing from the store');
  const payload = personal && !item.impersonal ? decodePayload(personal, dataAsText) : undefined;
  const event = outgoingEvent(own.event, item, decodeEvent(newer)?.event, payload);
  if (!payload && expectsPersonalData?.(event)) event.personalDataMissing = true;
  // No route leads to such a sink, but a delivery may have been queued before a reload, or moved here.
  else if (!payload && event.generic) throw new Error('its body is personal data, which this sink does not get');
  return { event, key: item.repeat ? `${item.eventId}_${item.repeat}` : item.eventId, progress };
}

type Unsent = Failure & { status: 'refused' | 'retry' };
const CANNOT_FORMAT: Unsent = { status: 'refused', reason: coded('unformattable') };
const CANNOT_LOOK_UP: Unsent = { ...CANNOT_FORMAT, status: 'retry' };

/** Formats and sends one batch. Every item gets an outcome, even if the sink throws or leaves one out. */
export async function attemptBatch(
  sink: Sink,
  items: Item[],
  signal: AbortSignal,
  waitForTurn: WaitForTurn,
  expectsPersonalData?: ExpectsPersonalData,
): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  const hadPersonalData = items.some(({ fetched }) => fetched.personal);
  const formatted: Item[] = [];
  const messages: unknown[] = [];
  for (const item of items) {
    let failure = CANNOT_FORMAT;
    try {
      const delivery = deliveryOf(sink, item, expectsPersonalData);
      if (sink.lookUp) {
        failure = CANNOT_LOOK_UP;
        await waitForTurn(delivery.event);
        delivery.circumstances = await sink.lookUp(delivery.event);
        failure = CANNOT_FORMAT;
      }
      messages.push(sink.format(delivery));
      formatted.push(item);
    } catch (error) {
      attempts.push({
        item,
        outcome: { ...failure, reply: (error as Error).message },
        wasSent: false,
        hadPersonalData,
      });
    }
  }
  let unanswered: Outcome = { status: 'retry', reason: coded('no_outcome') };
  let outcomes: Outcome[] = [];
  try {
    if (messages.length > 0) outcomes = await sink.send(messages, signal);
  } catch (error) {
    unanswered = {
      status: 'retry',
      reason: coded('sink_threw', { name: (error as Error).name }),
      reply: (error as Error).message,
    };
  }
  return attempts.concat(
    formatted.map((item, index) => ({ item, outcome: outcomes[index] ?? unanswered, wasSent: true, hadPersonalData })),
  );
}
