import type { AlarmData } from '../../events/gateway-data.ts';
import type { Reason } from '../../platform/reason.ts';
import type { AlarmState } from '../../store/monitoring/alarm-states.ts';
import type { Counters } from '../../store/monitoring/counters.ts';
import type { Store } from '../../store/store.ts';
import type { AlarmSettings } from './settings.ts';

/** What is read once for a round of checks, and shared by all of them. */
export interface AlarmContext {
  store: Store;
  limits: AlarmSettings;
  counters: Counters;
  /** By Redis's clock. */
  now: number;
}

/** A kind of alarm and what it is about. At most one incident is open for each key. */
export type AlarmKey = Pick<AlarmData, 'alarm' | 'sink' | 'source' | 'route'>;

type Details = Pick<AlarmData, 'count' | 'ids' | 'rides' | 'likelyCauses'> & { reason?: Reason };

export interface Evidence extends Details {
  /** Nothing but deliveries of other alarms is affected. See loop-guard.ts. */
  isAboutAlarms?: boolean;
}

export interface Fault extends Details {
  /** When it began. By default, when a check first saw it. */
  since?: number;
  /** How long it must last before the alarm is raised. By default, two rounds of checks must see it. */
  raiseAfterMs?: number;
  /** The bookings that it consists of. While the alarm is open, a further one has it sent again. */
  members?: string[];
  /** A further member cannot wait for `updateAfter`, and is reported at once. */
  isUrgent?: boolean;
  /**
   * Reads the details that are too costly for every round, just before raising. Undefined means: raise no alarm.
   * `first` are the members that the details should begin with.
   */
  investigate?(first?: string[]): Promise<Evidence | undefined>;
}

export interface CheckResult {
  fault?: Fault;
  /** The fault is known to be over, so the all-clear does not wait for `clearAfter`. */
  clearsAtOnce?: boolean;
  /** A number that the check measures from. The next round finds it in the state's `mark`. */
  baseline?: number;
}

/** One alarm's condition, over the data that was read for this round. */
export interface AlarmCheck {
  key: AlarmKey;
  evaluate(state: AlarmState): CheckResult;
}

/** How many event ids an alarm gives as examples. */
export const MAX_IDS = 5;

export function stateNameOf({ alarm, sink, source, route }: AlarmKey): string {
  return `${alarm}/${sink ?? source ?? route ?? ''}`;
}

/** A key that leads back to this state. The name does not say whether it is about a sink, a source or a route. */
export function keyOfState(name: string): AlarmKey {
  const [alarm, sink] = name.split(/\/(.*)/s);
  return { alarm: alarm as AlarmKey['alarm'], sink };
}
