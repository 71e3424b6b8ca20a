import type { KeyObject } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { orderingKeyOf } from '../events/booking.ts';
import { coded, inEnglish } from '../events/wording/reasons.ts';
import type { Logger } from '../platform/log.ts';
import { Digest } from '../platform/log.ts';
import type { Rules } from '../routing/rules.ts';
import { readBookings } from '../store/bookings/stored-booking.ts';
import type { Committer } from '../store/committer.ts';
import type { MemoryBudget, Urgency } from '../store/memory-budget.ts';
import { recordPing } from '../store/monitoring/refusals.ts';
import { isConnectionLost, logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';
import type { BodyBudget } from './body-budget.ts';
import type { Intake } from './intake.ts';
import { quarantine } from './quarantine.ts';
import type { Refused } from './refusals.ts';
import { readBody } from './sources/envelope.ts';
import { type SourceSettings, senderOf } from './sources/registry.ts';
import type { ParsedBody, Posted, Sender } from './sources/sender.ts';
import { WRONG_SIGNATURE } from './sources/signature.ts';
import { MAX_BODY_BYTES, type UploadFault, type Uploads } from './uploads.ts';

/** The senders wait 10 s, and are promised an answer within 8. */
export const ANSWER_WITHIN_MS = 7000;
const MAX_STORE_WAIT_MS = 5000;
/** A body that is still waiting to be parsed this close to the deadline is refused. */
const MIN_STORE_WAIT_MS = 2000;

export interface Accepted {
  status: 200 | 202;
  result: 'stored' | 'duplicate' | 'ping' | 'quarantined';
}

export interface ReceiverDependencies {
  sources: Readonly<Record<string, SourceSettings>>;
  rules: Rules;
  intake: Intake;
  store: Store;
  committer: Committer;
  budget: MemoryBudget;
  uploads: Uploads;
  bodies: BodyBudget;
  reportRefusal(source: string | undefined, refused: Refused): void;
  log: Logger;
}

const UPLOAD_REFUSALS: Record<UploadFault, Refused> = {
  'too-large': { status: 413, cause: 'too-large', detail: coded('body_too_large') },
  incomplete: { status: 400, cause: 'incomplete', detail: coded('body_incomplete') },
  'crowded-out': { status: 503, cause: 'crowded-out', detail: coded('uploads_crowded') },
};

const TOO_MANY_BODIES: Refused = { status: 503, cause: 'crowded-out', detail: coded('bodies_crowded') };

interface Source {
  sender: Sender;
  keys: KeyObject[];
}

/** Verifies a sender's request, reads it and has it stored. */
export class Receiver {
  readonly #quarantined: Digest<{ source: string; event?: string; cause: string }>;

  readonly #sources = new Map<string, Source>();

  constructor(private readonly deps: ReceiverDependencies) {
    for (const [name, settings] of Object.entries(deps.sources)) {
      const sender = senderOf(settings);
      this.#sources.set(name, { sender, keys: settings.secret.map(sender.signature.key) });
    }
    this.#quarantined = new Digest(10_000, (fields, count) =>
      deps.log.warn({ ...fields, count }, 'a signed body is no event, and was quarantined'),
    );
  }

  async receive(name: string, request: IncomingMessage): Promise<Accepted | Refused> {
    const source = this.#sources.get(name);
    const answer: Accepted | Refused = source
      ? await this.#receive(name, source, request)
      : {
          status: 404,
          cause: 'unknown-source',
          detail: coded('no_such_source'),
          reason: `asked for ${JSON.stringify(name.slice(0, 64))}`,
        };
    if ('cause' in answer) this.deps.reportRefusal(source && name, answer);
    return answer;
  }

  async #receive(name: string, { sender, keys }: Source, request: IncomingMessage): Promise<Accepted | Refused> {
    const start = Date.now();
    if (keys.length === 0) return { status: 503, cause: 'no-secret', detail: coded('no_secret') };
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return UPLOAD_REFUSALS['too-large'];
    const { headers } = request;
    const signature = sender.signature.read(headers, start);
    if ('cause' in signature) return { status: 401, ...signature };

    const bytes = await this.deps.uploads.read(request);
    if (typeof bytes === 'string') return UPLOAD_REFUSALS[bytes];
    if (!keys.some((key) => signature.matches(key, bytes))) return { status: 401, ...WRONG_SIGNATURE };

    try {
      const { signedAt } = signature;
      const deadline = start + ANSWER_WITHIN_MS;
      const store = () => this.#store(name, sender, { bytes, headers }, { signedAt, deadline });
      const patienceMs = Math.max(deadline - MIN_STORE_WAIT_MS - Date.now(), 0);
      return (await this.deps.bodies.run(bytes.length, patienceMs, store)) ?? TOO_MANY_BODIES;
    } catch (error) {
      if (!isConnectionLost(error)) throw error;
      return {
        status: 503,
        cause: 'store-unavailable',
        detail: coded('not_stored'),
        reason: (error as Error).message,
      };
    }
  }

  async #store(
    source: string,
    sender: Sender,
    posted: Posted,
    { signedAt, deadline }: { signedAt?: number; deadline: number },
  ): Promise<Accepted | Refused> {
    const { intake, committer, budget, rules } = this.deps;
    const { reading, body } = readBody(sender, posted);
    if (reading.kind === 'ping') {
      this.deps.log.info({ source }, 'ping received');
      // It only ends an alarm about signatures, so the answer does not depend on it.
      recordPing(this.deps.store, source).catch((error) =>
        logFailure(this.deps.log, 'a ping could not be recorded', error),
      );
      return { status: 200, result: 'ping' };
    }
    const patienceMs = () => Math.min(MAX_STORE_WAIT_MS, deadline - Date.now());
    if (!budget.hasRoom && !(await budget.whenRoom(await this.#urgencyOf(source, reading), patienceMs()))) {
      return { status: 503, cause: 'store-full', detail: budget.whyFull };
    }

    if (reading.kind === 'event') {
      const result = await intake.accept(
        { source, origin: 'webhook', signedAt, ...reading },
        { patienceMs: patienceMs() },
      );
      return result === 'duplicate' ? { status: 200, result } : { status: 202, result: 'stored' };
    }
    const { cause } = reading;
    const keepsPersonalData =
      !sender.bookings ||
      sender.eventTypes.some((type) => rules.asksForPersonalData({ source, type, origin: 'webhook' }));
    const write = quarantine({ source, sender, bytes: posted.bytes, json: body, cause, keepsPersonalData });
    await committer.submit({ decide: () => write }, patienceMs());
    this.#quarantined.note(source, { source, event: write.event?.id, cause: inEnglish(cause) });
    return { status: 202, result: 'quarantined' };
  }

  async #urgencyOf(source: string, reading: ParsedBody): Promise<Urgency> {
    if (reading.kind !== 'event' || reading.subject === undefined || reading.generic) return 'new';
    const [booking] = await readBookings(this.deps.store, [orderingKeyOf(source, reading.subject)]);
    if (!booking?.version) return 'new';
    return reading.state === undefined || reading.state === 'open' ? 'change' : 'end';
  }
}
