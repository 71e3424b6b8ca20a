// The publications that a person asks for, whatever validity-rules.ts would say of them.

import { localDate } from '../../events/calendar.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Feed } from './feed.ts';
import { type FeedState, type KeptVersion, keptVersion, publishedVersion, waitingVersion } from './feed-state.ts';
import { publish, type Step } from './publishing.ts';
import { whyNoTrips } from './validity-rules.ts';

const validityWarnings = (kept: KeptVersion) => [whyNoTrips(kept, localDate(Date.now())) ?? []].flat();

export function accept(feed: Feed, state: FeedState, version: string): Promise<Step> {
  const waiting = waitingVersion(state);
  if (waiting?.version !== version) throw new ReasonError(coded('version_not_held', { version }));
  return publish(feed, state, waiting, { warnings: state.held ? [state.held.reason] : validityWarnings(waiting) });
}

/**
 * A timetable that waits for its first day stays held, or passengers would miss the change of timetable. One that is
 * held for its lost trips is under suspicion, and must not undo the rollback by itself, so that hold is called off.
 */
export async function rollBack(feed: Feed, state: FeedState, version: string): Promise<Step> {
  const target = keptVersion(state, version);
  if (!target) throw new ReasonError(coded('version_not_kept', { version }));
  if (target === waitingVersion(state)) return accept(feed, state, version);
  const current = publishedVersion(state);
  const versions = state.versions.map(
    (kept): KeptVersion =>
      kept === current && kept.fetchedAt > target.fetchedAt ? { ...kept, withdrawn: true } : kept,
  );
  const step = await publish(feed, { ...state, versions }, target, {
    rollback: true,
    warnings: validityWarnings(target),
  });
  const { held } = state;
  if (held?.cause === 'starts-in-future') {
    const detail = `${step.report.detail}, until the held version ${held.version} replaces it at ${held.until}`;
    return { state: { ...step.state, held }, report: { ...step.report, detail } };
  }
  const report = { ...step.report, detail: `${step.report.detail}, until the source offers a different feed` };
  if (held) {
    const command = `weiche feed ${waitingVersion(step.state) ? 'accept' : 'rollback'} ${feed.sink} ${held.version}`;
    const calledOff = `the hold of version ${held.version} is called off, so it will not be published by itself`;
    report.warnings = [...(report.warnings ?? []), `${calledOff}; \`${command}\` publishes it`];
  }
  return { state: step.state, report };
}
