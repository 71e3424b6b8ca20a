// What becomes of a download. It is rejected if it is too large, if the checks in ../gtfs find it unusable,
// or if validity-rules.ts finds that it has expired. Those rules also say when a usable feed is held.

import { stat } from 'node:fs/promises';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import type { Reason } from '../../platform/reason.ts';
import { changesBetween, inspectFeed } from '../gtfs/inspect-in-thread.ts';
import type { UnusableFeed, UsableFeed } from '../gtfs/inspection.ts';
import { FEED_LIMITS, megabytes } from '../gtfs/limits.ts';
import type { Feed } from './feed.ts';
import {
  type FeedState,
  isRolledBack,
  type KeptVersion,
  keptVersion,
  offeredVersion,
  publishedVersion,
} from './feed-state.ts';
import type { FolderWriter } from './folder-writer.ts';
import { applyDecision, failureReport, heldReport, reject, type Step, withoutHold } from './publishing.ts';
import { judgeFeed } from './validity-rules.ts';

const VERSION_LENGTH = 12;
const TOO_LARGE = coded('zip_too_large', { limit: megabytes(FEED_LIMITS.zipBytes) });

const BY_REASON = 'reason ';

// A rejection is announced once for each bad feed, so each needs an identity.

/** A download that is too large or no zip is identified by the reason, since an error page differs each time. */
const identityByReason = (reason: Reason) => BY_REASON + inEnglish(reason);

/** After a good feed, the same reason is a new incident. */
const outlastsGoodFeed = (identity: string) => !identity.startsWith(BY_REASON);

/** Goes by the files inside, so that a source which zips them anew for each request keeps one identity. */
function identityOfBadZip({ reason, contents }: UnusableFeed, sha256: string): string {
  return contents ?? (reason.code.startsWith('not_zip') ? identityByReason(reason) : sha256);
}

export function nothingNew(state: FeedState): Step {
  if (state.offer?.rejection) return { state, report: failureReport('rejected', state.offer.rejection) };
  if (state.held) return { state, report: heldReport(state.held) };
  const stays = `version ${state.published?.version} stays published`;
  const detail = isRolledBack(state)
    ? `the source still offers the feed that was rolled back; ${stays}`
    : `the timetable has not changed; ${stays}`;
  return { state, report: { result: 'unchanged', detail } };
}

const withRejection = ({ state, report }: Step): Step => ({
  state: { ...state, offer: state.offer && { ...state.offer, rejection: report.codedDetail } },
  report,
});

/**
 * The source's previous feed, if it is kept from publication and the new one differs only in `feed_info.txt`. Many
 * sources write the date of each export into that file.
 */
async function restampedVersion(
  { folder }: Feed,
  state: FeedState,
  inspected: UsableFeed,
): Promise<KeptVersion | undefined> {
  const offered = offeredVersion(state);
  if (!offered || !(state.held || isRolledBack(state))) return undefined;
  const { files } = await changesBetween(folder.filesOf(offered.version), {
    ...inspected,
    zipPath: inspected.publishPath,
  });
  const differing = files && Object.values(files).flatMap(({ ids }) => ids);
  return differing?.every((file) => file === 'feed_info.txt') ? offered : undefined;
}

async function judgeAndKeep(
  writer: FolderWriter,
  state: FeedState,
  version: string,
  inspected: UsableFeed,
): Promise<Step> {
  const { fingerprint } = inspected.summary;
  const published = publishedVersion(state);
  const afterGoodFeed = {
    ...state,
    offeredFingerprint: fingerprint,
    rejected: state.rejected.filter(outlastsGoodFeed),
  };
  if (fingerprint === published?.fingerprint) return nothingNew(withoutHold(afterGoodFeed));
  if (fingerprint === state.offeredFingerprint && (state.held || isRolledBack(state))) return nothingNew(afterGoodFeed);
  const restamped = await restampedVersion(writer.feed, state, inspected);
  if (restamped && !state.held) return nothingNew({ ...afterGoodFeed, offeredFingerprint: restamped.fingerprint });

  const now = Date.now();
  const firstSeenAt = restamped && (restamped.firstSeenAt ?? restamped.fetchedAt);
  const { size: bytes } = await stat(inspected.publishPath);
  const candidate = {
    ...keptVersion(state, version),
    ...inspected.summary,
    version,
    bytes,
    fetchedAt: now,
    firstSeenAt,
  };
  const decision = judgeFeed(candidate, published, now, firstSeenAt);
  if (decision.action === 'reject') return withRejection(await applyDecision(writer.feed, state, candidate, decision));
  await writer.keep(version, inspected);
  return applyDecision(writer.feed, afterGoodFeed, candidate, decision);
}

export function rejectTooLarge(feed: Feed, state: FeedState): Step {
  return withRejection(reject(feed, state, TOO_LARGE, identityByReason(TOO_LARGE)));
}

export async function publishHoldOrReject(
  writer: FolderWriter,
  state: FeedState,
  { path, sha256, workDir, signal }: { path: string; sha256: string; workDir: string; signal: AbortSignal },
): Promise<Step> {
  const inspected = await inspectFeed(path, { workDir, signal });
  if (inspected.usable) return judgeAndKeep(writer, state, sha256.slice(0, VERSION_LENGTH), inspected);
  const identity = identityOfBadZip(inspected, sha256);
  return withRejection(reject(writer.feed, state, inspected.reason, identity));
}
