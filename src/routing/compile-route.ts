import { parse } from '@marcbachmann/cel-js';
import { canonicalType } from '../events/event-types.ts';
import type { Route } from './route.ts';
import type { RouteSettings } from './route-settings.ts';

export function compileRoute({ name, from, events, when, to, follow, otherwise }: RouteSettings): Route {
  const patterns = events?.map(
    (type) => new RegExp(`^${canonicalType(type).replaceAll('.', '\\.').replaceAll('*', '.*')}$`),
  );
  const condition = when === undefined ? undefined : parse(when);
  return {
    name,
    to,
    follow,
    otherwise,
    takes: ({ source, type, origin }) =>
      (!from || from.includes(source)) &&
      (patterns ? patterns.some((pattern) => pattern.test(type)) : origin !== 'gateway'),
    test(event) {
      try {
        if (!condition || condition({ event, data: event.data, ride: event.ride ?? {} })) return { matches: true };
        return { matches: false, reason: `${when} is false` };
      } catch {
        return { matches: false, reason: `${when} cannot be evaluated`, failed: true };
      }
    },
  };
}
