import { localDate, localTime } from '../../events/calendar.ts';
import type { Logger } from '../../platform/log.ts';
import { DAY_MS, MINUTE_MS } from '../../platform/time-units.ts';
import type { ListSchedule } from '../../routing/settings.ts';
import { Documents } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';

/** Workers' clocks differ a little, so a list's schedule may fire just before its time. */
const EARLY_MS = 10 * MINUTE_MS;

export interface DueList {
  dueAt: number;
  date: string;
  /** Set if the list is sent anew, because a clock that was ahead had it sent too early. */
  revision?: number;
}

/** By schedule: the list that is due and not yet made. Operators' lists are under the source `gateway`. */
export function dueLists(store: Store, source: string): Documents<DueList> {
  return new Documents(store, `reconciliation:lists:${source}`);
}

/** The list that was last due by this schedule. One that is made late, after an outage, keeps its own date. */
export function latestDueList({ at, for: day }: ListSchedule, now: number): DueList {
  const timeOn = (days: number) =>
    localTime(now + EARLY_MS)
      .plus({ days })
      .set({ ...at, second: 0, millisecond: 0 })
      .toMillis();
  const dueAt = timeOn(0) <= now + EARLY_MS ? timeOn(0) : timeOn(-1);
  return { dueAt, date: localDate(dueAt, day === 'tomorrow' ? 1 : 0) };
}

/** The list whose time has last passed, if that was after `since`. */
export function listDueSince(schedule: ListSchedule, since: number, now: number): DueList | undefined {
  const list = latestDueList(schedule, now - EARLY_MS);
  return list.dueAt > since ? list : undefined;
}

/**
 * A backup holds no schedules, so nothing would fire for a list whose time came after it. A restore therefore leaves
 * the backup's time here, until a worker has made up for those lists.
 */
export function scheduleGap(store: Store) {
  const gaps = new Documents<number>(store, 'reconciliation:gap');
  return {
    begin: (since: number) => gaps.write('lists', since),
    since: () => gaps.read('lists'),
    close: () => gaps.remove('lists'),
  };
}

/**
 * Records that a schedule has fired. If it fires twice for one list, the second list is dropped as a duplicate. But
 * a first firing that now lies in the future came from a wrong clock, and its list lacked the later bookings. Then
 * the list gets a new revision, and is sent again.
 */
export async function markListDue(
  store: Store,
  source: string,
  schedule: string,
  settings: ListSchedule,
  now: number,
): Promise<void> {
  const list = latestDueList(settings, now);
  const firings = new Documents<{ firedAt: number; revision?: number }>(store, `reconciliation:fired:${source}`);
  const name = `${schedule}/${list.dueAt}`;
  const all = await firings.readAll();
  const earlier = all.get(name);
  const wasTooEarly = earlier && earlier.firedAt > now + MINUTE_MS;
  const revision = wasTooEarly ? (earlier.revision ?? 0) + 1 : earlier?.revision;
  for (const [old, { firedAt }] of all) if (firedAt < now - DAY_MS) await firings.remove(old);
  await firings.write(name, { firedAt: now, revision });
  await dueLists(store, source).write(schedule, { ...list, revision });
}

/** Has `send` send each due list, unless its day is over. A list stays due until `send` answers true. */
export async function sendDueLists(
  { store, log }: { store: Store; log: Logger },
  source: string,
  due: Map<string, DueList>,
  send: (list: DueList, schedule: string) => Promise<boolean>,
): Promise<void> {
  for (const [schedule, list] of due) {
    if (list.date < localDate(Date.now()))
      log.warn({ schedule, source, date: list.date }, 'a ride list is too late to be sent');
    else if (!(await send(list, schedule))) continue;
    await dueLists(store, source).remove(schedule);
  }
}
