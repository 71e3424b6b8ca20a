import * as z from 'zod';
import type { WeicheEvent } from '../../events/event.ts';
import type { Language } from '../../events/wording/language.ts';
import { duration, positiveNumber } from '../../platform/config-values.ts';
import { JsonText, stringifyExactly } from '../../platform/exact-json.ts';
import type { Logger } from '../../platform/log.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import type { CodedReason } from '../../platform/reason.ts';
import type { Circumstances } from '../content/circumstances.ts';

/** JSON allows these unescaped, but some line readers split at them. */
const LINE_SEPARATORS = /[\u0085\u2028\u2029]/g;

/**
 * An event, or a piece of one, on one line. Parsing it gives back every string and digit unchanged.
 * `toEscape` matches the UTF-16 units that are written as escapes. None of them may be ASCII.
 */
export function eventJson(event: object, toEscape = LINE_SEPARATORS): string {
  const { data } = event as { data?: unknown };
  const json =
    data instanceof JsonText
      ? `${stringifyExactly({ ...event, data: undefined }).slice(0, -1)},"data":${data.text}}`
      : stringifyExactly(event);
  return json.replace(toEscape, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** One event on its way to one sink. Personal data has been left out already, unless the sink asks for it. */
export interface Delivery {
  event: WeicheEvent;
  /** The same for every retry. It is the event's id, except for a deliberate repeat such as a replay. ASCII. */
  key: string;
  /** The `progress` of the last attempt that reached only some recipients. */
  progress?: string;
  /** What the sink's `lookUp` gave. */
  circumstances?: Circumstances;
}

export interface Failure {
  /** Made of Weiche's own codes, and so safe for logs and alarms. Never the receiver's text or a secret. */
  reason: CodedReason;
  /** The receiver's own text. It may quote the event, so it is shown only in that event's record of attempts. */
  reply?: string;
  retryAfterMs?: number;
  /**
   * With `down`: the account was turned away, and trying it often could get it locked. The sink is then tried only
   * minutes apart, and at once after a reload.
   */
  isAccountFault?: boolean;
}

/** What an attempt showed about one recipient. `unknown`: they were deferred, or not tried this time. */
export type RecipientResult = { address: string } & (
  | { status: 'reached' | 'unknown' }
  | { status: 'refused'; reason: CodedReason }
);

/** What became of one message. ../retry-policy.ts decides from it whether and when the message is tried again. */
export type Outcome =
  /**
   * `note` says, for example, that one of several recipients was refused. Like `reason`, it must be safe to log.
   * `recipients`, for a sink that has several, names every one of them.
   */
  | { status: 'delivered'; note?: CodedReason; recipients?: RecipientResult[] }
  /**
   * It failed, and the cause may lie with this message. Only its booking waits.
   * `progress`: some recipients have it, and the next attempt is given this text, so that it can skip them.
   */
  | ({ status: 'retry'; progress?: string; recipients?: RecipientResult[] } & Failure)
  /** This message will never be taken: a dead letter. */
  | ({ status: 'refused' } & Failure)
  /** No message would get through now: unreachable, throttled, wrong credentials or settings. The whole sink waits. */
  | ({ status: 'down' } & Failure);

export interface ProbeResult {
  ok: boolean;
  /** With `ok`: it may work, but probably not as it was meant to. */
  isWarning?: boolean;
  /** What was tried and found; on failure, also how to fix it. */
  detail: string;
}

/** A sink only formats and sends. Retries, order, the circuit breaker and privacy are outside it. */
export interface Sink<Message = unknown> {
  /** The most messages in one call of `send`. */
  readonly batchSize: number;
  /** The most calls of `send` at once. */
  readonly concurrency: number;
  /** If set, calls that hang do not count towards `concurrency`, and this is the most calls in all. */
  readonly maxConcurrency?: number;
  /** A batch is taken whole and in order, or not at all. Only then may it hold several events of one booking. */
  readonly keepsOrder?: boolean;
  /** `format` gives a sender's `data` to `eventJson` alone. It then gets the sender's own text, which is never parsed. */
  readonly passesDataOn?: boolean;
  /** For a sink that people read: finds what its wording needs besides the event. If it fails, the delivery is retried. */
  lookUp?(event: WeicheEvent): Promise<Circumstances> | undefined;
  /** Does no I/O. Throws if the event cannot be formatted, which makes it a dead letter. */
  format(delivery: Delivery): Message;
  /** The message as a person would want to read it, without secrets. */
  preview(message: Message): string;
  /**
   * One outcome for each message, in their order. It never throws, never retries, and ends within its timeout.
   * `signal` fires when another worker may have taken over. Only a sink whose calls can take minutes needs to heed it.
   */
  send(messages: Message[], signal?: AbortSignal): Promise<Outcome[]>;
  /** Tries the connection and the credentials without delivering anything. */
  probe(): Promise<ProbeResult>;
  close(): Promise<void>;
}

export interface SinkContext {
  name: string;
  /** Relative paths in the settings start here: the configuration file's folder. */
  baseDir: string;
  dataDir: string;
  instance: string;
  publicUrl?: string;
  outbound: Outbound;
  log: Logger;
  /** Reads the store, so it is absent where there is none, as in `weiche explain`. */
  circumstancesOf?(sink: string, event: WeicheEvent, language: Language): Promise<Circumstances>;
  /** For a `gtfs` sink. Resolves once the request is stored; the fetch runs later, as a background task. */
  requestFeedRefresh(sink: string): Promise<void>;
}

export interface Destination {
  /** Such as a queue's URL or the recipients. It must hold no secret, and a webhook URL's path often is one. */
  description: string;
  /** False if the events only end up in files on this machine. */
  outside: boolean;
}

/** A `type` of sink. To add one, export a `SinkKind` from a file of this folder and list it in registry.ts. */
export interface SinkKind<Settings extends z.ZodObject> {
  /** A strict object of `type`, `everySink` and its own settings. */
  settings: Settings;
  destination(settings: z.output<Settings>): Destination;
  /** Connects to nothing yet. A sink with a heavy library loads it here, by `import()`, so that commands start quickly. */
  open(settings: z.output<Settings>, context: SinkContext): Promise<Sink>;
}

const rateLimit = z
  .strictObject({
    max: positiveNumber.describe('The most deliveries in one period.'),
    per: duration.describe('The period.'),
  })
  .describe('Deliveries beyond this rate wait.');

/** The settings that all sinks share. They are applied outside the sink. */
export const everySink = {
  personalData: z.enum(['omit', 'include']).default('omit').describe("Whether the sink gets customers' data."),
  overtaken: z
    .enum(['skip', 'deliver'])
    .default('skip')
    .describe('Whether the sink gets an event that a newer one of its booking has overtaken.'),
  rateLimit: rateLimit.optional(),
};

export type CommonSinkSettings = { type: string } & z.output<z.ZodObject<typeof everySink>>;
