import { addAbortListener } from 'node:events';
import type { Dispatcher } from 'undici';
import type { CodedReason } from '../reason.ts';
import { loginHeader } from './address.ts';
import { connectionFailure } from './connection-failure.ts';
import { decodedBody } from './content-encoding.ts';
import { Cookies } from './cookies.ts';
import { connectionReason, connectionReasonInEnglish } from './reason-texts.ts';

/** As many as curl follows. */
const MAX_REDIRECTS = 50;
const REDIRECTS = new Set([300, 301, 302, 303, 307, 308]);

export type HttpErrorCode = 'network' | 'timeout' | 'cut_short' | 'too_large' | 'redirect' | 'encoding' | 'status';

/** Its message names the origin at most: a path or query string may hold a token. */
export class HttpError extends Error {
  constructor(
    readonly code: HttpErrorCode,
    readonly codedReason: CodedReason,
    /** Whether the same request may well succeed later. */
    readonly transient: boolean,
  ) {
    super(connectionReasonInEnglish(codedReason));
  }
}

export interface Timeouts {
  headersMs: number;
  /** The longest silence within the body. */
  idleMs: number;
  totalMs: number;
}

export interface GetRequest {
  url: string | URL;
  dispatcher: Dispatcher;
  /** Sent to the origin of `url` only. */
  headers?: Record<string, string>;
  /** Sent wherever a redirect leads. In lower case. */
  publicHeaders?: Record<string, string>;
  timeouts: Timeouts;
  signal?: AbortSignal;
}

export interface GetResponse {
  status: number;
  origin: string;
  /** A redirect led to another origin, so the request was sent without `headers`. */
  crossOrigin: boolean;
  header(name: string): string | undefined;
  /** The decoded body. Throws if it is cut short or longer than `maxBytes`. */
  chunks(maxBytes: number): AsyncGenerator<Buffer>;
}

/** Only the code of an underlying error is passed on, since its text may quote the address or a header. */
function transportError(error: unknown, origin: string, phase: 'network' | 'cut_short'): HttpError {
  if (error instanceof HttpError) return error;
  const { code, codedReason: reason } = connectionFailure(error);
  if (/TIMEOUT|TIMEDOUT/.test(code)) return new HttpError('timeout', connectionReason('silent', { origin }), true);
  const what = phase === 'network' ? 'unreachable' : 'cut_short';
  return new HttpError(phase, connectionReason(what, { origin, reason }), code !== 'UND_ERR_INVALID_ARG');
}

function toGetResponse(
  { statusCode, headers, body }: Dispatcher.ResponseData,
  origin: string,
  crossOrigin: boolean,
): GetResponse {
  const header = (name: string) => [headers[name]].flat()[0];

  async function* chunks(maxBytes: number): AsyncGenerator<Buffer> {
    const tooLarge = () =>
      new HttpError('too_large', connectionReason('answer_too_large', { origin, bytes: maxBytes }), false);
    if (Number(header('content-length')) > maxBytes) throw tooLarge();
    const decoded = decodedBody(body, headers['content-encoding']);
    if (!decoded) throw new HttpError('encoding', connectionReason('answer_encoding', { origin }), false);
    let bytes = 0;
    try {
      for await (const chunk of decoded) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw tooLarge();
        yield chunk;
      }
    } catch (error) {
      throw transportError(error, origin, 'cut_short');
    }
  }

  return { status: statusCode, origin, crossOrigin, header, chunks };
}

function redirectTarget(from: URL, location: string | undefined): URL {
  // A header is read with one character for each byte. Escaping those bytes keeps an umlaut in the server's encoding.
  const escaped = location?.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const target = escaped ? URL.parse(escaped, from.href) : null;
  if (!target || !/^https?:$/.test(target.protocol)) {
    throw new HttpError('redirect', connectionReason('redirect_invalid', { origin: from.origin }), false);
  }
  if (from.protocol === 'https:' && target.protocol === 'http:') {
    throw new HttpError('redirect', connectionReason('redirect_unencrypted', { origin: from.origin }), false);
  }
  return target;
}

function inLowerCase(headers: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

async function followRedirects(get: GetRequest, signal: AbortSignal): Promise<GetResponse> {
  let url = new URL(get.url);
  const confidential: Record<string, string> = { ...loginHeader(url), ...inLowerCase(get.headers) };
  const cookies = new Cookies();
  // Stays true even if a later redirect leads back. Otherwise the other origin could choose what is requested with
  // the key.
  let crossOrigin = false;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const own = crossOrigin ? {} : confidential;
    const headers = {
      'user-agent': 'Weiche',
      accept: '*/*',
      ...get.publicHeaders,
      // A redirect may bring a login of its own.
      ...loginHeader(url),
      ...own,
      ...(await cookies.headerFor(url, own.cookie)),
    };
    const raw = await get.dispatcher
      .request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'GET',
        headers,
        headersTimeout: get.timeouts.headersMs,
        bodyTimeout: get.timeouts.idleMs,
        signal,
      })
      .catch((error) => {
        throw transportError(error, url.origin, 'network');
      });
    // A body that nobody reads is aborted in the end, which must not count as an unhandled error.
    raw.body.on('error', () => {});
    const response = toGetResponse(raw, url.origin, crossOrigin);
    if (!REDIRECTS.has(response.status)) return response;
    raw.body.destroy();
    await cookies.keep(url, raw.headers['set-cookie']);
    const target = redirectTarget(url, response.header('location'));
    crossOrigin ||= target.origin !== url.origin;
    url = target;
  }
  throw new HttpError(
    'redirect',
    connectionReason('redirects_endless', { limit: MAX_REDIRECTS, origin: url.origin }),
    false,
  );
}

/** One GET, redirects followed. The response is valid only within `consume`; what that leaves unread is dropped. */
export async function httpGet<Result>(
  get: GetRequest,
  consume: (answer: GetResponse) => Promise<Result>,
): Promise<Result> {
  get.signal?.throwIfAborted();
  const stop = new AbortController();
  const link = get.signal && addAbortListener(get.signal, () => stop.abort(get.signal?.reason));
  const unfinished = connectionReason('unfinished', {
    origin: new URL(get.url).origin,
    seconds: get.timeouts.totalMs / 1000,
  });
  const timer = setTimeout(() => stop.abort(new HttpError('timeout', unfinished, true)), get.timeouts.totalMs);
  // undici notices an abort only once it is connected.
  const aborted = new Promise<never>((_, reject) => addAbortListener(stop.signal, () => reject(stop.signal.reason)));
  try {
    return await consume(await Promise.race([followRedirects(get, stop.signal), aborted]));
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(timer);
    link?.[Symbol.dispose]();
    stop.abort();
  }
}
