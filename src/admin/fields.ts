import { DateTime } from 'luxon';
import * as z from 'zod';
import { TIME_ZONE } from '../events/calendar.ts';
import { GATEWAY_SOURCE } from '../events/event-types.ts';
import type { Config } from '../gateway/config/schema.ts';
import { duration, wholeNumber } from '../platform/config-values.ts';
import { unknownName } from '../platform/suggestions.ts';
import { readCounters } from '../store/monitoring/counters.ts';
import { readSinkStates } from '../store/outbox/sink-states.ts';
import type { Store } from '../store/store.ts';

/**
 * Rejects an unknown source or sink, so that a typing error does not look like an empty result.
 * A name that is no longer configured passes while the store has data for it.
 */
export async function requireKnown(
  store: Store,
  settings: Pick<Config, 'sources' | 'sinks'>,
  { source, sink }: { source?: string; sink?: string },
) {
  const [sources, sinks] = [Object.keys(settings.sources), Object.keys(settings.sinks)];
  if (source && source !== GATEWAY_SOURCE && !sources.includes(source)) {
    if ((await readCounters(store)).total('stored', source) === 0) throw unknownName('source', source, sources);
  }
  if (sink && !sinks.includes(sink) && !(await readSinkStates(store)).has(sink)) throw unknownName('sink', sink, sinks);
}

export const MAX_PER_PAGE = 200;
const TIME_EXAMPLES = '2026-08-12, "2026-08-12 14:30" (Europe/Berlin), 2026-08-12T12:30:00Z, or an age such as 2h';

/** Parses a time or an age into epoch milliseconds. A date without a time means 00:00, `daysLater` days after it. */
function timeInput(daysLater: number) {
  return z
    .string()
    .trim()
    .transform((text, context) => {
      const age = duration.safeParse(text);
      if (age.success) return Date.now() - age.data;
      // In a query, the plus of an offset that was not escaped arrives as a space.
      const iso = text.replace(/^(.{10}) /, '$1T').replace(' ', '+');
      const time = DateTime.fromISO(iso, { zone: TIME_ZONE });
      if (!time.isValid || !/^\d{4}-\d\d-\d\d(T|$)/.test(iso))
        context.addIssue(`expected a time such as ${TIME_EXAMPLES}`);
      return time.plus({ days: iso.includes('T') ? 0 : daysLater }).toMillis();
    });
}

export const since = timeInput(0).describe(`From this time on: ${TIME_EXAMPLES}.`);
export const until = timeInput(1).describe('Before this time. A date without a time includes that whole day.');

export const word = z.string().trim().min(1, 'must not be empty').max(300);

export const pageSize = wholeNumber
  .refine((size) => size >= 1 && size <= MAX_PER_PAGE, `must be from 1 to ${MAX_PER_PAGE}`)
  .default(50)
  .describe(`The most items on a page, up to ${MAX_PER_PAGE}.`);

export const cursor = z.string().max(2000);

export const instant = z.iso.datetime();

export function isoOf(epochMs: number): string;
export function isoOf(epochMs: number | undefined): string | undefined;
export function isoOf(epochMs: number | undefined): string | undefined {
  return epochMs === undefined ? undefined : new Date(epochMs).toISOString();
}
