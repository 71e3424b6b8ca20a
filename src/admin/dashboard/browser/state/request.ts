import { reasonText } from '../../../../events/wording/reasons.ts';
import type { Reason } from '../../../../platform/reason.ts';
import type { Caller } from '../../../operation.ts';
import { t } from './language.ts';
import { sharedValue } from './shared-value.ts';

const READ_TIMEOUT_MS = 10_000;

export type Role = Caller['role'];

export const session = sharedValue<Role | 'unknown' | 'none' | 'expired'>('unknown');

export class RequestFailed extends Error {
  /** `status` is 0 where Weiche gave no answer. */
  constructor(
    readonly status: number,
    message = '',
    readonly codedReason?: Reason,
  ) {
    super(message);
  }

  get isOutage(): boolean {
    return this.status === 0 || this.status === 503;
  }

  /** False only if Weiche turned the request down. */
  get mayHaveTakenEffect(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** For an error without a code. Where its status leaves the cause open, the English message follows. */
function germanByStatus({ status, message }: RequestFailed): string {
  if (status === 401) return 'Bitte melden Sie sich neu an.';
  if (status === 404) return 'Das gibt es nicht oder nicht mehr. Bitte prüfen Sie Ihre Auswahl.';
  if (status >= 500) return 'Die Anfrage ist fehlgeschlagen. Die Ursache steht im Log von Weiche.';
  return `${status === 400 ? 'Diese Eingabe ist nicht gültig.' : 'Das ist nicht möglich.'} (${message})`;
}

export function failureText(failure: RequestFailed): string {
  const { status, message, codedReason } = failure;
  if (status === 0) return t('Weiche antwortet nicht.', 'Weiche does not answer.');
  if (status === 503) return t('Weiche erreicht den Speicher (Redis) nicht.', 'Weiche cannot reach its store (Redis).');
  return t(codedReason ? reasonText(codedReason, 'de') : germanByStatus(failure), message);
}

/** With a body it is a POST, which may take as long as it needs. */
export async function request<Output>(path: string, body?: object): Promise<Output> {
  const options = body
    ? { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) }
    : { signal: AbortSignal.timeout(READ_TIMEOUT_MS) };
  const response = await fetch(`api/${path}`, options).catch(() => undefined);
  // While the gateway is down, a proxy may answer with an HTML page. That counts as no answer.
  const answer = await response?.json().catch(() => undefined);
  if (!response || !answer) throw new RequestFailed(0);
  if (response.ok) return answer;
  if (response.status === 401 && ['admin', 'viewer'].includes(session.get())) session.set('expired');
  throw new RequestFailed(response.status, answer.error, answer.codedError);
}
