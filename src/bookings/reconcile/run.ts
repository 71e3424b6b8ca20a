import { newestOf } from '../../events/booking.ts';
import { localDate } from '../../events/calendar.ts';
import { TEST_PREFIX } from '../../events/event-types.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { counted } from '../../events/wording/values.ts';
import { type ApiDependencies, apiFor } from '../../intake/api-for.ts';
import type { Intake } from '../../intake/intake.ts';
import type { BookingsPage } from '../../intake/sources/rufbusle/api-client.ts';
import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { UserError } from '../../platform/errors.ts';
import { type CodedReason, reasonOfError } from '../../platform/reason.ts';
import type { Withholding } from '../../routing/plan.ts';
import type { Rules } from '../../routing/rules.ts';
import { addUnlisted, bookingsBetween } from '../../store/bookings/rides.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { RideLookUps } from '../../timetable/rides/look-ups.ts';
import { type KnownBooking, readKnown } from '../known-bookings.ts';
import type { RideLists } from '../ride-lists/ride-lists.ts';
import {
  arrivalOf,
  type ComparableBooking,
  changedBetween,
  compare,
  doubtsEndedBy,
  type MissedEvent,
} from './compare.ts';
import type { Installation } from './first-run.ts';
import { creationOrderOfListed, isComing, isOpen, searchBeyondWindow, setApiDoubt, shouldBeListed } from './missing.ts';
import { addId, MAPPING_ADVICE, MAX_IDS_SHOWN, noIds, type RunReport } from './run-report.ts';
import { maxLagOf, type SourceState, type Unconfirmed } from './state.ts';
import { CLOCK_MARGIN_MS, isPast, type WithholdingFacts, withholdingReason } from './withholding.ts';

/** Above the 80% at which shedding keeps the store, and below the 90% at which intake stops. */
const MAX_MEMORY_SHARE = 0.85;

/** A run can find its bookings again later, so it leaves the store's last room to the webhooks. */
async function requireRoom(redis: RedisAccess): Promise<void> {
  const { usedBytes, limitBytes } = await redis.memory();
  if (!limitBytes || usedBytes <= limitBytes * MAX_MEMORY_SHARE) return;
  throw new ReasonError(coded('no_room_to_reconcile'));
}

const PAGES_AT_ONCE = 4;
const PROGRESS_EVERY_MS = 500;
const COMMIT_TIMEOUT_MS = 15_000;
const RECHECK_POSTPONED_MS = 3000;
const MAX_CAUSES = 10;
/** Fewer unusable items than this may be chance, rather than a sign that the field mapping is wrong. */
const MIN_UNUSABLE_TO_FAIL = 10;

export interface RunDependencies extends ApiDependencies {
  settings: ApiDependencies['settings'] & Installation;
  rules: Rules;
  intake: Intake;
  redis: RedisAccess;
  rides: RideLookUps;
  lists: RideLists;
}

export interface RunOptions extends Pick<RunReport, 'source' | 'window' | 'from' | 'until' | 'trigger' | 'startedAt'> {
  settings: ReconcileSettings;
  state: SourceState;
  lastWebhookAt?: number;
  /** When the store was last restored or lost. */
  recoveredAt?: number;
  signal?: AbortSignal;
  /** Throws if the run may no longer write. */
  confirmLease?(): Promise<void>;
  onProgress?(progress: string): unknown;
}

/** Each page's note is the time of its request. */
type Listing = (from: string, until: string) => AsyncIterable<BookingsPage<number>>;

interface FoundDifference {
  missed: MissedEvent;
  known: KnownBooking;
  listed: ComparableBooking;
  withheld?: Withholding['reason'];
}

/** Unlike `Promise.all`, it leaves nothing running behind a failure. */
async function allOrFirstError(work: Promise<void>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work)) if (outcome.status === 'rejected') throw outcome.reason;
}

/** One pass over a window of the API's bookings. It writes events, but leaves the source's state to its caller. */
export class Run {
  readonly report: RunReport;
  readonly doubts: Map<string, Unconfirmed>;
  /** The bookings for which a webhook should have come. */
  readonly unannounced = noIds();
  readonly absent: string[] = [];
  /** The open bookings that the API listed in a way that cannot be compared. */
  readonly unreadable: string[] = [];
  /** All that the API listed. */
  readonly seen = new Set<string>();
  /** When the bookings that this run left undecided should be compared again. */
  recheckAt: number | undefined;
  listedUpTo: number;
  readonly #unusable = new Set<string>();
  #hasSeenCanceledField = false;
  readonly #withholdingFacts: WithholdingFacts;
  readonly #withholdings: Record<Withholding['reason'], Withholding>;

  constructor(
    private readonly dependencies: RunDependencies,
    private readonly options: RunOptions,
  ) {
    const { source, window, from, until, trigger, startedAt, state } = options;
    this.report = {
      ...{ source, window, from, until, trigger, firstRun: !state.covered, startedAt, finishedAt: startedAt },
      ...{ bookings: 0, found: {}, recorded: 0, differences: [], causes: [], outsideWindow: 0 },
      ...{ unconfirmed: noIds(), postponed: noIds(), absent: noIds(), unknownStatus: noIds(), malformed: noIds() },
    };
    this.doubts = new Map(state.doubts);
    this.listedUpTo = state.listedUpTo ?? 0;
    this.#withholdingFacts = {
      ...state,
      today: localDate(startedAt),
      now: startedAt,
      lookUpRide: (data) => dependencies.rides.lookUp(source, data),
    };
    const { mailSinks } = dependencies.lists;
    this.#withholdings = {
      recorded: { reason: 'recorded', from: () => true },
      listed: { reason: 'listed', from: (sink) => mailSinks.includes(sink) },
    };
  }

  /** Returns the error that ended the run early, if any. */
  async perform(): Promise<Error | undefined> {
    const start = performance.now();
    const error = await this.#compareAll().catch((thrown: Error) => thrown);
    this.report.finishedAt += Math.round(performance.now() - start);
    if (error) Object.assign(this.report, { error: error.message, codedError: reasonOfError(error) });
    const isExpected = error instanceof UserError || this.options.signal?.aborted;
    if (error && !isExpected) logFailure(this.dependencies.log, 'reconciliation met an unexpected error', error);
    return error;
  }

  async #compareAll(): Promise<undefined> {
    const { source, from, until, signal } = this.options;
    const api = apiFor(source, this.dependencies);
    if (!api) throw new UserError(`The source "${source}" has no api.`);
    const list: Listing = (...days) =>
      api.bookings(...days, { signal, beforeRequest: () => this.dependencies.store.now() });
    await this.#comparePages(list(from, until));
    const { bookings, malformed, unknownStatus, codedCauses: causes = [] } = this.report;
    // If these counted as a success, nobody would notice what is not compared, and the first run would be over.
    if (malformed.count + unknownStatus.count >= Math.max(MIN_UNUSABLE_TO_FAIL, bookings + 1))
      throw new ApiError('UNREADABLE', coded('most_unreadable', { causes, advice: MAPPING_ADVICE }), false);
    await this.#findAbsent(list);
    if (bookings > 0 && !this.#hasSeenCanceledField)
      throw new ApiError('UNREADABLE', coded('no_canceled_field'), false);
  }

  /** Pages share no booking, so the next is read while earlier ones are still being stored. */
  async #comparePages(pages: AsyncIterable<BookingsPage<number>>): Promise<void> {
    const { source, onProgress } = this.options;
    const storing: Promise<void>[] = [];
    let reportedAt = Number.NEGATIVE_INFINITY;
    try {
      for await (const page of pages) {
        const stored = this.#comparePage(page);
        // Its failure is thrown where it is awaited below. Until then it must not count as unhandled.
        stored.catch(() => {});
        if (storing.push(stored) >= PAGES_AT_ONCE) await storing.shift();
        if (performance.now() - reportedAt < PROGRESS_EVERY_MS) continue;
        reportedAt = performance.now();
        await onProgress?.(`${source}: ${counted(this.seen.size, 'bookings', 'en')} read`);
      }
    } finally {
      await allOrFirstError(storing);
    }
  }

  async #comparePage(page: BookingsPage<number>): Promise<void> {
    const items = this.#usableItems(page);
    const known = await readKnown(
      this.dependencies.store,
      this.options.source,
      items.map(({ id }) => id),
    );
    const readAt = await this.dependencies.store.now();
    const differences: FoundDifference[] = [];
    const listedAgain: KnownBooking[] = [];
    for (const [index, listed] of items.entries()) {
      const own = known[index] as KnownBooking;
      this.listedUpTo = Math.max(this.listedUpTo, creationOrderOfListed(own, listed, readAt));
      const difference = this.#differenceOf(own, listed, page.note, readAt);
      if (difference) differences.push(difference);
      else if (own.booking.doubts?.api && isOpen(own)) listedAgain.push(own);
    }
    this.report.bookings += items.length;
    if (this.options.trigger === 'dry-run') for (const difference of differences) this.#count(difference);
    else if (differences.length > 0) await this.#accept(differences, page.note);
    await this.#setDoubt(listedAgain, undefined, readAt);
  }

  #usableItems({ items, malformed, outsideWindow }: BookingsPage<number>): ComparableBooking[] {
    const { report } = this;
    const skip = (list: 'malformed' | 'unknownStatus', id: string | undefined, cause: CodedReason) => {
      addId(report[list], id);
      const text = inEnglish(cause);
      if (report.causes.length < MAX_CAUSES && !report.causes.includes(text)) {
        report.causes.push(text);
        report.codedCauses = [...(report.codedCauses ?? []), cause];
      }
      if (id === undefined) return;
      this.doubts.delete(id);
      this.#unusable.add(id);
    };
    report.outsideWindow += outsideWindow;
    for (const { id } of [...items, ...malformed]) if (id !== undefined) this.seen.add(id);
    for (const { id, cause } of malformed) skip('malformed', id, cause);
    return items.filter((item): item is ComparableBooking => {
      if (item.id.startsWith(TEST_PREFIX)) return false;
      if (!item.mayBeCanceled) this.#hasSeenCanceledField = true;
      if (!item.state) skip('unknownStatus', item.id, coded('item_status', { status: item.unknownStatus ?? '' }));
      return item.state !== undefined;
    });
  }

  #differenceOf(
    known: KnownBooking,
    listed: ComparableBooking,
    requestedAt: number,
    readAt: number,
  ): FoundDifference | undefined {
    const doubt = this.doubts.get(listed.id);
    this.doubts.delete(listed.id);
    const missed = compare(known, listed);
    if (!missed) return undefined;
    if (changedBetween(known, requestedAt, readAt)) return void this.#postpone(listed.id, readAt);
    const newest = newestOf(known.booking)?.id;
    if (newest === undefined)
      return { missed, known, listed, withheld: withholdingReason(listed, this.#withholdingFacts) };
    if (!missed.needsConfirmation) return { missed, known, listed };

    const earlier = doubt?.newest === newest && doubt.state === listed.state ? doubt : undefined;
    const doubted = earlier ?? { newest, state: listed.state, rideDate: listed.rideDate, seenAt: requestedAt };
    // A retry, a ride list or a person can start a run right after another, too soon for a lagging API to catch up.
    const confirmsAt = doubted.seenAt + maxLagOf(this.options.settings);
    if (earlier && requestedAt >= confirmsAt) return { missed, known, listed };
    this.doubts.set(listed.id, doubted);
    this.#recheck(confirmsAt);
    return void addId(this.report.unconfirmed, listed.id);
  }

  #recheck(at: number): void {
    this.recheckAt = Math.min(this.recheckAt ?? at, at);
  }

  /** What changed the booking may have been Weiche itself, as for a new timetable, and then the difference remains. */
  #postpone(id: string, now: number): void {
    addId(this.report.postponed, id);
    this.#recheck(now + RECHECK_POSTPONED_MS);
  }

  async #accept(differences: FoundDifference[], requestedAt: number): Promise<void> {
    const { intake, store, lists } = this.dependencies;
    const { source, confirmLease } = this.options;
    await requireRoom(this.dependencies.redis);
    await confirmLease?.();
    const unmailed = differences
      .filter(({ withheld, listed }) => withheld === 'listed' && !isPast(listed, this.#withholdingFacts))
      .map(({ listed }) => listed.id);
    if (lists.mailSinks.length > 0) await addUnlisted(store, source, unmailed);
    await allOrFirstError(
      differences.map(async (difference) => {
        const { missed, known, listed, withheld } = difference;
        const result = await intake.accept(arrivalOf(source, known, listed, missed, requestedAt), {
          patienceMs: COMMIT_TIMEOUT_MS,
          ifVersion: known.booking.version,
          doubts: doubtsEndedBy(known, listed),
          withholding: withheld && this.#withholdings[withheld],
        });
        if (result === 'written') this.#count(difference);
        else this.#postpone(listed.id, requestedAt);
      }),
    );
  }

  #count({
    missed: { type, changed, needsConfirmation },
    withheld,
    listed: { id, rideDate, createdAt },
  }: FoundDifference): void {
    const { report } = this;
    report.found[type] = (report.found[type] ?? 0) + 1;
    if (withheld === 'recorded') report.recorded += 1;
    if (report.trigger === 'dry-run' || report.differences.length < MAX_IDS_SHOWN) {
      report.differences.push({ id, rideDate, type, changed, withheld });
    }
    if (report.firstRun || withheld || needsConfirmation || type === 'booking.changed') return;
    // After a restore, the first runs find what happened since the backup. Its webhooks had come.
    if ((this.options.recoveredAt ?? 0) > (this.options.state.allComparedAt ?? 0)) return;
    // If other webhooks arrived after this booking was made, the endpoint works and only this one was lost.
    const lostAt = type === 'booking.created' ? Date.parse(createdAt ?? '') : Number.NaN;
    if (lostAt + CLOCK_MARGIN_MS < (this.options.lastWebhookAt ?? 0)) return;
    // An event type that no route takes is probably not subscribed to, so no webhook is expected for it.
    const isExpected = this.dependencies.rules.routesFor({ source: report.source, type, origin: 'webhook' }).length > 0;
    if (isExpected) addId(this.unannounced, id);
  }

  async #findAbsent(list: Listing): Promise<void> {
    const { source, from, until, startedAt, window, settings } = this.options;
    const { store, log } = this.dependencies;
    const inWindow = await bookingsBetween(store, source, from, until);
    const uncompared = inWindow.filter((id) => !this.seen.has(id) || this.#unusable.has(id));
    const bookings = await readKnown(store, source, uncompared);
    const readAt = await store.now();
    const missing: KnownBooking[] = [];
    for (const known of bookings.filter(isOpen)) {
      if (this.#unusable.has(known.id)) this.unreadable.push(known.id);
      else if (!changedBetween(known, startedAt, readAt)) missing.push(known);
      else if ((known.booking.firstArrivedAt ?? 0) < startedAt) this.#postpone(known.id, readAt);
    }
    // A booking that the narrow window misses makes the runner compare the wide one.
    const coming = window === 'wide' ? missing.filter((known) => isComing(known, readAt)) : [];
    await this.#comparePages(searchBeyondWindow(list, coming, this.options, log));

    for (const { id } of missing.filter(({ id }) => !this.seen.has(id))) {
      this.absent.push(id);
      addId(this.report.absent, id);
    }
    const newlyMissing = coming.filter(({ id, booking }) => !this.seen.has(id) && !booking.doubts?.api);
    const gone = newlyMissing.filter((known) => shouldBeListed(known, this.listedUpTo, startedAt - maxLagOf(settings)));
    if (gone.length < newlyMissing.length) this.#recheck(readAt + maxLagOf(settings));
    await this.#setDoubt(gone, 'open', readAt);
    for (const [id, { rideDate }] of this.doubts) if (rideDate <= until && !this.seen.has(id)) this.doubts.delete(id);
  }

  async #setDoubt(bookings: KnownBooking[], api: 'open' | undefined, now: number): Promise<void> {
    const { source, trigger, confirmLease } = this.options;
    if (trigger === 'dry-run' || bookings.length === 0) return;
    await confirmLease?.();
    for (const id of await setApiDoubt(this.dependencies.intake, source, bookings, api)) this.#postpone(id, now);
  }
}
