import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { chooseProxy, type ProxyRules, proxyRules } from './proxy-choice.ts';
import { type OutboundSettings, trustedAuthorities } from './settings.ts';

const CONNECT_TIMEOUT_MS = 10_000;
/** A portal's cookies and security policy can outgrow Node's 16 KiB. */
const maxHeaderSize = 128 * 1024;

/** How every client reaches the outside: through the proxy, trusting the private CA. */
export class Outbound {
  /** For the `ca` option of a TLS client: the usual roots and the private ones. Undefined without private ones. */
  readonly ca: string[] | undefined;
  readonly #rules: ProxyRules;
  #dispatcher: Promise<Dispatcher> | undefined;

  /** Connects to nothing. Throws a `UserError` if the CA file or a proxy variable is unusable. */
  constructor(settings: OutboundSettings, baseDir: string, env: NodeJS.ProcessEnv = process.env) {
    this.#rules = proxyRules(settings, env);
    this.ca = settings.ca === undefined ? undefined : trustedAuthorities(resolve(baseDir, settings.ca), env);
  }

  /** The proxy's URL for an address of any scheme, `smtp:` included; undefined for a direct connection. */
  proxyFor(address: string | URL): string | undefined {
    return chooseProxy(new URL(address), this.#rules);
  }

  /** For undici. It keeps connections alive, follows no redirect and retries nothing. */
  dispatcher(): Promise<Dispatcher> {
    this.#dispatcher ??= this.#createDispatcher();
    return this.#dispatcher;
  }

  async #createDispatcher(): Promise<Dispatcher> {
    // As heavy as a sink's library, and most commands never call the outside.
    const { Agent, Pool, ProxyAgent } = await import('undici');
    // One context for all connections: building it parses every root certificate.
    const tls = {
      timeout: CONNECT_TIMEOUT_MS,
      ...(this.ca && { secureContext: createSecureContext({ ca: this.ca }) }),
    };
    return new Agent({
      factory: (origin) => {
        const uri = this.proxyFor(origin);
        if (!uri) return new Pool(origin, { connect: tls, maxHeaderSize });
        return new ProxyAgent({
          uri,
          maxHeaderSize,
          requestTls: tls,
          proxyTls: tls,
          // Most proxies allow tunnels to port 443 only, so plain HTTP is forwarded instead.
          proxyTunnel: false,
          clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: CONNECT_TIMEOUT_MS }),
        });
      },
    });
  }

  /** Ends all connections, and with them any request still running. */
  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy();
  }
}
