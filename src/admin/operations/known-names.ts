import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import { unknownName } from '../../settings/unknown-name.ts';
import { readCounters } from '../../store/counters.ts';
import { readSinkStates } from '../../store/sink-states.ts';
import type { Parts } from '../../wiring/parts.ts';

/** A slip must not look like an empty result. Names that only the store remembers are fine. */
export async function requireKnown({ settings, store }: Parts, { source, sink }: { source?: string; sink?: string }) {
  const [sources, sinks] = [Object.keys(settings.sources), Object.keys(settings.sinks)];
  if (source && source !== GATEWAY_SOURCE && !sources.includes(source)) {
    if ((await readCounters(store)).total('stored', source) === 0) throw unknownName('source', source, sources);
  }
  if (sink && !sinks.includes(sink) && !(await readSinkStates(store)).has(sink)) throw unknownName('sink', sink, sinks);
}
