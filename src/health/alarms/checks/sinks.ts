import { coded } from '../../../events/wording/reasons.ts';
import type { AlarmState } from '../../../store/monitoring/alarm-states.ts';
import { sampleDead, sampleWaiting } from '../../../store/outbox/queued-deliveries.ts';
import type { Problem } from '../../problems/problem.ts';
import { overdueIfQueuedBy } from '../../problems/sinks.ts';
import type { AlarmContext, Fault } from '../check.ts';
import { evidenceIn, SAMPLE_SIZE } from '../loop-guard.ts';

// An alarm about deliveries first looks at a sample of them, since they may be nothing but other alarms.

export function outageFault({ health }: Problem, context: AlarmContext, state: AlarmState): Fault | undefined {
  if (!health?.trouble) return undefined;
  const { store, limits, now } = context;
  const { sink, status, trouble, waiting, oldestWaitingAt = now } = health;
  // Pausing a sink that is down does not bring it back, so its incident stays open.
  if (state.incident)
    return trouble.openings > 0 || trouble.since <= Date.parse(state.incident.alarm.since) ? {} : undefined;
  // With little traffic the breaker never opens, so single failures count too. But a delivery that keeps
  // failing while others get through raises `sink_down` only once. After that, `backlog_old` reports it.
  const isDown = status === 'down' || (status === 'failing' && oldestWaitingAt > (state.lastClearedAt ?? 0));
  if (!isDown || now - trouble.since < limits.sinkDownAfter) return undefined;
  return {
    since: trouble.since,
    count: waiting,
    reason: trouble.reason,
    investigate: async () => evidenceIn(await sampleWaiting(store, sink, now, SAMPLE_SIZE)),
  };
}

/** A gtfs sink also counts as down while its feed cannot be renewed. */
export function feedFault({ since = 0, reason = '' }: Problem, { limits, now }: AlarmContext): Fault | undefined {
  return now - since < limits.feedFailingAfter ? undefined : { since, reason: coded('feed_not_renewed', { reason }) };
}

export function backlogFault(problem: Problem, { store, limits, now }: AlarmContext): Fault | undefined {
  const { health, since, count, reason } = problem;
  if (!health) return undefined;
  const queuedBy = overdueIfQueuedBy(health, limits, now);
  const investigate = async () => evidenceIn(await sampleWaiting(store, health.sink, queuedBy, SAMPLE_SIZE));
  return { since, count, reason, investigate };
}

export function deadLettersFault({ name = '', count }: Problem, { store, now }: AlarmContext): Fault {
  return { since: now, count, investigate: async () => evidenceIn(await sampleDead(store, name, SAMPLE_SIZE)) };
}
