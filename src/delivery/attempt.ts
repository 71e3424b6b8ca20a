import type { Payload } from '../events/payload.ts';
import { atLeastRetryAfter, backoffMs } from '../runtime/backoff.ts';
import type { Outcome, Sink } from '../sinks/sink.ts';
import type { Settlement } from '../store/exchange.ts';
import { decodeEvent } from '../store/stored-event.ts';
import { outgoingEvent } from './outgoing.ts';
import type { Item } from './window.ts';

const LONGEST_RETRY_WAIT_MS = 30_000;
const LONGEST_REPLY = 300;

export interface Attempt {
  item: Item;
  outcome: Outcome;
  /** False if it never left Weiche, and so says nothing about the sink. */
  wasSent: boolean;
  /** Whether anything in its batch had personal data. */
  wasPersonal: boolean;
}

function format(sink: Sink, item: Item): unknown {
  const { stored, newer, personal, progress } = item.taken;
  const own = decodeEvent(stored);
  if (!own) throw new Error('the event is missing from the store');
  const payload = personal ? (JSON.parse(personal) as Payload) : undefined;
  const event = outgoingEvent(own.event, item, decodeEvent(newer)?.event, payload);
  return sink.format({ event, key: item.repeat ? `${item.eventId}_${item.repeat}` : item.eventId, progress });
}

/** Formats and sends one batch. It accounts for every item, whatever the sink does. */
export async function attempt(sink: Sink, items: Item[]): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  const wasPersonal = items.some(({ taken }) => taken.personal);
  const formatted: Item[] = [];
  const messages: unknown[] = [];
  for (const item of items) {
    try {
      messages.push(format(sink, item));
      formatted.push(item);
    } catch (error) {
      const outcome: Outcome = { status: 'refused', reason: 'it cannot be formatted', reply: (error as Error).message };
      attempts.push({ item, outcome, wasSent: false, wasPersonal });
    }
  }
  let unanswered: Outcome = { status: 'retry', reason: 'the sink gave no outcome' };
  let outcomes: Outcome[] = [];
  try {
    if (messages.length > 0) outcomes = await sink.send(messages);
  } catch (error) {
    unanswered = {
      status: 'retry',
      reason: `the sink threw ${(error as Error).name}`,
      reply: (error as Error).message,
    };
  }
  return attempts.concat(
    formatted.map((item, index) => ({ item, outcome: outcomes[index] ?? unanswered, wasSent: true, wasPersonal })),
  );
}

const SETTLED_AS = { retry: 'parked', down: 'waiting', refused: 'dead' } as const;

export function settlementOf(sink: string, { item, outcome, wasPersonal }: Attempt): Settlement {
  const { ref, failures, progress } = item.taken;
  if (outcome.status === 'delivered') {
    const isPlain = !outcome.note && !item.repeat;
    return { ref, as: 'delivered', journal: isPlain ? undefined : { kind: 'delivered', sink, note: outcome.note } };
  }
  const { status, reason, retryAfterMs } = outcome;
  // A reply may quote the message, and would then keep personal data past its retention and erasure.
  const reply = wasPersonal ? undefined : outcome.reply?.slice(0, LONGEST_REPLY);
  return {
    ref,
    as: SETTLED_AS[status],
    waitMs: atLeastRetryAfter(backoffMs(failures + 1, LONGEST_RETRY_WAIT_MS), retryAfterMs),
    history: { failures: failures + 1, progress: (outcome.status === 'retry' && outcome.progress) || progress },
    journal: { kind: 'attempt', sink, status, reason, reply },
  };
}
