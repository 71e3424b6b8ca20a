// Guarantees 1 to 6: nothing is lost, doubled, reordered, left stale or given away.

import {
  bySubject,
  endings,
  type Held,
  identityOf,
  type Message,
  type Period,
  type Sent,
  type SinkRecord,
  storyOf,
  type Violation,
} from './records.ts';

const NEVER = Number.POSITIVE_INFINITY;
/** No sink is behind for longer than this when a backup is made. */
const MAX_BACKLOG_MS = 30_000;

/** Whether the gateway can have known of `event` before it acknowledged `other`. */
const isKnownBefore = ({ firstSentAt = NEVER, listedAt = NEVER }: Sent, other: Sent) =>
  Math.min(firstSentAt, listedAt) < (other.acknowledgedAt as number);

/** Only an event that can have reached the gateway earlier overtakes, and only a closing one overtakes a creation. */
function isRightlySkipped(event: Sent, booking: Sent[], handed: Message[]): boolean {
  return booking.some(
    (newer) =>
      newer.step > event.step &&
      isKnownBefore(newer, event) &&
      (event.type !== 'booking.created' || newer.state !== 'open') &&
      handed.some(({ step }) => step >= newer.step),
  );
}

/** An order that still waited in a restored backup is not sent once its booking is canceled. */
function isStaleInBackup({ state, acknowledgedAt = 0 }: Sent, handed: Message[], restores: Period[]): boolean {
  const mayHaveWaited = restores.some(
    ({ from, until }) => acknowledgedAt > from - MAX_BACKLOG_MS && acknowledgedAt < until,
  );
  return state === 'open' && mayHaveWaited && handed.some((message) => message.state === 'canceled');
}

/** Reconciliation makes up for a webhook that it was ahead of, or that a restore has taken away. */
function isReconciled(event: Sent, handed: Message[]): boolean {
  const { listedAt = NEVER, acknowledgedAt = 0, isAfterBackup } = event;
  const hasApi = listedAt < NEVER;
  if (isAfterBackup && hasApi) return handed.some(({ step }) => step >= event.step);
  return listedAt < acknowledgedAt && handed.some(({ isMade, step }) => isMade && step >= event.step);
}

/** What Weiche makes or replays has a type and time of its own, but must show a state that the booking has had. */
function isGenuine(message: Message, booking: Sent[]): boolean {
  if (message.isMade || message.isReplay)
    return message.step in booking && booking[message.step].state === message.state;
  return booking.some((event) => identityOf(event) === identityOf(message));
}

/** For a sink that gets every event of the bookings that are routed to it. */
function checkSink(bookings: Map<string, Sent[]>, sink: SinkRecord, restores: Period[], violations: Violation[]) {
  const tally = { delivered: 0, reconciled: 0, skipped: 0, dead: 0, duplicates: 0 };
  const [takenOf, refusedOf, rowsOf] = [bySubject(sink.taken), bySubject(sink.refused), bySubject(sink.rows)];
  const dead = new Set(sink.dead);
  const restoredAt = restores[0]?.from ?? NEVER;

  for (const subject of new Set([...bookings.keys(), ...takenOf.keys()])) {
    const all = bookings.get(subject) ?? [];
    const booking = all.filter((event) => sink.isRouted?.(event));
    const [taken = [], refused = []] = [takenOf.get(subject), refusedOf.get(subject)];
    const violate = (rule: string, what: string) =>
      violations.push({ rule, detail: `${sink.name} ${subject}: ${what}; ${storyOf(taken)}` });

    const isCopy = (one: Message, other: Message) => one.id === other.id && (one.type === other.type || one.isReplay);
    const firsts = taken.filter(
      (one, index) => taken.findIndex((other) => one === other || isCopy(one, other)) === index,
    );
    // A restored store does not know what was sent after its backup, so only the end is judged.
    const mustBeInOrder = !all.some(({ isAfterBackup }) => isAfterBackup);
    tally.duplicates += taken.filter((message) => !message.isReplay && !firsts.includes(message)).length;
    for (const [index, message] of firsts.entries()) {
      // After a restore, a booking's end goes to every sink that may have been told of it.
      const isForAll = message.state !== 'open' && Number(message.at) > restoredAt;
      if (!isGenuine(message, isForAll ? all : booking)) violate('never sent', message.type);
      if (mustBeInOrder && message.step < firsts[index - 1]?.step) violate('out of order', message.type);
    }

    const handed = [...taken, ...refused];
    for (const event of booking.filter(({ acknowledgedAt }) => acknowledgedAt !== undefined)) {
      const isIt = (message: Message) => identityOf(message) === identityOf(event);
      const refusal = refused.find(isIt);
      if (refusal && dead.has(refusal.id)) tally.dead++;
      else if (taken.some(isIt)) tally.delivered++;
      else if (refusal && !event.isAfterBackup) violate('lost', `the refused ${event.type}#${event.step}`);
      else if (isRightlySkipped(event, booking, handed)) tally.skipped++;
      else if (isReconciled(event, handed)) tally.reconciled++;
      else if (isStaleInBackup(event, handed, restores)) tally.skipped++;
      else violate('lost', `${event.type}#${event.step}`);
    }

    const newest = booking.at(-1);
    if (!newest) continue;
    if (taken.length === 0 && booking.every(({ acknowledgedAt }) => acknowledgedAt === undefined)) {
      violate('lost', 'the booking that only the API lists');
    }
    if (sink.rows && newest.state && !rowsOf.has(subject)) violate('lost', 'its row');
    const isStale = ({ step, state }: Held) => step !== newest.step || state !== newest.state;
    for (const [consumer, kept] of endings(taken, rowsOf.get(subject))) {
      if (kept.some(isStale)) violate(`stale by ${consumer}`, `expected #${newest.step}`);
    }
  }
  return tally;
}

/** One webhook has one id, at all sinks and in all copies, and no other event has it. */
function checkIds(sinks: SinkRecord[], violations: Violation[]): void {
  const [idOf, ownerOf] = [new Map<string, string>(), new Map<string, string>()];
  for (const message of sinks.flatMap(({ taken, refused }) => [...taken, ...refused])) {
    // A replay may send any open event as a creation.
    if (message.isReplay) continue;
    const { id, isMade, subject, type } = message;
    const identity = isMade ? `${subject} ${type} ${id}` : identityOf(message);
    if ((idOf.get(identity) ?? id) !== id) violations.push({ rule: 'copy with another id', detail: identity });
    if ((ownerOf.get(id) ?? identity) !== identity) violations.push({ rule: 'id of two events', detail: id });
    idOf.set(identity, id);
    ownerOf.set(id, identity);
  }
}

/** `sent` holds each booking's events in their true order. Every dead letter has been replayed. */
export function checkDeliveries(sent: Sent[], sinks: SinkRecord[], restores: Period[] = []) {
  const violations: Violation[] = [];
  for (const { name, dead, refused, taken, mayGetCustomers } of sinks) {
    for (const id of dead.filter((id) => !refused.some((message) => message.id === id))) {
      violations.push({ rule: 'dead letter without a refusal', detail: `${name} ${id}` });
    }
    for (const { id } of taken.filter(({ hasCustomer }) => hasCustomer && !mayGetCustomers)) {
      violations.push({ rule: 'personal data given away', detail: `${name} ${id}` });
    }
  }
  const bookings = bySubject(sent);
  const routed = sinks.filter(({ isRouted }) => isRouted);
  const tallies = Object.fromEntries(
    routed.map((sink) => [sink.name, checkSink(bookings, sink, restores, violations)]),
  );
  checkIds(sinks, violations);
  return { tallies, violations };
}
