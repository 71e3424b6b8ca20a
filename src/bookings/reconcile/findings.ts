import { newestOf } from '../../events/booking.ts';
import { TEST_PREFIX } from '../../events/event-types.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import type { BookingsPage } from '../../intake/sources/rufbusle/api-client.ts';
import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import type { CodedReason } from '../../platform/reason.ts';
import type { Withholding } from '../../routing/plan.ts';
import type { KnownBooking } from '../known-bookings.ts';
import { type ComparableBooking, changedBetween, compare, type MissedEvent } from './compare.ts';
import { creationOrderOfListed } from './missing.ts';
import { addId, MAPPING_ADVICE, type RunReport } from './run-report.ts';
import { maxLagOf, type SourceState, type Unconfirmed } from './state.ts';
import { type WithholdingFacts, withholdingReason } from './withholding.ts';

const RECHECK_POSTPONED_MS = 3000;
const MAX_CAUSES = 10;
/** Fewer unusable items than this may be chance, rather than a sign that the field mapping is wrong. */
const MIN_UNUSABLE_TO_FAIL = 10;

export interface FoundDifference {
  missed: MissedEvent;
  known: KnownBooking;
  listed: ComparableBooking;
  withheld?: Withholding['reason'];
}

/** Judges the items that the API lists in one run, and notes in the run's report what it leaves undecided. */
export class Findings {
  /** The ids of all that the API listed. */
  readonly seen = new Set<string>();
  /** Those of them that cannot be compared. */
  readonly unusable = new Set<string>();
  /** The closed bookings that the API has in another state, by id. */
  readonly unconfirmed: Map<string, Unconfirmed>;
  /** As in `SourceState`. */
  listedUpTo: number;
  /** When the bookings that were left undecided should be compared again. */
  recheckAt: number | undefined;
  #hasSeenCanceledField = false;

  constructor(
    private readonly report: RunReport,
    private readonly options: { state: SourceState; settings: ReconcileSettings },
    private readonly withholdingFacts: WithholdingFacts,
  ) {
    this.unconfirmed = new Map(options.state.doubts);
    this.listedUpTo = options.state.listedUpTo ?? 0;
  }

  /** The items that can be compared. The report names the others. */
  usableItems({ items, malformed, outsideWindow }: BookingsPage<number>): ComparableBooking[] {
    const { report } = this;
    const skip = (list: 'malformed' | 'unknownStatus', id: string | undefined, cause: CodedReason) => {
      addId(report[list], id);
      const text = inEnglish(cause);
      if (report.causes.length < MAX_CAUSES && !report.causes.includes(text)) {
        report.causes.push(text);
        report.codedCauses = [...(report.codedCauses ?? []), cause];
      }
      if (id === undefined) return;
      this.unconfirmed.delete(id);
      this.unusable.add(id);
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

  /** Undefined if there is none, or if it has to be seen again before it counts. */
  differenceOf(
    known: KnownBooking,
    listed: ComparableBooking,
    requestedAt: number,
    readAt: number,
  ): FoundDifference | undefined {
    this.listedUpTo = Math.max(this.listedUpTo, creationOrderOfListed(known, listed, readAt));
    const sighting = this.unconfirmed.get(listed.id);
    this.unconfirmed.delete(listed.id);
    const missed = compare(known, listed);
    if (!missed) return undefined;
    if (changedBetween(known, requestedAt, readAt)) return void this.postpone(listed.id, readAt);
    const newest = newestOf(known.booking)?.id;
    if (newest === undefined)
      return { missed, known, listed, withheld: withholdingReason(listed, this.withholdingFacts) };
    if (!missed.needsConfirmation) return { missed, known, listed };

    const earlier = sighting?.newest === newest && sighting.state === listed.state ? sighting : undefined;
    const first = earlier ?? { newest, state: listed.state, rideDate: listed.rideDate, seenAt: requestedAt };
    // A retry, a ride list or a person can start a run right after another, too soon for a lagging API to catch up.
    const confirmsAt = first.seenAt + maxLagOf(this.options.settings);
    if (earlier && requestedAt >= confirmsAt) return { missed, known, listed };
    this.unconfirmed.set(listed.id, first);
    this.recheck(confirmsAt);
    return void addId(this.report.unconfirmed, listed.id);
  }

  recheck(at: number): void {
    this.recheckAt = Math.min(this.recheckAt ?? at, at);
  }

  /** What changed the booking may have been Weiche itself, as for a new timetable, and then the difference remains. */
  postpone(id: string, now: number): void {
    addId(this.report.postponed, id);
    this.recheck(now + RECHECK_POSTPONED_MS);
  }

  /** If such a run counted as a success, nobody would notice what is not compared, and the first run would be over. */
  requireMostReadable(): void {
    const { bookings, malformed, unknownStatus, codedCauses: causes = [] } = this.report;
    if (malformed.count + unknownStatus.count >= Math.max(MIN_UNUSABLE_TO_FAIL, bookings + 1))
      throw new ApiError('UNREADABLE', coded('most_unreadable', { causes, advice: MAPPING_ADVICE }), false);
  }

  requireCanceledField(): void {
    if (!this.#hasSeenCanceledField) throw new ApiError('UNREADABLE', coded('no_canceled_field'), false);
  }

  /** Once the whole window is read: what the API no longer lists up to that day cannot be confirmed any more. */
  forgetUnlisted(until: string): void {
    for (const [id, { rideDate }] of this.unconfirmed) {
      if (rideDate <= until && !this.seen.has(id)) this.unconfirmed.delete(id);
    }
  }
}
