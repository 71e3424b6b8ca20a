import { localDate } from '../../events/calendar.ts';
import { DAY_MS, HOUR_MS } from '../../platform/time-units.ts';
import type { Feed } from './feed.ts';
import { type FeedState, type Offer, publishedVersion } from './feed-state.ts';
import { isWhole, needsPlacing } from './folder-writer.ts';
import type { Recorded } from './records.ts';

/** An update is fetched once this long has passed without another… */
export const QUIET_MS = 1500;
/** …or once the last fetch is this old: so at once after a quiet time, and regularly in a steady stream. */
const MAX_GATHERING_MS = 15_000;

/** Just under a day, so that each fetch of a daily schedule counts. */
const MAX_TRUST_MS = 23 * HOUR_MS;

const NEVER = Number.POSITIVE_INFINITY;
const WARNING_DAYS = [1, 7, 14];

/** Infinity if no fetch is wanted. */
export function nextFetchAt({ wish: request, lastFetch, fetch: failure }: Recorded, state: FeedState): number {
  if (!lastFetch) return request ? 0 : NEVER;
  // Without an offer, what the last fetch brought has vanished from the disk.
  const unrequestedAt = failure?.retryAt ?? (state.offer ? NEVER : 0);
  if (!request || request.id === lastFetch.answered) return unrequestedAt;
  return Math.min(unrequestedAt, request.dueAt, lastFetch.startedAt + MAX_GATHERING_MS);
}

export function isFetchDue(recorded: Recorded, state: FeedState, now: number): boolean {
  const { wish: request, lastFetch } = recorded;
  const dueAt = nextFetchAt(recorded, state);
  const requestedAt = request && request.id !== lastFetch?.answered ? request.dueAt - QUIET_MS : 0;
  // What was recorded before the clock was set back must not put off a fetch that is wanted.
  const isFromTheFuture = Math.max(requestedAt, lastFetch?.startedAt ?? 0) > now;
  return dueAt <= now || (dueAt < NEVER && isFromTheFuture);
}

/**
 * Whether a fetch may be conditional. A server whose new file has an older date, or the same ETag, answers 304 for
 * ever. So it is not asked that way after word of an update, nor for longer than a day.
 */
export function trustsValidators({ downloadedAt = 0, update }: Offer, newestUpdate: string | undefined, now: number) {
  return update === newestUpdate && now >= downloadedAt && now < downloadedAt + MAX_TRUST_MS;
}

/** The warning of expiry to give now, if any. Each is given once, however many versions end on the same day. */
export function dueWarning(state: FeedState, now: number) {
  const published = publishedVersion(state);
  if (!published) return undefined;
  const { version, validUntil } = published;
  const daysLeft = (Date.parse(validUntil) - Date.parse(localDate(now))) / DAY_MS;
  const days = WARNING_DAYS.find((threshold) => daysLeft >= 0 && daysLeft <= threshold);
  if (!days || (state.warned?.validUntil === validUntil && state.warned.days <= days)) return undefined;
  return { days, version, validUntil, daysLeft };
}

export const hasHoldEnded = ({ held }: FeedState, now: number) => held !== undefined && Date.parse(held.until) <= now;

/** Reads only the disk. A folder that cannot be read needs maintenance too, which records why. */
export async function needsMaintenance(feed: Feed, now: number): Promise<boolean> {
  try {
    const state = await feed.folder.read();
    if (state.unannounced.length > 0 || hasHoldEnded(state, now) || dueWarning(state, now)) return true;
    if (state.published && !(await isWhole(feed.folder, state.published.version))) return true;
    return await needsPlacing(feed, state);
  } catch {
    return true;
  }
}

export async function isMaintenanceDue(feed: Feed, { upkeep: failure }: Recorded, now: number): Promise<boolean> {
  return failure ? now >= failure.retryAt : needsMaintenance(feed, now);
}
