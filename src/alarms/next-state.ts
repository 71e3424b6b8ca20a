import { randomUUID } from 'node:crypto';
import type { Incident, WatchState } from '../store/watch-states.ts';
import type { Concern, Fault, Verdict } from './watch.ts';

export interface Timing {
  now: number;
  clearAfter: number;
}

const instant = (time: number) => new Date(time).toISOString();

async function suspect(state: WatchState, concern: Concern, fault: Fault, now: number): Promise<WatchState> {
  const { since, patienceMs = 1, investigate, ...details } = fault;
  const { suspectedAt = now } = state;
  const found = now - suspectedAt >= patienceMs && (investigate ? await investigate() : {});
  if (!found) return { ...state, suspectedAt };
  const { isEcho, ...findings } = found;
  const alarm = { ...concern, incident: randomUUID(), since: instant(since ?? suspectedAt), ...details, ...findings };
  return { ...state, suspectedAt: undefined, incident: { alarm, isEcho, isAnnounced: false } };
}

function follow(incident: Incident, verdict: Verdict, { now, clearAfter }: Timing): Incident {
  const { wellSince = now } = incident;
  if (verdict.fault) return { ...incident, wellSince: undefined };
  if (!verdict.isProven && now - wellSince < clearAfter) return { ...incident, wellSince };
  const { count, reason, ids, likelyCauses, ...alarm } = incident.alarm;
  return { ...incident, alarm: { ...alarm, clearedAt: instant(now) }, isAnnounced: false };
}

/** One step of a concern: well, suspected, raised, well again, cleared. */
export async function nextState(
  before: WatchState,
  concern: Concern,
  verdict: Verdict,
  timing: Timing,
): Promise<WatchState> {
  const state = { ...before, mark: verdict.mark ?? before.mark };
  if (state.incident) return { ...state, incident: follow(state.incident, verdict, timing) };
  return verdict.fault ? suspect(state, concern, verdict.fault, timing.now) : { ...state, suspectedAt: undefined };
}

/** Once the incident's alarm or all-clear has been stored as an event. */
export function announced(state: WatchState, incident: Incident): WatchState {
  const { clearedAt } = incident.alarm;
  if (clearedAt) return { ...state, incident: undefined, lastClearedAt: Date.parse(clearedAt) };
  return { ...state, incident: { ...incident, isAnnounced: true } };
}
