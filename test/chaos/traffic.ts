import { setTimeout as sleep } from 'node:timers/promises';
import { Random } from '../../src/cli/simulator/random.ts';
import { type LedgerEntry, WebhookSender } from '../../src/cli/simulator/webhook-sender.ts';
import type { Sent } from './checker/records.ts';
import type { District } from './district.ts';
import { appointment, order, ride, type Stage } from './senders.ts';

const TICK_MS = 20;
/** One of the sender's minutes. Its eight attempts then span 45 s. */
const MINUTE_MS = 250;
/** While so many events wait for a retry, no new booking is made. */
const MAX_PENDING = 500;
const MAIL_EVERY_MS = 1500;

/** The bookings and orders of all sources are numbered together, as in `bkg_7`. */
export const bookingNumber = (subject: string) => Number(subject.slice('bkg_'.length));

/** Bookings at a steady rate, sent with retries, duplicates and reordering. */
export class Traffic {
  /** Each booking's in their true order, with those that are still to happen. */
  readonly events: Sent[] = [];
  /** By the text of the body. */
  readonly webhooks = new Map<string, Sent>();
  readonly sender: WebhookSender;
  bookings = 0;
  acknowledged = 0;
  /** While it is on, RufBusle announces no booking. */
  losesWebhooks = false;
  readonly #random: Random;
  readonly #entries = new Map<Sent, LedgerEntry>();
  readonly #lives: Sent[][] = [];
  readonly #happenedAt = new Map<Sent, number>();
  #timetableNews: LedgerEntry | undefined;
  #due: { at: number; event: Sent; stage: Stage }[] = [];
  #ticking: NodeJS.Timeout | undefined;

  constructor(
    seed: string,
    private readonly perSecond: number,
    private readonly district: District,
    private readonly hasApi: boolean,
  ) {
    this.#random = new Random(`${seed}/bookings`);
    const habits = { duplicate: 0.1, reorder: 0.15, holdMs: 1000, concurrency: 64, timeScale: MINUTE_MS / 60_000 };
    this.sender = new WebhookSender(habits, new Random(`${seed}/sender`), Date.now);
  }

  start(url: string): void {
    this.sender.settings.url = url;
    let [credit, last] = [0, performance.now()];
    this.#ticking = setInterval(() => {
      const now = performance.now();
      // Time lost on a busy machine is not made up for, or the load would grow just when it cannot be carried.
      credit += (Math.min(now - last, 3 * TICK_MS) * this.perSecond) / 1000;
      last = now;
      if (this.#pending() > MAX_PENDING) credit = 0;
      while (credit > 0) credit -= this.#book();
      this.#announceDue();
    }, TICK_MS);
  }

  announceTimetable(): void {
    this.#timetableNews = this.sender.announce({
      type: 'feed.updated',
      occurredAt: new Date().toISOString(),
      data: {},
    });
  }

  get isTimetableAnnounced(): boolean {
    return !this.#timetableNews || this.#timetableNews.outcome === 'acknowledged';
  }

  /** Sends the webhooks again that were given up, as a person can at the sender. */
  resendFailed(): void {
    for (const entry of this.sender.ledger) if (entry.outcome === 'failed') this.sender.send(entry);
  }

  /**
   * For a store that has gone back to a backup begun at `time`. The sources without an API send their later events
   * again, and this gives those.
   */
  resendSince(time: number): Sent[] {
    const later = this.events.filter((event) => {
      const { firstSentAt, acknowledgedAt, listedAt = 0 } = event;
      return (firstSentAt !== undefined && (acknowledgedAt ?? time) >= time) || listedAt >= time;
    });
    for (const event of later) event.isAfterBackup = true;
    const resent = later.filter(({ source }) => source !== 'musterstadt');
    for (const event of resent) {
      if (event.acknowledgedAt !== undefined) this.acknowledged--;
      event.acknowledgedAt = undefined;
      this.sender.send(this.#entries.get(event) as LedgerEntry);
    }
    return resent;
  }

  /** The last event of each booking whose events had all happened by `time`, and whose webhooks are acknowledged. */
  finishedBy(time: number): Sent[] {
    const isDone = (event: Sent) =>
      (this.#happenedAt.get(event) ?? time) < time && (event.acknowledgedAt !== undefined || !this.#entries.has(event));
    return this.#lives.filter((life) => life[0].state && life.every(isDone)).map((life) => life[life.length - 1]);
  }

  /** Resolves when every event is acknowledged or given up twice. */
  async finish(): Promise<void> {
    clearInterval(this.#ticking);
    // A sender signs no event before it has occurred, so the last bookings take their time too.
    for (this.#announceDue(); this.#due.length > 0; this.#announceDue()) await sleep(TICK_MS);
    await this.sender.settled();
    this.resendFailed();
    await this.sender.settled();
  }

  close(): Promise<void> {
    clearInterval(this.#ticking);
    return this.sender.close();
  }

  #pending(): number {
    return this.sender.ledger.slice(-20 * MAX_PENDING).filter(({ outcome }) => outcome === 'pending').length;
  }

  #draw(number: number, isMailed: boolean): [source: string, subject: string, Stage[]] {
    const [random, share] = [this.#random, isMailed ? 0 : this.#random.next()];
    if (share < 0.6)
      return [
        'musterstadt',
        `bkg_${number}`,
        ride(`bkg_${number}`, isMailed, this.district.trips, this.hasApi, random),
      ];
    if (share < 0.85) return ['praxis', `apt_${number}`, appointment(`apt_${number}`, random)];
    return ['shop', `ord_${number}`, order(`ord_${number}`)];
  }

  #book(): number {
    const number = ++this.bookings;
    const isMailed = number % Math.ceil((this.perSecond * MAIL_EVERY_MS) / 2000) === 0;
    const [source, subject, stages] = this.#draw(number, isMailed);
    let at = Date.now();
    const life = stages.map((stage, step) => {
      const { type, state, facts } = stage;
      const event = { source, subject, type, occurredAt: new Date(at).toISOString(), step, state, facts, isMailed };
      this.#due.push({ at, event, stage });
      // From the same millisecond, where only the type decides, to seconds apart.
      at += this.#random.pick([stages[step + 1]?.type === type ? 1 : 0, 5, 50, 500, step < 2 ? 2000 : 100]);
      return event;
    });
    this.events.push(...life);
    this.#lives.push(life);
    return life.length;
  }

  #announceDue(): void {
    const now = Date.now();
    for (const { event, stage } of this.#due.filter(({ at }) => at <= now)) {
      const body = stage.bodyAt(event.occurredAt);
      const isRide = event.source === 'musterstadt';
      this.#happenedAt.set(event, performance.now());
      if (isRide) this.district.list(event, body.data);
      if (stage.isSilent || (isRide && this.losesWebhooks)) continue;
      this.webhooks.set(JSON.stringify(body), event);
      this.#entries.set(event, this.sender.announce(body));
    }
    this.#due = this.#due.filter(({ at }) => at > now);
  }
}
