import type { FlowParts } from '../../intake/flow.ts';
import type { Counters } from '../../store/counters.ts';
import type { AlarmSettings } from '../settings.ts';

/** What the watches of one check share. */
export interface Scene extends Pick<FlowParts, 'store' | 'rules' | 'settings'> {
  limits: AlarmSettings;
  counters: Counters;
  /** By Redis's clock. */
  now: number;
}
