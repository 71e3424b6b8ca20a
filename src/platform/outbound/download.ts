import { createHash } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import type { Dispatcher } from 'undici';
import { isTransient } from '../backoff.ts';
import { ACCEPT_ENCODING } from './content-encoding.ts';
import { type GetRequest, type GetResponse, HttpError, httpGet, type Timeouts } from './http-get.ts';
import { connectionReason } from './reason-texts.ts';

const TIMEOUTS: Timeouts = { headersMs: 60_000, idleMs: 60_000, totalMs: 30 * 60_000 };

export interface Validators {
  etag?: string;
  lastModified?: string;
}

export interface DownloadOptions {
  /**
   * A temporary file in a folder that exists. After `downloaded` it is complete and synced; after a failure it is
   * removed.
   */
  path: string;
  maxBytes: number;
  /** From the last download. If they still match, the result is `unchanged`. */
  validators?: Validators;
  timeouts?: Partial<Timeouts>;
  signal?: AbortSignal;
}

export type DownloadResult =
  | { kind: 'downloaded'; bytes: number; sha256: string; validators: Validators }
  | { kind: 'unchanged' }
  | { kind: 'missing'; requestId?: string };

/** The part of a request that makes it a download. Without validators it also goes past any cache on the way. */
export function downloadRequest({ validators = {}, timeouts, signal }: DownloadOptions) {
  const publicHeaders = {
    'accept-encoding': ACCEPT_ENCODING,
    ...(!validators.etag && !validators.lastModified && { 'cache-control': 'no-cache' }),
    ...(validators.etag && { 'if-none-match': validators.etag }),
    ...(validators.lastModified && { 'if-modified-since': validators.lastModified }),
  };
  return { publicHeaders, timeouts: { ...TIMEOUTS, ...timeouts }, signal } satisfies Partial<GetRequest>;
}

function validatorsOf(response: GetResponse): Validators {
  const lastModified = response.header('last-modified');
  // A file served in the second of its change can change again under the same date (RFC 9110, 8.8.2.2).
  const tooFresh = Date.parse(response.header('date') ?? '') <= Date.parse(lastModified ?? '');
  return { etag: response.header('etag'), lastModified: tooFresh ? undefined : lastModified };
}

/** A proxy that has touched the answer says 203. */
export const isWholeFile = (status: number) => status === 200 || status === 203;

export async function saveDownload(response: GetResponse, options: DownloadOptions): Promise<DownloadResult> {
  const { status } = response;
  if (status === 304 && (options.validators?.etag || options.validators?.lastModified)) return { kind: 'unchanged' };
  if (status === 404) return { kind: 'missing' };
  if (!isWholeFile(status))
    throw new HttpError(
      'status',
      connectionReason('answer_status', { origin: response.origin, status }),
      isTransient(status),
    );
  const hash = createHash('sha256');
  let bytes = 0;
  const file = await open(options.path, 'w');
  try {
    for await (const chunk of response.chunks(options.maxBytes)) {
      hash.update(chunk);
      bytes += chunk.length;
      await file.appendFile(chunk);
    }
    await file.sync();
  } catch (error) {
    await rm(options.path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
  return { kind: 'downloaded', bytes, sha256: hash.digest('hex'), validators: validatorsOf(response) };
}

/** Streams an address to disk, in one attempt. Throws an `HttpError`, the signal's reason, or the disk's error. */
export function download(
  from: { url: string; dispatcher: Dispatcher; headers?: Record<string, string> },
  options: DownloadOptions,
): Promise<DownloadResult> {
  return httpGet({ ...from, ...downloadRequest(options) }, (response) => saveDownload(response, options));
}
