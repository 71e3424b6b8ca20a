// A dry run stores what it selected as a preview, and the action that confirms it takes those items and no others.
// Each write of the action takes its item out of the preview in the same atomic step. So no item is carried out twice,
// even if the request is repeated, reaches two nodes at once, or is cut short and sent again.

import { inChunks } from '../platform/chunks.ts';
import { HOUR_MS } from '../platform/time-units.ts';
import { BULK, fragment, script } from './script.ts';
import type { Store } from './store.ts';

const LIFETIME_MS = HOUR_MS;
/** An item takes some 150 bytes, and previews must not crowd events out of the store. */
export const MAX_PREVIEW_ITEMS = 50_000;
const MAX_ITEMS_OF_ALL = 2 * MAX_PREVIEW_ITEMS;
const MAX_PREVIEWS = 200;
const ITEMS_PER_STEP = 2000;

// A preview's hash has the fields `head`, `taken` and `done`, and fields that begin with one of these.
/** For each item that is still to be taken: its position, a space, and its detail. */
const ITEM = 'i:';
/** For each outcome: how often it has happened. */
const OUTCOME = 'o:';

/** What was asked for. */
export interface PreviewHead {
  /** The operation's path. */
  action: string;
  input: Record<string, unknown>;
  rulesVersion: string;
  /** The number of items that it had at first. */
  size: number;
}

export interface Preview extends PreviewHead {
  id: string;
  /** Those that are still to be taken, in their order. What an item's detail means is up to the action. */
  items: Map<string, string>;
  /** A request has gone through all of it. */
  isDone: boolean;
}

/** Ties a write to an item of a preview. `outcomes` are counted if the write applies. */
export interface Claim {
  preview: string;
  item: string;
  outcomes: string[];
}

/** `isUnclaimed(claim)` tells whether the item is still to be taken, and `takeClaim(claim)` takes it. */
export const CLAIMS = fragment(`
local function isUnclaimed(claim) return call('HEXISTS', previewKey(claim.preview), '${ITEM}' .. claim.item) == 1 end
local function takeClaim(claim)
  local key = previewKey(claim.preview)
  call('HDEL', key, '${ITEM}' .. claim.item)
  call('HINCRBY', key, 'taken', 1)
  for _, outcome in ipairs(claim.outcomes) do call('HINCRBY', key, '${OUTCOME}' .. outcome, 1) end
end`);

const addScript = script(
  'frees',
  `call('HSET', previewKey(input.id), unpack(ARGV, 2))
call('PEXPIRE', previewKey(input.id), ${LIFETIME_MS})`,
);

const indexEntry = (id: string, { size }: PreviewHead) => `${size} ${id}`;

const indexScript = script(
  'frees',
  `local index, items = previewIndexKey(), 0
call('ZADD', index, nowText, input.entry)
call('PEXPIRE', index, ${LIFETIME_MS})
for rank, entry in ipairs(call('ZRANGE', index, 0, -1, 'REV')) do
  local size, id = string.match(entry, '^(%d+) (.*)$')
  items = items + size
  if rank > ${MAX_PREVIEWS} or items > ${MAX_ITEMS_OF_ALL} then
    call('DEL', previewKey(id))
    call('ZREM', index, entry)
  end
end`,
);

/** The oldest unconfirmed previews make room for it. */
export async function savePreview(
  store: Store,
  id: string,
  head: PreviewHead,
  items: ReadonlyMap<string, string>,
): Promise<void> {
  const fields = [...items].flatMap(([item, detail], position) => [ITEM + item, `${position} ${detail}`]);
  // Last, so that a preview is never found without all its items.
  fields.push('head', JSON.stringify(head));
  for (const chunk of inChunks(fields, 2 * ITEMS_PER_STEP)) await store.run(addScript, { id }, chunk);
  await store.run(indexScript, { entry: indexEntry(id, head) });
}

function fieldsWith(prefix: string, fields: Record<string, string>): [name: string, value: string][] {
  return Object.entries(fields).flatMap(([name, value]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
  );
}

const keepScript = script(
  'frees',
  `call('ZREM', previewIndexKey(), input.entry)
return call('PEXPIRE', previewKey(input.id), ${LIFETIME_MS})`,
);

/** Undefined if there is none, or no longer. Its lifetime begins anew, and newer previews no longer displace it. */
export async function openPreview(store: Store, id: string): Promise<Preview | undefined> {
  const fields = await store.redis.hgetall(store.key('preview', id));
  if (!fields.head) return undefined;
  const head = JSON.parse(fields.head) as PreviewHead;
  if (!(await store.run(keepScript, { id, entry: indexEntry(id, head) }))) return undefined;
  const items = fieldsWith(ITEM, fields)
    .sort(([, one], [, other]) => Number.parseInt(one, 10) - Number.parseInt(other, 10))
    .map(([item, value]) => [item, value.slice(value.indexOf(' ') + 1)] as const);
  return { ...head, id, items: new Map(items), isDone: fields.done !== undefined };
}

const closeScript = script(
  'frees',
  BULK,
  `local key, left = previewKey(input.id), {}
if call('HEXISTS', key, 'head') == 0 then return end
local fields = call('HGETALL', key)
for index = 1, #fields, 2 do
  if string.sub(fields[index], 1, ${ITEM.length}) == '${ITEM}' then left[#left + 1] = fields[index] end
end
bulk('HDEL', key, left)
call('HSET', key, 'done', 1)`,
);

/**
 * Gives up the items that nobody has taken, so that a repeated request does nothing. Returns what all requests together
 * have done, or undefined if the preview has gone with the store.
 */
export async function closePreview(store: Store, id: string) {
  await store.run(closeScript, { id });
  const fields = await store.redis.hgetall(store.key('preview', id));
  if (!fields.done) return undefined;
  const outcomes = new Map(fieldsWith(OUTCOME, fields).map(([outcome, count]) => [outcome, Number(count)]));
  return { taken: Number(fields.taken ?? 0), outcomes };
}
