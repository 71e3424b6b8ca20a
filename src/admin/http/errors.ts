import type { Middleware } from 'koa';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { NotFound, UserError } from '../../platform/errors.ts';
import type { Logger } from '../../platform/log.ts';
import { isConnectionLost, stackOf } from '../../store/redis/failures.ts';

function statusAndMessage(error: Error & { status?: number; expose?: boolean }, log: Logger): [number, string] {
  const { message } = error;
  if (error.expose && error.status) return [error.status, message];
  if (error instanceof NotFound) return [404, message];
  if (error instanceof UserError && error.exitCode === 2) return [400, message];
  if (isConnectionLost(error)) return [503, 'Redis cannot be reached.'];
  if (error instanceof UserError) return [409, message];
  log.error({ stack: stackOf(error) }, 'an admin request failed');
  return [500, "The request failed. Weiche's log has the cause."];
}

/** Every failure is answered as `{ error }`. One that has a code also has `codedError`. */
export function errorsAsJson(log: Logger): Middleware {
  return async (context, next) => {
    try {
      await next();
      if (context.status === 405) context.throw(405, `This address takes only ${context.response.get('Allow')}.`);
      if (context.body === undefined) context.throw(404, 'There is nothing at this address.');
    } catch (error) {
      const [status, message] = statusAndMessage(error as Error, log);
      context.status = status;
      context.body = { error: message, codedError: error instanceof ReasonError ? error.codedReason : undefined };
      if (status === 401) context.set('WWW-Authenticate', 'Bearer');
      if (status === 503) context.set('Retry-After', '5');
    }
  };
}
