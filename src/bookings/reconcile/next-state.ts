import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { backoffMs } from '../../platform/backoff.ts';
import { reasonOfError } from '../../platform/reason.ts';
import type { Run } from './run.ts';
import { MAX_IDS_SHOWN } from './run-report.ts';
import type { Failure, SourceState } from './state.ts';

const RUNS_KEPT = 20;
const MAX_UNCONFIRMED_KEPT = 5000;
export const MAX_ABSENT_KEPT = 1000;
/** The API client has made this many attempts before a run fails, so the run's back-off continues from there. */
const ATTEMPTS_MADE = 4;
/** After an error that needs a person, such as a wrong API key, a run waits this many intervals. */
const INTERVALS_WHILE_REFUSED = 4;

function failureAfter({ report }: Run, error: Error, before: Failure | undefined, every: number): Failure {
  const count = (before?.count ?? 0) + 1;
  const needsAction = error instanceof ApiError && !error.transient;
  const pauseMs = needsAction ? every * INTERVALS_WHILE_REFUSED : backoffMs(ATTEMPTS_MADE + count, every);
  return {
    since: before?.since ?? report.startedAt,
    count,
    reason: reasonOfError(error),
    needsAction,
    lastStartedAt: report.startedAt,
    retryAt: report.finishedAt + pauseMs,
  };
}

/** A narrow run says nothing about the bookings that it has not seen. */
function stillUnreadable(run: Run, before: SourceState['unreadable']): SourceState['unreadable'] {
  const { window, startedAt, codedCauses: causes = [] } = run.report;
  const unseen = window === 'narrow' ? (before?.ids.filter((id) => !run.findings.seen.has(id)) ?? []) : [];
  const ids = [...run.unreadable, ...unseen].slice(0, MAX_ABSENT_KEPT);
  if (ids.length === 0) return undefined;
  return {
    since: before?.since ?? startedAt,
    ids,
    causes: run.unreadable.length > 0 ? causes : (before?.causes ?? []),
  };
}

function afterSuccess(run: Run, before: SourceState): Partial<SourceState> {
  const { report, absent } = run;
  const { recheckAt } = run.findings;
  const { covered, failures, succeeded } = before;
  const { from, until, startedAt, finishedAt: lastSuccessAt } = report;
  const common = { lastSuccessAt, unreadable: stillUnreadable(run, before.unreadable) };
  if (report.window === 'narrow') {
    // If both windows failed and the narrow one works again, the wide one probably does too: retry it at once.
    const wide = failures.wide && failures.narrow ? { ...failures.wide, retryAt: 0 } : failures.wide;
    return {
      ...common,
      succeeded: { ...succeeded, narrow: startedAt },
      failures: wide ? { wide } : {},
      recheckAt: { ...before.recheckAt, narrow: recheckAt },
      absent: before.absent.filter((id) => !run.findings.seen.has(id)),
    };
  }
  return {
    ...common,
    succeeded: { narrow: startedAt, wide: startedAt },
    allComparedAt: report.postponed.count === 0 ? startedAt : before.allComparedAt,
    failures: {},
    recheckAt: { wide: recheckAt },
    covered: { from: covered && covered.from < from ? covered.from : from, until },
    absent: absent.slice(0, MAX_ABSENT_KEPT),
  };
}

function withUnannounced({ unannounced: found, report }: Run, open: SourceState['unannounced']) {
  if (found.count === 0) return open;
  return {
    foundAt: open?.foundAt ?? report.finishedAt,
    count: (open?.count ?? 0) + found.count,
    ids: [...new Set([...(open?.ids ?? []), ...found.ids])].slice(0, MAX_IDS_SHOWN),
  };
}

/** What a source's state is after a run. */
export function afterRun(
  before: SourceState,
  run: Run,
  error: Error | undefined,
  { every }: ReconcileSettings,
): SourceState {
  const { window } = run.report;
  return {
    ...before,
    ...(error
      ? {
          failures: { ...before.failures, [window]: failureAfter(run, error, before.failures[window], every) },
          recheckAt: { ...before.recheckAt, [window]: undefined },
        }
      : afterSuccess(run, before)),
    unannounced: withUnannounced(run, before.unannounced),
    listedUpTo: run.findings.listedUpTo,
    doubts: [...run.findings.unconfirmed].slice(0, MAX_UNCONFIRMED_KEPT),
    runs: [run.report, ...before.runs].slice(0, RUNS_KEPT),
  };
}
