import { DELIVERY_STATUS } from '../events/delivery-status.ts';
import { fragment } from '../script.ts';

/**
 * `dropDeadLetter(sink, id)` is for when another delivery of the same event takes a dead letter's place, which could
 * otherwise be sent once more. A dead letter's score is the time in its event's status, so no list is searched.
 */
export const DROP_DEAD_LETTER = fragment(
  DELIVERY_STATUS,
  `
local function dropDeadLetter(sink, id)
  local _, last = string.find(statusOf(id) or '', ' ' .. sink .. ':dead:', 1, true)
  if not last then return end
  local refusedAt = string.match(statusOf(id), '^%d+', last + 1)
  for _, ref in ipairs(call('ZRANGE', deadKey(sink), refusedAt, refusedAt, 'BYSCORE')) do
    if string.match(ref, '^%S+') == id then
      call('ZREM', deadKey(sink), ref)
      changeStatusOfDelivery(ref, -1)
    end
  end
end`,
);
