import type { WeicheEvent } from '../../events/event.ts';
import { connectionFailure } from '../../outbound/connection-failure.ts';
import { exchange, tryConnecting } from '../../outbound/exchange.ts';
import { withinTime } from '../../runtime/time-limit.ts';
import { eventJson } from '../event-json.ts';
import type { Outcome, Sink, SinkContext, SinkKind } from '../sink.ts';
import { compileTemplate } from '../template.ts';
import { endpointOf } from './endpoint.ts';
import { outcomeOfError, outcomeOfReply } from './outcome.ts';
import { bodyOutput, type HttpSettings, httpSettings, isJson } from './settings.ts';
import { signingKey, webhookHeaders } from './signature.ts';

interface HttpMessage {
  id: string;
  body: Buffer;
}

const MAX_REPLY_BYTES = 64 * 1024;

function bodyWriter(settings: HttpSettings): (event: WeicheEvent) => string {
  if (settings.body === undefined) return eventJson;
  const output = bodyOutput(settings);
  const template = compileTemplate(settings.body, output);
  return (event) => {
    const body = template(event);
    if (output === 'json' && !isJson(body)) throw new Error('the template did not yield JSON for this event');
    return body;
  };
}

async function open(settings: HttpSettings, { outbound }: SinkContext): Promise<Sink<HttpMessage>> {
  const { method } = settings;
  const { origin, path, headers, secrets } = endpointOf(settings);
  const keys = (settings.secret ?? []).map(signingKey);
  const writeBody = bodyWriter(settings);
  const dispatcher = await outbound.dispatcher();
  const limits = { timeoutMs: settings.timeout, maxReplyBytes: MAX_REPLY_BYTES };

  function request({ id, body }: HttpMessage): Promise<Outcome> {
    const signed = { ...headers, ...webhookHeaders(id, body, keys) };
    return exchange(dispatcher, { origin, path, method, headers: signed, body }, limits).then(
      (reply) => outcomeOfReply(reply, secrets),
      outcomeOfError,
    );
  }

  return {
    batchSize: 1,
    concurrency: settings.concurrency,
    format: ({ event, key }) => ({ id: key, body: Buffer.from(writeBody(event)) }),
    preview({ id, body }) {
      const shown = Object.entries(headers).map(([name, value]) => `${name}: ${name === 'content-type' ? value : '…'}`);
      return [`${method} ${origin}${path === '/' ? path : '/…'}`, ...shown, `webhook-id: ${id}`, '', body].join('\n');
    },
    send: (messages) => Promise.all(messages.map(request)),
    // Many webhook services start their workflow on a request of any method, so none is sent.
    async probe() {
      try {
        await withinTime(settings.timeout, tryConnecting(dispatcher, origin));
        const reached = origin.startsWith('http:') && outbound.proxyFor(origin) ? `the proxy for ${origin}` : origin;
        return { ok: true, detail: `Connected to ${reached}. Only a delivery can try the path and the credentials.` };
      } catch (error) {
        const { reason, advice } = connectionFailure(error);
        return { ok: false, detail: `Cannot reach ${origin}: ${reason}. ${advice}` };
      }
    },
    close: async () => {},
  };
}

export const http: SinkKind<typeof httpSettings> = {
  settings: httpSettings,
  destination: ({ url }) => ({ description: new URL(url).origin, outside: true }),
  open,
};
