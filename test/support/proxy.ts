import { createServer, type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { listenOnLoopback } from './loopback-server.ts';

/**
 * A forward proxy that takes every host name to mean loopback. A client that is given `crm.weiche.test:PORT` thus
 * reaches the test's server on PORT through this proxy alone. `login` is the `user:password` that it asks for.
 */
export async function startProxy(login?: string) {
  /** Such as `CONNECT crm.weiche.test:4430` or `POST http://crm.weiche.test:8080/hook`. */
  const seen: string[] = [];
  const admits = (incoming: IncomingMessage) => {
    seen.push(`${incoming.method} ${incoming.url}`);
    return !login || incoming.headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  };
  const server = createServer((incoming, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url ?? '');
    const { method, headers } = incoming;
    const onward = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (incoming, client) => {
    client.on('error', () => client.destroy());
    if (!admits(incoming)) return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    const onward = connect(Number(incoming.url?.split(':').pop()), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(onward).pipe(client);
    });
    onward.on('error', () => client.destroy());
    client.on('close', () => onward.destroy());
  });
  const listening = await listenOnLoopback(server);
  return { ...listening, url: `http://127.0.0.1:${listening.port}`, seen };
}
