import { CONNECTION_LOST, errorCode } from '../errors.ts';
import type { CodedReason } from '../reason.ts';
import { connectionReason, connectionReasonInEnglish } from './reason-texts.ts';

interface ConnectionFailure {
  code: string;
  /** Safe for logs: a kind of failure and its code. */
  codedReason: CodedReason;
  /** The same in English. */
  reason: string;
  advice: string;
}

export const CONNECTIVITY_ADVICE = 'Check the address, the firewall, and whether outbound.proxy is needed.';

const KINDS = [
  [/^(ENOTFOUND|EAI_)/, 'host_not_found', CONNECTIVITY_ADVICE],
  [/^ECONNREFUSED/, 'connection_refused', 'Check the address and port, and that the service or proxy runs.'],
  [/CONNECT_TIMEOUT|HEADERS_TIMEOUT/, 'connection_late', CONNECTIVITY_ADVICE],
  [/^ETIMEDOUT/, 'answer_late', CONNECTIVITY_ADVICE],
  [/^CERT_(HAS_EXPIRED|NOT_YET)/, 'certificate_outdated', "Renew it, or set this machine's clock."],
  [/ALTNAME/, 'certificate_foreign', 'Use the host name that the certificate names.'],
  [/CERT|^UNABLE_TO_/, 'certificate_untrusted', 'If a private authority issued it, name that in outbound.ca.'],
  [/^ERR_(SSL|TLS)|^EPROTO/, 'tls_failed', 'Check that this port speaks https.'],
  [/^UND_ERR_PRX/, 'proxy_failed', 'Check outbound.proxy.'],
  [/^UND_ERR_INVALID_ARG/, 'header_invalid', 'Check the headers.'],
  [CONNECTION_LOST, 'connection_lost', CONNECTIVITY_ADVICE],
] as const;

/** undici gives a proxy's status only in its message. */
const PROXY_STATUS = /^Proxy (?:response|Authentication Required) \((\d{3})\)/;

function failure(code: string, codedReason: CodedReason, advice: string): ConnectionFailure {
  return { code, codedReason, reason: connectionReasonInEnglish(codedReason), advice };
}

/** Why a request through the dispatcher got no reply. */
export function connectionFailure(error: unknown): ConnectionFailure {
  const proxyStatus = error instanceof Error && PROXY_STATUS.exec(error.message)?.[1];
  if (proxyStatus) {
    const advice = 'Check the user and password in outbound.proxy, and that the proxy allows this address.';
    const code = `HTTP ${proxyStatus}`;
    return failure(code, connectionReason('proxy_status', { code }), advice);
  }
  const code = errorCode(error);
  const [, kind = 'request_failed', advice = CONNECTIVITY_ADVICE] = KINDS.find(([pattern]) => pattern.test(code)) ?? [];
  return failure(code, connectionReason(kind, { code }), advice);
}
