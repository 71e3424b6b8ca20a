import { randomBytes } from 'node:crypto';
import { script } from './script.ts';
import type { Store } from './store.ts';

const TOPIC = 'links';

const createScript = script(
  'frees',
  `call('HSETNX', documentsKey('${TOPIC}'), 'key', input.key)
return call('HGET', documentsKey('${TOPIC}'), 'key')`,
);

/** The key that signs confirmation links. Null until the first link has been made. */
export function readLinkKey(store: Store): Promise<string | null> {
  return store.redis.hget(store.key('documents', TOPIC), 'key');
}

/** Makes the key if there is none. Nodes that do so at the same moment end up with the same one. */
export async function linkKey(store: Store): Promise<string> {
  return (await readLinkKey(store)) ?? store.run<string>(createScript, { key: randomBytes(32).toString('base64url') });
}
