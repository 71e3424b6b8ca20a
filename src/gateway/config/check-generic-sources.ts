// A `webhook` source has no bookings, and its bodies count as personal data.

import type { Report } from '../../platform/config-issue.ts';
import type { Located } from './check-splits.ts';
import type { PartialConfig } from './partial-config.ts';

/** The kinds of sink that take only certain events, with what they do. */
const SPECIAL_SINKS = new Map<unknown, string>([
  ['gtfs', 'keeps a timetable'],
  ['board', 'shows only bookings'],
]);

export function checkGenericSources(
  { sinks, operators }: PartialConfig,
  genericSources: readonly string[],
  routes: readonly Located[],
  report: Report,
): void {
  for (const { path, settings } of operators) {
    for (const source of settings.from?.filter((name) => genericSources.includes(name)) ?? [])
      report({ path: [...path, 'from'], message: `"${source}" is of type webhook and has no bookings; use a route` });
  }
  for (const { route, path } of routes) {
    const [source] = route.genericSources ?? [];
    if (source === undefined) continue;
    for (const { name, type, getsPersonalData } of sinks.filter(({ name }) => route.to.includes(name))) {
      const purpose = SPECIAL_SINKS.get(type);
      if (getsPersonalData && !purpose) continue;
      const message = purpose
        ? `the sink "${name}" ${purpose}, and has no use for the events of "${source}"; narrow "from" or "events"`
        : `the sink "${name}" would get the events of "${source}" without their bodies, which count as personal data. ` +
          'Give the sink "personalData: include", or narrow this route\'s "from"';
      report({ path: [...path, 'to'], message });
    }
  }
}
