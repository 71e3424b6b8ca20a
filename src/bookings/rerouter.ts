// Goes through a source's coming bookings and revises each: by itself after a new timetable or stop list, and on
// request for `weiche reroute`. routing/plan-revision.ts decides what becomes of a booking.

import { type Attention, type Booking, orderingKeyOf } from '../events/booking.ts';
import { localDate } from '../events/calendar.ts';
import { factsOfOpen, type Intake, type ReviseOptions } from '../intake/intake.ts';
import { allOrFirstError, inChunks } from '../platform/chunks.ts';
import type { Logger } from '../platform/log.ts';
import { HOUR_MS } from '../platform/time-units.ts';
import type { Revision, RevisionPlan } from '../routing/plan-revision.ts';
import type { Rules } from '../routing/rules.ts';
import { readAttention } from '../store/bookings/attention.ts';
import { bookingsBetween } from '../store/bookings/rides.ts';
import { readBookings } from '../store/bookings/stored-booking.ts';
import { Documents } from '../store/documents.ts';
import { readWholeEvents } from '../store/events/stored-event.ts';
import type { Claim } from '../store/previews.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';
import type { Schedule, Tasks } from '../store/tasks.ts';
import type { RideLookUps } from '../timetable/rides/look-ups.ts';

const TASK = 'revise';
/** Node accepts one new connection in each turn of its event loop, so long turns would let webhooks queue up. */
const BOOKINGS_PER_STEP = 16;
/** One step is planned while Redis reads or writes the others. */
const STEPS_AT_ONCE = 4;
/** Another node may go on accepting bookings by the old timetable for a moment, so they are looked at once more. */
const SECOND_PASS_AFTER_MS = 5000;

interface Revised {
  /** The version of the timetable and stops by which the source was last revised. */
  version: string;
  /**
   * The version at this release's first start, until another comes. Bookings of store format 1 may have an older
   * ride, and since an upgrade sends nothing, they are only marked until then.
   */
  baseline?: string;
}

export interface RerouterDependencies {
  sources: string[];
  rules: Rules;
  intake: Intake;
  rides: RideLookUps;
  store: Store;
  tasks: Tasks;
  log: Logger;
}

/** A booking that a revision has changed, or would. */
export interface RevisedBooking extends RevisionPlan {
  source: string;
  subject: string;
}

interface ReviseAllOptions {
  dryRun?: boolean;
  subjects?: string[];
  /** As in `Intake.revise`. */
  claimFor?(revised: RevisedBooking): Claim | undefined;
}

export class Rerouter {
  readonly schedules: readonly Schedule[];
  readonly #revised: Documents<Revised>;
  readonly #onStop: (() => unknown)[] = [];

  constructor(private readonly deps: RerouterDependencies) {
    this.#revised = new Documents(deps.store, 'revised');
    this.schedules = deps.sources
      .filter((source) => this.#canChange(source))
      .map((key) => ({ kind: TASK, key, repeat: { every: HOUR_MS } }));
  }

  startWorking(): void {
    const { sources, rides, tasks, log } = this.deps;
    const atStart = new Map(sources.map((source) => [source, rides.versionOf(source)]));
    this.#onStop.push(
      tasks.handle(TASK, (source, signal) => this.#run(source, atStart.get(source), signal)),
      rides.onChange((source) =>
        this.request(source).catch((error) => logFailure(log, 'bookings were not revised for a new timetable', error)),
      ),
    );
  }

  /** A reload moves nothing, but it changes which bookings are misplaced. */
  async catchUp(): Promise<void> {
    await Promise.all(this.deps.sources.map((source) => this.request(source)));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#onStop.map((stop) => stop()));
  }

  /** Has a worker bring the source's rides and attention lists up to date. */
  request(source: string): Promise<void> {
    return this.deps.tasks.request(TASK, source);
  }

  /** Revises the source's coming bookings, or only `subjects`, in this process. */
  async reviseAll(
    source: string,
    revision: Revision,
    { dryRun = false, subjects, claimFor }: ReviseAllOptions = {},
  ): Promise<RevisedBooking[]> {
    const { intake } = this.deps;
    const revised = await this.#forEach(source, subjects ?? (await this.#coming(source)), async (subject, read) => {
      const plan = dryRun
        ? intake.preview(source, read.booking, read.events, revision)
        : await intake.revise(source, subject, revision, {
            read,
            claimFor: claimFor && ((plan) => claimFor({ ...plan, source, subject })),
          });
      const isNews = plan?.move || plan?.events.some(({ deliveries }) => deliveries.length > 0);
      return plan && isNews ? { ...plan, source, subject } : undefined;
    });
    return revised.filter((each) => each !== undefined);
  }

  #canChange(source: string): boolean {
    return this.deps.rules.of(source).splits.length > 0 || this.deps.rides.versionOf(source) !== undefined;
  }

  /** Yesterday's service day has the rides after midnight. */
  #coming(source: string): Promise<string[]> {
    return bookingsBetween(this.deps.store, source, localDate(Date.now(), -1));
  }

  /** Reads the bookings step by step, and gives what `work` makes of each, in their order. */
  async #forEach<Result>(
    source: string,
    subjects: string[],
    work: (subject: string, read: NonNullable<ReviseOptions['read']>) => Promise<Result>,
  ): Promise<Result[]> {
    const { store } = this.deps;
    const results: Result[][] = [];
    const steps = [...inChunks(subjects, BOOKINGS_PER_STEP)].entries();
    const takeSteps = async () => {
      for (const [position, step] of steps) {
        const orderingKeys = step.map((subject) => orderingKeyOf(source, subject));
        const bookings = await readBookings(store, orderingKeys);
        const events = await readWholeEvents(store, bookings.flatMap(factsOfOpen));
        results[position] = await Promise.all(
          bookings.map((booking, index) => work(step[index] as string, { booking, events })),
        );
      }
    };
    await allOrFirstError(Array.from({ length: STEPS_AT_ONCE }, takeSteps));
    return results.flat();
  }

  async #run(source: string, versionAtStart: string | undefined, signal: AbortSignal): Promise<void> {
    const { sources, rides, intake, tasks, log } = this.deps;
    if (!sources.includes(source)) return;
    // This node may not be the one that noticed the new timetable, and must not undo it.
    await rides.refresh();
    const version = rides.versionOf(source) ?? '';
    const before = (await this.#revised.read(source)) ?? {
      version: versionAtStart ?? '',
      baseline: versionAtStart ?? '',
    };
    const baseline = before.baseline === version ? version : undefined;
    const revisionFor = ({ firstArrivedAt }: Booking): Revision => ({
      cause: 'timetable',
      onlyMarks: baseline !== undefined && firstArrivedAt === undefined,
    });

    const listed = await this.#listed(source);
    const subjects = new Set([...(this.#canChange(source) ? await this.#coming(source) : []), ...listed.keys()]);
    const counts = { changed: 0, handedOver: 0 };
    await this.#forEach(source, [...subjects], async (subject, read) => {
      signal.throwIfAborted();
      const plan = await intake.revise(source, subject, revisionFor, { read, listed: listed.get(subject) ?? [] });
      if (plan?.oldRide) counts.changed += 1;
      if (plan?.move) counts.handedOver += 1;
    });
    if (counts.changed + counts.handedOver > 0) log.info({ source, ...counts }, 'bookings revised for the timetable');
    if (version !== before.version) await tasks.requestAfter(SECOND_PASS_AFTER_MS, TASK, source);
    await this.#revised.write(source, { version, baseline });
  }

  /** By booking, the attention lists that it is on. */
  async #listed(source: string): Promise<Map<string, Attention[]>> {
    const listed = new Map<string, Attention[]>();
    for (const { kind, ids } of await readAttention(this.deps.store, [source])) {
      for (const id of ids) listed.set(id, [...(listed.get(id) ?? []), kind]);
    }
    return listed;
  }
}
