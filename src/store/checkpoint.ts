// A store can lose its newest writes and keep its id: in a failover, by a repair of its log, or when an older copy of its
// files is put back. So each node remembers the last event that it knows to be durable, and looks for it.

import { LOG_ENTRY } from './events/walk.ts';
import { fragment } from './script.ts';

/** `<log position> <event id> <when the store was last recovered>`. Only scripts read it. */
export type Checkpoint = string;

/** `checkpointAt(position, id)` makes one, and `isSetBack(checkpoint)` tells whether the store has lost that event. */
export const CHECKPOINT = fragment(
  LOG_ENTRY,
  `
local function lastRecovery() return call('GET', recoveredAtKey()) or '' end
local function checkpointAt(position, id) return string.format('%d %s %s', position, id, lastRecovery()) end
local function isSetBack(checkpoint)
  local position, id, recovery = string.match(checkpoint or '', '^(%d+) (%S+) ?(%d*)$')
  -- A restore, or the node that noticed it first, has accounted for what is missing.
  if not position or recovery ~= lastRecovery() then return false end
  -- Other nodes may have filled the position again. Retention removes the entry, but never lowers the count.
  local entry = logEntryFrom(position, 'XRANGE', '0-' .. position)
  if entry then return entry.id ~= id end
  return (tonumber(call('HGET', metaKey(), 'logged')) or 0) < tonumber(position)
end`,
);
