import { setImmediate as letOthersRun } from 'node:timers/promises';
import { splitOrderingKey } from '../../events/booking.ts';
import { addMonths, datesOfMonth, dayOfDate, localDate } from '../../events/calendar.ts';
import type { MonthlyReport, ReportedRide, ReportTotals } from '../../events/report.ts';
import { endOfServiceDay } from '../../events/ride.ts';
import { isoTime } from '../../platform/format.ts';
import { entryOf, memoize } from '../../platform/memoize.ts';
import { type RideRecord, readMonth, readOldestMonth, readProgress } from '../../store/bookings/ride-records.ts';
import { readRecoveredAt } from '../../store/bookings/stored-booking.ts';
import type { Store } from '../../store/store.ts';
import { byText } from '../ride-lists/trips.ts';

const noRides = (): ReportTotals => ({
  ...{ bookings: 0, completed: 0, noshow: 0, canceled: 0, unclosed: 0, coming: 0 },
  ...{ seats: 0, wheelchairUsers: 0 },
});

function count(totals: ReportTotals, { outcome, seats, wheelchairUsers }: ReportedRide): void {
  totals.bookings += 1;
  totals[outcome] += 1;
  if (outcome !== 'completed') return;
  totals.seats += seats;
  totals.wheelchairUsers += wheelchairUsers;
}

/** "R7" comes before "R10", and what has no name comes last. */
function byName(one: string | undefined, other: string | undefined): number {
  if (one === undefined || other === undefined) return Number(one === undefined) - Number(other === undefined);
  return one.localeCompare(other, 'de', { numeric: true });
}

/** A ride with its pickup as a number, since comparing timestamps as text would take most of a report's time. */
interface TimedRide {
  at: number;
  ride: ReportedRide;
}

const byTime = (one: TimedRide, other: TimedRide) =>
  one.at - other.at || byText(one.ride.id, other.ride.id) || byText(one.ride.source, other.ride.source);

/** Says why the month's list may not be whole. */
async function caveatsOf(store: Store, month: string): Promise<Pick<MonthlyReport, 'recordsBegin' | 'recoveredOn'>> {
  const [{ since }, recoveredAt] = await Promise.all([readProgress(store), readRecoveredAt(store)]);
  const recoveredOn = recoveredAt === undefined ? undefined : localDate(recoveredAt);
  // A loss takes bookings that were made ahead, and the ends of rides since the last backup.
  const isNear = [-1, 0, 1].some((months) => recoveredOn?.startsWith(addMonths(month, months)));
  return {
    recordsBegin: localDate(since) > `${month}-01` ? localDate(since) : undefined,
    recoveredOn: isNear ? recoveredOn : undefined,
  };
}

/** Reads the month's records in steps, so that other work goes on between. `operators` are those that have rides. */
export async function reportOn(store: Store, month: string, onlyOperator?: string): Promise<MonthlyReport> {
  const now = Date.now();
  const dayOf = (date: string) => ({
    totals: noRides(),
    rides: [] as TimedRide[],
    endsAt: endOfServiceDay(dayOfDate(date) ?? 0),
  });
  const days = new Map(datesOfMonth(month).map((date) => [date, dayOf(date)]));
  const totals = noRides();
  const operators = new Set<string>();
  const byOperator = new Map<string | undefined, ReportTotals>();
  const byLine = new Map<string, Map<string | undefined, ReportTotals>>();
  // Many rides share a pickup time, and writing one out is slow.
  const pickupText = memoize(isoTime);

  function add(orderingKey: string, record: RideRecord): void {
    const { date, state, operator, line, from, to, seats, wheelchairUsers, pickupAt, canceledAt } = record;
    if (operator !== undefined) operators.add(operator);
    const day = days.get(date);
    if (!day || (onlyOperator !== undefined && operator !== onlyOperator)) return;
    const { source, subject } = splitOrderingKey(orderingKey);
    const isOver = now > Math.max(day.endsAt, pickupAt ?? 0);
    const ride: ReportedRide = {
      id: subject,
      source,
      date,
      pickupAt: pickupAt === undefined ? undefined : pickupText(pickupAt),
      operator,
      line,
      from,
      to,
      seats,
      wheelchairUsers,
      outcome: state !== 'open' ? state : isOver ? 'unclosed' : 'coming',
      canceledAt: canceledAt === undefined ? undefined : isoTime(canceledAt),
      isCanceledAtLatest: record.isCanceledAtLatest,
    };
    day.rides.push({ at: pickupAt ?? Number.MAX_SAFE_INTEGER, ride });
    count(totals, ride);
    count(day.totals, ride);
    count(entryOf(byOperator, operator, noRides), ride);
    const lines = entryOf(byLine, source, () => new Map<string | undefined, ReportTotals>());
    count(entryOf(lines, line, noRides), ride);
  }

  for await (const records of readMonth(store, month)) for (const [key, record] of records) add(key, record);
  const rides: ReportedRide[] = [];
  for (const day of days.values()) {
    for (const { ride } of day.rides.sort(byTime)) rides.push(ride);
    await letOthersRun();
  }
  const sorted = <Key extends string | undefined, Value>(map: Map<Key, Value>) =>
    [...map].sort(([one], [other]) => byName(one, other));
  return {
    month,
    operator: onlyOperator,
    operators: [...operators].sort(byName),
    oldestMonth: await readOldestMonth(store),
    ...(await caveatsOf(store, month)),
    totals,
    byOperator: sorted(byOperator).map(([operator, sums]) => ({ operator, ...sums })),
    byLine: sorted(byLine).flatMap(([source, lines]) =>
      sorted(lines).map(([line, sums]) => ({ source, line, ...sums })),
    ),
    byDay: [...days].map(([date, day]) => ({ date, ...day.totals })),
    rides,
  };
}
