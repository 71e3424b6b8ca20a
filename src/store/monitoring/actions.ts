import { script } from '../script.ts';
import type { Store } from '../store.ts';

const MAX_KEPT = 1000;

/** Something that an administrator changed, or tried to. */
export interface Action {
  id: string;
  at: string;
  /** The operation's path. */
  action: string;
  input: Record<string, unknown>;
  via: string;
  address?: string;
  /** What it did, such as `{ dismissed: 3 }`. */
  counts?: Record<string, number | undefined>;
  failed?: true;
}

const recordScript = script(
  'frees',
  `for _, key in ipairs({ actionsKey(), not input.isLogged and unloggedActionsKey() or nil }) do
  call('LPUSH', key, ARGV[2])
  call('LTRIM', key, 0, ${MAX_KEPT - 1})
end`,
);

const decode = (text: string) => JSON.parse(text) as Action;

/** A later record with the same id replaces the earlier one. */
export async function recordAction(store: Store, action: Action, isLogged: boolean): Promise<void> {
  await store.run(recordScript, { isLogged }, [JSON.stringify(action)]);
}

/** Newest first. */
export async function readActions(store: Store): Promise<Action[]> {
  const oldestFirst = (await store.redis.lrange(store.key('actions'), 0, -1)).map(decode).reverse();
  return [...new Map(oldestFirst.map((action) => [action.id, action])).values()].reverse();
}

/** Oldest first. They are removed, so that only one node logs each. */
export async function takeUnloggedActions(store: Store): Promise<Action[]> {
  return ((await store.redis.rpop(store.key('unloggedActions'), MAX_KEPT)) ?? []).map(decode);
}
