import { fragment } from '../script.ts';

/** Within one millisecond of the clock, many deliveries take a position each. */
const MAX_NATURAL_LEAD_MICROS = 1_000_000;

/**
 * A delivery's position is a time in microseconds, and tells both its order and its age. Positions never fall, so when
 * Redis's clock is set back, they run ahead of it from then on by the `lead` that is stored beside the last position.
 * `leadAfter(queued, lead)` gives the lead from those two stored values, and `readLead()` reads them first.
 */
export const POSITION_LEAD = fragment(`
local function leadAfter(queued, lead)
  local ahead, known = (tonumber(queued) or 0) - now * 1000, tonumber(lead) or 0
  return ahead > known + ${MAX_NATURAL_LEAD_MICROS} and ahead or known
end
local function readLead() return leadAfter(unpack(call('HMGET', metaKey(), 'queued', 'lead'))) end`);
