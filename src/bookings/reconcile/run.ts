import { localDate } from '../../events/calendar.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import { counted } from '../../events/wording/values.ts';
import { type ApiDependencies, apiFor } from '../../intake/api-for.ts';
import type { Intake } from '../../intake/intake.ts';
import type { BookingsPage } from '../../intake/sources/rufbusle/api-client.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { allOrFirstError } from '../../platform/chunks.ts';
import { UserError } from '../../platform/errors.ts';
import { reasonOfError } from '../../platform/reason.ts';
import { CLOCK_MARGIN_MS, type Withholding } from '../../routing/plan.ts';
import type { Rules } from '../../routing/rules.ts';
import { addUnlisted, bookingsBetween } from '../../store/bookings/rides.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { RideLookUps } from '../../timetable/rides/look-ups.ts';
import { isOpen, type KnownBooking, readKnown } from '../known-bookings.ts';
import type { RideLists } from '../ride-lists/ride-lists.ts';
import { arrivalOf, changedBetween, doubtsEndedBy } from './compare.ts';
import { Findings, type FoundDifference } from './findings.ts';
import type { Installation } from './first-run.ts';
import { isComing, searchBeyondWindow, setApiDoubt, shouldBeListed } from './missing.ts';
import { addId, MAX_IDS_SHOWN, noIds, type RunReport } from './run-report.ts';
import { maxLagOf, type SourceState } from './state.ts';
import { isPast, type WithholdingFacts } from './withholding.ts';

/** Above the 80% at which shedding keeps the store, and below the 90% at which intake stops. */
const MAX_MEMORY_SHARE = 0.85;
const PAGES_AT_ONCE = 4;
const PROGRESS_EVERY_MS = 500;
const COMMIT_TIMEOUT_MS = 15_000;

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

/** A run can find its bookings again later, so it leaves the store's last room to the webhooks. */
async function requireRoom(redis: RedisAccess): Promise<void> {
  const { usedBytes, limitBytes } = await redis.memory();
  if (!limitBytes || usedBytes <= limitBytes * MAX_MEMORY_SHARE) return;
  throw new ReasonError(coded('no_room_to_reconcile'));
}

/** One pass over a window of the API's bookings. It writes events, but leaves the source's state to its caller. */
export class Run {
  readonly report: RunReport;
  readonly findings: Findings;
  /** The bookings for which a webhook should have come. */
  readonly unannounced = noIds();
  readonly absent: string[] = [];
  /** The open bookings that the API listed in a way that cannot be compared. */
  readonly unreadable: string[] = [];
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
    this.#withholdingFacts = {
      ...state,
      today: localDate(startedAt),
      now: startedAt,
      lookUpRide: (data) => dependencies.rides.lookUp(source, data),
    };
    this.findings = new Findings(this.report, options, this.#withholdingFacts);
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
    this.findings.requireMostReadable();
    const hasCompared = this.report.bookings > 0;
    await this.#findAbsent(list);
    if (hasCompared) this.findings.requireCanceledField();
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
        await onProgress?.(`${source}: ${counted(this.findings.seen.size, 'bookings', 'en')} read`);
      }
    } finally {
      await allOrFirstError(storing);
    }
  }

  async #comparePage(page: BookingsPage<number>): Promise<void> {
    const items = this.findings.usableItems(page);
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
      const difference = this.findings.differenceOf(own, listed, page.note, readAt);
      if (difference) differences.push(difference);
      else if (own.booking.doubts?.api && isOpen(own)) listedAgain.push(own);
    }
    this.report.bookings += items.length;
    if (this.options.trigger === 'dry-run') for (const difference of differences) this.#count(difference);
    else if (differences.length > 0) await this.#accept(differences, page.note);
    await this.#setDoubt(listedAgain, undefined, readAt);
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
        else this.findings.postpone(listed.id, requestedAt);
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
    const { findings } = this;
    const inWindow = await bookingsBetween(store, source, from, until);
    const uncompared = inWindow.filter((id) => !findings.seen.has(id) || findings.unusable.has(id));
    const bookings = await readKnown(store, source, uncompared);
    const readAt = await store.now();
    const missing: KnownBooking[] = [];
    for (const known of bookings.filter(isOpen)) {
      if (findings.unusable.has(known.id)) this.unreadable.push(known.id);
      else if (!changedBetween(known, startedAt, readAt)) missing.push(known);
      else if ((known.booking.firstArrivedAt ?? 0) < startedAt) findings.postpone(known.id, readAt);
    }
    // A booking that the narrow window misses makes the runner compare the wide one.
    const coming = window === 'wide' ? missing.filter((known) => isComing(known, readAt)) : [];
    await this.#comparePages(searchBeyondWindow(list, coming, this.options, log));

    for (const { id } of missing.filter(({ id }) => !findings.seen.has(id))) {
      this.absent.push(id);
      addId(this.report.absent, id);
    }
    const newlyMissing = coming.filter(({ id, booking }) => !findings.seen.has(id) && !booking.doubts?.api);
    const gone = newlyMissing.filter((known) =>
      shouldBeListed(known, findings.listedUpTo, startedAt - maxLagOf(settings)),
    );
    if (gone.length < newlyMissing.length) findings.recheck(readAt + maxLagOf(settings));
    await this.#setDoubt(gone, 'open', readAt);
    findings.forgetUnlisted(until);
  }

  async #setDoubt(bookings: KnownBooking[], api: 'open' | undefined, now: number): Promise<void> {
    const { source, trigger, confirmLease } = this.options;
    if (trigger === 'dry-run' || bookings.length === 0) return;
    await confirmLease?.();
    for (const id of await setApiDoubt(this.dependencies.intake, source, bookings, api))
      this.findings.postpone(id, now);
  }
}
