import type { WeicheEvent } from '../events/event.ts';
import { canonicalType, GATEWAY_EVENT_TYPES } from '../events/event-types.ts';

const OWN_TYPES = new Set(GATEWAY_EVENT_TYPES);

/** `*.cancelled` is respelt just as `booking.cancelled` is. */
function canonicalPattern(pattern: string): string {
  const [, head, last] = /^(.*\*.*)\.(\w+)$/.exec(pattern) ?? [];
  return head ? canonicalType(`booking.${last}`).replace('booking', () => head) : canonicalType(pattern);
}

/** `*` stands for any text, dots included. */
export function typeMatcher(patterns: readonly string[]): RegExp {
  const escaped = patterns.map((pattern) => canonicalPattern(pattern).replace(/[^\w*]/g, '\\$&'));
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
