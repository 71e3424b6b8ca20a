import type { Reason } from '../../platform/reason.ts';
import { BULK, fragment } from '../script.ts';

// Every retained event has a delivery status: `<use count> <log position>`, then ` <sink>:<state>:<time>` for each
// sink where something has happened since the event arrived. The use count is the number of waiting and dead
// deliveries that need the event. Retention leaves the event alone while it is above zero.
// If an event is sent again to a sink that has taken it, that sink's entry ends in `:<time of the first delivery>`.

export interface SinkDeliveryStatus {
  sink: string;
  state: 'waiting' | 'delivered' | 'skipped' | 'dead';
  at: number;
  /** Present if the state is that of a repeat, and the sink had taken the event before. */
  firstDeliveredAt?: number;
}

export function decodeDeliveryStatus(text: string): SinkDeliveryStatus[] {
  return text
    .split(' ')
    .slice(2)
    .map((entry) => {
      const [sink, state, at, first] = entry.split(':');
      return { sink, state, at: Number(at), ...(first && { firstDeliveredAt: Number(first) }) } as SinkDeliveryStatus;
    });
}

/**
 * `statusOf(id)` is false for an event that is not retained. `loadStatuses` reads ahead for many events at once.
 * Changes are gathered until `saveStatuses()`.
 */
export const DELIVERY_STATUS = fragment(
  BULK,
  `
local statuses, changedStatuses = {}, {}
local function loadStatuses(ids)
  for index, status in ipairs(bulkRead('HMGET', deliveryStatusKey(), ids)) do statuses[ids[index]] = status end
end
local function statusOf(id)
  if statuses[id] == nil then statuses[id] = call('HGET', deliveryStatusKey(), id) end
  return statuses[id]
end
local function isInUse(id) return (string.byte(statusOf(id) or '0')) ~= string.byte('0') end
local function positionOf(id) return tonumber(string.match(statusOf(id), ' (%d+)')) end
local function setStatus(id, status) statuses[id], changedStatuses[id] = status, true end
-- The part after the sink's name, for a sink whose entry ended in 'before'.
local function nextEntry(before, state)
  local firstDeliveredAt = string.match(before, '^%a+:%d+:(%d+)') or string.match(before, '^delivered:(%d+)')
  if not firstDeliveredAt then return state .. ':' .. nowText end
  -- A repeat that is given up leaves the sink with what it took the first time.
  if state == 'skipped' then return 'delivered:' .. firstDeliveredAt end
  return state .. ':' .. nowText .. ':' .. firstDeliveredAt
end
local function changeStatus(id, moreUses, sink, state)
  if not statusOf(id) then return end
  local uses, tail = string.match(statuses[id], '^(%d+)(.*)$')
  if sink then
    local head = ' ' .. sink .. ':'
    local first, last = string.find(tail, head, 1, true)
    if first then
      local before, others = string.match(tail, '^(%S*)(.*)$', last + 1)
      tail = string.sub(tail, 1, first - 1) .. others .. head .. nextEntry(before, state)
    else
      tail = tail .. head .. state .. ':' .. nowText
    end
  end
  setStatus(id, digits(math.max(0, uses + moreUses)) .. tail)
end
-- A delivery uses its own event, and the one whose data it goes out with.
local function changeStatusOfDelivery(ref, moreUses, sink, state)
  local id, dataFrom = string.match(ref, '^(%S+) %S* (%S*)')
  changeStatus(id, moreUses, sink, state)
  if dataFrom ~= '' then changeStatus(dataFrom, moreUses) end
end
local function saveStatuses()
  local fields = {}
  for id in pairs(changedStatuses) do pushPair(fields, id, statuses[id]) end
  bulk('HSET', deliveryStatusKey(), fields)
end`,
);

const MAX_JOURNAL_ENTRIES = 30;

/** What happened to an event beyond its plain arrival and delivery. It is stored as `<time> <JSON>`. */
export type JournalEntry =
  | { kind: 'duplicate' }
  | { kind: 'attempt'; sink: string; status: 'retry' | 'down' | 'refused'; reason: Reason; reply?: string }
  | { kind: 'delivered'; sink: string; note?: Reason }
  | { kind: 'skipped'; sink: string; reason: Reason }
  | { kind: 'queued'; sink: string; cause: 'replay' | 'repair' | 'followed' }
  | { kind: 'dismissed'; sink: string }
  | { kind: 'moved'; sink: string; to: string }
  | { kind: 'confirmed' | 'declined'; operator: string; via?: string };

export function decodeJournalEntry(text: string): JournalEntry & { at: number } {
  return { ...(JSON.parse(text.slice(text.indexOf(' '))) as JournalEntry), at: Number.parseInt(text, 10) };
}

/** `journal(eventId, entryAsJson)`. It writes nothing for an event that is gone, since nothing would remove that. */
export const JOURNAL = fragment(
  DELIVERY_STATUS,
  `
local function journal(id, entry)
  if statusOf(id) and call('RPUSH', journalKey(id), nowText .. ' ' .. entry) > ${MAX_JOURNAL_ENTRIES} then
    call('LPOP', journalKey(id))
  end
end`,
);
