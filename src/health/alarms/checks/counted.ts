import type { Reason } from '../../../platform/reason.ts';
import { newestTagged } from '../../../store/events/log-selection.ts';
import type { StoredEvent } from '../../../store/events/stored-event.ts';
import type { Tag } from '../../../store/events/tags.ts';
import type { Counted } from '../../../store/monitoring/counters.ts';
import type { AlarmContext } from '../check.ts';
import { type AlarmCheck, type AlarmKey, MAX_IDS } from '../check.ts';

const MAX_EVENTS_READ = 25;

/** A counter whose every rise is a fault, and how to find the events behind it. */
interface CounterAlarm {
  what: Counted & Tag;
  owner: string;
  /** Picks the events that were counted among those tagged. */
  isCounted?(stored: StoredEvent): boolean;
  reasonOf?(stored: StoredEvent): Reason | undefined;
}

/** The baseline is the total that earlier incidents covered, so no count is missed and none is reported twice. */
function counterCheck(
  { store, counters, limits, now }: AlarmContext,
  key: AlarmKey,
  counted: CounterAlarm,
): AlarmCheck {
  const { what, owner, isCounted = () => true, reasonOf } = counted;
  return {
    key,
    evaluate({ mark: baseline = 0, incident }) {
      const total = counters.total(what, owner);
      if (incident) {
        const isQuiet = now - (counters.last(what, owner) ?? 0) >= limits.quietAfter;
        return isQuiet ? { clearsAtOnce: true, baseline: total } : { fault: {}, baseline: total };
      }
      const count = total - baseline;
      if (count <= 0) return {};
      const investigate = async () => {
        const tags: Tag[] = key.source ? [what, `source:${key.source}`] : [what];
        const found = (await newestTagged(store, tags, MAX_EVENTS_READ)).filter(isCounted);
        const events = found.slice(0, Math.min(count, MAX_IDS));
        return { ids: events.map(({ event }) => event.id), reason: events[0] && reasonOf?.(events[0]) };
      };
      return { fault: { count, investigate } };
    },
  };
}

export function counterChecks(context: AlarmContext, sources: string[], routes: string[]): AlarmCheck[] {
  const ofSources = sources.flatMap((source) => [
    counterCheck(
      context,
      { alarm: 'quarantined', source },
      { what: 'quarantined', owner: source, reasonOf: (stored) => stored.quarantined },
    ),
    counterCheck(
      context,
      { alarm: 'booking_unrouted', source },
      { what: 'unrouted', owner: source, isCounted: ({ event }) => event.subject !== undefined && !event.test },
    ),
  ]);
  const ofRoutes = routes.map((route) => {
    const reasonOf = (stored: StoredEvent) => stored.failed?.[route];
    const isCounted = (stored: StoredEvent) => reasonOf(stored) !== undefined;
    return counterCheck(
      context,
      { alarm: 'condition_failed', route },
      { what: 'conditionFailed', owner: route, isCounted, reasonOf },
    );
  });
  return [...ofSources, ...ofRoutes];
}
