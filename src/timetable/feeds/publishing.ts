import { localDate } from '../../events/calendar.ts';
import { inEnglish, reasonFields } from '../../events/wording/reasons.ts';
import type { Reason } from '../../platform/reason.ts';
import { changesBetween } from '../gtfs/inspect-in-thread.ts';
import { announcing } from './announcements.ts';
import type { Feed } from './feed.ts';
import { type FeedState, type KeptVersion, keptVersion, offeredVersion } from './feed-state.ts';
import { type FetchReport, warningFields } from './status.ts';
import { type FeedDecision, whyNoTrips } from './validity-rules.ts';

// Each of these gives the next state, with its announcement in it. Nothing has happened until that is saved.

export interface Step {
  state: FeedState;
  report: Omit<FetchReport, 'at'>;
}

const REMEMBERED_REJECTIONS = 50;

const others = ({ versions }: FeedState, version: string) => versions.filter((kept) => kept.version !== version);

/** A held version that was never published is not worth keeping once the source has moved on. */
export function withoutHold(state: FeedState): FeedState {
  const held = keptVersion(state, state.held?.version);
  const versions = held && !held.publishedAt ? others(state, held.version) : state.versions;
  return { ...state, held: undefined, versions };
}

export async function publish(
  { sink, folder, url, settings }: Feed,
  state: FeedState,
  kept: KeptVersion,
  { warnings = [], rollback }: { warnings?: Reason[]; rollback?: true },
): Promise<Step> {
  const { version, validFrom, validUntil, counts } = kept;
  const before = state.published;
  const changes = before && (await changesBetween(folder.filesOf(before.version), folder.filesOf(version)));
  const now = Date.now();
  // Some consumers ask with If-Modified-Since alone, which counts in seconds.
  const modifiedAt = Math.max(now - (now % 1000), (before?.modifiedAt ?? 0) + 1000);
  let room = settings.keep - 1;
  // A rollback never drops the source's feed: it may be waiting, and later offers are compared with it.
  const offered = rollback && offeredVersion(state);
  const older = others(state, version).filter(
    (each) => (room > 0 && (!each.publishedAt || room-- > 0)) || each === offered,
  );
  const noTrips = whyNoTrips(kept, localDate(now));
  const versions = [{ ...kept, publishedAt: now, withdrawn: undefined }, ...older];
  const next = { ...state, versions, held: undefined, published: { version, modifiedAt, warnings, rollback } };
  const data = { feed: sink, version, url, validFrom, validUntil, counts, changes, rollback };
  return {
    state: announcing(next, 'feed.published', { ...data, ...warningFields([...kept.warnings, ...warnings]) }),
    report: {
      result: 'published',
      version,
      detail: `version ${version} is published`,
      warnings: noTrips ? [`no trips run today: ${inEnglish(noTrips)}`] : undefined,
    },
  };
}

export function failureReport(result: 'rejected' | 'missing' | 'failed', reason: Reason): Step['report'] {
  return { result, detail: inEnglish(reason), codedDetail: reason };
}

export const heldReport = ({ version, until, reason }: NonNullable<FeedState['held']>) =>
  ({ result: 'held', version, detail: `version ${version} is held until ${until}: ${inEnglish(reason)}` }) as const;

/** `identity` tells one bad version from another. */
export function reject({ sink }: Feed, state: FeedState, reason: Reason, identity: string): Step {
  const rejected = [identity, ...state.rejected.filter((known) => known !== identity)].slice(0, REMEMBERED_REJECTIONS);
  const next = { ...state, rejected };
  const isNew = !state.rejected.includes(identity);
  return {
    state: isNew ? announcing(next, 'feed.rejected', { feed: sink, ...reasonFields(reason) }) : next,
    report: failureReport('rejected', reason),
  };
}

export async function applyDecision(
  feed: Feed,
  state: FeedState,
  kept: KeptVersion,
  decision: FeedDecision,
): Promise<Step> {
  if (decision.action === 'reject') return reject(feed, state, decision.reason, kept.fingerprint);
  if (decision.action === 'publish') return publish(feed, withoutHold(state), kept, decision);
  const { version, counts } = kept;
  const held = { version, cause: decision.cause, reason: decision.reason, until: decision.until };
  const next = { ...state, held, versions: [kept, ...others(withoutHold(state), version)] };
  const data = { feed: feed.sink, ...held, ...reasonFields(held.reason), counts };
  return { state: announcing(next, 'feed.held', data), report: heldReport(held) };
}
