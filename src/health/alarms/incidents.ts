import { randomUUID } from 'node:crypto';
import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import { reasonFields } from '../../events/wording/reasons.ts';
import type { Intake } from '../../intake/intake.ts';
import type { Logger } from '../../platform/log.ts';
import type { Rules } from '../../routing/rules.ts';
import { type AlarmState, type Incident, swapAlarmState } from '../../store/monitoring/alarm-states.ts';
import type { Store } from '../../store/store.ts';
import { type AlarmCheck, type AlarmKey, type CheckResult, type Fault, stateNameOf } from './check.ts';
import { rulesFor, topicOf } from './loop-guard.ts';

interface Timing {
  now: number;
  clearAfter: number;
  updateAfter: number;
}

const instant = (time: number) => new Date(time).toISOString();

async function raiseIfLasting(state: AlarmState, key: AlarmKey, fault: Fault, now: number): Promise<AlarmState> {
  const { since, raiseAfterMs = 1, investigate, members, isUrgent, ...details } = fault;
  // A time in the future was stored while the clock was wrong, and must not delay the alarm.
  const suspectedAt = Math.min(state.suspectedAt ?? now, now);
  const found = now - suspectedAt >= raiseAfterMs && (investigate ? await investigate() : {});
  if (!found) return { ...state, suspectedAt };
  const { isAboutAlarms, reason, ...evidence } = { ...details, ...found };
  const alarm = {
    ...key,
    incident: randomUUID(),
    since: instant(since ?? suspectedAt),
    ...evidence,
    ...reasonFields(reason),
  };
  const reported = members && { at: now, count: fault.count ?? 0, members };
  const incident = { alarm, isEcho: isAboutAlarms, isAnnounced: false, reported };
  return { ...state, suspectedAt: undefined, incident };
}

/**
 * Each booking needs someone's decision, so an open alarm must not hide a further one. It is sent again for those, at
 * most once in `updateAfter`. In between, its details are kept up to date for the status and the dashboard.
 */
async function followMembers(incident: Incident, fault: Fault = {}, { now, updateAfter }: Timing): Promise<Incident> {
  const { alarm, reported: before } = incident;
  if (!before) return incident;
  const { members = [], count = 0, investigate, isUrgent } = fault;
  // An operator that never confirms can leave thousands, and this runs every few seconds.
  const [current, known] = [new Set(members), new Set(before.members)];
  // A booking that has left is forgotten, so that it is reported again if it comes back.
  const reported = {
    at: Math.min(before.at, now),
    count: Math.min(before.count, count),
    members: before.members.filter((id) => current.has(id)),
  };
  const further = members.filter((id) => !known.has(id));
  const isUpdateDue =
    (further.length > 0 || count > reported.count) && (isUrgent ? now > reported.at : now - reported.at >= updateAfter);
  const isOutdated = count > 0 && (count !== alarm.count || alarm.ids?.some((id) => !current.has(id)));
  if (!isUpdateDue && !isOutdated) return { ...incident, reported };
  const { ids, rides } = (await investigate?.(further)) ?? alarm;
  const present = { ...alarm, count, ids, rides };
  if (!isUpdateDue) return { ...incident, alarm: present, reported };
  const update = { ...present, updatedAt: instant(now) };
  return { ...incident, alarm: update, isAnnounced: false, reported: { at: now, count, members } };
}

function clearIfOver(incident: Incident, result: CheckResult, { now, clearAfter }: Timing): Incident {
  const wellSince = Math.min(incident.wellSince ?? now, now);
  if (result.fault) return { ...incident, wellSince: undefined };
  if (!result.clearsAtOnce && now - wellSince < clearAfter) return { ...incident, wellSince };
  const { count, reason, codedReason, ids, rides, likelyCauses, updatedAt, ...alarm } = incident.alarm;
  return { ...incident, alarm: { ...alarm, clearedAt: instant(now) }, isAnnounced: false };
}

/** One step in an alarm's cycle: well, suspected, raised, well again, cleared. */
async function nextState(before: AlarmState, key: AlarmKey, result: CheckResult, timing: Timing): Promise<AlarmState> {
  const state = { ...before, mark: result.baseline ?? before.mark };
  if (state.incident) {
    const incident = await followMembers(state.incident, result.fault, timing);
    return { ...state, incident: clearIfOver(incident, result, timing) };
  }
  return result.fault ? raiseIfLasting(state, key, result.fault, timing.now) : { ...state, suspectedAt: undefined };
}

/** The state once the incident's alarm or all-clear has been stored as an event. */
function afterAnnouncing(state: AlarmState, incident: Incident): AlarmState {
  const { clearedAt } = incident.alarm;
  if (clearedAt) return { ...state, incident: undefined, lastClearedAt: Date.parse(clearedAt) };
  return { ...state, incident: { ...incident, isAnnounced: true } };
}

/** Opens and closes incidents as the checks say, and announces each alarm and all-clear as an event. */
export class Incidents {
  constructor(
    private readonly store: Store,
    private readonly intake: Intake,
    private readonly rules: Rules,
    private readonly log: Logger,
  ) {}

  /**
   * The new state is stored before its event, and the event's identity comes from the incident. So any node that finds
   * an incident unannounced can announce it, and neither a crash nor a second node loses or doubles an event.
   */
  async advance(check: AlarmCheck, before: AlarmState, timing: Timing): Promise<void> {
    const name = stateNameOf(check.key);
    let state = before;
    if (before.incident?.isAnnounced !== false) {
      state = await nextState(before, check.key, check.evaluate(before), timing);
      if (JSON.stringify(state) === JSON.stringify(before)) return;
      if (!(await swapAlarmState(this.store, name, before, state))) return;
    }
    if (state.incident?.isAnnounced !== false) return;
    await this.#announce(state.incident);
    await swapAlarmState(this.store, name, state, afterAnnouncing(state, state.incident));
  }

  async #announce(incident: Incident): Promise<void> {
    const { alarm } = incident;
    const type = `gateway.${alarm.alarm}${alarm.clearedAt ? '_cleared' : ''}`;
    const result = await this.intake.accept(
      {
        source: alarm.source ?? GATEWAY_SOURCE,
        identity: [type, alarm.incident, ...(alarm.updatedAt ? [alarm.updatedAt] : [])],
        type,
        occurredAt: alarm.clearedAt ?? alarm.updatedAt ?? alarm.since,
        origin: 'gateway',
        payload: { data: alarm },
        topic: topicOf(incident),
      },
      { rules: rulesFor(incident, this.rules) },
    );
    if (result !== 'written') return;
    if (alarm.clearedAt) this.log.info(alarm, 'alarm cleared');
    else this.log.warn(alarm, 'alarm raised');
  }
}
