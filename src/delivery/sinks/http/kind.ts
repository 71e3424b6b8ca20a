import { connectionFailure } from '../../../platform/outbound/connection-failure.ts';
import { httpRequest, tryConnecting } from '../../../platform/outbound/http-request.ts';
import { signingKey } from '../../../platform/standard-webhooks.ts';
import { withinTime } from '../../../platform/timers.ts';
import { messageFor } from '../../content/for-event.ts';
import { type Delivery, eventJson, type Outcome, type Sink, type SinkContext, type SinkKind } from '../sink.ts';
import { compileTemplate, hasLiquid, usesWording } from '../template.ts';
import { FORMATS, type Formatted } from './formats.ts';
import { outcomeOfError, outcomeOfReply } from './outcome.ts';
import { bodyOutput, type HttpSettings, httpSettings, isJson } from './settings.ts';
import { webhookHeaders } from './signature.ts';
import { compileTarget, isTemplated, type Target } from './target.ts';

interface HttpMessage extends Omit<Formatted, 'body'> {
  id: string;
  target: Target;
  body: Buffer;
}

const USUAL_CONCURRENCY = 16;
const USUAL_MAX_CONCURRENCY = 64;
const MAX_REPLY_BYTES = 64 * 1024;

function bodyWriter(settings: HttpSettings): (delivery: Delivery) => Formatted {
  const { format, language } = settings;
  if (format)
    return ({ event, circumstances }) => FORMATS[format](messageFor(event, language, circumstances), language);
  if (settings.body === undefined) return ({ event }) => ({ body: eventJson(event) });
  const output = bodyOutput(settings);
  const template = compileTemplate(settings.body, output, language);
  return ({ event, circumstances }) => {
    const body = template(event, circumstances);
    if (output === 'json' && !isJson(body)) throw new Error('the template did not yield JSON for this event');
    return { body };
  };
}

function isWorded({ format, body = '', url, headers }: HttpSettings): boolean {
  return format !== undefined || [body, url, ...Object.values(headers)].filter(hasLiquid).some(usesWording);
}

async function open(
  settings: HttpSettings,
  { name, outbound, circumstancesOf }: SinkContext,
): Promise<Sink<HttpMessage>> {
  const { method } = settings;
  const { origin } = new URL(settings.url);
  const targetFor = compileTarget(settings);
  const keys = (settings.secret ?? []).map(signingKey);
  const writeBody = bodyWriter(settings);
  const dispatcher = await outbound.dispatcher();
  const limits = { timeoutMs: settings.timeout, maxReplyBytes: MAX_REPLY_BYTES };

  function request({ id, target, body, headers }: HttpMessage): Promise<Outcome> {
    const { path } = target;
    const signed = { ...headers, ...target.headers, ...webhookHeaders(id, body, keys) };
    return httpRequest(dispatcher, { origin, path, method, headers: signed, body }, limits).then(
      (reply) => outcomeOfReply(reply, target),
      outcomeOfError,
    );
  }

  return {
    batchSize: 1,
    concurrency: settings.concurrency ?? USUAL_CONCURRENCY,
    maxConcurrency: settings.concurrency ?? USUAL_MAX_CONCURRENCY,
    passesDataOn: settings.body === undefined && !settings.format && !isTemplated(settings),
    lookUp: isWorded(settings) ? (event) => circumstancesOf?.(name, event, settings.language) : undefined,
    format(delivery) {
      const { body, headers, title } = writeBody(delivery);
      return {
        id: delivery.key,
        target: targetFor(delivery.event, delivery.circumstances),
        body: Buffer.from(body),
        headers,
        title,
      };
    },
    preview({ id, target: { path, headers }, body, title }) {
      const shown = Object.entries(headers).map(([name, value]) => `${name}: ${name === 'content-type' ? value : '…'}`);
      if (title) shown.push(`x-title: ${title}`);
      return [`${method} ${origin}${path === '/' ? path : '/…'}`, ...shown, `webhook-id: ${id}`, '', body].join('\n');
    },
    send: (messages) => Promise.all(messages.map(request)),
    // Many webhook services start their workflow on a request of any method, so none is sent.
    async probe() {
      try {
        await withinTime(settings.timeout, tryConnecting(dispatcher, origin));
        const reached = origin.startsWith('http:') && outbound.proxyFor(origin) ? `the proxy for ${origin}` : origin;
        return { ok: true, detail: `Connected to ${reached}. Only a delivery can test the path and the credentials.` };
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
