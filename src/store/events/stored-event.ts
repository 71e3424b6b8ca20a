import type { BookingState, WeicheEvent } from '../../events/event.ts';
import { type Payload, withPayload } from '../../events/payload.ts';
import type { RoutingRecord } from '../../events/planned-delivery.ts';
import { JsonText, parseExactly, stringifyExactly } from '../../platform/exact-json.ts';
import { isoTime } from '../../platform/format.ts';
import type { JsonObject } from '../../platform/json.ts';
import type { Reason } from '../../platform/reason.ts';
import { fragment } from '../script.ts';
import type { Store } from '../store.ts';

export interface StoredEvent extends RoutingRecord {
  /** Without personal data. */
  event: WeicheEvent;
  /** The event of the same booking that arrived before it. */
  previous?: string;
  /** Why a correctly signed body could not be read. Such a record is never routed. */
  quarantined?: Reason;
}

/** Field names would take a quarter of a stored event, so the usual fields are stored as a list. */
type Row = [
  receivedAt: number,
  previous: string | null,
  id: string,
  source: string,
  type: string,
  occurredAt: string,
  origin: number,
  subject: string | null,
  state: BookingState | null,
  sequence: number | null,
  /** Whatever else the event has. In store format 1, that includes `data`. */
  rest: Partial<WeicheEvent>,
  matched: string[] | null,
  sinks: string[] | null,
  rare?: Omit<StoredEvent, 'event'>,
];

/** An event's time of arrival and its `previous`, without reading the rest. Nil if it is gone. */
export const EVENT_HEAD = fragment(`
local function readEventHead(id)
  local receivedAt, previous = string.match(call('GETRANGE', eventKey(id), 0, 63), '^%[(%d+),"?([%w_]+)')
  return receivedAt, previous ~= 'null' and previous
end`);

const ORIGINS = ['webhook', 'reconciliation', 'gateway'] as const;

/** The fields that have a position in a row. */
const IN_ROW = new Set('event previous matched sinks'.split(' '));
const IN_ROW_OF_EVENT = new Set('id source type occurredAt receivedAt origin subject state sequence data'.split(' '));

/** The fields that are not in `taken`, or undefined if there are none. A rest pattern would be several times slower. */
function otherFields(object: object, taken: ReadonlySet<string>): JsonObject | undefined {
  let others: JsonObject | undefined;
  for (const key in object) {
    const value = (object as JsonObject)[key];
    if (value === undefined || taken.has(key)) continue;
    others ??= {};
    others[key] = value;
  }
  return others;
}

/**
 * `data` is stored after a tab, which JSON.stringify never writes. So a sender's own text is stored and sent on
 * without being parsed or written again.
 */
function withData(head: object, data: unknown): string {
  return data === undefined ? stringifyExactly(head) : `${stringifyExactly(head)}\t${stringifyExactly(data)}`;
}

function splitData(text: string): { head: unknown; dataText?: string } {
  const tab = text.indexOf('\t');
  return tab < 0
    ? { head: parseExactly(text) }
    : { head: parseExactly(text.slice(0, tab)), dataText: text.slice(tab + 1) };
}

function dataOf(text: string | undefined, asText: boolean): unknown {
  if (text === undefined) return undefined;
  return asText ? new JsonText(text) : parseExactly(text);
}

/** A payload with its personal data. Its `data` may be a `JsonText`. */
export function encodePayload({ data, ...others }: Payload): string {
  return withData(others, data);
}

/** With `dataAsText`, `data` may stay a `JsonText`. */
export function decodePayload(text: string, dataAsText = false): Payload {
  const { head, dataText } = splitData(text);
  return { data: dataOf(dataText, dataAsText), ...(head as Payload) };
}

/** `dataText`, if given, is stored in place of the event's `data`. */
export function encodeEvent(stored: StoredEvent, dataText?: JsonText): string {
  const { event, previous, matched, sinks } = stored;
  const { id, source, type, occurredAt, receivedAt, origin, subject, state, sequence } = event;
  const row: unknown[] = [Date.parse(receivedAt), previous, id, source, type, occurredAt, ORIGINS.indexOf(origin)];
  row.push(subject, state, sequence, otherFields(event, IN_ROW_OF_EVENT) ?? {}, matched, sinks);
  const rare = otherFields(stored, IN_ROW);
  if (rare) row.push(rare);
  return withData(row, dataText ?? event.data);
}

/** With `dataAsText`, a sender's `data` may stay a `JsonText`. */
export function decodeEvent(text: string | null | undefined, dataAsText = false): StoredEvent | undefined {
  if (!text) return undefined;
  const { head, dataText } = splitData(text);
  const [
    receivedAt,
    previous,
    id,
    source,
    type,
    occurredAt,
    origin,
    subject,
    state,
    sequence,
    rest,
    matched,
    sinks,
    rare,
  ] = head as Row;
  // The same fields in the same order as a new event has, so that all events have one shape.
  const event: WeicheEvent = {
    id,
    source,
    type,
    occurredAt,
    receivedAt: isoTime(receivedAt),
    origin: ORIGINS[origin] ?? 'webhook',
    subject: subject ?? undefined,
    state: state ?? undefined,
    sequence: sequence ?? undefined,
    operator: undefined,
    data: dataOf(dataText, dataAsText && ORIGINS[origin] !== 'gateway'),
    ride: undefined,
    changed: undefined,
    previous: undefined,
    withdrawn: undefined,
    recovered: undefined,
    test: undefined,
  };
  Object.assign(event, rest);
  return { event, previous: previous ?? undefined, matched: matched ?? undefined, sinks: sinks ?? undefined, ...rare };
}

/** Undefined for each event that is no longer retained. */
export async function readEvents(store: Store, ids: string[]): Promise<(StoredEvent | undefined)[]> {
  if (ids.length === 0) return [];
  return (await store.redis.mget(ids.map((id) => store.key('event', id)))).map((text) => decodeEvent(text));
}

/** By id: events with such personal data as is still kept. Undefined for one that is no longer retained. */
export type WholeEvents = ReadonlyMap<string, (StoredEvent & { hasPersonalData: boolean }) | undefined>;

export async function readWholeEvents(store: Store, ids: string[]): Promise<WholeEvents> {
  if (ids.length === 0) return new Map();
  const personalKeys = ids.map((id) => store.key('personal', id));
  const [events, personal] = await Promise.all([readEvents(store, ids), store.redis.mget(personalKeys)]);
  return new Map(
    ids.map((id, index) => {
      const [stored, payload] = [events[index], personal[index]];
      const event = stored && (payload ? withPayload(stored.event, decodePayload(payload)) : stored.event);
      return [id, stored && Object.assign(stored, { event, hasPersonalData: Boolean(payload) })];
    }),
  );
}
