import { coded } from '../../../events/wording/reasons.ts';
import type { AlarmState } from '../../../store/monitoring/alarm-states.ts';
import { sampleDead, sampleWaiting } from '../../../store/outbox/queued-deliveries.ts';
import type { Feeds } from '../../../timetable/feeds/feeds.ts';
import { type SinkHealth, sinkHealth } from '../../sinks.ts';
import { type AlarmCheck, type AlarmContext, type Fault, unreadableState } from '../check.ts';
import { evidenceIn, SAMPLE_SIZE } from '../loop-guard.ts';

function outage({ store, limits, now }: AlarmContext, health: SinkHealth, state: AlarmState): Fault | undefined {
  const { sink, status, trouble, waiting, oldestWaitingAt = now } = health;
  if (!trouble || status === 'removed') return undefined;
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

function backlog({ store, limits, now }: AlarmContext, health: SinkHealth): Fault | undefined {
  const { sink, status, trouble, waiting, oldestWaitingAt } = health;
  // Nothing will ever take what waits for a removed sink, so its age does not matter.
  const queuedBy = status === 'removed' ? now : now - limits.backlogOldAfter;
  if (oldestWaitingAt === undefined || oldestWaitingAt > queuedBy) return undefined;
  const reasons = { paused: coded('sink_paused'), removed: coded('sink_removed') };
  return {
    since: oldestWaitingAt,
    count: waiting,
    reason: status === 'paused' || status === 'removed' ? reasons[status] : trouble?.reason,
    investigate: async () => evidenceIn(await sampleWaiting(store, sink, queuedBy, SAMPLE_SIZE)),
  };
}

function deadLetters({ store, now }: AlarmContext, { sink, dead }: SinkHealth): Fault | undefined {
  if (dead === 0) return undefined;
  return { since: now, count: dead, investigate: async () => evidenceIn(await sampleDead(store, sink, SAMPLE_SIZE)) };
}

async function feedFault(context: AlarmContext, feeds: Feeds, sink: string): Promise<Fault | undefined> {
  try {
    const { failing } = await feeds.status(sink);
    if (!failing || context.now - failing.since < context.limits.feedFailingAfter) return undefined;
    return { since: failing.since, reason: coded('feed_not_renewed', { reason: failing.codedReason }) };
  } catch (error) {
    return unreadableState(context, error);
  }
}

/** A gtfs sink also counts as down while its feed cannot be renewed; `feed` is that fault. */
function sinkChecks(context: AlarmContext, health: SinkHealth, feed: Fault | undefined): AlarmCheck[] {
  const { sink } = health;
  return [
    { key: { alarm: 'sink_down', sink }, evaluate: (state) => ({ fault: feed ?? outage(context, health, state) }) },
    { key: { alarm: 'backlog_old', sink }, evaluate: () => ({ fault: backlog(context, health) }) },
    { key: { alarm: 'dead_letters', sink }, evaluate: () => ({ fault: deadLetters(context, health) }) },
  ];
}

export async function checksOfSinks(context: AlarmContext, sinks: string[], feeds: Feeds): Promise<AlarmCheck[]> {
  const isFeed = new Set(feeds.sinks);
  const checks = (await sinkHealth(context.store, sinks)).map(async (health) =>
    sinkChecks(context, health, isFeed.has(health.sink) ? await feedFault(context, feeds, health.sink) : undefined),
  );
  return (await Promise.all(checks)).flat();
}
