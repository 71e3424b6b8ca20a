import type { Payload } from '../../events/payload.ts';
import { fromRecord, type LuaRecord, RECORD, script } from '../script.ts';
import type { Store } from '../store.ts';
import {
  decodeDeliveryStatus,
  decodeJournalEntry,
  type JournalEntry,
  type SinkDeliveryStatus,
} from './delivery-status.ts';
import { decodeEvent, decodePayload, type StoredEvent } from './stored-event.ts';

const MAX_BYTES_PER_STEP = 1024 * 1024;

export interface SinkOutcome extends Omit<SinkDeliveryStatus, 'at'> {
  /** Absent while nothing has happened since the event arrived. */
  at?: number;
}

/** An event with all that has become of it. */
export interface EventRecord {
  stored: StoredEvent;
  outcomes: SinkOutcome[];
  /** Oldest first. Empty unless asked for. */
  journal: (JournalEntry & { at: number })[];
  hasPersonalData: boolean;
  bytes: number;
}

const recordsScript = script(
  'reads',
  RECORD,
  `local rows, bytes = {}, 0
for index, id in ipairs(input.ids) do
  local stored = call('GET', eventKey(id))
  rows[index] = record{
    text = stored,
    status = call('HGET', deliveryStatusKey(), id) or '',
    journal = input.withJournal and call('LRANGE', journalKey(id), 0, -1) or {},
    hasPersonalData = call('EXISTS', personalKey(id)),
  }
  bytes = bytes + #(stored or '')
  if bytes > ${MAX_BYTES_PER_STEP} then break end
end
return rows`,
);

interface Row {
  text: string | null;
  status: string;
  journal: string[];
  hasPersonalData: 0 | 1;
}

function outcomesOf(stored: StoredEvent, status: string): SinkOutcome[] {
  const outcomes = new Map<string, SinkOutcome>();
  for (const sink of stored.sinks ?? []) outcomes.set(sink, { sink, state: 'waiting' });
  for (const sink in stored.skipped) outcomes.set(sink, { sink, state: 'skipped' });
  for (const entry of decodeDeliveryStatus(status)) outcomes.set(entry.sink, entry);
  return [...outcomes.values()];
}

function decodeRow({ text, status, journal, hasPersonalData }: Row): EventRecord | undefined {
  const stored = decodeEvent(text);
  if (!stored) return undefined;
  return {
    stored,
    outcomes: outcomesOf(stored, status),
    journal: journal.map(decodeJournalEntry),
    hasPersonalData: hasPersonalData === 1,
    bytes: text?.length ?? 0,
  };
}

/** One for each id, in order; undefined where the event is gone. Large events are read a few at a time. */
export async function* readRecords(
  store: Store,
  ids: string[],
  withJournal = false,
): AsyncGenerator<EventRecord | undefined, undefined> {
  for (let done = 0; done < ids.length; ) {
    const rows = await store.run<LuaRecord<Row>[]>(recordsScript, { ids: ids.slice(done), withJournal });
    done += rows.length;
    for (const row of rows) yield decodeRow(fromRecord(row));
  }
}

export async function readPersonalData(store: Store, id: string): Promise<Payload | undefined> {
  const text = await store.redis.get(store.key('personal', id));
  return text ? decodePayload(text) : undefined;
}
