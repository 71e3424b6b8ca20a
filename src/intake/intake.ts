import { type Attention, type Booking, type Doubts, newestOf, orderingKeyOf } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import { originalOf } from '../events/ordering.ts';
import type { Payload } from '../events/payload.ts';
import { inEnglish } from '../events/wording/reasons.ts';
import { Digest, type Logger } from '../platform/log.ts';
import type { KnownEvent, PlanContext } from '../routing/handover.ts';
import { eventsNeeded, factsNeeded, plan, type Withholding } from '../routing/plan.ts';
import { planRevision, type Revision, type RevisionPlan } from '../routing/plan-revision.ts';
import type { Rules } from '../routing/rules.ts';
import type { StoredBooking } from '../store/bookings/stored-booking.ts';
import type { Write } from '../store/commit.ts';
import type { Change, CommitResult, Committer } from '../store/committer.ts';
import type { StoredEvent, WholeEvents } from '../store/events/stored-event.ts';
import { isUnrouted } from '../store/events/tags.ts';
import { counter } from '../store/monitoring/counters.ts';
import type { Claim } from '../store/previews.ts';
import { type Arrival, buildEvent, type RideLookUp } from './arrival.ts';
import { writeOf } from './planned-write.ts';
import { type SourceSettings, senderOf } from './sources/registry.ts';
import type { Sender } from './sources/sender.ts';

/** A creation that was signed this soon after it occurred is the sender's first attempt. */
const FIRST_ATTEMPT_MS = 5000;
const REVISION_TIMEOUT_MS = 30_000;

export interface IntakeDependencies {
  sources: Readonly<Record<string, SourceSettings>>;
  rules: Rules;
  lookUpRide: RideLookUp;
  committer: Committer;
  log: Logger;
}

export interface AcceptOptions {
  patienceMs?: number;
  /** In place of the configuration's. */
  rules?: Rules;
  withholding?: Withholding;
  /** The event is declined unless its booking is still at this version. */
  ifVersion?: number;
  /** Set on the booking together with the event. */
  doubts?: Doubts;
  /** The event is an administrator's decision, which its timeline says. */
  isByHand?: true;
}

export interface ReviseOptions {
  /** The attention lists that the booking is on, if the caller has read them. They are mended where they are wrong. */
  listed?: Attention[];
  /** The booking and its `factsOfOpen`, if the caller has just read them. No webhook then waits for the planning. */
  read?: { booking: StoredBooking; events: WholeEvents };
  /** Nothing is done unless this holds for the booking as it is stored. */
  onlyIf?(booking: StoredBooking): boolean;
  /** For a confirmed preview: the item that this plan carries out. Without one, nothing is done. */
  claimFor?(plan: RevisionPlan): Claim | undefined;
}

/** The one way in: webhooks, reconciled differences, handovers and Weiche's own events are all planned and stored here. */
export class Intake {
  readonly #stored: Digest<StoredEvent>;

  constructor(private readonly deps: IntakeDependencies) {
    this.#stored = new Digest(1000, (stored, count) => logStored(deps.log, stored, count));
  }

  /** Resolves once the event and its deliveries are on disk; rejects with `StoreUnavailable` otherwise. */
  async accept(arrival: Arrival, options: AcceptOptions = {}): Promise<CommitResult> {
    const { source, subject, signedAt } = arrival;
    const { rules = this.deps.rules, withholding, doubts } = options;
    const event = buildEvent(arrival, this.deps.lookUpRide);
    const bookingKey = subject === undefined ? undefined : orderingKeyOf(source, subject);
    const orderingKey = bookingKey ?? (arrival.topic ? `${source}/${arrival.topic}` : event.id);
    const sender = this.#senderOf(source);
    const duplicateCounters =
      arrival.origin === 'webhook' ? [counter('webhook', source), counter('duplicate', source)] : [];
    const arrived = { data: event.data, text: arrival.dataText };
    let stored: StoredEvent | undefined;

    const decide = (booking: StoredBooking, events: WholeEvents): Write | undefined => {
      if (options.ifVersion !== undefined && booking.version !== options.ifVersion) return undefined;
      const duplicateOf = originalOf(event, booking);
      if (duplicateOf) return { duplicateOf, duplicateCounters };
      const context = Object.assign(planContext(sender, rules, events), { withholding, signedAt });
      const before = doubts ? { ...booking, doubts: { ...booking.doubts, ...doubts } } : booking;
      const planned = plan(event, before, context);
      if (options.isByHand && planned.events[0]) planned.events[0].record.isByHand = true;
      const result = writeOf(planned, booking, subject, { source, orderingKey, sender, rules, arrived });
      stored = result.stored;
      result.write.duplicateCounters = duplicateCounters;
      return result.write;
    };

    const result = await this.deps.committer.submit(
      {
        orderingKey: bookingKey,
        expectsUnknownBooking: isFirstAttemptAtCreation(event, signedAt),
        eventsNeeded: (booking) => eventsNeeded(event, booking, rules),
        decide,
      },
      options.patienceMs,
    );
    if (result === 'written' && stored) this.#stored.note(`${source} ${logMessageFor(stored)}`, stored);
    return result;
  }

  /**
   * Brings an open booking in line with the timetable, the rules or an administrator's decision, and stores the events
   * that follow from that. `revision` may depend on the booking. Undefined if nothing had to change.
   */
  async revise(
    source: string,
    subject: string,
    revision: Revision | ((booking: Booking) => Revision),
    { listed, read, onlyIf, claimFor }: ReviseOptions = {},
  ): Promise<RevisionPlan | undefined> {
    const { rules, committer } = this.deps;
    const context = { source, orderingKey: orderingKeyOf(source, subject), sender: this.#senderOf(source), rules };
    let planned: RevisionPlan | undefined;
    const decide = (booking: StoredBooking, events: WholeEvents): Write | undefined => {
      if (onlyIf?.(booking) === false) return undefined;
      planned = this.preview(source, booking, events, typeof revision === 'function' ? revision(booking) : revision);
      const claim = planned && claimFor?.(planned);
      if (claimFor && !claim) return undefined;
      const newest = events.get(newestOf(booking)?.id ?? '')?.event;
      const own = booking.attention ?? [];
      const isListedRight = !listed || (listed.length === own.length && own.every((each) => listed.includes(each)));
      if (!planned && isListedRight) return undefined;
      const { write } = writeOf(
        planned ?? { events: [], booking, facts: newest },
        booking,
        subject,
        context,
        listed && [...listed, ...own],
      );
      return planned ? { ...write, claim } : { attention: write.attention };
    };
    const change: Change = { orderingKey: context.orderingKey, eventsNeeded: factsOfOpen, decide };
    if (read) {
      const write = decide(read.booking, read.events);
      if (!write) return undefined;
      change.decided = { write, version: read.booking.version };
    }
    return (await committer.submit(change, REVISION_TIMEOUT_MS)) === 'written' ? planned : undefined;
  }

  /** What `revise` would do. `events` are those that `factsOfOpen` names. */
  preview(source: string, booking: Booking, events: WholeEvents, revision: Revision): RevisionPlan | undefined {
    const { rules, lookUpRide } = this.deps;
    const context = planContext(this.#senderOf(source), rules, events);
    const lookUp = (data: unknown) => lookUpRide(source, data);
    return planRevision(booking, source, revision, Object.assign(context, { lookUpRide: lookUp }));
  }

  #senderOf(source: string): Sender | undefined {
    const settings = this.deps.sources[source];
    return settings && senderOf(settings);
  }
}

export function factsOfOpen(booking: Booking): string[] {
  return newestOf(booking)?.state === 'open' ? factsNeeded(booking) : [];
}

/** Only such an event is sure not to have reached a sink before a restore, so only it is planned without a read. */
function isFirstAttemptAtCreation({ type, occurredAt }: WeicheEvent, signedAt: number | undefined): boolean {
  return type === 'booking.created' && signedAt !== undefined && signedAt - Date.parse(occurredAt) < FIRST_ATTEMPT_MS;
}

export function planContext(sender: Sender | undefined, rules: Rules, events?: WholeEvents): PlanContext {
  return {
    rules,
    now: Date.now(),
    known(id): KnownEvent | undefined {
      const whole = id === undefined ? undefined : events?.get(id);
      return whole && { event: whole.event, lacksPersonalData: sender?.withoutPersonalData && !whole.hasPersonalData };
    },
    asWithdrawn(payload: Payload): Payload {
      const impersonal = sender?.withoutPersonalData?.(payload) ?? payload;
      return { ...impersonal, data: sender?.bookings?.asCanceled(impersonal.data) ?? impersonal.data };
    },
  };
}

function logMessageFor(stored: StoredEvent): string {
  if (stored.failed) return 'event stored, but a condition could not be evaluated';
  return isUnrouted(stored) ? 'event stored; no route takes it' : 'event stored';
}

function logStored(log: Logger, stored: StoredEvent, count: number): void {
  const { id, source, type, subject, operator } = stored.event;
  const { sinks, skipped } = stored;
  const failed =
    stored.failed &&
    Object.fromEntries(Object.entries(stored.failed).map(([route, reason]) => [route, inEnglish(reason)]));
  const fields = { source, type, subject, event: id, operator, sinks, skipped, failed };
  log[failed ? 'warn' : 'info']({ ...fields, count: count > 1 ? count : undefined }, logMessageFor(stored));
}
