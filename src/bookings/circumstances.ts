import type { Circumstances, LeftTrip } from '../delivery/content/circumstances.ts';
import { tripLeftBy } from '../delivery/trip-order.ts';
import type { WeicheEvent } from '../events/event.ts';
import { valueAt } from '../platform/json.ts';
import type { Logger } from '../platform/log.ts';
import { RECOVERY_PERIOD_MS } from '../routing/plan.ts';
import { bookingsBetween } from '../store/bookings/rides.ts';
import { readRecoveredAt } from '../store/bookings/stored-booking.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';
import { type SourcesAndRules, settingsFor } from './reconcile/settings-for.ts';
import { readState } from './reconcile/state.ts';
import { isHeldBy, type Row, readRows } from './ride-lists/rows.ts';

/** Bookings are indexed by day and not by trip, so a whole day is read. Beyond this, that would delay the message. */
const MAX_BOOKINGS_READ = 5000;

interface Dependencies extends SourcesAndRules {
  store: Store;
  log: Logger;
}

/** The part of the circumstances that the configuration alone decides. */
export function configuredCircumstances(sources: Record<string, { type: string }>, event: WeicheEvent): Circumstances {
  const sameKind = Object.values(sources).filter(({ type }) => type === sources[event.source]?.type);
  return { namesSource: sameKind.length > 1 };
}

/** False while the store may lack bookings of that day: before a first reconciliation, or after a restore or a loss. */
async function hasWholeDay(dependencies: Dependencies, source: string, date: string, recoveredAt = 0) {
  const isRecent = Date.now() < recoveredAt + RECOVERY_PERIOD_MS;
  if ('off' in settingsFor(source, dependencies)) return !isRecent;
  const { covered, allComparedAt = 0 } = (await readState(dependencies.store, source)) ?? {};
  return covered !== undefined && date <= covered.until && (!isRecent || allComparedAt >= recoveredAt);
}

/** Undefined unless the count is certain. A wrong "empty" would leave a passenger standing. */
async function countLeftTrip(
  dependencies: Dependencies,
  sink: string,
  event: WeicheEvent,
  recoveredAt: number | undefined,
): Promise<LeftTrip | undefined> {
  const { source } = event;
  const trip = tripLeftBy(event);
  if (!trip || !(await hasWholeDay(dependencies, source, trip.rideDate, recoveredAt))) return undefined;
  const { operator } = trip;
  // An operator that was renamed since the event was stored would seem to hold nothing.
  const { operators } = dependencies.rules.of(source);
  if (operator !== undefined && !operators.some(({ name }) => name === operator)) return undefined;
  const ids = await bookingsBetween(dependencies.store, source, trip.rideDate, trip.rideDate);
  if (ids.length > MAX_BOOKINGS_READ) return undefined;

  const isOwn = (row: Row) => (operator === undefined ? row.sinks.includes(sink) : isHeldBy(row, operator));
  const counts = { operator, open: 0, own: 0 };
  for await (const row of readRows(dependencies, source, ids)) {
    if (row.state !== 'open') continue;
    const tripId = valueAt(row.data, 'tripId');
    // A full store may have deleted the event that names a booking's trip.
    if (typeof tripId !== 'string') return undefined;
    if (tripId !== trip.tripId) continue;
    const isHolderUnclear = operator !== undefined && (row.isRestored || row.operators?.length === 0);
    const isBack = row.subject === event.subject && isOwn(row);
    if (row.inDoubt || isHolderUnclear || isBack) return undefined;
    counts.open += 1;
    if (isOwn(row)) counts.own += 1;
  }
  return counts;
}

/** Never fails: a cancellation without the count is better than none. */
export async function readCircumstances(
  dependencies: Dependencies,
  sink: string,
  event: WeicheEvent,
): Promise<Circumstances> {
  const circumstances = configuredCircumstances(dependencies.settings.sources, event);
  try {
    const recoveredAt = await readRecoveredAt(dependencies.store);
    circumstances.isFromBackup = Date.parse(event.receivedAt) < (recoveredAt ?? 0);
    circumstances.leftTrip = await countLeftTrip(dependencies, sink, event, recoveredAt);
  } catch (error) {
    logFailure(dependencies.log, 'the circumstances of a message could not be read', error as Error);
  }
  return circumstances;
}
