import type { AlarmKind, ProblemCode } from '../../../events/event-types.ts';
import type { AlarmState } from '../../../store/monitoring/alarm-states.ts';
import type { Problem } from '../../problems/problem.ts';
import type { AlarmCheck, AlarmContext, Fault } from '../check.ts';
import { backlogFault, deadLettersFault, feedFault, outageFault } from './sinks.ts';

/** What a problem amounts to for one alarm. Undefined: nothing, or not yet. */
type Rule = (problem: Problem, context: AlarmContext, state: AlarmState) => Fault | undefined;

interface ProblemAlarm {
  /** What the problem's `name` names. */
  about?: 'sink' | 'source';
  /** By the problem that it follows. The first that finds a fault counts. */
  rules: Partial<Record<ProblemCode, Rule>>;
}

const asListed: Rule = (
  { since, count, reason, ids, likelyCauses, members, rides, mayPass, isUnknown },
  { limits },
) => {
  if (isUnknown) return { reason, raiseAfterMs: limits.sinkDownAfter };
  return mayPass ? undefined : { since, count, reason, ids, likelyCauses, members, investigate: rides };
};

const asListedWith =
  (more: (context: AlarmContext) => Fault): Rule =>
  (problem, context, state) => ({ ...asListed(problem, context, state), ...more(context) });

/** While this problem lasts, nobody can tell whether the alarm's own has ended, so it gets no all-clear. */
const keepsOpen: Rule = (_problem, _context, { incident }) => incident && {};

const ifUnknown =
  (rule: Rule, otherwise?: Rule): Rule =>
  (problem, ...rest) =>
    (problem.isUnknown ? rule : otherwise)?.(problem, ...rest);

const ALARMS: Partial<Record<AlarmKind, ProblemAlarm>> = {
  sink_down: {
    about: 'sink',
    rules: {
      feed_failing: ifUnknown(asListed, feedFault),
      sink_down: outageFault,
      sink_failing: outageFault,
      sink_paused: outageFault,
    },
  },
  backlog_old: { about: 'sink', rules: { backlog_old: backlogFault } },
  dead_letters: { about: 'sink', rules: { dead_letters: deadLettersFault } },
  recipient_refused: { about: 'sink', rules: { recipient_refused: asListed } },
  feed_without_trips: { about: 'sink', rules: { feed_without_trips: asListed } },
  booking_unassigned: { about: 'source', rules: { booking_unassigned: asListed } },
  booking_in_doubt: { about: 'source', rules: { booking_in_doubt: asListed } },
  booking_unconfirmed: { about: 'source', rules: { booking_unconfirmed: asListedWith(() => ({ isUrgent: true })) } },
  reconciliation_failing: { about: 'source', rules: { reconciliation_failing: asListed } },
  bookings_unreadable: { about: 'source', rules: { bookings_unreadable: asListed, reconciliation_failing: keepsOpen } },
  webhooks_missing: {
    about: 'source',
    rules: { webhooks_missing: asListed, reconciliation_failing: ifUnknown(keepsOpen) },
  },
  api_deprecated: { about: 'source', rules: { api_deprecated: asListed } },
  store_nearly_full: { rules: { store_nearly_full: asListed } },
  store_lost: { rules: { store_lost: asListed } },
  job_overdue: { rules: { job_overdue: asListed } },
  reload_needed: {
    rules: { reload_needed: asListedWith(({ limits }) => ({ raiseAfterMs: limits.reloadNeededAfter })) },
  },
};

/** These alarms judge nothing themselves. They only decide when a problem on the list is worth telling someone. */
export function problemChecks(context: AlarmContext, problems: Problem[]): AlarmCheck[] {
  return Object.entries(ALARMS).flatMap(([alarm, { about, rules }]) => {
    const followed = Object.keys(rules).flatMap((code) => problems.filter((problem) => problem.code === code));
    return [...new Set(followed.map(({ name }) => name))].map((name) => ({
      key: { alarm: alarm as AlarmKind, ...(about && { [about]: name }) },
      evaluate: (state) => ({
        fault: followed
          .filter((problem) => problem.name === name)
          .map((problem) => rules[problem.code]?.(problem, context, state))
          .find(Boolean),
      }),
    }));
  });
}
