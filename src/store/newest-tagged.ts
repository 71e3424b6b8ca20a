import { TAG_BLOCK_SIZE } from './keys.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';
import { readEvents, type StoredEvent } from './stored-event.ts';
import type { Tag } from './tags.ts';

const LOOK_BACK = 5000;

const newestScript = script(
  'reads',
  `local newest, ids = tonumber(call('HGET', metaKey(), 'logged')) or 0, {}
local function bearsAll(position)
  for _, tag in ipairs(input.tags) do
    local key = tagKey(math.floor(position / ${TAG_BLOCK_SIZE}) .. ':' .. tag)
    if call('GETBIT', key, position % ${TAG_BLOCK_SIZE}) == 0 then return false end
  end
  return true
end
for position = newest, math.max(1, newest - ${LOOK_BACK}), -1 do
  local entry = bearsAll(position) and call('XRANGE', logKey(), '0-' .. position, '0-' .. position)[1]
  if entry then ids[#ids + 1] = entry[2][2] end
  if #ids == input.most then break end
end
return ids`,
);

/** Examples, newest first: it looks only at the end of the log. */
export async function newestTagged(store: Store, tags: Tag[], most: number): Promise<StoredEvent[]> {
  const events = await readEvents(store, await store.run<string[]>(newestScript, { tags, most }));
  return events.filter((stored) => stored !== undefined);
}
