import type { FEED_EVENT_TYPES } from '../../events/event-types.ts';
import type { FeedHeldData } from '../../events/gateway-data.ts';
import type { Validators } from '../../platform/outbound/download.ts';
import type { Reason } from '../../platform/reason.ts';
import type { FeedSummary } from '../gtfs/inspection.ts';

// What a feed's folder says about itself. Times are epoch milliseconds.

export interface KeptVersion extends FeedSummary {
  /** Derived from the downloaded bytes, so that one version never stands for two files. */
  version: string;
  bytes: number;
  fetchedAt: number;
  /** When its timetable first came, if that was in an earlier version with another `feed_info.txt`. */
  firstSeenAt?: number;
  /** The last time; absent if it never was. */
  publishedAt?: number;
  /** Someone rolled back from it, so a later rollback returns to it only if it is named. */
  withdrawn?: true;
}

export interface Announcement {
  /** The event's identity: announcing it again after a crash is harmless. */
  id: string;
  type: (typeof FEED_EVENT_TYPES)[number];
  at: number;
  data: object;
}

/** The last download. */
export interface Offer {
  /** A hash of its address, as validators mean nothing elsewhere. */
  from: string;
  downloadedAt?: number;
  /** The id of the newest update when it began. */
  update?: string;
  sha256?: string;
  validators?: Validators;
  rejection?: Reason;
}

export interface FeedState {
  revision: number;
  /** The last one published or held comes first. */
  versions: KeptVersion[];
  /** `modifiedAt` is a whole second, and later with each publication. `warnings` add to the version's own. */
  published?: { version: string; modifiedAt: number; warnings?: Reason[]; rollback?: true };
  held?: Pick<FeedHeldData, 'version' | 'cause' | 'until'> & { reason: Reason };
  offer?: Offer;
  /** Of the last acceptable feed that the source offered. A rollback holds while this stays the same. */
  offeredFingerprint?: string;
  /** The bad versions that have been announced. */
  rejected: string[];
  /** The last warning of expiry. */
  warned?: { validUntil: string; days: number };
  /** Tells whether the file at the sink's `path` is still the one that was put there. */
  placed?: string;
  /** Saved in one step with the change that they tell of, and removed once they are stored as events. */
  unannounced: Announcement[];
}

export function keptVersion(state: FeedState, version: string | undefined): KeptVersion | undefined {
  return state.versions.find((kept) => kept.version === version);
}

export const publishedVersion = (state: FeedState) => keptVersion(state, state.published?.version);

/** The source's feed, if it is kept. */
export function offeredVersion({ versions, offeredFingerprint }: FeedState): KeptVersion | undefined {
  return versions.find((kept) => kept.fingerprint === offeredFingerprint);
}

/** The version that waits to be accepted: the held one, or one whose hold a rollback has called off. */
export function waitingVersion(state: FeedState): KeptVersion | undefined {
  if (state.held) return keptVersion(state, state.held.version);
  const offered = offeredVersion(state);
  return offered?.publishedAt ? undefined : offered;
}

/** Whether a rollback keeps the source's feed from being published. */
export function isRolledBack(state: FeedState): boolean {
  return (
    Boolean(state.published?.rollback && !state.held) &&
    publishedVersion(state)?.fingerprint !== state.offeredFingerprint
  );
}
