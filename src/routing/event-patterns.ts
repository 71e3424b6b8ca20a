import type { WeicheEvent } from '../events/event.ts';
import { canonicalType, GATEWAY_EVENT_TYPES } from '../events/event-types.ts';

const OWN_TYPES = new Set(GATEWAY_EVENT_TYPES);

/** `*.cancelled` is respelt just as `booking.cancelled` is. */
function canonicalPattern(pattern: string): string {
  const [, head, last] = /^(.*\*.*)\.(\w+)$/.exec(pattern) ?? [];
  return head ? canonicalType(`booking.${last}`).replace('booking', () => head) : canonicalType(pattern);
}

/** `*` stands for any text, dots included. A `webhook` source's types are not respelt, so both spellings match. */
export function typeMatcher(patterns: readonly string[]): RegExp {
  const escaped = [...new Set([...patterns, ...patterns.map(canonicalPattern)])].map((pattern) =>
    pattern.replace(/[^\w*]/g, '\\$&'),
  );
  return new RegExp(`^(?:${escaped.join('|').replace(/\*+/g, '.*')})$`, 's');
}

/** What a route's `events` takes. */
export function eventFilter(patterns?: readonly string[]): (event: Pick<WeicheEvent, 'type' | 'origin'>) => boolean {
  if (!patterns) return ({ origin }) => origin !== 'gateway';
  if (patterns.includes('*')) return () => true;
  const matcher = typeMatcher(patterns);
  // A pattern that names one of Weiche's own types means Weiche's event, never a webhook of that name.
  return ({ type, origin }) =>
    matcher.test(type) && (origin === 'gateway' || !(OWN_TYPES.has(type) || type.startsWith('gateway.')));
}

/**
 * What a route's `events` takes from a `webhook` source. Its sender may happen to use a type such as `booking.created`,
 * which a route that was written for bookings or feeds must not take, unless its `from` names that source.
 */
export function genericFilter(patterns: readonly string[] | undefined, isSourceNamed: boolean) {
  const isMeant = (pattern: string) => isSourceNamed || !/^(booking|feed|rides|gateway)[.*]/.test(pattern);
  return eventFilter(patterns?.filter(isMeant));
}
