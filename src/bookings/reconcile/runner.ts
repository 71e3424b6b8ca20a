import { localDate } from '../../events/calendar.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { formatAge } from '../../platform/format.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { readRecoveredAt } from '../../store/bookings/stored-booking.ts';
import { FencedDocument, Superseded } from '../../store/documents.ts';
import { firstRunMode, hasHadFirstRun, rememberFirstRun } from './first-run.ts';
import { afterRun, MAX_ABSENT_KEPT } from './next-state.ts';
import type { RunDependencies } from './run.ts';
import { Run, type RunOptions } from './run.ts';
import type { RunReport, RunWindow } from './run-report.ts';
import { needsFeed } from './settings-for.ts';
import { daysOf, dueRuns, firstState, readState, type SourceState, STATE_TOPIC, withoutFutureTimes } from './state.ts';
import { isLasting, lastWebhookOf } from './status.ts';

const MAX_FEED_WAIT_MS = 15 * MINUTE_MS;

/** A source's state as a run is to find it, and as it is stored. */
export async function prepareState(
  { store, settings: installation }: RunDependencies,
  source: string,
  settings: ReconcileSettings,
) {
  const stored = await readState(store, source);
  const [now, recoveredAt] = await Promise.all([store.now(), readRecoveredAt(store)]);
  const state = stored ? withoutFutureTimes(stored, now) : firstState(now);
  state.firstRun = firstRunMode(state, settings, { hadFirstRun: hasHadFirstRun(installation, source), recoveredAt });
  return { stored, state, now, recoveredAt };
}

/**
 * Decides which runs of a source are due, performs them and stores their outcome. It has the lease on the source's
 * state, so a worker whose task was taken over by another can write no more.
 */
export class Runner {
  static async acquire(
    dependencies: RunDependencies,
    source: string,
    settings: ReconcileSettings,
    signal: AbortSignal,
  ) {
    const { store, log } = dependencies;
    const lease = new FencedDocument<SourceState>(store, STATE_TOPIC, source);
    await lease.take();
    const { stored, state, recoveredAt } = await prepareState(dependencies, source, settings);
    if (state.covered) await rememberFirstRun(dependencies.settings, source, log);
    if (state.firstRun === 'recover' && stored?.firstRun !== 'recover' && settings.firstRun === 'record')
      log.warn({ source }, '`firstRun: record` is ignored, since this store has replaced an earlier one');
    if (JSON.stringify(state) !== JSON.stringify(stored)) await lease.write(state);
    const options = { source, settings, signal, recoveredAt, confirmLease: () => lease.confirm() };
    return new Runner(dependencies, options, lease, state);
  }

  private constructor(
    private readonly dependencies: RunDependencies,
    private readonly options: Pick<RunOptions, 'source' | 'settings' | 'signal' | 'recoveredAt' | 'confirmLease'>,
    private readonly lease: FencedDocument<SourceState>,
    private state: SourceState,
  ) {}

  /** When there is something to do that no schedule would bring: a retry, a second look, or the end of a wait. */
  get wakesAt(): number | undefined {
    const { waitsForFeedUntil, failures, recheckAt = {} } = this.state;
    const retries = Object.values(failures).map(({ retryAt }) => retryAt);
    const times = [...retries, ...Object.values(recheckAt)].filter((time) => time !== undefined);
    return waitsForFeedUntil ?? (times.length > 0 ? Math.min(...times) : undefined);
  }

  /**
   * Whether the first run has to wait for a feed. Without one, conditions on the ride would give every booking to the
   * wrong operator first. The task does not stay active meanwhile: a new feed or `wakesAt` requests it again.
   */
  async waitsForFeed(): Promise<boolean> {
    const { store, rides, rules, log } = this.dependencies;
    const { source, signal } = this.options;
    const { covered, since, waitsForFeedUntil: before } = this.state;
    await rides.whenWarm(source, signal);
    signal?.throwIfAborted();
    const mayWait = !covered && needsFeed(source, rules) && (await store.now()) < since + MAX_FEED_WAIT_MS;
    if (mayWait) await rides.refresh();
    const until = mayWait && rides.lacksFeed(source) ? since + MAX_FEED_WAIT_MS : undefined;
    if (until === before) return until !== undefined;
    this.state = { ...this.state, waitsForFeedUntil: until };
    await this.lease.write(this.state);
    if (until) {
      const fields = { source, until: new Date(until).toISOString() };
      log.warn(fields, 'the first reconciliation waits for the feed, which conditions need');
    } else if (!covered && rides.lacksFeed(source))
      log.warn({ source }, 'the first reconciliation begins without the feed');
    return until !== undefined;
  }

  async runOnRequest(onProgress: RunOptions['onProgress']): Promise<RunReport> {
    if (await this.waitsForFeed()) {
      const left = formatAge((this.state.waitsForFeedUntil ?? 0) - (await this.dependencies.store.now()));
      throw new ReasonError(coded('first_run_waits_for_feed', { source: this.options.source, left }));
    }
    return (await this.#run('wide', { trigger: 'request', onProgress })).report;
  }

  /** Performs the runs that are due, and for a ride list at least one. Returns whether a run has succeeded. */
  async runWhatIsDue(forList: boolean): Promise<boolean> {
    const { settings } = this.options;
    const due = await this.#readDueRuns();
    // The list may be for tomorrow, even if both windows are configured to end today.
    const settingsForList = { ...settings, daysAhead: Math.max(settings.daysAhead, 1) };
    const run = (window: RunWindow) =>
      this.#run(window, { trigger: 'schedule', ...(forList && { settings: settingsForList }) });

    if ((await this.#isDue('wide', due.get('wide'))) && !(await run('wide')).report.error) return true;
    if (!forList && !(await this.#isDue('narrow', due.get('narrow')))) return false;
    const { report, absent } = await run('narrow');
    // A booking that is missing from its day has usually moved to another, where only the wide window finds it.
    const knownAbsent = new Set(this.state.absent);
    const mayHaveMoved = knownAbsent.size < MAX_ABSENT_KEPT && absent.some((id) => !knownAbsent.has(id));
    if (mayHaveMoved && !this.state.failures.wide) await run('wide');
    return !report.error;
  }

  async #readDueRuns(): Promise<Map<string, number>> {
    const { store } = this.dependencies;
    const runs = dueRuns(store, this.options.source);
    const due = await runs.readAll();
    const now = await store.now();
    for (const [window, dueAt] of due) {
      // Stored while the clock was ahead. No run could begin after that time, so it would be due again and again.
      if (dueAt <= now) continue;
      due.set(window, now);
      await runs.write(window, now);
    }
    return due;
  }

  async #isDue(window: RunWindow, dueAt = 0): Promise<boolean> {
    const failure = this.state.failures[window];
    if (!failure) {
      if ((window === 'wide' && !this.state.covered) || dueAt > (this.state.succeeded[window] ?? 0)) return true;
      return (await this.dependencies.store.now()) >= (this.state.recheckAt?.[window] ?? Number.POSITIVE_INFINITY);
    }
    // A start or a reload asks for the wide window, and may have brought a new key.
    if (window === 'wide' && dueAt > failure.lastStartedAt) return true;
    return (await this.dependencies.store.now()) >= failure.retryAt;
  }

  async #run(window: RunWindow, more: Pick<RunOptions, 'trigger'> & Partial<RunOptions>): Promise<Run> {
    const { store, lists, log } = this.dependencies;
    const { source, settings, signal } = { ...this.options, ...more };
    const lastWebhookAt = await lastWebhookOf(store, source);
    const startedAt = await store.now();
    const days = daysOf(window, settings, this.state, startedAt);
    const run = new Run(this.dependencies, {
      ...this.options,
      ...more,
      ...days,
      window,
      startedAt,
      lastWebhookAt,
      state: this.state,
    });
    const error = await run.perform();
    signal?.throwIfAborted();
    if (error instanceof Superseded) throw error;

    const { unannounced } = this.state;
    const hasWebhookSince = unannounced && (await lastWebhookOf(store, source)) >= unannounced.foundAt;
    this.state = afterRun(
      hasWebhookSince ? { ...this.state, unannounced: undefined } : this.state,
      run,
      error,
      settings,
    );
    await this.lease.write(this.state);
    if (this.state.covered) await rememberFirstRun(this.dependencies.settings, source, log);
    this.#log(run.report);
    // After a failed wide run the list waits for the retry, which completes it, unless the failure lasts.
    const { wide } = this.state.failures;
    if (!wide || isLasting(wide)) {
      const isRecovery =
        this.state.firstRun === 'recover' && Boolean(this.state.covered) && !wide && !this.state.isRecoveryListed;
      await lists.sendWithheld(source, {
        reconciliation: wide ? 'failed' : 'fresh',
        from: localDate(startedAt),
        until: daysOf('wide', settings, this.state, startedAt).until,
        since: this.state.since,
        isRecovery,
      });
      if (isRecovery) {
        this.state = { ...this.state, isRecoveryListed: true };
        await this.lease.write(this.state);
      }
    }
    return run;
  }

  #log({ source, window, bookings, found, recorded, error, causes, outsideWindow, ...report }: RunReport): void {
    const { log } = this.dependencies;
    const fields = { source, window, bookings, found, recorded, ms: report.finishedAt - report.startedAt };
    if (error) log.error({ ...fields, reason: error }, 'reconciliation failed');
    else log[window === 'wide' || report.differences.length > 0 ? 'info' : 'debug'](fields, 'reconciled');
    const { absent, unknownStatus, malformed } = report;
    if (absent.count > 0) log.warn({ source, ...absent }, 'the API does not list these open bookings; they stay open');
    if (causes.length > 0)
      log.warn({ source, unknownStatus, malformed, causes }, 'some bookings could not be compared');
    if (outsideWindow > 0) log.warn({ source, outsideWindow }, 'the API ignores the date filter; see `weiche doctor`');
  }
}
