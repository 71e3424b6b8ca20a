import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import Router from '@koa/router';
import Koa from 'koa';
import { inEnglish } from '../events/wording/reasons.ts';
import type { Logger } from '../platform/log.ts';
import { stackOf } from '../store/redis/failures.ts';
import type { Receiver } from './receiver.ts';
import { noteAnswer } from './response-metrics.ts';

const RETRY_AFTER_SECONDS = '30';

/** Looked up for each request, so that a reload takes effect without closing the listener. */
export interface PublicHandlers {
  /** Absent on a node that only works. */
  webhooks(): Receiver | undefined;
  /** Answers for `/feeds/<file>`. */
  serveFeed(context: Koa.Context, file: string): Promise<void>;
  /** Answers for all below `/boards/`. */
  serveBoard(context: Koa.Context): Promise<void>;
  /** Answers for `/confirm/<token>`. */
  serveConfirmation(context: Koa.Context, token: string): Promise<void>;
  /** Why an event could not be stored now, if so. */
  whyNotReady(): Promise<string | undefined>;
}

/** A webhook's address as senders write it. The router also takes a query, escapes and a slash at the end. */
const PLAIN_HOOK = /^\/hooks\/([\w-]+)$/;

function writeJson(response: ServerResponse, status: number, value: object): void {
  const body = JSON.stringify(value);
  const headers = ['Content-Type', 'application/json', 'Content-Length', String(Buffer.byteLength(body))];
  if (status === 503) headers.push('Retry-After', RETRY_AFTER_SECONDS);
  response.writeHead(status, headers).end(body);
}

export function publicApp(handlers: PublicHandlers, log: Logger): RequestListener {
  async function answerWebhook(source: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const start = performance.now();
    try {
      const answer = await handlers.webhooks()?.receive(source, request);
      if (!answer) return writeJson(response, 404, { error: 'this node takes no webhooks' });
      noteAnswer(answer.status, performance.now() - start);
      writeJson(
        response,
        answer.status,
        'result' in answer ? { result: answer.result } : { error: inEnglish(answer.detail) },
      );
    } catch (error) {
      log.error({ stack: stackOf(error) }, 'a request failed');
      noteAnswer(500, performance.now() - start);
      writeJson(response, 500, { error: 'the request failed' });
    }
  }

  const router = new Router();

  router.post('/hooks/:source', (context) => {
    context.respond = false;
    return answerWebhook(context.params.source ?? '', context.req, context.res);
  });

  router.get('/feeds/:file', (context) => handlers.serveFeed(context, context.params.file ?? ''));

  for (const method of ['get', 'post'] as const) {
    router[method]('/boards/{*address}', (context) => handlers.serveBoard(context));
    router[method]('/confirm/{*token}', (context) => handlers.serveConfirmation(context, context.params.token ?? ''));
  }

  router.get('/healthz', (context) => {
    context.body = { status: 'alive' };
  });

  router.get('/readyz', async (context) => {
    const cause = await handlers.whyNotReady();
    context.status = cause ? 503 : 200;
    context.body = cause ? { status: 'not ready', cause } : { status: 'ready' };
  });

  const app = new Koa();
  app.on('error', (error: Error & { headerSent?: boolean; expose?: boolean }) => {
    // A client that hangs up or talks nonsense is no fault of ours, and must not be able to fill the log.
    // Only the stack is logged: a parser's error carries the request's bytes, and so perhaps a board's token.
    log[error.headerSent || error.expose ? 'debug' : 'error']({ stack: stackOf(error) }, 'a request failed');
  });
  app.use(router.routes()).use(router.allowedMethods());
  const route = app.callback();
  // A webhook uses nothing of Koa's context, so the usual one is answered without making one.
  return (request, response) => {
    const source = request.method === 'POST' ? PLAIN_HOOK.exec(request.url ?? '')?.[1] : undefined;
    return source ? answerWebhook(source, request, response) : route(request, response);
  };
}
