import { coded } from '../events/wording/reasons.ts';
import { type Report, under } from '../platform/config-issue.ts';
import { nearest } from '../platform/suggestions.ts';
import { compileCondition } from './conditions/compile.ts';
import { type EventKind, genericKind } from './conditions/event-kinds.ts';
import { isDuring } from './during.ts';
import { eventFilter, genericFilter, typeMatcher } from './event-patterns.ts';
import type { Match, Route } from './route.ts';
import type { OperatorSettings, RouteSettings } from './settings.ts';

/** What a route is compiled against. */
export interface Vocabulary {
  /** The kinds of event that the configured sources give rise to. */
  kinds: readonly EventKind[];
  /** Every type that Weiche knows, of any sender. */
  types: readonly string[];
  /** The sources of type `webhook`. They have no bookings, and any type of event. */
  genericSources: readonly string[];
}

type Kind = Parameters<Route['takes']>[0];

const MATCH: Match = { matches: true };
const OUTSIDE: Match = { matches: false, reason: coded('outside_windows') };
const MAX_EDITS_OF_A_TYPO = 2;

/** Unknown types pass through the gateway, so only one that is close to a known type can be called wrong. */
function checkPattern(
  pattern: string,
  types: readonly string[],
  offered: readonly EventKind[],
  generic: { isTaken: boolean; isNamed: boolean; unnamed?: string },
  report: Report,
): void {
  const matcher = typeMatcher([pattern]);
  if (offered.some(({ type }) => matcher.test(type))) return;
  const families = types.flatMap((type) => [type.replace(/\..*/, '.*'), type.replace(/.*\./, '*.')]);
  const respelt = pattern.replace(/cancell/i, 'cancel');
  const meant = nearest(respelt, [...types, ...families], MAX_EDITS_OF_A_TYPO);
  const warn = (message: string) => report({ path: [], warning: true, message });
  const isKnown = types.some((type) => matcher.test(type));
  if (/[\s,;]/.test(pattern)) report({ path: [], message: 'write several event types as a list: [one, another]' });
  else if (generic.isTaken && pattern.includes('/'))
    report({ path: [], message: `a "/" in a type becomes a dot, so write "${pattern.replaceAll('/', '.')}"` });
  else if (generic.isTaken && (generic.isNamed || isKnown || !meant)) return;
  else if (isKnown) {
    const hint = generic.unnamed ? `; to take it from "${generic.unnamed}", name that source in "from"` : '';
    warn(`none of this route's sources gives rise to ${pattern}${hint}`);
  } else if (meant) report({ path: [], message: `unknown event type "${pattern}"; did you mean "${meant}"?` });
  else warn(`Weiche knows no event type "${pattern}"; the route takes it if a sender sends it`);
}

/** The route is fit for use only if no error was reported. Paths in reports are relative to the route. */
export function compileRoute(settings: RouteSettings, vocabulary: Vocabulary, report: Report): Route {
  const { kinds, types, genericSources } = vocabulary;
  const { name, from, events, when, during, follow, otherwise } = settings;
  const isFrom = ({ source }: { source: string }) => !from || from.includes(source);
  const [isWanted, isWantedGeneric] = [eventFilter(events), genericFilter(events, from !== undefined)];
  const isGeneric = ({ source, origin }: Kind) => origin === 'webhook' && genericSources.includes(source);
  const takes: Route['takes'] = (event) => isFrom(event) && (isGeneric(event) ? isWantedGeneric : isWanted)(event);
  // Any type can come from such a source, so each pattern is tried as if it were one.
  const genericKindsOf = (pattern: string) =>
    genericSources.map((source) => genericKind(source, pattern)).filter(takes);
  const genericKinds = (events ?? ['*']).flatMap(genericKindsOf);
  for (const [index, pattern] of (events ?? []).entries()) {
    const isTaken = genericKindsOf(pattern).length > 0;
    const generic = { isTaken, isNamed: from !== undefined, unnamed: from ? undefined : genericSources[0] };
    checkPattern(pattern, types, kinds.filter(isFrom), generic, under(report, 'events', index));
  }

  const scope = { taken: [...kinds.filter(takes), ...genericKinds], all: kinds };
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
    genericSources: [...new Set(genericKinds.map(({ source }) => source))],
    condition: when ? { text: when, uses, readsPersonalData, filter: compiled?.filter } : undefined,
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
