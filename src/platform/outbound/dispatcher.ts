import { createSecureContext } from 'node:tls';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';

const CONNECT_TIMEOUT_MS = 10_000;
/** A portal's cookies and security policy can outgrow Node's 16 KiB. */
const maxHeaderSize = 128 * 1024;

export function createDispatcher(
  ca: string[] | undefined,
  proxyFor: (origin: string | URL) => string | undefined,
): Dispatcher {
  // One context for all connections: building it parses every root certificate.
  const tls = { timeout: CONNECT_TIMEOUT_MS, ...(ca && { secureContext: createSecureContext({ ca }) }) };
  return new Agent({
    factory: (origin) => {
      const uri = proxyFor(origin);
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
