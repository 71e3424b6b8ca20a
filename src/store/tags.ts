import { hash } from 'node:crypto';
import type { WeicheEvent } from '../events/event.ts';
import { valueAt } from '../events/json.ts';
import type { StoredEvent } from './stored-event.ts';

/** What the log can be searched by. All of it is settled when the event arrives. */
export type Tag =
  | `${'source' | 'type' | 'sink' | 'state' | 'reference'}:${string}`
  | 'unrouted'
  | 'quarantined'
  | 'skipped'
  | 'conditionFailed';

export function isUnrouted(stored: StoredEvent): boolean {
  return !stored.matched && !stored.followed && !stored.quarantined;
}

const LONGEST_REFERENCE = 64;
const REFERENCE_TAGS = 3;
const BUCKETS_PER_TAG = 32;

/** The short code that a BookBase customer reads out on the phone. */
export function referenceOf(event: WeicheEvent): string | undefined {
  const reference = valueAt(event.data, 'booking', 'reference');
  return typeof reference === 'string' ? reference.slice(0, LONGEST_REFERENCE) : undefined;
}

/** The same for `BB-7K3D9Q`, `bb 7k3 d9q` and `7K3D9Q`. */
export function plainReference(reference: string): string {
  return reference
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '')
    .replace(/^(BB)+/, '');
}

/** A bitmap for each reference would cost too much. These few, taken together, let one stranger in 32,768 pass. */
export function referenceTags(reference: string): Tag[] {
  const bytes = [...hash('sha1', plainReference(reference), 'buffer').subarray(0, REFERENCE_TAGS)];
  return bytes.map((byte, index): Tag => `reference:${index}:${byte % BUCKETS_PER_TAG}`);
}

export function tagsOf(stored: StoredEvent): Tag[] {
  const tags: Tag[] = [`source:${stored.event.source}`, `type:${stored.event.type}`];
  for (const sink of stored.sinks ?? []) tags.push(`sink:${sink}`);
  if (stored.skipped) tags.push('skipped', ...Object.keys(stored.skipped).map((sink): Tag => `sink:${sink}`));
  if (stored.event.state) tags.push(`state:${stored.event.state}`);
  const reference = referenceOf(stored.event);
  if (reference) tags.push(...referenceTags(reference));
  if (stored.failed) tags.push('conditionFailed');
  if (stored.quarantined) tags.push('quarantined');
  if (isUnrouted(stored)) tags.push('unrouted');
  return tags;
}
