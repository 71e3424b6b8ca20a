import type { AlarmData } from '../../events/gateway-data.ts';
import { reasonFields } from '../../events/wording/reasons.ts';
import type { Intake } from '../../intake/intake.ts';
import type { Logger } from '../../platform/log.ts';
import { every } from '../../platform/timers.ts';
import { type AlarmState, readAlarmStates } from '../../store/monitoring/alarm-states.ts';
import { readCounters } from '../../store/monitoring/counters.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { HealthDependencies } from '../problems/dependencies.ts';
import { type AlarmCheck, type AlarmContext, stateNameOf } from './check.ts';
import { bookingChecks, confirmationChecks } from './checks/bookings.ts';
import { counterChecks } from './checks/counted.ts';
import { memoryCheck } from './checks/memory.ts';
import { problemChecks } from './checks/problems.ts';
import { Silence } from './checks/silence.ts';
import { checksOfSinks } from './checks/sinks.ts';
import { checksOfSources } from './checks/sources.ts';
import { Incidents } from './incidents.ts';
import { type AlarmSettings, checkPauseMs } from './settings.ts';

interface AlarmDependencies extends HealthDependencies {
  settings: HealthDependencies['settings'] & { alarms: AlarmSettings };
  intake: Intake;
  redis: RedisAccess;
  log: Logger;
}

/**
 * An incident that no check is about any more gets one without a fault to end it: its alarm was disabled, its sink or
 * source was removed, or its problem has left the list.
 */
function checksOfOrphans(states: Map<string, AlarmState>, checks: AlarmCheck[]): AlarmCheck[] {
  const checked = new Set(checks.map(({ key }) => stateNameOf(key)));
  return [...states].flatMap(([name, { incident }]) =>
    incident && !checked.has(name) ? { key: incident.alarm, evaluate: () => ({}) } : [],
  );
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
    const states = await readAlarmStates(this.dependencies.store);
    return [...states.values()]
      .flatMap(({ incident }) => (incident && !incident.alarm.clearedAt ? incident.alarm : []))
      .sort((a, b) => a.since.localeCompare(b.since));
  }

  /** The open alarms whose fault is still there, without those that only wait for their all-clear. */
  async withLastingFault(): Promise<AlarmData[]> {
    const states = await readAlarmStates(this.dependencies.store);
    if (![...states.values()].some(({ incident }) => incident)) return [];
    return (await this.#enabledChecks(await this.#readContext())).flatMap(({ key, evaluate }) => {
      const state = states.get(stateNameOf(key));
      const alarm = state?.incident?.alarm;
      const fault = alarm && !alarm.clearedAt && evaluate(state).fault;
      return fault ? { ...alarm, count: fault.count ?? alarm.count, ...reasonFields(fault.reason) } : [];
    });
  }

  /** Makes one round of all checks. Any number of rounds may overlap, on any nodes. */
  async check(): Promise<void> {
    const { store, settings } = this.dependencies;
    // The states are read first, so that a state is never replaced on the basis of data older than itself.
    const states = await readAlarmStates(store);
    const context = await this.#readContext();
    const checks = await this.#enabledChecks(context);
    const timing = {
      now: context.now,
      clearAfter: settings.alarms.clearAfter,
      updateAfter: settings.alarms.updateAfter,
    };
    await Promise.all(
      [...checks, ...checksOfOrphans(states, checks)].map((check) =>
        this.#incidents.advance(check, states.get(stateNameOf(check.key)) ?? {}, timing),
      ),
    );
  }

  async #readContext(): Promise<AlarmContext> {
    const { store, settings } = this.dependencies;
    const [counters, now] = await Promise.all([readCounters(store), store.now()]);
    return { store, limits: settings.alarms, counters, now };
  }

  async #enabledChecks(context: AlarmContext): Promise<AlarmCheck[]> {
    const { settings, rules, redis, feeds, reconciler } = this.dependencies;
    const [ofSinks, ofSources, ofBookings, ofConfirmations, ofProblems, memory] = await Promise.all([
      checksOfSinks(context, Object.keys(settings.sinks), feeds),
      checksOfSources(context, settings.sources, reconciler),
      bookingChecks(context, Object.keys(settings.sources)),
      confirmationChecks(context, this.dependencies),
      problemChecks(context, this.dependencies),
      redis.memory(),
    ]);
    const routes = rules.routes.map(({ name }) => name);
    return [
      memoryCheck(context, memory),
      ...ofSinks,
      ...ofSources,
      ...ofBookings,
      ...ofConfirmations,
      ...ofProblems,
      ...counterChecks(context, Object.keys(settings.sources), routes),
      ...this.#silences.map((silence) => silence.check(context)),
    ].filter(({ key }) => !settings.alarms.disable.includes(key.alarm));
  }
}
