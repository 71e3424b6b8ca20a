import type { WeicheEvent } from '../../events/event.ts';

/** Narrows a replay. What is left out narrows nothing. */
export interface EventFilter {
  ids?: ReadonlySet<string>;
  source?: string;
  booking?: string;
  takesType?(type: string): boolean;
  /** Of arrival, in milliseconds. */
  since?: number;
  until?: number;
}

export function passes(filter: EventFilter, event: WeicheEvent): boolean {
  const receivedAt = Date.parse(event.receivedAt);
  return (
    (filter.ids?.has(event.id) ?? true) &&
    (filter.source ?? event.source) === event.source &&
    (filter.booking ?? event.subject) === event.subject &&
    (filter.takesType?.(event.type) ?? true) &&
    receivedAt >= (filter.since ?? receivedAt) &&
    receivedAt < (filter.until ?? Number.POSITIVE_INFINITY)
  );
}

/** A replay of a period leaves out samples and Weiche's own events: an old alarm or list would only mislead. */
export function isOfPeriods({ test, origin }: Pick<WeicheEvent, 'test' | 'origin'>): boolean {
  return !test && origin !== 'gateway';
}
