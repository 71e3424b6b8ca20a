import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer, Server as SecureServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { createSecureContext } from 'node:tls';
import { ANSWER_WITHIN_MS } from '../intake/receiver.ts';
import { UserError } from '../platform/errors.ts';

const LIMITS = {
  maxHeaderSize: 16 * 1024,
  headersTimeout: 5000,
  requestTimeout: ANSWER_WITHIN_MS,
  connectionsCheckingInterval: 500,
  // Longer than the idle time of common proxies, which would otherwise send into a closing connection.
  keepAliveTimeout: 65_000,
  handshakeTimeout: 5000,
};

/** Beyond this, the connection whose last request is oldest is closed, so that hoarded ones lock nobody out. */
const MAX_CONNECTIONS = 4096;

/** Beyond this many requests that wait for their turn on one connection, it is closed. */
const MAX_PIPELINED = 16;

/**
 * Node starts all of a connection's pipelined requests at once, though it can only answer them in order. Each would
 * hold its file or its data meanwhile, so a request is started only when the answer before it has been sent.
 */
function oneAtATime(handle: RequestListener): RequestListener {
  const waiting = new WeakMap<Socket, number>();
  const count = (socket: Socket, change: number) => waiting.set(socket, (waiting.get(socket) ?? 0) + change);
  return (request, response) => {
    // A response gets the socket when it is its turn.
    if (response.socket) return handle(request, response);
    const { socket } = request;
    count(socket, 1);
    if ((waiting.get(socket) as number) > MAX_PIPELINED) socket.destroy();
    response.once('socket', () => {
      count(socket, -1);
      if (socket.writable) process.nextTick(handle, request, response);
    });
  };
}

export interface ListenerSettings {
  listen: { host: string; port: number };
  tls?: { cert: string; key: string };
}

export interface Certificate {
  cert: Buffer;
  key: Buffer;
}

export async function readCertificate(tls: ListenerSettings['tls']): Promise<Certificate | undefined> {
  if (!tls) return undefined;
  try {
    const certificate = { cert: await readFile(tls.cert), key: await readFile(tls.key) };
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    throw new UserError(
      `The certificate ${tls.cert} and key ${tls.key} cannot be used: ${(error as Error).message}`,
      2,
    );
  }
}

const ADVICE: Record<string, string> = {
  EADDRINUSE: 'another program, perhaps another Weiche, is using that port',
  EACCES: 'this user may not open that port',
  EADDRNOTAVAIL: 'this machine has no such address',
};

/** An HTTP or HTTPS server with limits on slow clients and a graceful end. */
export class Listener {
  readonly #server: Server;
  /** Least recently used first. */
  readonly #sockets = new Set<Socket>();
  #isClosing = false;

  private constructor(certificate: Certificate | undefined, handle: RequestListener) {
    const handleInTurn = oneAtATime(handle);
    const onRequest: RequestListener = (request, response) => {
      if (this.#isClosing) response.setHeader('Connection', 'close');
      if (this.#sockets.delete(request.socket)) this.#sockets.add(request.socket);
      handleInTurn(request, response);
    };
    this.#server = certificate
      ? createSecureServer({ ...LIMITS, ...certificate }, onRequest)
      : createServer(LIMITS, onRequest);
    this.#server.on(certificate ? 'secureConnection' : 'connection', (socket: Socket) => {
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
      if (this.#sockets.size <= MAX_CONNECTIONS) return;
      const [oldest] = this.#sockets;
      this.#sockets.delete(oldest?.destroy() as Socket);
    });
  }

  /** `setting` names the key to change if the address cannot be had. */
  static async open(settings: ListenerSettings, setting: string, handle: RequestListener): Promise<Listener> {
    const listener = new Listener(await readCertificate(settings.tls), handle);
    const { host, port } = settings.listen;
    try {
      await once(listener.#server.listen({ host, port, backlog: 4096 }), 'listening');
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      throw new UserError(`Cannot listen on ${host}:${port}: ${ADVICE[code] ?? message}. Change \`${setting}\`.`);
    }
    return listener;
  }

  get url(): string {
    const { address, family, port } = this.#server.address() as AddressInfo;
    const scheme = this.#server instanceof SecureServer ? 'https' : 'http';
    return `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  renewCertificate(certificate: Certificate | undefined): void {
    if (certificate && this.#server instanceof SecureServer) this.#server.setSecureContext(certificate);
  }

  /** Requests in progress get their answer. Only what outlasts that, such as a long download, is cut. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const closed = once(this.#server.close(), 'close');
    const sweeping = setInterval(() => this.#server.closeIdleConnections(), 50);
    const cutting = setTimeout(() => this.#server.closeAllConnections(), ANSWER_WITHIN_MS + 500);
    await closed;
    clearInterval(sweeping);
    clearTimeout(cutting);
  }
}
