// What the senders did and what the sinks got. The checker judges these by the rules in docs/reliability.md, and
// imports nothing of the gateway. All times are the campaign's own `performance.now()`.

/** What decides a booking's operator: a RufBusle ride's trip, day and vehicle, or a BookBase appointment's service. */
export interface Facts {
  tripId?: string;
  rideDate?: string;
  transportMode?: string;
  service?: string;
}

/** An event as the sender knows it. */
export interface Sent {
  source: string;
  subject: string;
  type: string;
  occurredAt: string;
  /** Its place among its booking's events, and the state that it leaves the booking in. An order has no state. */
  step: number;
  state?: string;
  facts: Facts;
  isMailed: boolean;
  /** The first attempt at its webhook, and the first 2xx. */
  firstSentAt?: number;
  acknowledgedAt?: number;
  /** When the API first showed it to the gateway, or a later event of its booking. */
  listedAt?: number;
  /** It may have arrived after a backup that was then restored. */
  isAfterBackup?: boolean;
}

/** A booking as a consumer has it. `step` is read from its data. */
export interface Held {
  subject: string;
  step: number;
  state?: string;
  isWithdrawn?: boolean;
  departure?: string;
}

/** A message as a sink got it. */
export interface Message extends Held {
  id: string;
  type: string;
  occurredAt: string;
  sequence: number;
  /** By reconciliation, a new timetable or a handover. */
  isMade?: boolean;
  isReplay?: boolean;
  hasCustomer?: boolean;
  /** Only at the sinks that run in the campaign's process. */
  at?: number;
}

export interface SinkRecord {
  name: string;
  /** All in the order of arrival. */
  taken: Message[];
  refused: Message[];
  failed: Message[];
  /** The ids of the events that were dead letters, until they were replayed. */
  dead: string[];
  /** For a sink that keeps a table of bookings by itself. */
  rows?: Held[];
  mayGetCustomers?: boolean;
  /** Absent for an operator's sink. */
  isRouted?(event: Sent): boolean;
}

export interface Period {
  from: number;
  until: number;
}

export interface Violation {
  rule: string;
  detail: string;
}

export const identityOf = ({ subject, type, occurredAt }: Sent | Message) => `${subject} ${type} ${occurredAt}`;

export function bySubject<Item extends { subject: string }>(items: Item[] = []): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.get(item.subject)?.push(item) ?? groups.set(item.subject, [item]);
  return groups;
}

/** What each kind of consumer ends on. Of several messages with the highest sequence, it may have kept any. */
export function endings(taken: Message[], rows: Held[] = []): [consumer: string, kept: Held[]][] {
  // Whoever reads a sink's table of bookings goes by that alone.
  if (rows.length > 0) return [['row', rows]];
  const highest = Math.max(...taken.map(({ sequence }) => sequence));
  return [
    ['last message', taken.slice(-1)],
    ['sequence', taken.filter(({ sequence }) => sequence === highest)],
  ];
}

export function storyOf(taken: Message[]): string {
  const lines = taken.map(({ type, step, id, sequence, isWithdrawn, isMade, isReplay }) =>
    [`${isWithdrawn ? 'withdrawal' : type}#${step}`, isMade && 'made', isReplay && 'replay', id, sequence]
      .filter(Boolean)
      .join(' '),
  );
  return `it got [${lines.join(', ')}]`;
}
