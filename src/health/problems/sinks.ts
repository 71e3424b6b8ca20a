import { explainHold } from '../../bookings/restore-holds.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Reason } from '../../platform/reason.ts';
import { restoreHolds } from '../../store/outbox/restore-holds.ts';
import type { AlarmSettings } from '../alarms/settings.ts';
import { refusedRecipients, type SinkHealth, sinkHealth } from '../sinks.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

function* ofSink(health: SinkHealth, held?: Reason) {
  const { sink: name, status, trouble, failing, waiting, dead, pausedAt } = health;
  const problem = (code: Problem['code'], details: Partial<Problem>): Problem => ({ code, name, health, ...details });
  const { since, reason } = trouble ?? failing?.longest ?? {};
  if (status === 'down') yield problem('sink_down', { since, reason, count: waiting });
  if (status === 'failing')
    yield problem('sink_failing', { since, reason, count: failing?.count, ids: failing && [failing.longest.eventId] });
  if (status === 'paused') yield problem('sink_paused', { since: pausedAt, reason: held, count: waiting });
  if (status === 'removed') yield problem('sink_removed', { count: waiting + dead });
  if (dead > 0) yield problem('dead_letters', { count: dead });
}

/** A delivery that was queued by this time has waited too long. Nothing will ever take those of a removed sink. */
export function overdueIfQueuedBy({ status }: SinkHealth, limits: AlarmSettings, now: number): number {
  return status === 'removed' ? now : now - limits.backlogOldAfter;
}

function* backlog(health: SinkHealth, limits: AlarmSettings, now: number): Generator<Problem> {
  const { sink: name, status, trouble, failing, waiting: count, oldestWaitingAt: since } = health;
  if (since === undefined || since > overdueIfQueuedBy(health, limits, now)) return;
  const isStopped = status === 'paused' || status === 'removed';
  const reason = isStopped ? coded(`sink_${status}`) : (trouble ?? failing?.longest)?.reason;
  yield { code: 'backlog_old', name, since, count, reason, health };
}

export async function sinkProblems({ store, settings, rules }: HealthDependencies, now: number): Promise<Problem[]> {
  const [sinks, holds] = await Promise.all([
    sinkHealth(store, Object.keys(settings.sinks)),
    restoreHolds(store).readAll(),
  ]);
  return sinks.flatMap((health) => {
    const hold = holds.get(health.sink);
    return [
      ...ofSink(health, hold && explainHold(health.sink, hold, { settings, rules })),
      ...backlog(health, settings.alarms, now),
    ];
  });
}

export async function recipientProblems({ store, settings }: HealthDependencies): Promise<Problem[]> {
  const refused = (await refusedRecipients(store, settings.sinks)).sort((a, b) => a.since - b.since);
  return Object.keys(settings.sinks).flatMap((name): Problem[] => {
    const own = refused.filter(({ sink }) => sink === name);
    if (!own[0]) return [];
    const { since, reason } = own[0];
    const recipients = own.map(({ address }) => address);
    return [{ code: 'recipient_refused', name, since, reason, count: own.length, recipients }];
  });
}
