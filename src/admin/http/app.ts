import { readFile } from 'node:fs/promises';
import Router from '@koa/router';
import Koa, { type Context } from 'koa';
import type { Services } from '../../gateway/services.ts';
import type { Logger } from '../../platform/log.ts';
import { logFailure, stackOf } from '../../store/redis/failures.ts';
import { type Asset, DASHBOARD_ASSETS } from '../dashboard/assets.ts';
import { metricsRenderer } from '../metrics/metrics.ts';
import { type Caller, perform } from '../operation.ts';
import { OPERATIONS } from '../operations/all.ts';
import { Access, refuseCrossSite } from './access.ts';
import { errorsAsJson } from './errors.ts';
import { answerWithJson } from './json-body.ts';
import { openApiDocument } from './openapi.ts';
import { readInput, readJsonBody } from './read-input.ts';

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'Cache-Control': 'no-store',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'X-Frame-Options': 'DENY',
};

function signInRoutes(access: Access): Router {
  return new Router()
    .post('/api/sign-in', async (context) => {
      refuseCrossSite(context);
      const { token } = await readJsonBody(context);
      if (typeof token !== 'string') return context.throw(400, 'Send the token as { "token": "…" }.');
      context.body = { role: await access.signIn(context, token) };
    })
    .post('/api/sign-out', async (context) => {
      refuseCrossSite(context);
      await access.signOut(context);
      context.body = {};
    });
}

function dataRoutes(services: () => Services): Router<{ caller: Caller }> {
  const router = new Router<{ caller: Caller }>();
  for (const operation of OPERATIONS) {
    router.register(`/api${operation.path}`, [operation.method], async (context) => {
      const input = await readInput(context, operation);
      answerWithJson(context, await perform(operation, services(), input, context.state.caller));
    });
  }
  router.get('/api/session', (context) => {
    context.body = { role: context.state.caller.role };
  });
  router.get('/api/openapi.json', (context) => {
    context.body = openApiDocument(OPERATIONS);
  });
  const renderMetrics = metricsRenderer(services);
  router.get('/metrics', async (context) => {
    const { contentType, text } = await renderMetrics();
    context.set('Content-Type', contentType);
    context.body = text;
  });
  return router;
}

const isReading = ({ method }: Context) => method === 'GET' || method === 'HEAD';

async function send(context: Context, { type, file }: Asset): Promise<void> {
  context.body = await readFile(file);
  context.type = type;
}

/** Serves the dashboard's files. It lets other requests through only with a caller whose role allows the method. */
function guard(access: Access, log: Logger): Koa.Middleware {
  return async (context, next) => {
    const assetAt = (path: string) => (isReading(context) ? DASHBOARD_ASSETS.get(path) : undefined);
    const asset = assetAt(context.path);
    if (asset?.isPublic) return send(context, asset);
    const signInPage = context.path === '/' ? assetAt('/sign-in') : undefined;
    const caller = await access.callerOf(context).catch((error) => {
      if (!signInPage) throw error;
      // A browser gets the sign-in page even so, which then shows the error, for example that Redis is away.
      if (!error.expose) logFailure(log, 'a session could not be checked', error);
    });
    if (!caller && signInPage) return send(context, signInPage);
    if (!caller) return context.throw(401, 'Sign in, or send the token as `Authorization: Bearer …`.');
    if (asset) return send(context, asset);
    if (!isReading(context)) {
      if (caller.role !== 'admin') context.throw(403, 'The viewer token changes nothing.');
      if (caller.via === 'dashboard') refuseCrossSite(context);
    }
    context.state.caller = caller;
    await next();
  };
}

/** The admin API, the metrics and the dashboard. `services` is asked for each request, so that a reload takes effect. */
export function buildApp(services: () => Services): Koa {
  const { log } = services();
  const access = new Access(services);
  const data = dataRoutes(services);
  const app = new Koa();
  app.on('error', (error: Error & { headerSent?: boolean }) => {
    // Koa sets `headerSent` when it can no longer answer, which is when the client has hung up.
    if (error.headerSent) log.debug({ reason: error.message }, 'an admin request was cut off');
    else log.error({ stack: stackOf(error) }, 'an admin request failed');
  });
  app.use((context, next) => {
    context.set(HEADERS);
    return next();
  });
  app
    .use(errorsAsJson(log))
    .use(signInRoutes(access).routes())
    .use(guard(access, log))
    .use(data.routes())
    .use(data.allowedMethods());
  return app;
}
