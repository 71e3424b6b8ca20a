import type { StoredEvent } from './stored-event.ts';

/** What the log can be searched by. All of it is settled when the event arrives. */
export type Tag =
  `${'source' | 'type' | 'sink'}:${string}` | 'unrouted' | 'quarantined' | 'skipped' | 'conditionFailed';

export function isUnrouted(stored: StoredEvent): boolean {
  return !stored.matched && !stored.followed && !stored.quarantined;
}

export function tagsOf(stored: StoredEvent): Tag[] {
  const tags: Tag[] = [`source:${stored.event.source}`, `type:${stored.event.type}`];
  for (const sink of stored.sinks ?? []) tags.push(`sink:${sink}`);
  if (stored.skipped) tags.push('skipped', ...Object.keys(stored.skipped).map((sink): Tag => `sink:${sink}`));
  if (stored.failed) tags.push('conditionFailed');
  if (stored.quarantined) tags.push('quarantined');
  if (isUnrouted(stored)) tags.push('unrouted');
  return tags;
}
