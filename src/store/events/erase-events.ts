import { SINK_STATE } from '../outbox/sink-states.ts';
import { WAKE } from '../outbox/wake.ts';
import { fromRecord, type LuaRecord, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import { DELIVERY_STATUS, decodeDeliveryStatus, decodeJournalEntry } from './delivery-status.ts';
import { encodeEvent, type StoredEvent } from './stored-event.ts';

/** Long enough for every drain to notice: one that has fetched deliveries asks the store at least once a second. */
const SUSPEND_MS = 2000;

const textsScript = script(
  'reads',
  RECORD,
  `local texts, bytes, seen = {}, 0, 0
for _, id in ipairs(input.ids) do
  local stored, personal = unpack(call('MGET', eventKey(id), personalKey(id)))
  local both = (stored or '') .. (personal or '')
  for _, term in ipairs(input.terms) do
    if stored and stored ~= '' and string.find(both, term, 1, true) then
      texts[#texts + 1] = record{ stored = stored, personal = personal }
      break
    end
  end
  seen, bytes = seen + 1, bytes + #both
  if bytes > 512 * 1024 then break end
end
return record{ seen = seen, texts = texts }`,
);

export interface EventTexts {
  stored: string;
  personal: string | null;
}

/** The stored texts of those events that contain one of `terms`. */
export async function* readTexts(store: Store, ids: string[], terms = ['']): AsyncGenerator<EventTexts> {
  for (let start = 0; start < ids.length; ) {
    const input = { ids: ids.slice(start), terms };
    const { seen, texts } = await store.runForRecord<{ seen: number; texts: LuaRecord<EventTexts>[] }>(
      textsScript,
      input,
    );
    yield* texts.map(fromRecord);
    start += seen;
  }
}

const eraseScript = script(
  'frees',
  DELIVERY_STATUS,
  SINK_STATE,
  WAKE,
  `local id = input.id
call('DEL', personalKey(id))
call('ZREM', personalIndexKey(), id)
if not statusOf(id) then return end
call('SET', eventKey(id), ARGV[2])
for index, text in ipairs(call('LRANGE', journalKey(id), 0, -1)) do
  local at, json = string.match(text, '^(%d+) (.*)$')
  -- A reply that was cut inside a character has half a surrogate pair, which cjson refuses to decode.
  local isRead, entry = pcall(cjson.decode, (string.gsub(json, '\\\\u[dD][89a-fA-F]%x%x', '')))
  if isRead and entry.reply then
    entry.reply = nil
    call('LSET', journalKey(id), index - 1, at .. ' ' .. cjson.encode(entry))
  end
end
if not isInUse(id) then return end
-- A running drain may have fetched the event already. Suspending its sink ends it, and the next drain reads anew.
for _, sink in ipairs(call('SMEMBERS', sinksKey())) do
  if call('EXISTS', outboxKey(sink)) == 1 then
    if readSinkState(sink).notBefore < now + ${SUSPEND_MS} then call('HSET', sinkKey(sink), 'notBefore', now + ${SUSPEND_MS}) end
    wake(sink)
  end
end`,
);

/** Puts `stored` in the event's place, and removes its personal data and the sinks' replies. Its id stays known. */
export async function eraseEvent(store: Store, stored: StoredEvent): Promise<void> {
  await store.run(eraseScript, { id: stored.event.id }, [encodeEvent(stored)]);
}

export interface Contact {
  sink: string;
  /** False if it was sent, but the sink did not accept it. */
  wasTaken: boolean;
  at: number;
}

/** Each time that the event is known to have reached a sink. `routedTo` are the sinks that it was queued for on arrival. */
export async function readContacts(store: Store, id: string, routedTo: string[]): Promise<Contact[]> {
  const [status, journal] = await Promise.all([
    store.redis.hget(store.key('deliveryStatus'), id),
    store.redis.lrange(store.key('journal', id), 0, -1),
  ]);
  const contacts: Contact[] = [];
  for (const { sink, state, at, firstDeliveredAt } of decodeDeliveryStatus(status ?? '')) {
    if (firstDeliveredAt) contacts.push({ sink, wasTaken: true, at: firstDeliveredAt });
    if (state === 'delivered' || state === 'dead') contacts.push({ sink, wasTaken: state === 'delivered', at });
  }
  const journaled = new Set<string>();
  for (const entry of journal.map(decodeJournalEntry)) {
    if (!('sink' in entry)) continue;
    const { sink, kind, at } = entry;
    // Weiche 0.1 kept no `firstDeliveredAt`. If no failure is on record before a repeat, the first delivery counts as made.
    const isRepeat = kind === 'queued' && routedTo.includes(sink) && !journaled.has(sink);
    if (kind === 'attempt' || kind === 'delivered' || isRepeat)
      contacts.push({ sink, wasTaken: kind !== 'attempt', at });
    journaled.add(sink);
  }
  return contacts;
}
