import { coded } from '../events/wording/reasons.ts';
import type { Logger } from '../platform/log.ts';
import type { CodedReason } from '../platform/reason.ts';
import { ifInTime } from '../platform/timers.ts';
import { logFailure } from './redis/failures.ts';
import { type RemovalStep, removeEvents } from './retention.ts';
import type { Store } from './store.ts';

// Shares of the limit. Intake stops short of it, because at `maxmemory` BullMQ takes no jobs
// and a full store would never drain.
const TRIM_ABOVE = 0.8;
const TRIM_DOWN_TO = 0.7;
/** New bookings must not crowd out news of those that sinks already have, nor changes their cancellations. */
export const REFUSE_ABOVE = { new: 0.9, change: 0.93, end: 0.96 };
const MEASURE_AFTER = 0.01;

/** What a stored event costs beyond its text, roughly. */
const OVERHEAD_FACTOR = 3;

/** What an event is to a booking that the store knows. Every other event is `new`. */
export type Urgency = keyof typeof REFUSE_ABOVE;

export interface MemoryUse {
  usedBytes: number;
  limitBytes: number | undefined;
}

/** Keeps the store inside its memory limit: first by trimming the log of delivered events, then by refusing intake. */
export class MemoryBudget {
  #share = 0;
  #limitBytes: number | undefined;
  #unmeasuredBytes = 0;
  #trimming: Promise<void> | undefined;
  /** What had to stay, if the last trimming went through the whole log without reaching its aim. */
  #kept: { undelivered: number; coming: number } | undefined;
  #nextTrimAt = 0;

  constructor(
    private readonly store: Store,
    private readonly measure: () => Promise<MemoryUse>,
    private readonly retentionMs: () => number,
    /** Lets the monthly report record a few more events, which may then be removed. */
    private readonly recordMore: () => Promise<unknown>,
    private readonly log: Logger,
  ) {}

  get hasRoom(): boolean {
    return this.#share <= REFUSE_ABOVE.new;
  }

  /** Why there is no room, as far as the last trimming saw. */
  get whyFull(): CodedReason {
    if (!this.#kept) return coded('store_shedding');
    const { undelivered, coming } = this.#kept;
    if (undelivered && coming) return coded('store_full', { undelivered, coming });
    if (undelivered) return coded('store_full_undelivered', { undelivered });
    return coming ? coded('store_full_coming', { coming }) : coded('store_full_other');
  }

  /** Whether there is room, after waiting for a trimming that may still make some. */
  async whenRoom(urgency: Urgency, timeoutMs: number): Promise<boolean> {
    const hasRoom = () => this.#share <= REFUSE_ABOVE[urgency];
    if (!hasRoom() && this.#trimming && !this.#kept) await ifInTime(timeoutMs, this.#trimming);
    return hasRoom();
  }

  /** Large bodies could fill the reserve between two periodic checks, so heavy writing causes a check of its own. */
  async noteWritten(bytes: number): Promise<void> {
    this.#unmeasuredBytes += bytes * OVERHEAD_FACTOR;
    if (!this.#limitBytes || this.#unmeasuredBytes <= this.#limitBytes * MEASURE_AFTER) return;
    // The write has succeeded, whatever becomes of the check.
    await this.check().catch((error) => logFailure(this.log, "Redis's memory could not be measured", error));
  }

  async check(): Promise<void> {
    await this.#measureShare();
    if (this.#share <= TRIM_ABOVE || this.#trimming || performance.now() < this.#nextTrimAt) return;
    this.#trimming = this.#trim()
      .catch((error) => logFailure(this.log, 'old events could not be removed to free memory', error))
      .finally(() => {
        this.#trimming = undefined;
      });
  }

  async #measureShare(): Promise<void> {
    this.#unmeasuredBytes = 0;
    const { usedBytes, limitBytes } = await this.measure();
    this.#limitBytes = limitBytes;
    this.#share = limitBytes ? usedBytes / limitBytes : 0;
  }

  async #trim(): Promise<void> {
    const start = performance.now();
    let step: RemovalStep = { position: 0, removed: 0, undelivered: 0, coming: 0 };
    const kept = { undelivered: 0, coming: 0 };
    while (step.stop !== 'end' && this.#share > TRIM_DOWN_TO) {
      if (step.stop === 'unrecorded') await this.recordMore();
      step = await removeEvents(this.store, { after: step.position, retentionMs: this.retentionMs(), early: true });
      kept.undelivered += step.undelivered;
      kept.coming += step.coming;
      if (step.removed > 0) await this.#measureShare();
    }
    this.#kept = this.#share > TRIM_ABOVE ? kept : undefined;
    // What is left is still needed, so spend at most a tenth of the time on walking the log again.
    if (this.#kept) this.#nextTrimAt = performance.now() + (performance.now() - start) * 10;
  }
}
