import type { WeicheEvent } from '../events/event.ts';

/** `reason` and `error` name the rule and the fields, never a payload's values: they are stored and logged. */
export type Verdict = { matches: true } | { matches: false; reason: string; failed?: true };

export interface Route {
  name: string;
  to: readonly string[];
  follow: boolean;
  otherwise: boolean;
  /** `from` and `events`. They hold for a followed booking too. */
  takes(event: Pick<WeicheEvent, 'source' | 'type' | 'origin'>): boolean;
  /** `when` and `during`, on the event with its personal data. `failed`: the condition could not be evaluated. */
  test(event: WeicheEvent): Verdict;
}
