import type { Handover } from '../events/handover.ts';

/** A waiting delivery is this much: its event is stored once, however many sinks get it. */
export interface DeliveryRef extends Omit<Handover, 'sink'> {
  lane: string;
  /** Tells a deliberate repeat from the first delivery of the same event. */
  repeat?: string;
}

/** `<event id> <flags> <data from> <repeat> <lane>`; only the lane may hold spaces. */
export function encodeRef(ref: DeliveryRef): string {
  const flags = (ref.overtaken ? 'o' : '') + (ref.followed ? 'f' : '') + (ref.replay ? 'r' : '');
  return `${ref.eventId} ${flags} ${ref.dataFrom ?? ''} ${ref.repeat ?? ''} ${ref.lane}`;
}

export function decodeRef(text: string): DeliveryRef {
  const [eventId = '', flags = '', dataFrom, repeat, ...lane] = text.split(' ');
  const ref: DeliveryRef = { eventId, lane: lane.join(' ') };
  if (dataFrom) ref.dataFrom = dataFrom;
  if (repeat) ref.repeat = repeat;
  if (flags.includes('o')) ref.overtaken = true;
  if (flags.includes('f')) ref.followed = true;
  if (flags.includes('r')) ref.replay = true;
  return ref;
}

/** Lua. An event is pinned, and so safe from retention, while a waiting or dead delivery needs it. */
export const REFS = `
local function readRef(ref) return string.match(ref, '^(%S+) %S* (%S*) %S* (.*)$') end
local function pin(id, dataFrom, by)
  call('HINCRBY', trailKey(id), '#', by)
  if dataFrom ~= '' then call('HINCRBY', trailKey(dataFrom), '#', by) end
end
local function isPinned(id) return (tonumber(call('HGET', trailKey(id), '#')) or 0) > 0 end`;
