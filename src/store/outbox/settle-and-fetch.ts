import type { Reason } from '../../platform/reason.ts';
import type { Committer } from '../committer.ts';
import type { JournalEntry } from '../events/delivery-status.ts';
import type { Store } from '../store.ts';
import { settleAndFetchScript } from './settle-and-fetch-script.ts';

export interface FailureHistory {
  failures: number;
  /** When it first failed. This and `reason` are absent if it has not, or only under Weiche 0.1. */
  since?: number;
  /** Of its last failure. */
  reason?: Reason;
  progress?: string;
}

/** What became of a delivery that was fetched. */
export interface Settlement {
  ref: string;
  /** `parked`: its ordering key waits `waitMs`. `waiting`: it stays where it is, since the whole sink is down. */
  as: 'delivered' | 'dead' | 'parked' | 'waiting';
  waitMs?: number;
  /** Nothing is fetched for this sink for this long, by any drain. */
  cooldownMs?: number;
  /** For a dead letter: it counts towards the refusals in a row that earn a second try. */
  mayGetSecondTry?: boolean;
  /** Kept with a parked delivery until it is fetched again. */
  history?: FailureHistory;
  journal?: JournalEntry;
}

/** A drain's right to a sink's outbox, and how far it has read. All zero before the first call, which takes it. */
export interface Lease {
  /** The fencing token. A newer one ends this lease. */
  token: number;
  /** The position of the last delivery read. */
  cursor: string;
  /** How often parked deliveries had been put back into the outbox when the cursor was last moved. */
  requeues: number;
  /** Counts the drain's changes to the outbox. A store that knows fewer has lost some in a failover. */
  changes: number;
}

export interface SettleRequest {
  sink: string;
  lease: Lease;
  settlements: Settlement[];
  /** What the next drain of this sink should know, as JSON. */
  savedState?: string;
  /** How many deliveries to fetch at most. */
  limit: number;
  withPersonalData: boolean;
  /** Whether the retries that have come due are put back into the outbox. */
  wantsRetries: boolean;
  /** Retries are fetched only when no untried delivery is left. */
  untriedFirst: boolean;
  /** Fetching then counts as a change, so that `isSafeToSend` can tell whether a failover has undone it. */
  isReplicated: boolean;
}

export interface FetchedDelivery extends FailureHistory {
  ref: string;
  /** The event. This and the next two are JSON, or empty. */
  stored: string;
  /** The event named by the ref's `dataFrom`. */
  newer: string;
  personal: string;
}

export interface FetchReply {
  /** `suspended`: see `isSuspended` in sink-states.ts. `replaced`: the lease has ended, and nothing was settled. */
  status: 'ok' | 'suspended' | 'replaced';
  lease: Lease;
  savedState?: string;
  /** The outbox may hold more past the cursor. */
  hasMore: boolean;
  fetched: FetchedDelivery[];
}

/**
 * Two texts, which are much cheaper to pass than lists: the rest of a `FetchReply` as JSON, and five lines for each
 * delivery fetched. No ref or JSON has a line break.
 */
type ScriptReply = [json: string, fetched?: string];

/** False for a plain success. Nearly all are, and the script then has nothing to decode. */
function encodeOutcome({ as, journal, waitMs = 0, history, mayGetSecondTry }: Settlement) {
  if (as === 'delivered' && !journal) return false;
  return {
    as,
    mayGetSecondTry,
    journal: journal && JSON.stringify(journal),
    waitMs: Math.ceil(waitMs),
    history: JSON.stringify(history ?? {}),
  };
}

function decodeFetched(text: string): FetchedDelivery[] {
  const lines = text ? text.split('\n') : [];
  const fetched: FetchedDelivery[] = [];
  for (let first = 0; first < lines.length; first += 5) {
    const [ref = '', history, stored = '', newer = '', personal = ''] = lines.slice(first, first + 5);
    const { failures, since, progress }: FailureHistory = history ? JSON.parse(history) : { failures: 0 };
    fetched.push({ ref, failures, since, progress, stored, newer, personal });
  }
  return fetched;
}

/**
 * A drain's one operation: under its lease, record what became of the deliveries it sent, and fetch the next.
 * Being one step, it can never hand out a delivery whose ordering key the same drain has just reported as failed.
 */
export async function settleAndFetch(store: Store, { settlements, ...request }: SettleRequest): Promise<FetchReply> {
  const cooldownMs = settlements.reduce((longest, { cooldownMs = 0 }) => Math.max(longest, cooldownMs), 0);
  const [json, fetched = ''] = await store.run<ScriptReply>(settleAndFetchScript, {
    refs: settlements.map(({ ref }) => ref),
    outcomes: settlements.map(encodeOutcome),
    cooldownMs: Math.ceil(cooldownMs),
    ...request,
  });
  return { ...(JSON.parse(json) as Omit<FetchReply, 'fetched'>), fetched: decodeFetched(fetched) };
}

/**
 * Whether what a drain has fetched would outlive a failover. The barrier alone cannot tell: it may succeed on a new
 * primary that never had those deliveries.
 */
export async function isSafeToSend(committer: Committer, sink: string, lease: Lease): Promise<boolean> {
  await committer.barrier();
  const { store } = committer;
  const [token, changes] = await store.redis.hmget(store.key('sink', sink), 'token', 'steps');
  return Number(token) === lease.token && Number(changes) >= lease.changes;
}
