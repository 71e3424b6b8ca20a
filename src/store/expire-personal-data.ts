import { BULK } from './bulk.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';
import { TRAILS } from './trail.ts';

const STEP = 500;

const expireScript = script(
  'frees',
  `${BULK}${TRAILS}
local ids = call('ZRANGE', personalIndexKey(), '-inf', now - input.retentionMs, 'BYSCORE', 'LIMIT', input.kept, ${STEP})
local kept = input.kept
loadTrails(ids)
for _, id in ipairs(ids) do
  if isPinned(id) then
    kept = kept + 1
  else
    call('DEL', personalKey(id))
    call('ZREM', personalIndexKey(), id)
  end
end
return { #ids, kept }`,
);

/** Personal data stays past its retention only while a waiting or dead delivery needs its event. */
export async function expirePersonalData(store: Store, retentionMs: number): Promise<void> {
  let [seen, kept] = [STEP, 0];
  while (seen === STEP) [seen, kept] = await store.run<[number, number]>(expireScript, { retentionMs, kept });
}
