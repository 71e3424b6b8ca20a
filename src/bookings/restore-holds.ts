import { type Booking, newestOf } from '../events/booking.ts';
import { isOfBooking } from '../events/event.ts';
import { coded } from '../events/wording/reasons.ts';
import type { Intake } from '../intake/intake.ts';
import { isJsonObject, valueAt } from '../platform/json.ts';
import type { Logger } from '../platform/log.ts';
import type { Reason } from '../platform/reason.ts';
import type { Revision } from '../routing/plan-revision.ts';
import type { Rules } from '../routing/rules.ts';
import { readBookings, readRecoveredAt } from '../store/bookings/stored-booking.ts';
import type { Committer } from '../store/committer.ts';
import { readEvents } from '../store/events/stored-event.ts';
import { counter } from '../store/monitoring/counters.ts';
import { decodeRef } from '../store/outbox/delivery-ref.ts';
import { endHold, type RestoreHold, restoreHolds, walkHeld } from '../store/outbox/restore-holds.ts';
import type { Store } from '../store/store.ts';
import type { Reconciler } from './reconcile/reconciler.ts';
import { type SourcesAndRules, settingsFor } from './reconcile/settings-for.ts';

// A backup may hold deliveries about bookings that have been canceled or handed over since. So a sink with such
// deliveries is put on hold until reconciliation has brought the bookings up to date, or a person resumes it.

interface ReleaseDependencies {
  store: Store;
  committer: Committer;
  rules: Rules;
  intake: Intake;
  reconciler: Reconciler;
  log: Logger;
}

/** A booking's ordering key is `<source>:<id>`. */
const sourceOfBooking = (orderingKey: string) => /^([^:/]+):/.exec(orderingKey)?.[1];

async function sourcesOfRides(store: Store, sink: string, upTo: string): Promise<string[]> {
  const sources = new Set<string>();
  for await (const refs of walkHeld(store, sink, upTo)) {
    const unclear = refs.map(decodeRef).filter(({ orderingKey }) => !sources.has(sourceOfBooking(orderingKey) ?? ''));
    const ids = unclear.map(({ eventId }) => eventId);
    for (const stored of await readEvents(store, ids)) {
      // An event of a `webhook` source cannot go stale.
      if (!stored || stored.event.generic) continue;
      if (isOfBooking(stored.event)) sources.add(stored.event.source);
      if (stored.event.type !== 'rides.listed') continue;
      // An operator's list covers several sources.
      const covered = valueAt(stored.event.data, 'sources');
      for (const source of isJsonObject(covered) ? Object.keys(covered) : [stored.event.source]) sources.add(source);
    }
  }
  return [...sources].sort();
}

/** A restore puts all sinks on hold. This keeps the hold where a booking or a ride list waits, and ends the others. */
export async function placeHolds(store: Store, upTo: string): Promise<Map<string, RestoreHold>> {
  const holds = new Map<string, RestoreHold>();
  for (const sink of await store.redis.smembers(store.key('sinks'))) {
    const hold = { sources: await sourcesOfRides(store, sink, upTo), since: await store.now(), upTo };
    if (hold.sources.length === 0) await endHold(store, sink);
    else {
      await restoreHolds(store).write(sink, hold);
      holds.set(sink, hold);
    }
  }
  return holds;
}

/** Says what the sink waits for, as the rest of a sentence that begins with "held". */
export function explainHold(sink: string, hold: RestoreHold, config: SourcesAndRules): Reason {
  const unchecked = hold.sources.filter((source) => 'off' in settingsFor(source, config));
  return unchecked.length > 0
    ? coded('held_until_resumed', { sink, sources: unchecked.join(', ') })
    : coded('held_until_reconciled', { sink, sources: hold.sources.join(', ') });
}

/** The revision that tells a source's operators again who has which booking. */
export async function recoveryOf(
  { store, reconciler }: Pick<ReleaseDependencies, 'store' | 'reconciler'>,
  source: string,
): Promise<Revision> {
  const [status, recoveredAt = 0] = await Promise.all([reconciler.status(source), readRecoveredAt(store)]);
  return { cause: 'recovery', isReconciled: (status?.allComparedAt ?? 0) >= recoveredAt };
}

/**
 * The booking may have changed hands since the backup, by an assignment that is lost. A restored order would then give
 * it to a second operator, and a restored withdrawal would take it from the only one. So its operator is told again,
 * and it is withdrawn from all others.
 */
async function confirmOperators(dependencies: ReleaseDependencies, sink: string, hold: RestoreHold) {
  const { store, rules, intake } = dependencies;
  for (const source of hold.sources.filter((each) => rules.of(each).operatorSinks.has(sink))) {
    const revision = await recoveryOf(dependencies, source);
    for await (const refs of walkHeld(store, sink, hold.upTo)) {
      const orderingKeys = new Set(refs.map((ref) => decodeRef(ref).orderingKey));
      const own = [...orderingKeys].filter((orderingKey) => sourceOfBooking(orderingKey) === source);
      await Promise.all(own.map((key) => intake.revise(source, key.slice(source.length + 1), revision)));
    }
  }
}

/** Why a delivery that shows the booking as open would now mislead the sink, if it would. */
function whyStale(booking: Booking, source: string, sink: string, rules: Rules): Reason | undefined {
  const last = booking.sinks.get(sink);
  // A sink that wants every event gets this one too, provided that a cancellation follows it.
  const isFollowedByCancellation = last?.state === 'canceled' && last.reconciled !== 'recorded';
  if (rules.sinks[sink]?.overtaken === 'deliver' && isFollowedByCancellation) return undefined;
  if (newestOf(booking)?.state === 'canceled') return coded('restored_canceled');
  const hasLostIt = rules.of(source).operatorSinks.has(sink) && booking.holders?.has(sink) === false;
  return hasLostIt || isFollowedByCancellation ? coded('restored_withdrawn') : undefined;
}

async function skipStale({ store, rules, committer }: ReleaseDependencies, sink: string, upTo: string) {
  let skipped = 0;
  for await (const texts of walkHeld(store, sink, upTo)) {
    const refs = texts.map(decodeRef);
    const [bookings, events] = await Promise.all([
      readBookings(
        store,
        refs.map(({ orderingKey }) => orderingKey),
      ),
      readEvents(
        store,
        refs.map(({ eventId, dataFrom }) => dataFrom ?? eventId),
      ),
    ]);
    const stale = texts.flatMap((ref, index) => {
      const [booking, event] = [bookings[index], events[index]?.event];
      const reason = booking && event?.state === 'open' && whyStale(booking, event.source, sink, rules);
      return reason ? { sink, ref, journal: { kind: 'skipped', sink, reason } as const } : [];
    });
    const counters = [counter('skipped', sink)];
    await Promise.all(stale.map((dequeue) => committer.submit({ decide: () => ({ dequeue, counters }) })));
    skipped += stale.length;
  }
  return skipped;
}

/** Ends the sink's hold. Returns false if it had none. */
export async function releaseHold(dependencies: ReleaseDependencies, sink: string): Promise<boolean> {
  const hold = await restoreHolds(dependencies.store).read(sink);
  if (!hold) return false;
  await confirmOperators(dependencies, sink, hold);
  const skipped = await skipStale(dependencies, sink, hold.upTo);
  await endHold(dependencies.store, sink);
  dependencies.log.info({ sink, skipped }, 'the deliveries held since the restore are released');
  return true;
}

/** Releases each sink whose sources have all had every booking of their wide window compared since the restore. */
export async function releaseReconciled(dependencies: ReleaseDependencies): Promise<void> {
  for (const [sink, { sources, since }] of await restoreHolds(dependencies.store).readAll()) {
    const statuses = await Promise.all(sources.map((source) => dependencies.reconciler.status(source)));
    if (statuses.every((status) => (status?.allComparedAt ?? 0) >= since)) await releaseHold(dependencies, sink);
  }
}
