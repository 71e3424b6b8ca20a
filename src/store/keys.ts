/**
 * Every key in the store, after the prefix `{instance}:`. A name that ends in a colon is completed by an id.
 * Each is bounded by the configuration, expires, or is removed with its event.
 */
export const KEYS = {
  /** Hash: the format version, the store's id, the last log position, and the last delivery position with its lead. */
  meta: 'meta',
  /** Stream of the retained events in order of arrival. The entry `0-<position>` names the event. */
  log: 'log',
  /** String by event id: the stored event. One that is removed early leaves it empty, so that duplicates stay known. */
  event: 'e:',
  /** Hash: for each retained event, how many deliveries still need it, and what became of it at each sink. */
  deliveryStatus: 'trails',
  /** Capped list by event id: failed attempts, duplicates and replays. */
  journal: 'j:',
  /** String by event id: the payload with its personal data. */
  personal: 'p:',
  /** Sorted set: the events that have personal data, by time. */
  personalIndex: 'personal',
  /** Bitmap by `<block>:<tag>`: which log positions of that block bear the tag. */
  tag: 'tag:',
  /** Set by block: the tags in use there. */
  blockTags: 'tags:',
  /** String by ordering key: a booking's state. It gets its expiry when one of its events is removed. */
  booking: 'b:',
  /** Sorted set by source: its bookings by service date, as YYYYMMDD. */
  rides: 'rides:',
  /** Sorted set by `<kind>:<source>`: the bookings that someone has to look at, by when they cease to be coming. */
  attention: 'attention:',
  /** Sorted set: the confirmations that are awaited or were declined, by when each becomes a problem. */
  deadlines: 'deadlines',
  /** Hashes by month: for the report, a record by ordering key, and the names that these records refer to. */
  report: 'report:',
  reportNames: 'report-names:',
  /** Sorted set: the months that have records, by their end. */
  reportMonths: 'report-months',
  /** Hash: the log position up to which events are recorded, since when, and under which operators. */
  reportProgress: 'report-progress',
  /** String: when the store was last restored or found lost, in milliseconds. */
  recoveredAt: 'recovered',
  /** Set: the sinks that have ever had a delivery. */
  sinks: 'sinks',
  /** Hash by sink: the fencing token, pause, circuit breaker and rate limit. */
  sink: 'sink:',
  /** Sorted set by sink: the deliveries that are ready, by position. A position is a time in microseconds. */
  outbox: 'outbox:',
  /** Sorted set by sink: the ordering keys that wait for a retry, by when it is due. */
  retries: 'retries:',
  /** Sorted set by sink: the deliveries of those ordering keys, by position. */
  parked: 'parked:',
  /** Set by `<sink>:<ordering key>`: the parked deliveries of one ordering key. */
  parkedRefs: 'lane:',
  /** Hash by sink: for each waiting delivery that has failed, how often, since when, why, and how far it got. */
  failures: 'failures:',
  /** Sorted set by sink: dead letters, by time. */
  dead: 'dead:',
  /** Sorted sets by sink: the dead letters since it last took a message, and those that are due for a second try. */
  refusedInRow: 'refused-in-row:',
  secondTries: 'second-tries:',
  /** Hashes: for each counter, such as `delivered:<sink>`, its total and the time of its last rise. */
  totals: 'totals',
  lastCounted: 'last',
  /** Expiring hash by hour since the epoch: counts by `<minute of the hour>:<what>`. */
  minutes: 'minutes:',
  /** Capped list: refused requests. */
  refusals: 'refusals',
  /** Capped lists: what administrators changed, and those of them that no gateway has logged yet. */
  actions: 'actions',
  unloggedActions: 'actions-unlogged',
  /** Expiring hash by id: what a dry run selected, and what has been done of it. It holds ids, and no personal data. */
  preview: 'preview:',
  /** Expiring sorted set: the previews that nobody has confirmed, by time. */
  previewIndex: 'previews',
  /** Capped sorted set by role: the dashboard's sessions, by their end. */
  sessions: 'sessions:',
  /** Hash by topic: small JSON documents, such as a feed's state. */
  documents: 'notes:',
  /** Expiring set by source: bookings that go out in one ride list instead of a mail each, until that is sent. */
  unlisted: 'unlisted:',
  /** Expiring hash by hashed API key: the rate budget. */
  apiBudget: 'api-budget:',
  /** Expiring string: written only so that there is a write for the replicas to confirm. */
  replicationMark: 'replication-mark',
  /** A channel, not a key: the sinks that have new deliveries. */
  wake: 'wake',
  /** The prefix of BullMQ's keys. */
  jobs: 'jobs',
} as const;

export type KeyName = keyof typeof KEYS;

/**
 * Raised when older releases could no longer read the store. Format 2 adds holders and operators to a booking.
 * A booking of format 1 is read as it is, and gets them with its next write.
 */
export const STORE_FORMAT = 2;

/** Stands in place of the format while a restore writes. */
export const UNFINISHED_RESTORE = 999_999;

/** Log positions in one tag bitmap. */
export const TAG_BLOCK_SIZE = 32_768;
