import { type Booking, newestOf, splitOrderingKey } from '../../events/booking.ts';
import { localDate } from '../../events/calendar.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { hasRides, rideDateOf } from '../../intake/sources/registry.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { operatorOf } from '../../routing/holders.ts';
import type { Route } from '../../routing/route.ts';
import { Rules, type SinkPolicy } from '../../routing/rules.ts';
import {
  type RideRecord,
  readProgress,
  readUnrecorded,
  recordAnewFor,
  writeRecords,
} from '../../store/bookings/ride-records.ts';
import { readBookings } from '../../store/bookings/stored-booking.ts';
import { readEvents } from '../../store/events/stored-event.ts';
import type { Store } from '../../store/store.ts';
import { factsOf, isOnlyEndKnown, recordOf } from './ride-record.ts';

/** Above this rate of events, recording waits so that they have the processor. It waits no longer than the maximum. */
const BURST_PER_MS = 0.5;
const MAX_WAIT_MS = 5 * MINUTE_MS;

interface Settings {
  retention: number;
  sources: Readonly<Record<string, { type: string }>>;
  sinks: Readonly<Record<string, SinkPolicy>>;
  routes: Route[];
  operators: Route[];
}

const withDate = (event: WeicheEvent) => ({ event, date: rideDateOf(event.data) });

/**
 * Keeps the report's records in step with the bookings. It follows the log, so accepting an event costs nothing more,
 * and a store that has no records yet gets them from the events that it has. A record is made from the booking as it
 * stands, so it does not matter in which order or how often its events are seen. Any number of processes may record.
 */
export class RideRecorder {
  #rules: { of: Settings; rules: Rules } | undefined;
  #stepping: Promise<void> | undefined;
  #operatorsNotedFor: Settings | undefined;
  /** What `keepUp` saw in its last call, and when it last recorded. */
  #seen = { logged: Number.POSITIVE_INFINITY, at: 0, recordedAt: performance.now() };

  constructor(
    private readonly store: Store,
    private readonly settings: () => Settings,
  ) {}

  /** Records a few more events. */
  step(): Promise<void> {
    this.#stepping ??= this.#step().finally(() => {
      this.#stepping = undefined;
    });
    return this.#stepping;
  }

  /** Resolves once all events that have been acknowledged so far are recorded. */
  async catchUp(signal?: AbortSignal): Promise<void> {
    const { logged } = await readProgress(this.store);
    for (;;) {
      // The log is shorter than it was if the store has been lost meanwhile.
      const progress = await readProgress(this.store);
      if (progress.recorded >= Math.min(logged, progress.logged) || signal?.aborted) return;
      await this.step();
    }
  }

  /** For a worker's maintenance. */
  async keepUp(signal: AbortSignal): Promise<void> {
    await this.#noteOperators();
    const { logged, recorded } = await readProgress(this.store);
    const [before, at] = [this.#seen, performance.now()];
    const isBurst = logged - before.logged > (at - before.at) * BURST_PER_MS;
    const waits = isBurst && at < before.recordedAt + MAX_WAIT_MS;
    this.#seen = { logged, at, recordedAt: waits ? before.recordedAt : at };
    if (!waits && recorded < logged) await this.catchUp(signal);
  }

  /**
   * A booking from before `operators` were written does not name its operator, which only the rules can tell from its
   * sinks. So other operators have the retained bookings recorded anew. That fills gaps, and replaces no name.
   */
  async #noteOperators(): Promise<void> {
    const [settings, rules] = [this.settings(), this.#rulesInForce()];
    if (this.#operatorsNotedFor === settings) return;
    const operators = Object.keys(settings.sources).flatMap((source) => rules.of(source).operators);
    await recordAnewFor(this.store, [...new Set(operators.map(({ name }) => name))]);
    this.#operatorsNotedFor = settings;
  }

  #rulesInForce(): Rules {
    const of = this.settings();
    if (this.#rules?.of !== of) this.#rules = { of, rules: new Rules(of.routes, of.sinks, of.operators) };
    return this.#rules.rules;
  }

  /** For each booking, its newest event that has a service day, or else its newest. Nearly always, these are one. */
  async #datedEvents(bookings: Booking[]): Promise<(ReturnType<typeof withDate> | undefined)[]> {
    const read = async (ids: string[]) =>
      (await readEvents(this.store, ids)).map((stored) => stored && withDate(stored.event));
    const newest = await read(bookings.map((booking) => newestOf(booking)?.id ?? ''));
    return Promise.all(
      bookings.map(async ({ versions }, index) => {
        if (newest[index]?.date || versions.length < 2) return newest[index];
        return (await read(versions.map(({ id }) => id))).findLast((each) => each?.date) ?? newest[index];
      }),
    );
  }

  async #step(): Promise<void> {
    const { store } = this;
    const { sources, retention } = this.settings();
    const step = await readUnrecorded(store);
    if (step.upTo === step.after) return;
    const sourceOf = (key: string) => sources[splitOrderingKey(key).source];
    // A source that has left the configuration may have been a town. Only a town's bookings have a `rideDate`.
    const keys = step.keys.filter((key) => !sourceOf(key) || hasRides(sourceOf(key)));
    const bookings = await readBookings(store, keys);
    const events = await this.#datedEvents(bookings);

    const records = new Map<string, RideRecord>();
    for (const [index, booking] of bookings.entries()) {
      const key = keys[index] as string;
      const { event, date: serviceDate } = events[index] ?? {};
      if (event?.test) continue;
      const old = step.existing.get(key)?.reduce((one, other) => (other.sequence > one.sequence ? other : one));
      // A town's booking that never had a readable service day is listed all the same, on the day that it arrived.
      const date =
        serviceDate ?? (event && !old && sourceOf(key) ? localDate(Date.parse(event.receivedAt)) : undefined);
      const known = isOnlyEndKnown(booking) && old?.date === date ? old : undefined;
      const facts = event && date ? factsOf(event, date, known) : undefined;
      // The stored name comes first: a firm that has taken over another's sinks did not drive that one's rides.
      const operator = booking.operator ?? operatorOf(booking, splitOrderingKey(key).source, this.#rulesInForce());
      const record = recordOf(booking, { facts, operator }, old);
      if (record) records.set(key, record);
    }
    await writeRecords(store, step, records, retention);
  }
}
