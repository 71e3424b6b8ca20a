// Personal data stays past its retention only while a waiting or dead delivery may still send it.

import { inChunks } from '../../platform/chunks.ts';
import { RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import { DELIVERY_STATUS } from './delivery-status.ts';
import { walkDeliveries } from './walk.ts';

const STEP = 500;

const expireUnusedScript = script(
  'frees',
  DELIVERY_STATUS,
  RECORD,
  `local ids = call('ZRANGE', personalIndexKey(), '-inf', now - input.retentionMs, 'BYSCORE', 'LIMIT', input.kept, ${STEP})
local inUse = {}
loadStatuses(ids)
for _, id in ipairs(ids) do
  if isInUse(id) then
    inUse[#inUse + 1] = { id, statusOf(id) }
  else
    call('DEL', personalKey(id))
    call('ZREM', personalIndexKey(), id)
  end
end
return record{ seen = #ids, inUse = inUse }`,
);

/** Returns the delivery status of each event whose data was kept because a delivery uses the event. */
async function expireUnused(store: Store, retentionMs: number): Promise<Map<string, string>> {
  const kept = new Map<string, string>();
  for (let seen = STEP; seen === STEP; ) {
    const step = await store.runForRecord<{ seen: number; inUse: [id: string, status: string][] }>(expireUnusedScript, {
      retentionMs,
      kept: kept.size,
    });
    for (const [id, status] of step.inUse) kept.set(id, status);
    seen = step.seen;
  }
  return kept;
}

/** By event, how many waiting or dead deliveries of these sinks use it. Only the events in `wanted` are counted. */
async function countUses(store: Store, sinks: string[], wanted: ReadonlyMap<string, unknown>) {
  const uses = new Map<string, number>();
  for (const sink of sinks) {
    // A delivery that moves to another queue during the walk is met twice.
    const counted = new Set<string>();
    for (const kind of ['outbox', 'parked', 'dead'] as const) {
      for await (const deliveries of walkDeliveries(store, sink, kind)) {
        for (const { text, eventId, dataFrom } of deliveries.filter(({ text }) => !counted.has(text))) {
          for (const id of [eventId, dataFrom]) {
            if (id === undefined || !wanted.has(id)) continue;
            uses.set(id, (uses.get(id) ?? 0) + 1);
            counted.add(text);
          }
        }
      }
    }
  }
  return uses;
}

// An event whose status has changed may have a new delivery that needs the data. It waits for the next pass.
const expireUnchangedScript = script(
  'frees',
  DELIVERY_STATUS,
  `for _, event in ipairs(input.events) do
  local id, status = unpack(event)
  if statusOf(id) == status then
    call('DEL', personalKey(id))
    call('ZREM', personalIndexKey(), id)
  end
end`,
);

/**
 * Deliveries to `impersonalSinks` keep nothing. Those of a removed sink do, since it may only have been renamed and its
 * deliveries can still be moved.
 */
export async function expirePersonalData(store: Store, retentionMs: number, impersonalSinks: string[]): Promise<void> {
  const kept = await expireUnused(store, retentionMs);
  if (kept.size === 0) return;
  const impersonalUses = await countUses(store, impersonalSinks, kept);
  // A delivery status begins with the event's use count.
  const unneeded = [...kept].filter(([id, status]) => impersonalUses.get(id) === Number.parseInt(status, 10));
  for (const events of inChunks(unneeded, STEP)) await store.run(expireUnchangedScript, { events });
}
