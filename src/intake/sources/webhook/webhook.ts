// The sender of a `webhook` source. Weiche knows nothing of its bodies but what `fields` says, so it has no bookings,
// its event's `data` is the whole body, and all of that counts as personal data.

import { hash } from 'node:crypto';
import { parse as parseForm } from 'node:querystring';
import * as z from 'zod';
import type { Payload } from '../../../events/payload.ts';
import { coded } from '../../../events/wording/reasons.ts';
import type { JsonObject } from '../../../platform/json.ts';
import { instant, senderId } from '../envelope.ts';
import { type ParsedBody, type Posted, type Sender, sampleId, UNNAMED_SENDER } from '../sender.ts';
import { type Headers, hmacScheme, type SignatureScheme } from '../signature.ts';
import { headerOf, type Request, valueIn, withValueIn } from './places.ts';
import type { Places, Preset } from './preset.ts';
import { PRESETS } from './presets/registry.ts';
import type { WebhookSettings } from './settings.ts';
import { tokenScheme } from './token.ts';

const DEFAULT_TYPE = 'webhook';
const MAX_TYPE_LENGTH = 100;
const MIN_SECRET_LENGTH = 16;
/** Marks a sample. It stands in the body, where it is signed and makes each sample a new event. */
const SAMPLE_MARKS = ['body.weicheSample', 'body.0.weicheSample'] as const;

/** As seconds, this is in the year 5138. As milliseconds, it is in 1973. */
const MIN_MILLISECONDS = 1e11;
const MAX_MILLISECONDS = Date.UTC(9999, 0);

const sinceEpoch = z
  .union([
    z.number(),
    z
      .string()
      .regex(/^\d+(\.\d+)?$/)
      .transform(Number),
  ])
  .transform((time) => (time < MIN_MILLISECONDS ? time * 1000 : time))
  .pipe(z.number().positive().max(MAX_MILLISECONDS))
  .transform((ms) => new Date(ms).toISOString());

const VALUES = { id: senderId, type: senderId, subject: senderId, occurredAt: z.union([instant, sinceEpoch]) };

/** Types go into keys, headers and topics, and routes match them with dots. */
export function plainType(type: string): string {
  return type
    .replaceAll('/', '.')
    .replace(/[^\w.:-]+/g, '_')
    .slice(0, MAX_TYPE_LENGTH);
}

/** The content type is not signed, and tools such as curl call every body a form. So JSON is JSON under any type. */
function asJson(text: string, headers: Headers, formField: string | undefined): string {
  if (/^\s*[{[]/.test(text) || !/^application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '')) return text;
  const form = parseForm(text, undefined, undefined, { maxKeys: 0 });
  const inner = formField && form[formField];
  return typeof inner === 'string' ? inner : JSON.stringify(form);
}

/** These senders let their users make the secret up. */
function doubtAboutLength(secret: string): string | undefined {
  return secret.length < MIN_SECRET_LENGTH
    ? `With fewer than ${MIN_SECRET_LENGTH} characters it can be guessed.`
    : undefined;
}

function presetOf({ preset, signature, token }: WebhookSettings): Preset {
  if (preset) return PRESETS[preset];
  const scheme = signature ? hmacScheme(signature) : token && tokenScheme(token);
  if (!scheme) throw new Error('a webhook source has no way to verify');
  return {
    title: UNNAMED_SENDER,
    signature: scheme,
    fields: {},
    sampleType: DEFAULT_TYPE,
    sample: () => ({ body: undefined }),
    setup: {
      place:
        "Make the source's `signature` and `fields` say what the sender's documentation does. Then add an endpoint there.",
      secret: 'The sender shows a secret, or asks you for one.',
      proof: 'Have it send an event, and look for that with `weiche events`.',
    },
  };
}

export function webhookSender(settings: WebhookSettings): Sender {
  const preset = presetOf(settings);
  const { renameHeaders = (headers) => headers, passedHeaders = [] } = preset;
  const signature: SignatureScheme = {
    ...preset.signature,
    read: (headers, nowMs) => preset.signature.read(renameHeaders(headers), nowMs),
  };
  const places: Places = { ...preset.fields, ...settings.fields };
  // Under an id that is not signed, a captured request could be sent again and again as a new event.
  places.id = places.id?.filter((place) => {
    const header = headerOf(place);
    return header === undefined || signature.covers(header);
  });
  const needsType = Boolean(places.type?.length) && (settings.fields.type !== undefined || !preset.isTypeOptional);

  function find(field: keyof Places, request: Request): string | undefined {
    for (const place of places[field] ?? []) {
      const { data: found } = VALUES[field].safeParse(valueIn(request, place));
      if (found === undefined) continue;
      const complete = settings.fields[field] ? undefined : preset.complete?.[field];
      return complete?.(found, request.body as JsonObject) ?? found;
    }
    return undefined;
  }

  function read(body: unknown, posted: Posted): ParsedBody {
    const headers = renameHeaders(posted.headers);
    const request = { body, headers };
    const written = find('type', request);
    if (written === undefined && needsType)
      return { kind: 'unreadable', cause: coded('no_type', { places: places.type?.join(', ') ?? '' }) };
    const type = plainType(written ?? DEFAULT_TYPE);
    if (type === preset.pingType) return { kind: 'ping' };
    const id = find('id', request);
    const payload: Payload = { data: body };
    if (passedHeaders.length > 0)
      payload.headers = Object.fromEntries(passedHeaders.map((name) => [name, headers[name]]));
    return {
      kind: 'event',
      identity: id === undefined ? [type, hash('sha256', posted.bytes)] : [id],
      type,
      occurredAt: find('occurredAt', request),
      subject: find('subject', request),
      payload,
      generic: { isSample: SAMPLE_MARKS.some((place) => valueIn(request, place) !== undefined) },
    };
  }

  function sample(type: string, now: Date): Request {
    const values = { id: sampleId(), type, subject: sampleId(), occurredAt: now.toISOString() };
    let request: Request = { headers: {}, ...preset.sample(type, now) };
    for (const [field, [place]] of Object.entries(settings.fields)) {
      if (place) request = withValueIn(request, place, values[field as keyof Places]);
    }
    return withValueIn(request, SAMPLE_MARKS[Array.isArray(request.body) ? 1 : 0], sampleId());
  }

  return {
    title: preset.title,
    signature,
    eventTypes: [preset.sampleType],
    pingType: preset.pingType,
    typeHeader: places.type?.map(headerOf)[0],
    asJson: (text, headers) => asJson(text, headers, preset.formField),
    read,
    withoutPersonalData: () => ({}),
    sample: (type, now) => sample(type, now).body as JsonObject,
    sampleHeaders: (type, now) => sample(type, now).headers,
    doubtAbout: preset.doubtAbout ?? doubtAboutLength,
    setup: { ...preset.setup, events: () => 'those that you need' },
  };
}
