import { randomUUID } from 'node:crypto';
import { inEnglish } from '../../events/wording/reasons.ts';
import { atLeastRetryAfter, backoffMs } from '../../platform/backoff.ts';
import type { Reason } from '../../platform/reason.ts';
import { Documents } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import { CLOCK_TOLERANCE_MS } from '../../store/task-times.ts';
import type { FetchReport } from './status.ts';

const MAX_RETRY_WAIT_MS = 45_000;

/** `upkeep` is the stored name for maintenance: ending holds, replacing the file, announcing. */
export type Work = 'fetch' | 'upkeep';

interface Failing {
  since: number;
  reason: Reason;
  failures: number;
  /** Of the last failure. Absent in store format 1. */
  failedAt?: number;
  retryAt: number;
}

/** The field names are stored. */
export interface Recorded {
  /** The latest request for a fetch. */
  wish?: { id: string; dueAt: number };
  /** The latest word that the feed has changed, from the sender or a person. It outlasts later scheduled requests. */
  update?: { id: string };
  /** `answered` is the id of the newest request at the start of that fetch. A later request is still open, also after a crash. */
  lastFetch?: { answered?: string; startedAt: number; report: FetchReport };
  /** Fetching and maintenance fail and are retried apart from each other, so each has its own back-off. */
  fetch?: Failing;
  upkeep?: Failing;
}

/** One feed's requests, results and failures. They are in Redis, so that a full disk can be reported too. */
export class FeedRecords {
  readonly #documents: Documents<Recorded[keyof Recorded]>;

  constructor(store: Store, sink: string) {
    this.#documents = new Documents(store, `feed:${sink}`);
  }

  async read(): Promise<Recorded> {
    const recorded: Recorded = Object.fromEntries(await this.#documents.readAll());
    // A wait that began before the clock was set back would last that much longer.
    for (const failure of [recorded.fetch, recorded.upkeep]) {
      if (failure?.failedAt && failure.failedAt > Date.now() + CLOCK_TOLERANCE_MS) failure.retryAt = 0;
    }
    return recorded;
  }

  requestFetch(dueAt: number): Promise<void> {
    return this.#documents.write('wish', { id: randomUUID(), dueAt });
  }

  /** Makes fetches unconditional, until one of them has brought the file. */
  noteUpdate(): Promise<void> {
    return this.#documents.write('update', { id: randomUUID() });
  }

  noteFetch(lastFetch: Recorded['lastFetch']): Promise<void> {
    return this.#documents.write('lastFetch', lastFetch);
  }

  /** Tells whether it is news: the first failure in a row, or one for another reason. */
  async noteFailure(work: Work, reason: Reason, retryAfterMs?: number): Promise<boolean> {
    const before = (await this.read())[work];
    const failures = (before?.failures ?? 0) + 1;
    const failedAt = Date.now();
    const retryAt = failedAt + atLeastRetryAfter(backoffMs(failures, MAX_RETRY_WAIT_MS), retryAfterMs);
    await this.#documents.write(work, {
      since: Math.min(before?.since ?? failedAt, failedAt),
      reason,
      failures,
      failedAt,
      retryAt,
    });
    return inEnglish(before?.reason) !== inEnglish(reason);
  }

  noteSuccess(work: Work): Promise<void> {
    return this.#documents.remove(work);
  }
}
