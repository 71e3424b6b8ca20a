import type { AlarmData } from '../../events/gateway-data.ts';
import type { Intake } from '../../intake/intake.ts';
import type { Logger } from '../../platform/log.ts';
import { every } from '../../platform/timers.ts';
import { type AlarmState, readAlarmStates } from '../../store/monitoring/alarm-states.ts';
import { readCounters } from '../../store/monitoring/counters.ts';
import { lastPings } from '../../store/monitoring/refusals.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { HealthDependencies } from '../problems/dependencies.ts';
import { findProblems } from '../problems/find.ts';
import type { Problem } from '../problems/problem.ts';
import { type AlarmCheck, type AlarmContext, type Fault, keyOfState, stateNameOf } from './check.ts';
import { counterChecks } from './checks/counted.ts';
import { problemChecks } from './checks/problems.ts';
import { signatureCheck } from './checks/signatures.ts';
import { Silence } from './checks/silence.ts';
import { Incidents } from './incidents.ts';
import { checkPauseMs } from './settings.ts';

interface AlarmDependencies extends HealthDependencies {
  intake: Intake;
  log: Logger;
}

/**
 * An incident or a suspicion that no check is about any more gets one without a fault to end it: its problem has left
 * the list, its alarm was disabled, or its sink or source was removed.
 */
function checksOfOrphans(states: Map<string, AlarmState>, checks: AlarmCheck[]): AlarmCheck[] {
  const checked = new Set(checks.map(({ key }) => stateNameOf(key)));
  return [...states].flatMap(([name, { incident, suspectedAt }]) => {
    if (checked.has(name) || (!incident && suspectedAt === undefined)) return [];
    const key = incident?.alarm ?? keyOfState(name);
    // A deprecation leaves the list only after a quiet time of its own.
    return { key, evaluate: () => ({ clearsAtOnce: key.alarm === 'api_deprecated' }) };
  });
}

function openIn(states: Map<string, AlarmState>): AlarmData[] {
  return [...states.values()].flatMap(({ incident }) => (incident && !incident.alarm.clearedAt ? incident.alarm : []));
}

function asProblem(alarm: AlarmData, fault: Fault): Problem {
  const { alarm: code, sink, route, source, since, count, reason, codedReason, ids } = alarm;
  return {
    code,
    name: sink ?? route ?? source,
    since: Date.parse(since),
    count: fault.count ?? count,
    reason: fault.reason ?? codedReason ?? reason,
    ids,
  };
}

/**
 * Raises and clears alarms from what the store shows. Every worker checks on a timer of its own rather than in a task.
 * That way nothing is written while nothing changes, and checks go on in a store that is too full to take tasks.
 */
export class Alarms {
  readonly #incidents: Incidents;
  readonly #silences: Silence[];
  #stopChecking: (() => Promise<void>) | undefined;

  constructor(private readonly dependencies: AlarmDependencies) {
    const { settings, store, intake, rules, log } = dependencies;
    this.#incidents = new Incidents(store, intake, rules, log);
    this.#silences = Object.entries(settings.alarms.silence).map(([source, rule]) => new Silence(source, rule));
  }

  startWorking(): void {
    const { settings, log } = this.dependencies;
    this.#stopChecking = every(
      checkPauseMs(settings.alarms),
      () => this.check(),
      (error) => logFailure(log, 'alarms cannot be checked', error),
    );
  }

  async stop(): Promise<void> {
    await this.#stopChecking?.();
  }

  /** The alarms that have had no all-clear yet, oldest first. */
  async open(): Promise<AlarmData[]> {
    return openIn(await readAlarmStates(this.dependencies.store)).sort((a, b) => a.since.localeCompare(b.since));
  }

  /** What the present state shows, followed by the open alarms whose fault is still there. */
  async problems(): Promise<Problem[]> {
    const { states, problems, checks } = await this.#read();
    const alarms = checks.flatMap(({ key, evaluate }) => {
      const state = states.get(stateNameOf(key));
      const alarm = state?.incident?.alarm;
      const fault = alarm && !alarm.clearedAt && evaluate(state).fault;
      return fault ? asProblem(alarm, fault) : [];
    });
    return [...problems, ...alarms];
  }

  /** Makes one round of all checks. Any number of rounds may overlap, on any nodes. */
  async check(): Promise<void> {
    const { states, checks, now } = await this.#read();
    const { clearAfter, updateAfter } = this.dependencies.settings.alarms;
    await Promise.all(
      [...checks, ...checksOfOrphans(states, checks)].map((check) =>
        this.#incidents.advance(check, states.get(stateNameOf(check.key)) ?? {}, { now, clearAfter, updateAfter }),
      ),
    );
  }

  async #read() {
    const { store, settings, rules } = this.dependencies;
    // The states are read first, so that a state is never replaced on the basis of data older than itself.
    const states = await readAlarmStates(store);
    const [counters, now, pings] = await Promise.all([readCounters(store), store.now(), lastPings(store).readAll()]);
    const problems = await findProblems(this.dependencies, now, openIn(states));
    const context: AlarmContext = { store, limits: settings.alarms, counters, now };
    const sources = Object.keys(settings.sources);
    const routes = rules.routes.map(({ name }) => name);
    const checks = [
      ...problemChecks(context, problems),
      // No single state shows these. They are measured from a baseline in the alarm's own state.
      ...sources.map((source) => signatureCheck(context, source, pings.get(source))),
      ...counterChecks(context, sources, routes),
      ...this.#silences.map((silence) => silence.check(context)),
    ].filter(({ key }) => !settings.alarms.disable.includes(key.alarm));
    return { states, problems, checks, now };
  }
}
