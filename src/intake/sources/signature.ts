import { createHmac, createSecretKey, type KeyObject, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { toRfc3339 } from '../../events/instant.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';

/** Names are in lower case, as Node gives them. */
export type Headers = IncomingHttpHeaders;

export interface SignatureFault {
  cause: 'no-signature' | 'malformed-signature' | 'wrong-secret' | 'stale-timestamp';
  /** Names headers, never their values. */
  detail: CodedReason;
}

/** What a request's headers claim. */
export interface Signature {
  /** The latest instant at which it can have been signed, in milliseconds. Undefined if no time is signed. */
  signedAt?: number;
  matches(key: KeyObject, body: Uint8Array): boolean;
}

/** How a sender proves that a request is its own. */
export interface SignatureScheme {
  /** A prepared key halves the cost of a signature. */
  key(secret: string): KeyObject;
  /** Checks all that needs no body, so that a request with a bad header is refused before its body is read. */
  read(headers: Headers, nowMs: number): Signature | SignatureFault;
  /** `headers`, with those added that the sender would add. */
  sign(secret: string, body: Uint8Array, headers: Headers, nowMs: number): Headers;
  /** Whether a header's value is as trustworthy as the body. The name is in lower case. */
  covers(header: string): boolean;
}

export const WRONG_SIGNATURE: SignatureFault = {
  cause: 'wrong-secret',
  detail: coded('wrong_secret'),
};

export const missingHeader = (name: string): SignatureFault => ({
  cause: 'no-signature',
  detail: coded('no_signature', { header: name }),
});

const literalKey = (secret: string) => createSecretKey(secret, 'utf8');

const TOLERANCE_MS = 300_000;
const MAX_SIGNATURES = 8;
const DIGEST_BYTES = { sha1: 20, sha256: 32, sha512: 64 };

const digits = (text: string) => (/^\d{1,15}$/.test(text) ? Number(text) : Number.NaN);

/** `read` gives milliseconds, or NaN. */
const TIME_FORMATS = {
  seconds: { read: (text: string) => digits(text) * 1000, write: (ms: number) => String(Math.floor(ms / 1000)) },
  milliseconds: { read: digits, write: String },
  iso8601: {
    read: (text: string) => Date.parse(toRfc3339(text) ?? ''),
    write: (ms: number) => new Date(ms).toISOString(),
  },
};

export interface HmacOptions {
  header: string;
  algorithm?: keyof typeof DIGEST_BYTES;
  encoding?: 'hex' | 'base64';
  /** Stands before each signature. */
  prefix?: string;
  /** Stands between the parts of the header: several signatures while a secret is rotated, and perhaps the time. */
  separator?: string;
  /** The signed time is either a `header` of its own, or the part of the signature's header with this `prefix`. */
  timestamp?: { header?: string; prefix?: string; format?: keyof typeof TIME_FORMATS; tolerance?: number };
  /** What is signed. It ends with `{body}`, and may hold `{timestamp}` and `{header.<name>}`. */
  signed?: string;
  key?(secret: string): KeyObject;
}

/** The form `t=<unix seconds>,v1=<hex of HMAC-SHA256 over "<t>.<body>">`, which several senders share. */
export const timestampedHmac = (header: string) => hmacScheme({ header, prefix: 'v1=', timestamp: { prefix: 't=' } });

function staleFault(signedAt: number, nowMs: number, toleranceMs: number): SignatureFault | undefined {
  const seconds = Math.floor(nowMs / 1000) - Math.floor(signedAt / 1000);
  if (Math.abs(seconds) * 1000 <= toleranceMs) return undefined;
  const detail = coded(seconds > 0 ? 'clock_behind' : 'clock_ahead', {
    seconds: Math.abs(seconds),
    limit: toleranceMs / 1000,
  });
  return { cause: 'stale-timestamp', detail };
}

/** An HMAC over the body's raw bytes. By default the key is the secret as a literal string, `whsec_` included. */
export function hmacScheme(options: HmacOptions): SignatureScheme {
  const { algorithm = 'sha256', encoding = 'hex', prefix = '', timestamp, key = literalKey } = options;
  const { separator = prefix.includes(',') ? ' ' : ',', signed = timestamp ? '{timestamp}.{body}' : '{body}' } =
    options;
  const header = options.header.toLowerCase();
  const [timeHeader, timePrefix] = [timestamp?.header?.toLowerCase(), timestamp?.prefix];
  const time = TIME_FORMATS[timestamp?.format ?? 'seconds'];
  const bytes = DIGEST_BYTES[algorithm];
  const digestPattern = new RegExp(
    encoding === 'hex' ? `^[0-9a-fA-F]{${bytes * 2}}$` : `^[\\w+/-]{${Math.ceil((bytes * 4) / 3)}}={0,2}$`,
  );
  const joined = (timeText: string, digest: string) =>
    `${timePrefix ? timePrefix + timeText + separator : ''}${prefix}${digest}`;
  const malformed = (detail: CodedReason): SignatureFault => ({ cause: 'malformed-signature', detail });

  // Literal text and the names of placeholders take turns.
  const pieces = signed.slice(0, -'{body}'.length).split(/\{(.+?)\}/);
  const headerIn = (placeholder: string) => placeholder.slice('header.'.length).toLowerCase();
  const signedHeaders = pieces.filter((piece, index) => index % 2 === 1 && piece !== 'timestamp').map(headerIn);
  function digestOf(secret: KeyObject, timeText: string, headers: Headers, body: Uint8Array): string {
    let head = '';
    for (let index = 0; index < pieces.length; index++) {
      const piece = pieces[index] as string;
      head += index % 2 === 0 ? piece : piece === 'timestamp' ? timeText : headers[headerIn(piece)];
    }
    // Node reads a header's bytes as Latin-1, so this gives the same bytes back.
    return createHmac(algorithm, secret).update(head, 'latin1').update(body).digest(encoding);
  }

  return {
    key,
    covers: (name) => name === timeHeader || signedHeaders.includes(name),
    read(headers, nowMs) {
      if (!headers[header]) return missingHeader(options.header);
      const lacking = signedHeaders.find((name) => !headers[name]);
      if (lacking) return malformed(coded('signed_header_missing', { header: lacking }));
      let timeText = timeHeader ? String(headers[timeHeader] ?? '') : '';
      const digests: Buffer[] = [];
      for (const written of String(headers[header]).split(separator, MAX_SIGNATURES + 1)) {
        const part = written.trim();
        const digest = part.startsWith(prefix) ? part.slice(prefix.length) : '';
        if (digestPattern.test(digest)) digests.push(Buffer.from(digest, encoding));
        else if (timePrefix && part.startsWith(timePrefix)) timeText = part.slice(timePrefix.length);
      }
      const signedAt = timestamp && time.read(timeText);
      if (digests.length === 0 || (timePrefix && Number.isNaN(signedAt)))
        return malformed(
          coded('malformed_signature', { header: options.header, form: joined('<time>', `<${encoding}>`) }),
        );
      if (Number.isNaN(signedAt)) return malformed(coded('timestamp_missing', { header: timestamp?.header ?? '' }));
      const stale = signedAt !== undefined && staleFault(signedAt, nowMs, timestamp?.tolerance ?? TOLERANCE_MS);
      if (stale) return stale;
      return {
        // A signature's time is usually cut off at whole seconds.
        signedAt: signedAt && signedAt + 999,
        matches(secret, body) {
          const expected = Buffer.from(digestOf(secret, timeText, headers, body), encoding);
          return digests.some((digest) => timingSafeEqual(digest, expected));
        },
      };
    },
    sign(secret, body, given, nowMs) {
      const timeText = time.write(nowMs);
      const headers = { ...Object.fromEntries(signedHeaders.map((name) => [name, 'test'])), ...given };
      if (timeHeader) headers[timeHeader] = timeText;
      return { ...headers, [header]: joined(timeText, digestOf(key(secret), timeText, headers, body)) };
    },
  };
}
