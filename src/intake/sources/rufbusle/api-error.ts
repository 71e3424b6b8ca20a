import { coded, inEnglish } from '../../../events/wording/reasons.ts';
import { isTransient, retryAfterMs } from '../../../platform/backoff.ts';
import { UserError } from '../../../platform/errors.ts';
import { valueAt } from '../../../platform/json.ts';
import type { GetResponse } from '../../../platform/outbound/http-get.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import { constantOrHidden } from './api-items.ts';

/** The message says what to do, and holds neither the key nor the server's own words. */
export class ApiError extends UserError {
  readonly codedReason: CodedReason;
  readonly status?: number;
  /** RufBusle's id of the request, wherever its answer had one. */
  readonly requestId?: string;
  readonly retryAfterMs?: number;

  constructor(
    /** RufBusle's own code, else `HTTP_<status>`, `BAD_ANSWER`, `PAGING` or an `HttpErrorCode` in upper case. */
    readonly code: string,
    reason: CodedReason,
    /** Whether trying again later can help. If not, someone has to act. */
    readonly transient: boolean,
    details: Pick<ApiError, 'status' | 'requestId' | 'retryAfterMs'> = {},
  ) {
    const codes = details.requestId ? `${code}, requestId ${details.requestId}` : code;
    const codedReason = coded('api_error', { reason, codes });
    super(inEnglish(codedReason));
    this.codedReason = codedReason;
    this.status = details.status;
    this.requestId = details.requestId;
    this.retryAfterMs = details.retryAfterMs;
  }
}

export interface Endpoint {
  path: string;
  /** What the user should check if the path is not found. Usually the setting that holds the path. */
  setting: string;
  /** Query parameters that are assumptions, each with its setting. */
  parameters?: Record<string, string>;
}

/** RufBusle's message names the field but may quote values too, so it is only searched for names that we sent. */
function queryAdvice({ path, parameters = {} }: Endpoint, message: unknown): CodedReason {
  const words = String(message).split(/[^\w[\]-]+/);
  const sent = Object.entries(parameters);
  const named = sent.filter(([name]) => words.includes(name));
  const suspects = (named.length > 0 ? named : sent).map(([name, setting]) =>
    coded('api_parameter_set_by', { name, setting }),
  );
  return coded('api_query_refused', { path, hints: [...suspects, coded('api_ask_doctor')] });
}

function advice(response: GetResponse, code: string, endpoint: Endpoint, message: unknown): CodedReason {
  const { status } = response;
  const { path, setting } = endpoint;
  if (response.crossOrigin) return coded('api_moved', { path, origin: response.origin, status });
  if (status === 401) return coded('key_refused');
  if (code === 'INSUFFICIENT_SCOPE') return coded('key_lacks_right', { path });
  if (code === 'NOT_ENTITLED') return coded('not_entitled');
  if (status === 403) return coded('api_forbidden', { path });
  if (status === 404) return coded('api_not_found', { path, setting });
  if (status === 422) return queryAdvice(endpoint, message);
  if (status === 429) return coded('api_rate_limit');
  if (status >= 500) return coded('api_server_error', { path });
  return coded('api_unexpected', { path, setting });
}

export function requestIdOf(response: GetResponse, body?: unknown): string | undefined {
  const id = valueAt(body, 'requestId') ?? response.header('x-request-id');
  return id === undefined ? undefined : constantOrHidden(id);
}

/** `body` is the error envelope, or anything else where a proxy answered in RufBusle's place. */
export function errorFromResponse(response: GetResponse, body: unknown, endpoint: Endpoint): ApiError {
  const { status } = response;
  const given = valueAt(body, 'error', 'code');
  const code = typeof given === 'string' && /^[A-Z_]{1,40}$/.test(given) ? given : `HTTP_${status}`;
  return new ApiError(code, advice(response, code, endpoint, valueAt(body, 'error', 'message')), isTransient(status), {
    status,
    requestId: requestIdOf(response, body),
    retryAfterMs: retryAfterMs(response.header('retry-after')),
  });
}
