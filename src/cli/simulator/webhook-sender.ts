import { createHmac } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { Agent, type Dispatcher, request } from 'undici';
import type { Random } from './random.ts';

/** Eight attempts in all. */
const RETRY_MINUTES = [2, 4, 8, 16, 32, 60, 60];

export interface WebhookBody {
  type: string;
  occurredAt: string;
  data: { id?: string };
}

/** All but `concurrency` can be changed at any time. */
export interface WebhookSettings {
  /** Without one the endpoint is deactivated: events are discarded, and so are waiting retries. */
  url?: string;
  secret: string;
  /** For an endpoint that the default one cannot reach, such as one with a certificate of its own. */
  dispatcher?: Dispatcher;
  /** Called after each attempt, once the ledger has it. */
  onAttempt?: (entry: LedgerEntry, status: number) => void;
  /** Multiplies the pauses between attempts. At 1 / 60_000, a minute takes a millisecond. */
  timeScale: number;
  timeoutMs: number;
  concurrency: number;
  /** Shares, from 0 to 1, of events that are never sent, sent twice, and held back for up to `holdMs`. */
  lose: number;
  duplicate: number;
  reorder: number;
  holdMs: number;
}

export interface LedgerEntry {
  body: WebhookBody;
  /** `acknowledged` as soon as any copy got a 2xx; `failed` when all attempts are spent. */
  outcome: 'pending' | 'acknowledged' | 'failed' | 'lost';
  /** For each attempt of each copy. `status` is 0 where no answer came. */
  attempts: { status: number; ms: number }[];
}

export class WebhookSender {
  readonly ledger: LedgerEntry[] = [];
  readonly settings: WebhookSettings;
  private readonly agent = new Agent();
  private readonly timers = new Set<NodeJS.Timeout>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly copiesUnderWay = new Map<LedgerEntry, number>();
  /** Each queue sends one request at a time. A request is signed, and its timeout starts, only when it is sent. */
  private readonly queues: Promise<void>[];
  private enqueued = 0;
  private closed = false;

  constructor(
    settings: Partial<WebhookSettings>,
    private readonly random: Random,
    private readonly now: () => number,
  ) {
    const wellBehaved = { lose: 0, duplicate: 0, reorder: 0, holdMs: 100 };
    const usual = { secret: 'whsec_simulator', timeScale: 1, timeoutMs: 10_000, concurrency: 16 };
    this.settings = { ...usual, ...wellBehaved, ...settings };
    this.queues = Array.from({ length: this.settings.concurrency }, () => Promise.resolve());
  }

  /** Enters an event in the ledger and sends it, unless chance has it lost, delayed or duplicated. */
  announce(body: WebhookBody): LedgerEntry {
    const { url, lose, duplicate, reorder, holdMs } = this.settings;
    const entry: LedgerEntry = { body, outcome: 'lost', attempts: [] };
    this.ledger.push(entry);
    if (!url || this.random.chance(lose)) return entry;
    this.send(entry, this.random.chance(reorder) ? this.random.next() * holdMs : 0);
    if (this.random.chance(duplicate)) this.send(entry, this.random.next() * holdMs);
    return entry;
  }

  /** Sends one more copy of an event, be it a lost one or an acknowledged one. */
  send(entry: LedgerEntry, afterMs = 0): void {
    if (entry.outcome !== 'acknowledged') entry.outcome = 'pending';
    this.copiesUnderWay.set(entry, (this.copiesUnderWay.get(entry) ?? 0) + 1);
    this.schedule(entry, 0, afterMs);
  }

  /** Resolves when every copy is acknowledged or given up. */
  async settled(): Promise<void> {
    if (this.copiesUnderWay.size > 0 && !this.closed) await once(this.events, 'settled');
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const timer of this.timers) clearTimeout(timer);
    this.events.emit('settled');
    await this.agent.destroy();
  }

  private schedule(entry: LedgerEntry, retries: number, afterMs: number): void {
    if (this.closed) return;
    const enqueue = () => {
      const index = this.enqueued++ % this.queues.length;
      this.queues[index] = Promise.resolve(this.queues[index]).then(() => this.attempt(entry, retries));
    };
    if (afterMs === 0) enqueue();
    else {
      const timer = setTimeout(() => {
        this.timers.delete(timer);
        enqueue();
      }, afterMs);
      this.timers.add(timer);
    }
  }

  private async attempt(entry: LedgerEntry, retries: number): Promise<void> {
    if (this.closed) return;
    const { url } = this.settings;
    if (!url) return this.finish(entry, 'lost');
    const started = performance.now();
    const status = await this.post(url, JSON.stringify(entry.body));
    entry.attempts.push({ status, ms: performance.now() - started });
    this.settings.onAttempt?.(entry, status);
    const minutes = RETRY_MINUTES[retries];
    if (status >= 200 && status < 300) this.finish(entry, 'acknowledged');
    else if (minutes === undefined) this.finish(entry, 'failed');
    else this.schedule(entry, retries + 1, minutes * 60_000 * this.settings.timeScale);
  }

  private finish(entry: LedgerEntry, outcome: LedgerEntry['outcome']): void {
    const others = (this.copiesUnderWay.get(entry) ?? 1) - 1;
    if (others > 0) this.copiesUnderWay.set(entry, others);
    else this.copiesUnderWay.delete(entry);
    if (outcome === 'acknowledged' || (others === 0 && entry.outcome === 'pending')) entry.outcome = outcome;
    if (this.copiesUnderWay.size === 0) this.events.emit('settled');
  }

  private async post(url: string, body: string): Promise<number> {
    const t = Math.floor(this.now() / 1000);
    const v1 = createHmac('sha256', this.settings.secret).update(`${t}.${body}`).digest('hex');
    const headers = {
      'Content-Type': 'application/json',
      'User-Agent': 'RufBusle-Webhooks/1',
      'X-Rufbusle-Signature': `t=${t},v1=${v1}`,
    };
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), this.settings.timeoutMs);
    try {
      const answer = await request(url, {
        method: 'POST',
        headers,
        body,
        dispatcher: this.settings.dispatcher ?? this.agent,
        signal: timeout.signal,
      });
      await answer.body.dump();
      return answer.statusCode;
    } catch {
      return 0;
    } finally {
      clearTimeout(timer);
    }
  }
}
