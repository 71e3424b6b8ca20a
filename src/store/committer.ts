import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../platform/log.ts';
import { NO_BOOKING, readBookings, type StoredBooking } from './bookings/stored-booking.ts';
import { commit, type Write } from './commit.ts';
import { readWholeEvents, type WholeEvents } from './events/stored-event.ts';
import { logFailure, StoreUnavailable } from './redis/failures.ts';
import type { Store } from './store.ts';
import type { StoreIdentity } from './store-identity.ts';

export interface Change {
  /** The booking that the change is decided on. */
  orderingKey?: string;
  /** Saves reading the booking first. If it is known after all, the change is decided again. */
  expectsUnknownBooking?: boolean;
  /** What `decide` gave for this version of the booking. It is tried first, which saves reading and deciding. */
  decided?: { write: Write; version: number };
  /** Earlier events that are to be read for `decide`. */
  eventsNeeded?(booking: StoredBooking): string[];
  /** Pure: it is called again whenever the booking turns out to have changed. Undefined: nothing is to be done. */
  decide(booking: StoredBooking, events: WholeEvents): Write | undefined;
}

export type CommitResult = 'written' | 'duplicate' | 'declined';

interface Pending {
  change: Change;
  mustRead: boolean;
  isAnswered: boolean;
  finish(result: CommitResult | Error): void;
}

const MAX_WRITES = 500;
const MAX_BYTES = 2 * 1024 * 1024;
const RETRY_MS = 100;

function bytesOf({ event, followedBy = [] }: Write): number {
  const own = (event?.stored.length ?? 0) + (event?.personal?.length ?? 0);
  return followedBy.reduce((sum, follower) => sum + bytesOf(follower), own);
}

/** Group commit: changes that arrive while a write is in flight share the next one, and its fsync. */
export class Committer {
  #queue: Pending[] = [];
  #isWriting = false;
  #lastFailure: string | undefined;

  /** `confirm` is told the size of each write, and resolves once that write is durable. */
  constructor(
    readonly store: Store,
    private readonly confirm: (bytes: number) => Promise<void>,
    private readonly log: Logger,
    private readonly identity?: StoreIdentity,
  ) {}

  /** Resolves only when the change is on disk. While the store is away it keeps trying for `timeoutMs`. */
  submit(change: Change, timeoutMs = 5000): Promise<CommitResult> {
    return new Promise((resolve, reject) => {
      const giveUp = () => pending.finish(new StoreUnavailable(this.#lastFailure ?? 'Redis did not answer in time'));
      const timer = setTimeout(giveUp, timeoutMs);
      const pending: Pending = {
        change,
        mustRead: !change.expectsUnknownBooking && !change.decided,
        isAnswered: false,
        finish(result) {
          pending.isAnswered = true;
          clearTimeout(timer);
          if (result instanceof Error) reject(result);
          else resolve(result);
        },
      };
      this.#queue.push(pending);
      if (this.#isWriting) return;
      this.#isWriting = true;
      setImmediate(() => this.#writeAll());
    });
  }

  /** Resolves when all that the store holds now is as durable as an acknowledged event. */
  async barrier(timeoutMs?: number): Promise<void> {
    await this.submit({ decide: () => ({}) }, timeoutMs);
  }

  async #writeAll(): Promise<void> {
    while (this.#queue.length > 0) {
      const batch = this.#queue.splice(0, MAX_WRITES).filter(({ isAnswered }) => !isAnswered);
      try {
        await this.#write(batch);
        this.#lastFailure = undefined;
      } catch (error) {
        this.#lastFailure = (error as Error).message;
        logFailure(this.log, 'a write to the store failed; trying again', error);
        await sleep(RETRY_MS);
      }
      const again = batch.filter(({ isAnswered }) => !isAnswered);
      for (const pending of again) pending.mustRead = true;
      this.#queue.unshift(...again);
    }
    this.#isWriting = false;
  }

  async #write(batch: Pending[]): Promise<void> {
    const expected = await this.identity?.expected();
    const orderingKeys = [...new Set(batch.flatMap(({ change, mustRead }) => (mustRead && change.orderingKey) || []))];
    const read = await readBookings(this.store, orderingKeys);
    const bookings = new Map(orderingKeys.map((orderingKey, index) => [orderingKey, read[index]]));
    const needs = ({ change: { orderingKey, eventsNeeded, decided }, mustRead }: Pending) => {
      const booking = orderingKey === undefined || (decided && !mustRead) ? undefined : bookings.get(orderingKey);
      return (booking && eventsNeeded?.(booking)) ?? [];
    };
    const events = await readWholeEvents(this.store, [...new Set(batch.flatMap(needs))]);

    // A change that needs an event of this very batch waits for the next, and so do its booking's later changes.
    const deferred = new Set<string | undefined>();
    const decided: [Pending, Write][] = [];
    let bytes = 0;
    for (const pending of batch) {
      if (bytes > MAX_BYTES) break;
      if (needs(pending).some((id) => !events.has(id))) deferred.add(pending.change.orderingKey);
      if (deferred.has(pending.change.orderingKey)) continue;
      const write = this.#decide(pending, bookings, events);
      if (!write) continue;
      decided.push([pending, write]);
      bytes += bytesOf(write);
    }
    if (decided.length === 0) return;

    const committed = await commit(
      this.store,
      decided.map(([, write]) => write),
      expected,
    );
    // The batch is decided again once the loss has been recorded.
    if (!committed) return this.identity?.check();
    await this.confirm(bytes);
    if (committed.checkpoint) this.identity?.noteDurable(committed.checkpoint);
    committed.results.forEach((result, index) => {
      if (result !== 'conflict') decided[index]?.[0].finish(result);
    });
  }

  /** `bookings` is brought up to date, so that the next change of the same booking builds on this one. */
  #decide(pending: Pending, bookings: Map<string, StoredBooking | undefined>, events: WholeEvents): Write | undefined {
    const { orderingKey } = pending.change;
    const booking = (orderingKey && bookings.get(orderingKey)) || NO_BOOKING;
    const decided = pending.mustRead ? undefined : pending.change.decided;
    try {
      const write = decided?.write ?? pending.change.decide(booking, events);
      if (!write) pending.finish('declined');
      if (!write || !orderingKey) return write;
      write.guard = { orderingKey, version: (decided ?? booking).version };
      if (write.booking) bookings.set(orderingKey, write.booking);
      return write;
    } catch (error) {
      pending.finish(error as Error);
      return undefined;
    }
  }
}
