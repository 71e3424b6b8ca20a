import type { WeicheEvent } from '../events/event.ts';
import type { CodedReason } from '../platform/reason.ts';
import type { FieldUse } from './conditions/field-uses.ts';
import type { TextFilter } from './conditions/input.ts';
import type { OperatorSettings } from './settings.ts';

/** `reason` names the rule and the fields, never a payload's values: it is stored and logged. */
export type Match = { matches: true } | { matches: false; reason: CodedReason; failed?: true };

/** A compiled route. An operator is compiled to one too, which takes all booking events. */
export interface Route {
  name: string;
  to: readonly string[];
  follow: boolean;
  otherwise: boolean;
  /** The sources of type `webhook` from which it can take an event. */
  genericSources?: readonly string[];
  /** An operator's daily lists. */
  rideLists?: OperatorSettings['rideList'];
  /** How long an operator may take to confirm, in milliseconds. */
  confirmWithin?: number;
  /** The text of its `when`, and the fields that this reads. */
  condition?: { text: string; uses: readonly FieldUse[]; readsPersonalData: boolean; filter?: TextFilter };
  /** It has neither `when` nor `during`. */
  isUnconditional: boolean;
  /** It sends all that it `takes`: it has no condition and is no `otherwise` route. */
  isCertain: boolean;
  /** `from` and `events`. They hold for a followed booking too. */
  takes(event: Pick<WeicheEvent, 'source' | 'type' | 'origin'>): boolean;
  /** `when` and `during`, on the event with its personal data. `failed`: the condition could not be evaluated. */
  test(event: WeicheEvent): Match;
  /** `when` alone. For a ride list, it is asked of each booking's event, to filter the rows. */
  testWhen(event: WeicheEvent): Match;
  /** `during` alone. For a ride list, it is asked of the list itself. */
  testDuring(event: Pick<WeicheEvent, 'receivedAt'>): Match;
}

/** For an event that Weiche addresses itself: a route whose result is fixed. */
export function settledRoute(name: string, to: readonly string[], match: Match = { matches: true }): Route {
  const test = () => match;
  const tests = { takes: () => true, test, testWhen: test, testDuring: test };
  return { name, to, follow: false, otherwise: false, isUnconditional: true, isCertain: match.matches, ...tests };
}
