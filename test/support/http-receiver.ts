import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from './loopback-server.ts';

export interface ReceivedRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** `hang` never answers: whoever asked for it may write to the response themselves. */
export type Answer = { status: number; headers?: Record<string, string>; body?: string } | 'hang';

type Answering = Answer | ((request: ReceivedRequest, response: ServerResponse) => Answer | Promise<Answer>);

/** Records every request, and answers 200 until told otherwise. */
export async function startHttpReceiver(tls?: { key: string; cert: string }) {
  const requests: ReceivedRequest[] = [];
  let answering: Answering = { status: 200 };
  const listener: RequestListener = async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { method: incoming.method ?? '', path: incoming.url ?? '', headers: incoming.headers, body };
    requests.push(request);
    const answer = typeof answering === 'function' ? await answering(request, response) : answering;
    if (answer !== 'hang') response.writeHead(answer.status, answer.headers).end(answer.body);
  };
  const server = await listenOnLoopback(tls ? createTlsServer(tls, listener) : createServer(listener));
  return {
    ...server,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.port}`,
    requests,
    /** The bodies as JSON, in the order of arrival. */
    events: (): any[] => requests.map((request) => JSON.parse(request.body)),
    answer(next: Answering) {
      answering = next;
    },
  };
}
