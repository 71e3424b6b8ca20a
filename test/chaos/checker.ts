// Judges by the rules in docs/reliability.md, and shares no code with the gateway.

/** An event as the sender knows it. */
export interface Sent {
  subject: string;
  type: string;
  occurredAt: string;
  /** Its place among its booking's events, and the state that it leaves the booking in. */
  step: number;
  state: string;
  isMailed: boolean;
  firstSentAt?: number;
  acknowledgedAt?: number;
}

/** A message as a sink got it. `step` is read from its data. */
export interface Message {
  id: string;
  subject: string;
  type: string;
  occurredAt: string;
  step: number;
  state: string;
  sequence: number;
}

export interface SinkRecord {
  name: string;
  /** Both in the order of arrival. */
  taken: Message[];
  refused: Message[];
  /** The event ids in the store's dead letters. */
  dead: string[];
  isRouted(event: Sent): boolean;
}

export interface Violation {
  rule: string;
  detail: string;
}

const identityOf = ({ subject, type, occurredAt }: Sent | Message) => `${subject} ${type} ${occurredAt}`;

function bySubject<Item extends { subject: string }>(items: Item[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(item.subject, [...(groups.get(item.subject) ?? []), item]);
  return groups;
}

/** Only an event that can have reached the gateway earlier overtakes, and only a closing one overtakes a creation. */
function isRightlySkipped(event: Sent, booking: Sent[], handed: Message[]): boolean {
  return booking.some(
    (newer) =>
      newer.step > event.step &&
      (newer.firstSentAt ?? Number.POSITIVE_INFINITY) < (event.acknowledgedAt as number) &&
      (event.type !== 'booking.created' || newer.state !== 'open') &&
      handed.some(({ step }) => step >= newer.step),
  );
}

function checkSink(bookings: Map<string, Sent[]>, sink: SinkRecord, violations: Violation[]) {
  const tally = { delivered: 0, skipped: 0, dead: 0, duplicates: 0 };
  const [takenOf, refusedOf] = [bySubject(sink.taken), bySubject(sink.refused)];
  const dead = new Set(sink.dead);
  const refusedIds = new Set(sink.refused.map(({ id }) => id));
  for (const id of dead) {
    if (!refusedIds.has(id)) violations.push({ rule: 'dead letter without a refusal', detail: `${sink.name} ${id}` });
  }

  for (const subject of new Set([...bookings.keys(), ...takenOf.keys()])) {
    const booking = (bookings.get(subject) ?? []).filter(sink.isRouted);
    const [taken = [], refused = []] = [takenOf.get(subject), refusedOf.get(subject)];
    const violate = (rule: string, what: string) => {
      const story = taken.map(({ type, step, id }) => `${type}#${step} ${id}`).join(', ');
      violations.push({ rule, detail: `${sink.name} ${subject}: ${what}; it got [${story}]` });
    };
    const firsts = taken.filter((one, index) => taken.findIndex((m) => identityOf(m) === identityOf(one)) === index);
    tally.duplicates += taken.length - firsts.length;
    for (const [index, message] of firsts.entries()) {
      if (!booking.some((event) => identityOf(event) === identityOf(message))) violate('never sent', message.type);
      if (message.step < firsts[index - 1]?.step) violate('out of order', message.type);
    }

    const acknowledged = booking.filter(({ acknowledgedAt }) => acknowledgedAt !== undefined);
    for (const event of acknowledged) {
      const isIt = (message: Message) => identityOf(message) === identityOf(event);
      const refusal = refused.find(isIt);
      if (taken.some(isIt)) tally.delivered++;
      else if (refusal && dead.has(refusal.id)) tally.dead++;
      else if (!refusal && isRightlySkipped(event, booking, [...taken, ...refused])) tally.skipped++;
      else violate('lost', `${event.type}#${event.step}`);
    }

    // What was stored but never acknowledged may be newer still. A refused state cannot be asked of the sink.
    const newest = Math.max(-1, ...acknowledged.map(({ step }) => step));
    if (taken.length === 0 || refused.some(({ step }) => step >= newest)) continue;
    const highest = Math.max(...taken.map(({ sequence }) => sequence));
    const isStale = ({ step, state }: Message) => step < newest || state !== booking[step]?.state;
    if (taken.slice(-1).some(isStale)) violate('stale by last message', `expected #${newest}`);
    if (taken.some((message) => message.sequence === highest && isStale(message))) {
      violate('stale by sequence', `expected #${newest}`);
    }
  }
  return tally;
}

/** One event has one id, at all sinks and in all copies, and no other event has it. */
function checkIds(sinks: SinkRecord[], violations: Violation[]): void {
  const [idOf, ownerOf] = [new Map<string, string>(), new Map<string, string>()];
  for (const message of sinks.flatMap(({ taken, refused }) => [...taken, ...refused])) {
    const [identity, { id }] = [identityOf(message), message];
    if ((idOf.get(identity) ?? id) !== id) violations.push({ rule: 'copy with another id', detail: identity });
    if ((ownerOf.get(id) ?? identity) !== identity) violations.push({ rule: 'id of two events', detail: id });
    idOf.set(identity, id);
    ownerOf.set(id, identity);
  }
}

/** `sent` holds each booking's events in their true order. */
export function check(sent: Sent[], sinks: SinkRecord[]) {
  const violations: Violation[] = [];
  const bookings = bySubject(sent);
  const tallies = Object.fromEntries(sinks.map((sink) => [sink.name, checkSink(bookings, sink, violations)]));
  checkIds(sinks, violations);
  return { tallies, violations };
}
