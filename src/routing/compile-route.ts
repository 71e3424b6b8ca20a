import { type Report, under } from '../platform/config-issue.ts';
import { nearest } from '../platform/suggestions.ts';
import { compileCondition } from './conditions/compile.ts';
import type { EventKind } from './conditions/event-kinds.ts';
import { isDuring } from './during.ts';
import { eventFilter, typeMatcher } from './event-patterns.ts';
import type { Match, Route } from './route.ts';
import type { OperatorSettings, RouteSettings } from './settings.ts';

/** What a route is compiled against. */
export interface Vocabulary {
  /** The kinds of event that the configured sources give rise to. */
  kinds: readonly EventKind[];
  /** Every type that Weiche knows, of any sender. */
  types: readonly string[];
}

const MATCH: Match = { matches: true };
const OUTSIDE: Match = { matches: false, reason: 'during: it arrived outside the windows' };
const MAX_EDITS_OF_A_TYPO = 2;

/** Unknown types pass through the gateway, so only one that is close to a known type can be called wrong. */
function checkPattern(pattern: string, types: readonly string[], offered: readonly EventKind[], report: Report): void {
  const matcher = typeMatcher([pattern]);
  if (offered.some(({ type }) => matcher.test(type))) return;
  const families = types.flatMap((type) => [type.replace(/\..*/, '.*'), type.replace(/.*\./, '*.')]);
  const respelt = pattern.replace(/cancell/i, 'cancel');
  const meant = nearest(respelt, [...types, ...families], MAX_EDITS_OF_A_TYPO);
  const warn = (message: string) => report({ path: [], warning: true, message });
  if (types.some((type) => matcher.test(type))) warn(`none of this route's sources gives rise to ${pattern}`);
  else if (/[\s,;]/.test(pattern)) report({ path: [], message: 'write several event types as a list: [one, another]' });
  else if (meant) report({ path: [], message: `unknown event type "${pattern}"; did you mean "${meant}"?` });
  else warn(`Weiche knows no event type "${pattern}"; the route takes it if a sender sends it`);
}

/** The route is fit for use only if no error was reported. Paths in reports are relative to the route. */
export function compileRoute(settings: RouteSettings, { kinds, types }: Vocabulary, report: Report): Route {
  const { name, from, events, when, during, follow, otherwise } = settings;
  const isFrom = ({ source }: { source: string }) => !from || from.includes(source);
  const isWanted = eventFilter(events);
  const takes: Route['takes'] = (event) => isFrom(event) && isWanted(event);
  for (const [index, pattern] of (events ?? []).entries())
    checkPattern(pattern, types, kinds.filter(isFrom), under(report, 'events', index));

  const scope = { taken: kinds.filter(takes), all: kinds };
  const compiled = when ? compileCondition(when, scope, under(report, 'when')) : undefined;
  const testWhen: Route['testWhen'] = compiled?.test ?? (() => MATCH);
  const uses = compiled?.uses ?? [];
  const readsPersonalData = uses.some(({ path }) =>
    scope.taken.some((kind) => path.includes(kind.personalField ?? '')),
  );
  const testDuring: Route['testDuring'] = ({ receivedAt }) =>
    !during || isDuring(during, Date.parse(receivedAt)) ? MATCH : OUTSIDE;

  return {
    name,
    to: [...new Set(settings.to)],
    follow,
    otherwise,
    condition: when ? { text: when, uses, readsPersonalData } : undefined,
    isUnconditional: !(when || during),
    isCertain: !(when || during || otherwise),
    takes,
    testWhen,
    testDuring,
    // `during` goes first, so that a route that is off duty raises no alarm about its condition.
    test(event) {
      const match = testDuring(event);
      return match.matches ? testWhen(event) : match;
    },
  };
}

export function compileOperator(settings: OperatorSettings, vocabulary: Vocabulary, report: Report): Route {
  const operator = compileRoute(
    { ...settings, events: ['booking.*'], follow: true, otherwise: false },
    vocabulary,
    (issue) => {
      // The pattern is not the user's. That a source has no bookings is reported with the source.
      if (issue.path[0] !== 'events') report(issue);
    },
  );
  return { ...operator, isCertain: false, rideLists: settings.rideList, confirmWithin: settings.confirmWithin };
}
