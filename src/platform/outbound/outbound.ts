import { resolve } from 'node:path';
import type { Dispatcher } from 'undici';
import { chooseProxy, type ProxyRules, proxyRules } from './proxy-choice.ts';
import { type OutboundSettings, trustedAuthorities } from './settings.ts';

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
    // undici is as heavy as a sink's library, and most commands never call the outside.
    this.#dispatcher ??= import('./dispatcher.ts').then(({ createDispatcher }) =>
      createDispatcher(this.ca, (origin) => this.proxyFor(origin)),
    );
    return this.#dispatcher;
  }

  /** Ends all connections, and with them any request still running. */
  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy();
  }
}
