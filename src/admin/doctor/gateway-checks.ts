import type { Dispatcher } from 'undici';
import type { Config } from '../../gateway/config/schema.ts';
import { errorCode } from '../../platform/errors.ts';
import { valueAt } from '../../platform/json.ts';
import { connectionFailure } from '../../platform/outbound/connection-failure.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import { type Check, type Finding, failed, ok, warning } from './check.ts';
import { ownListener } from './own-listener.ts';

/** Throws if nothing answers. `ifForeign` is the advice for an answer that is not Weiche's. */
async function readiness(
  base: string,
  dispatcher: Dispatcher,
  signal: AbortSignal,
  ifForeign: string,
): Promise<Finding> {
  const { origin, pathname } = new URL(`${base}/readyz`);
  const { statusCode, body } = await dispatcher.request({ origin, path: pathname, method: 'GET', signal });
  const answer = await body.json().catch(() => undefined);
  const status = valueAt(answer, 'status');
  if (status === 'ready') return ok(`A gateway answers at ${base}, and is ready.`);
  if (status !== 'not ready') return failed(`${base} answers HTTP ${statusCode}, but not as Weiche does. ${ifForeign}`);
  return failed(`The gateway at ${base} is not ready: ${valueAt(answer, 'cause')}. See the redis check and its log.`);
}

/** It only connects. Opening the port to see whether it is free could take it from a gateway that is starting. */
export function listenCheck(config: Config): Check {
  const ifForeign = 'If another program has that port, change `listen`. After a change to `tls`, restart the gateway.';
  return {
    name: 'listen',
    ifSilent: ifForeign,
    async *run(signal) {
      if (config.listen.port === 0)
        return yield warning('With port 0, the port changes at each start. Name a fixed one.');
      const own = await ownListener(config).catch(() => undefined);
      if (!own) return yield warning('Not tried, as the certificate cannot be read. Fix that first.');
      yield await readiness(own.url, own.dispatcher, signal, ifForeign).catch((error) =>
        errorCode(error) === 'ECONNREFUSED'
          ? warning(`No gateway is running at ${own.url}. Start it with \`weiche serve\`.`)
          : failed(`At ${own.url}, ${connectionFailure(error).reason}. ${ifForeign}`),
      );
      await own.dispatcher.destroy();
    },
  };
}

/** Only ever a warning: a network may not reach its own public address, and a proxy may pass on /hooks/ alone. */
export function publicUrlCheck(publicUrl: string, outbound: Outbound): Check {
  const base = publicUrl.replace(/\/\/[^/]*@/, '//');
  return {
    name: 'publicUrl',
    async *run() {
      if (!/^https:/i.test(base)) yield warning('Senders deliver only to https:// addresses. Put TLS in front.');
      const advice = 'Check that the reverse proxy passes requests on to `listen`.';
      const found = await readiness(base, await outbound.dispatcher(), AbortSignal.timeout(5000), advice).catch(
        (error) =>
          failed(
            `Cannot reach ${base} from here: ${connectionFailure(error).reason}. Try ${base}/readyz from outside.`,
          ),
      );
      yield found.status === 'ok' ? found : warning(found.detail);
    },
  };
}
