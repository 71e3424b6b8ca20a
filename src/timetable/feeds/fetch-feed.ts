import { hash } from 'node:crypto';
import { join } from 'node:path';
import { coded } from '../../events/wording/reasons.ts';
import { type ApiDependencies, apiFor } from '../../intake/api-for.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { errorCode } from '../../platform/errors.ts';
import { type DownloadOptions, type DownloadResult, download } from '../../platform/outbound/download.ts';
import { FEED_LIMITS } from '../gtfs/limits.ts';
import { trustsValidators } from './due.ts';
import type { Feed } from './feed.ts';
import type { FeedState } from './feed-state.ts';
import type { FolderWriter } from './folder-writer.ts';
import { nothingNew, publishHoldOrReject, rejectTooLarge } from './publish-hold-or-reject.ts';
import { failureReport, type Step } from './publishing.ts';

export type FetchDependencies = ApiDependencies;

interface FetchOptions {
  signal: AbortSignal;
  /** The id of the newest update. */
  update: string | undefined;
}

function addressHash({ settings: { url, source = '' } }: Feed, { settings }: FetchDependencies): string {
  const configured = settings.sources[source];
  const api = hasRides(configured) ? configured.api : undefined;
  return hash('sha256', url ?? `${api?.url}${api?.feed.path}`);
}

async function downloadFeed({ settings }: Feed, dependencies: FetchDependencies, options: DownloadOptions) {
  const { source, url = '', headers } = settings;
  const api = source === undefined ? undefined : apiFor(source, dependencies);
  const result: Promise<DownloadResult> =
    api?.downloadFeed(options) ??
    download({ url, headers, dispatcher: await dependencies.outbound.dispatcher() }, options);
  return result.catch((error) => {
    if (errorCode(error).toLowerCase() === 'too_large') return { kind: 'too large' } as const;
    throw error;
  });
}

function missing(state: FeedState, requestId: string | undefined): Step {
  const { published } = state;
  const kept = published ? coded('version_stays', { version: published.version }) : coded('nothing_published');
  const codes = requestId ? `HTTP 404, requestId ${requestId}` : 'HTTP 404';
  return { state, report: failureReport('missing', coded('feed_missing', { codes, kept })) };
}

/** Downloads, checks and judges. Throws if the source or the disk fails; a bad feed is a result. */
export function fetchFeed(
  writer: FolderWriter,
  dependencies: FetchDependencies,
  { signal, update }: FetchOptions,
): Promise<Step> {
  const { feed, state } = writer;
  const from = addressHash(feed, dependencies);
  const known = state.offer?.from === from ? state.offer : undefined;
  const isConditional = known !== undefined && trustsValidators(known, update, Date.now());
  const offer = { from, downloadedAt: Date.now(), update };
  return writer.inScratch(async (workDir) => {
    const path = join(workDir, 'download.zip');
    const options = {
      path,
      maxBytes: FEED_LIMITS.zipBytes,
      validators: isConditional ? known.validators : undefined,
      signal,
    };
    const result = await downloadFeed(feed, dependencies, options);
    if (result.kind === 'unchanged') return nothingNew(state);
    if (result.kind === 'missing') return missing(state, result.requestId);
    if (result.kind === 'too large') return rejectTooLarge(feed, { ...state, offer });
    const { sha256, validators } = result;
    // An unconditional fetch checks a rejected feed again, since an upgraded Weiche may be able to read it.
    if (known?.sha256 === sha256 && (isConditional || !known.rejection)) {
      return nothingNew({ ...state, offer: { ...known, ...(!isConditional && offer), validators } });
    }

    const offered = { ...state, offer: { ...offer, sha256, validators } };
    return publishHoldOrReject(writer, offered, { path, sha256, workDir, signal });
  });
}
