import type { Circumstances } from '../delivery/content/circumstances.ts';
import type { WeicheEvent } from '../events/event.ts';

type Sources = Record<string, { type: string }>;

/** The part of the circumstances that the configuration alone decides. */
export function configuredCircumstances(sources: Sources, { source }: WeicheEvent): Circumstances {
  const sameKind = Object.values(sources).filter(({ type }) => type === sources[source]?.type);
  return { namesSource: sameKind.length > 1 };
}
