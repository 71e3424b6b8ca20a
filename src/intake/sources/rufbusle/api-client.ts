import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { localDate } from '../../../events/calendar.ts';
import { coded } from '../../../events/wording/reasons.ts';
import { MEGABYTE } from '../../../platform/format.ts';
import type { JsonObject } from '../../../platform/json.ts';
import {
  type DownloadOptions,
  type DownloadResult,
  downloadRequest,
  saveDownload,
} from '../../../platform/outbound/download.ts';
import { type GetRequest, type GetResponse, HttpError, httpGet } from '../../../platform/outbound/http-get.ts';
import type { Outbound } from '../../../platform/outbound/outbound.ts';
import { MINUTE_MS } from '../../../platform/time-units.ts';
import { ApiError, type Endpoint, errorFromResponse, requestIdOf } from './api-error.ts';
import { type ApiBooking, type ApiStop, readBooking, readStop } from './api-items.ts';
import { listBody, type Page, pages, type RawPage } from './api-pages.ts';
import type { ApiSettings } from './api-settings.ts';

const PAGE_SIZE = '200';
const MAX_JSON_BYTES = 16 * MEGABYTE;
const MAX_ERROR_BYTES = 64 * 1024;
const MAX_FAILURES = 4;
/** For all pauses between one request's attempts together. RufBusle's rate limit recovers fully within a minute. */
const MAX_TOTAL_WAIT_MS = 5 * MINUTE_MS;

/** How long a call may go without a usable answer before `onWait` hears of it, and again after each such time. */
export const WAIT_REPORT_MS = 3000;

interface RateBudget {
  /** Resolves when one request may be sent. */
  take(signal?: AbortSignal): Promise<void>;
  /** RufBusle answered 429, so its bucket is empty whatever ours says. */
  exhausted(): Promise<void>;
}

interface Deprecation {
  path: string;
  /** From the `Deprecation` and `Sunset` headers, where they hold a date. */
  since?: string;
  sunset?: string;
}

export interface ApiDependencies {
  outbound: Pick<Outbound, 'dispatcher'>;
  budget: RateBudget;
  /** Called for every answer with a `Deprecation` header. */
  onDeprecation?: (deprecation: Deprecation) => void;
  /** Called while a call gets no usable answer, with the time it began, and once without when that is over. */
  onWait?: (path: string, since: number | undefined) => void;
  /** The first pause before a retry; it doubles each time. */
  backoffMs?: number;
}

export interface ListOptions<Note> {
  signal?: AbortSignal;
  /** Runs after all waiting, just before each attempt at a page. Its result comes back as the page's `note`. */
  beforeRequest?: () => Note | Promise<Note>;
}

export interface BookingsPage<Note> extends Page<ApiBooking, Note> {
  /** How many bookings were dropped because their `rideDate` was not asked for: the API ignores the filter. */
  outsideWindow: number;
}

type Call = Pick<GetRequest, 'publicHeaders' | 'timeouts' | 'signal'> & {
  query?: Record<string, string>;
  beforeRequest?: () => Promise<void>;
};

/** RFC 9745 writes `@<seconds>`; its drafts and `Sunset` write an HTTP date, or just `true`. */
function headerDate(text = ''): string | undefined {
  return new Date(text.startsWith('@') ? Number(text.slice(1)) * 1000 : text).toJSON() ?? undefined;
}

/** Every method throws an `ApiError`, or the reason of its signal. */
export class RufbusleApi {
  constructor(
    readonly settings: ApiSettings,
    private readonly dependencies: ApiDependencies,
  ) {}

  /** The bookings whose `rideDate` is `from` to `to`, both included and written YYYY-MM-DD. */
  async *bookings<Note = undefined>(
    from: string,
    to: string,
    options: ListOptions<Note> = {},
  ): AsyncGenerator<BookingsPage<Note>> {
    const assumed = this.settings.bookings;
    const { path, fromParameter, toParameter } = assumed;
    const parameters = {
      ...Object.fromEntries(Object.keys(assumed.query).map((name) => [name, 'api.bookings.query'])),
      [fromParameter]: 'api.bookings.fromParameter',
      [toParameter]: 'api.bookings.toParameter',
    };
    const end = assumed.toInclusive ? to : localDate(Date.parse(to), 1);
    const query = { ...assumed.query, [fromParameter]: from, [toParameter]: end };
    const fetchPage = this.pageFetcher({ path, setting: 'api.bookings.path', parameters }, query, options);
    for await (const page of pages(fetchPage, (raw) => readBooking(raw, assumed), this.settings.maxPages)) {
      const items = page.items.filter(({ rideDate }) => rideDate >= from && rideDate <= to);
      yield { ...page, items, outsideWindow: page.items.length - items.length };
    }
  }

  stops<Note = undefined>(options: ListOptions<Note> = {}): AsyncGenerator<Page<ApiStop, Note>> {
    const assumed = this.settings.stops;
    const fetchPage = this.pageFetcher({ path: assumed.path, setting: 'api.stops.path' }, {}, options);
    return pages(fetchPage, (raw) => readStop(raw, assumed), this.settings.maxPages);
  }

  /** `missing` means that the city has no active timetable. */
  async downloadFeed(options: DownloadOptions): Promise<DownloadResult> {
    const endpoint = { path: this.settings.feed.path, setting: 'api.feed.path' };
    try {
      return await this.call(endpoint, downloadRequest(options), (response) => saveDownload(response, options));
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return { kind: 'missing', requestId: error.requestId };
      throw error;
    }
  }

  async openapi({ signal }: { signal?: AbortSignal } = {}): Promise<JsonObject> {
    const endpoint = { path: '/api/v1/openapi.json', setting: 'any proxy in between' };
    return (await this.json(endpoint, z.record(z.string(), z.unknown()), { signal })).body;
  }

  private pageFetcher<Note>(endpoint: Endpoint, filter: Record<string, string>, options: ListOptions<Note>) {
    return async (cursor: string | undefined): Promise<RawPage<Note>> => {
      let note: Note | undefined;
      const { body, requestId } = await this.json(endpoint, listBody, {
        query: { ...filter, limit: PAGE_SIZE, ...(cursor && { cursor }) },
        signal: options.signal,
        beforeRequest: async () => {
          note = await options.beforeRequest?.();
        },
      });
      return { ...body, requestId, note: note as Note };
    };
  }

  private json<Body>(endpoint: Endpoint, shape: z.ZodType<Body>, call: Omit<Call, 'timeouts'>) {
    const ms = this.settings.timeout;
    const timeouts = { headersMs: ms, idleMs: ms, totalMs: ms };
    const publicHeaders = { accept: 'application/json', 'accept-encoding': 'gzip' };
    return this.call(endpoint, { ...call, timeouts, publicHeaders }, async (response) => {
      const raw = await json(response.chunks(MAX_JSON_BYTES)).catch((error) => {
        if (!(error instanceof SyntaxError)) throw error;
      });
      const requestId = requestIdOf(response, raw);
      const body = shape.safeParse(raw);
      if (body.success) return { body: body.data, requestId };
      const reason = coded('api_bad_answer', { path: endpoint.path, setting: endpoint.setting });
      // Counts as transient, since it may be a maintenance page.
      throw new ApiError('BAD_ANSWER', reason, true, { status: response.status, requestId });
    });
  }

  private async call<Result>(endpoint: Endpoint, call: Call, consume: (response: GetResponse) => Promise<Result>) {
    const { budget, onWait } = this.dependencies;
    await budget.take(call.signal);
    const since = Date.now();
    let isReported = false;
    // A long download is no trouble, so the time that a good answer takes to arrive is not reported.
    let isReceiving = false;
    const timer = setInterval(() => {
      if (isReceiving) return;
      isReported = true;
      onWait?.(endpoint.path, since);
    }, WAIT_REPORT_MS);
    try {
      return await this.withRetries(endpoint, call, (response) => {
        isReceiving = endpoint.path === this.settings.feed.path;
        return consume(response).finally(() => {
          isReceiving = false;
        });
      });
    } finally {
      clearInterval(timer);
      if (isReported) onWait?.(endpoint.path, undefined);
    }
  }

  private async withRetries<Result>(
    endpoint: Endpoint,
    call: Call,
    consume: (response: GetResponse) => Promise<Result>,
  ) {
    const { budget, backoffMs = 500 } = this.dependencies;
    let failures = 0;
    let waitedMs = 0;
    for (let attempt = 0; ; attempt++) {
      if (attempt > 0) await budget.take(call.signal);
      try {
        return await this.attempt(endpoint, call, consume);
      } catch (error) {
        if (!(error instanceof ApiError && error.transient)) throw error;
        if (error.status === 429) await budget.exhausted();
        else if (++failures >= MAX_FAILURES) throw error;
        const pauseMs = Math.max(error.retryAfterMs ?? 0, backoffMs * 2 ** Math.min(attempt, 5));
        waitedMs += pauseMs;
        if (waitedMs > MAX_TOTAL_WAIT_MS) throw error;
        await sleep(pauseMs, undefined, { signal: call.signal }).catch(() => call.signal?.throwIfAborted());
      }
    }
  }

  private async attempt<Result>(endpoint: Endpoint, call: Call, consume: (response: GetResponse) => Promise<Result>) {
    const { auth, key } = this.settings;
    const url = new URL(this.settings.url + endpoint.path);
    url.search = new URLSearchParams(call.query).toString();
    const headers = { [auth.header]: `${auth.scheme} ${key}`.trimStart() };
    const dispatcher = await this.dependencies.outbound.dispatcher();
    await call.beforeRequest?.();
    let requestId: string | undefined;
    try {
      return await httpGet({ ...call, url, headers, dispatcher }, async (response) => {
        requestId = requestIdOf(response);
        this.reportDeprecation(response, endpoint);
        if (response.status === 200 || response.status === 304) return consume(response);
        throw errorFromResponse(
          response,
          await json(response.chunks(MAX_ERROR_BYTES)).catch(() => undefined),
          endpoint,
        );
      });
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      // Which of several timers ran out first means nothing to the reader.
      const reason = error.code === 'timeout' ? coded('silent', { origin: url.origin }) : error.codedReason;
      throw new ApiError(error.code.toUpperCase(), reason, error.transient, { requestId });
    }
  }

  private reportDeprecation(response: GetResponse, { path }: Endpoint): void {
    const header = response.header('deprecation');
    if (header === undefined || response.crossOrigin) return;
    this.dependencies.onDeprecation?.({
      path,
      since: headerDate(header),
      sunset: headerDate(response.header('sunset')),
    });
  }
}
