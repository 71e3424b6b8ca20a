import type { Attention } from '../events/booking.ts';
import type { DeadlineUpdate } from './bookings/deadlines.ts';
import { encodeBooking, type StoredBooking } from './bookings/stored-booking.ts';
import type { Checkpoint } from './checkpoint.ts';
import { type CommitReply, commitScript, type Labels, type ScriptDelivery, type ScriptWrite } from './commit-script.ts';
import type { JournalEntry } from './events/delivery-status.ts';
import { type DeliveryRef, encodeRef } from './outbox/delivery-ref.ts';
import type { Claim } from './previews.ts';
import type { Store } from './store.ts';

/** All of it happens, or none. */
export interface Write {
  /** The booking as it is to be. */
  booking?: StoredBooking;
  /** Where to list the booking among its source's rides. */
  ride?: { source: string; subject: string; date: string };
  /** The lists in attention.ts to put it on, until that time, and to take it off. */
  attention?: { source: string; subject: string; add: Attention[]; remove: Attention[]; until: number };
  deadlines?: DeadlineUpdate;
  /** An entry for the journal of an event that was stored earlier. */
  note?: { eventId: string; entry: JournalEntry };
  /**
   * Stored unless its id is known; then nothing else happens either. Both texts are JSON. Personal data that is a copy
   * of the event `copyOf`'s expires with that, and is not stored if that has been erased meanwhile.
   */
  event?: { id: string; stored: string; personal?: string; copyOf?: string; tags: string[] };
  /** More events of the same booking, with their deliveries and counters. */
  followedBy?: Write[];
  /** The write is nothing but a repeat of this event. */
  duplicateOf?: string;
  /** `journal` is for the delivery of an event that was stored earlier. */
  deliveries?: { sink: string; ref: DeliveryRef; journal?: JournalEntry }[];
  /** A waiting or dead delivery that this write takes away. If it is gone already, the write is a duplicate. */
  dequeue?: { sink: string; ref: string; journal?: JournalEntry };
  /** The item of a preview that this write carries out. If that is taken already, the write is a duplicate. */
  claim?: Claim;
  counters?: string[];
  duplicateCounters?: string[];
  /** The write applies only if the booking still has the version that it was decided on. */
  guard?: { orderingKey: string; version: number };
}

export type WriteResult = 'written' | 'duplicate' | 'conflict';

function encodeDelivery(sink: string, ref: string, journal: JournalEntry | undefined): ScriptDelivery {
  return { sink, ref, journal: journal && JSON.stringify(journal) };
}

/** The script's arguments. Lua is slow beside Node, so as much as possible is prepared here. */
class Batch {
  readonly labels: Labels[] = [];
  readonly writes: ScriptWrite[] = [];
  readonly texts: string[] = [];
  readonly #labelNumbers = new Map<string, number>();

  /** `after` is the write that this one follows. */
  add(write: Write, after?: Write): void {
    const { event, guard, booking, ride, dequeue, duplicateOf } = write;
    const deliveries: ScriptWrite['deliveries'] = [];
    let ofEarlierEvents: ScriptDelivery[] | undefined;
    for (const { sink, ref, journal } of write.deliveries ?? []) {
      if (ref.eventId === event?.id && !ref.dataFrom) deliveries.push({ sink, ref: encodeRef(ref) });
      else ofEarlierEvents = [...(ofEarlierEvents ?? []), encodeDelivery(sink, encodeRef(ref), journal)];
    }
    this.writes.push({
      labels: this.#labelsOf(write),
      id: event?.id,
      event: event && this.#argument(event.stored),
      personal: event?.personal ? this.#argument(event.personal) : undefined,
      copyOf: event?.personal ? event.copyOf : undefined,
      duplicateOf,
      isFollower: after && true,
      orderingKey: (after ?? write).guard?.orderingKey,
      version: guard?.version,
      booking: booking && this.#argument(encodeBooking(booking)),
      rideSource: ride?.source,
      rideDate: ride?.date.replaceAll('-', ''),
      rideSubject: ride?.subject,
      attention: write.attention,
      deadlines: write.deadlines,
      note: write.note && { id: write.note.eventId, entry: JSON.stringify(write.note.entry) },
      claim: write.claim,
      deliveries,
      ofEarlierEvents,
      dequeue: dequeue && encodeDelivery(dequeue.sink, dequeue.ref, dequeue.journal),
    });
    if (write.followedBy) for (const follower of write.followedBy) this.add(follower, write);
  }

  /** The text's index in ARGV, where the input comes first. */
  #argument(text: string): number {
    return this.texts.push(text) + 1;
  }

  #labelsOf({ event, counters = [], duplicateCounters = [] }: Write): number {
    const tags = event?.tags ?? [];
    const key = `${tags.join('\n')}\t${counters.join('\n')}\t${duplicateCounters.join('\n')}`;
    const number = this.#labelNumbers.get(key) ?? this.labels.push({ tags, counters, duplicateCounters });
    this.#labelNumbers.set(key, number);
    return number;
  }
}

/**
 * The one way in: dedupes, stores, updates bookings and fills outboxes for a whole batch in one atomic step.
 * Undefined, with nothing written, if the store is not the expected one.
 */
export async function commit(
  store: Store,
  all: Write[],
  expected?: { storeId?: string; checkpoint?: Checkpoint },
): Promise<{ results: WriteResult[]; checkpoint?: Checkpoint } | undefined> {
  const batch = new Batch();
  for (const write of all) batch.add(write);
  const { labels, writes, texts } = batch;
  const input = { labels, writes, ...expected };
  const { results, checkpoint } = await store.runForRecord<CommitReply>(commitScript, input, texts);
  return results === undefined ? undefined : { results: results.split(' ') as WriteResult[], checkpoint };
}
