import { addAbortListener } from 'node:events';
import { createSecureContext, type SecureContext } from 'node:tls';
import { inEnglish } from '../../events/wording/reasons.ts';
import { errorCode } from '../../platform/errors.ts';
import { connectionFailure } from '../../platform/outbound/connection-failure.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { withinTime } from '../../platform/timers.ts';

/** How long a server may take over a polite goodbye. */
const DISCONNECT_MS = 1000;

/** For a client that reports a closed socket without an error code. */
export class ConnectionClosed extends Error {
  readonly code = 'ECONNRESET';
}

interface Options<Client> {
  /** For one `use`, connecting included. */
  timeoutMs: number;
  /**
   * Aborting `lifetime` must destroy the socket. In turn, this function aborts it, with the error as the reason, as
   * soon as the client reports the connection as lost.
   */
  connect(lifetime: AbortController): Promise<Client>;
  disconnect(client: Client): Promise<unknown>;
}

/**
 * A sink's one connection to its database or broker. It is opened when it is needed, and destroyed after any failure.
 * The clients' own reconnection stays off: they would resend what Weiche has given up on, perhaps after newer events.
 */
export class KeptConnection<Client> {
  #current: { client: Promise<Client>; lifetime: AbortController } | undefined;

  constructor(private readonly options: Options<Client>) {}

  /** Rejects if `work` does, the connection is lost, or the time is up. `isNew`: it was opened for this call. */
  async use<Result>(work: (client: Client, isNew: boolean) => Promise<Result>): Promise<Result> {
    const kept = this.#current?.lifetime.signal.aborted ? undefined : this.#current;
    this.#current = kept ?? this.#open();
    const { client, lifetime } = this.#current;
    let listener: Disposable | undefined;
    const result = new Promise<Result>((resolve, reject) => {
      listener = addAbortListener(lifetime.signal, () => reject(lifetime.signal.reason));
      client.then((connected) => work(connected, !kept)).then(resolve, reject);
    });
    try {
      return await withinTime(this.options.timeoutMs, result);
    } catch (error) {
      lifetime.abort(error);
      throw error;
    } finally {
      listener?.[Symbol.dispose]();
    }
  }

  #open() {
    const lifetime = new AbortController();
    return { client: this.options.connect(lifetime), lifetime };
  }

  async close(): Promise<void> {
    if (!this.#current || this.#current.lifetime.signal.aborted) return;
    const { client, lifetime } = this.#current;
    // Nothing is in flight, so nothing is lost if the goodbye fails.
    await withinTime(DISCONNECT_MS, client.then(this.options.disconnect)).catch(() => {});
    lifetime.abort(new ConnectionClosed());
  }
}

/** Made once for a sink, since building it parses every root certificate. `ca` is that of `Outbound`. */
export function trusting(ca: string[] | undefined): { secureContext?: SecureContext } {
  return ca ? { secureContext: createSecureContext({ ca }) } : {};
}

/** A failure as a sink reports it, and what `doctor` advises about it. */
export interface Diagnosis {
  reason: CodedReason;
  reply?: string;
  advice: string;
}

/** For an error that is no answer from the server. These connections use neither the proxy nor HTTP. */
export function diagnoseConnection(error: unknown): Diagnosis {
  const { codedReason: reason, advice } = connectionFailure(error);
  if (/CERT|^UNABLE_TO_/.test(errorCode(error))) return { reason, advice };
  // Without a code, only the client's own message tells what went wrong.
  const reply = error instanceof Error && !('code' in error) ? error.message : undefined;
  return { reason, reply, advice: 'Check `url`, whether its port speaks TLS, the firewall, and that the server runs.' };
}

/** A probe sends no event, so the reply to it can be shown. */
export function failedProbe({ reason, reply, advice }: Diagnosis) {
  return {
    ok: false,
    detail: `Cannot deliver: ${inEnglish(reason)}${reply ? `: ${reply.replace(/\.$/, '')}` : ''}. ${advice}`,
  };
}
