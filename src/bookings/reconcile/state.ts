import { localDate } from '../../events/calendar.ts';
import type { IdList } from '../../events/gateway-data.ts';
import { MAX_DAYS_BACK, type ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import type { Reason } from '../../platform/reason.ts';
import { Documents } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import type { RunReport, RunWindow } from './run-report.ts';

export interface Failure {
  since: number;
  count: number;
  reason: Reason;
  /** Trying again will not help until someone acts. */
  needsAction: boolean;
  lastStartedAt: number;
  retryAt: number;
}

/**
 * A closed booking that one run saw in another state, awaiting a second run. Void once `newest` is not its newest
 * event.
 */
export interface Unconfirmed {
  newest: string;
  state: string;
  rideDate: string;
  seenAt: number;
}

/** What reconciliation remembers of a source. Times are by Redis's clock. */
export interface SourceState {
  /** When the first run began. */
  since: number;
  /** The service days that complete runs have compared. Absent until the first run has succeeded. */
  covered?: { from: string; until: string };
  /** As the setting, or `recover` for a store that has replaced a lost one. See first-run.ts. */
  firstRun?: ReconcileSettings['firstRun'] | 'recover';
  /** For `recover`: the mail sinks have had the list that replaces what they were told before. */
  isRecoveryListed?: boolean;
  /** While the first run waits for a feed: when it begins at the latest. */
  waitsForFeedUntil?: number;
  lastSuccessAt?: number;
  /** When the last successful run of the wide window began that had to postpone no booking. */
  allComparedAt?: number;
  /** By window: when to run again, ahead of the schedule, for bookings that the last run left undecided. */
  recheckAt?: Partial<Record<RunWindow, number>>;
  /** The `order` of the creation of the newest booking that the API has listed. */
  listedUpTo?: number;
  /** The open bookings that the API lists in a way that cannot be compared. */
  unreadable?: { since: number; ids: string[]; causes: Reason[] };
  /** By window: when the last successful run that included it began. */
  succeeded: Partial<Record<RunWindow, number>>;
  /** By window, since a narrow run may succeed where the wide one keeps failing. */
  failures: Partial<Record<RunWindow, Failure>>;
  /** The bookings whose webhooks never came, and when the first of them was found. */
  unannounced?: IdList & { foundAt: number };
  doubts: [id: string, doubt: Unconfirmed][];
  /** The open bookings that the API did not list even in the wide window. */
  absent: string[];
  /** Newest first. */
  runs: RunReport[];
}

export const STATE_TOPIC = 'reconciliation';

export function readState(store: Store, source: string): Promise<SourceState | undefined> {
  return new Documents<SourceState>(store, STATE_TOPIC).read(source);
}

/** By window: when a run was last due. It stays due until a run that began after that time has succeeded. */
export function dueRuns(store: Store, source: string): Documents<number> {
  return new Documents(store, `reconciliation:wanted:${source}`);
}

/** How far the API is assumed to lag behind the webhooks, at most. */
export const maxLagOf = ({ every }: ReconcileSettings) => every / 2;

export function firstState(now: number): SourceState {
  return { since: now, succeeded: {}, failures: {}, doubts: [], absent: [], runs: [] };
}

/**
 * Times in the future were stored while the clock was ahead. Left as they are, they would make every run seem done
 * already, and put off retries and alarms, until the clock has caught up with them.
 */
export function withoutFutureTimes(state: SourceState, now: number): SourceState {
  const { since, lastSuccessAt, succeeded, failures, unannounced, doubts, allComparedAt = 0 } = state;
  const upToNow = (time: number) => Math.min(time, now);
  const corrected = (failure: Failure): Failure =>
    failure.lastStartedAt > now
      ? { ...failure, since: upToNow(failure.since), lastStartedAt: now, retryAt: now }
      : failure;
  return {
    ...state,
    since: upToNow(since),
    lastSuccessAt: lastSuccessAt && upToNow(lastSuccessAt),
    allComparedAt: allComparedAt > now ? undefined : state.allComparedAt,
    succeeded: Object.fromEntries(Object.entries(succeeded).filter(([, startedAt]) => startedAt <= now)),
    failures: Object.fromEntries(Object.entries(failures).map(([window, failure]) => [window, corrected(failure)])),
    unannounced: unannounced && { ...unannounced, foundAt: upToNow(unannounced.foundAt) },
    doubts: doubts.map(([id, doubt]) => [id, { ...doubt, seenAt: upToNow(doubt.seenAt) }]),
  };
}

/** The service days of a run. After an outage they reach back to the last success, but at most `MAX_DAYS_BACK`. */
export function daysOf(window: RunWindow, settings: ReconcileSettings, state: SourceState, now: number) {
  const resumed = localDate(Math.min(state.succeeded.narrow ?? now, now), -settings.daysBack);
  const furthest = localDate(now, -MAX_DAYS_BACK);
  const daysAhead = Math.max(settings.daysAhead, window === 'wide' ? settings.wide.daysAhead : 0);
  return { from: [resumed, furthest].sort()[1] as string, until: localDate(now, daysAhead) };
}
