import { hash } from 'node:crypto';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { RufbusleApi } from '../../intake/sources/rufbusle/api-client.ts';
import type { StopList } from './stop-list.ts';

/** A district has some thousand stops. Every node holds the list in memory. */
const MAX_STOPS = 50_000;
const MAX_CHARACTERS = 4_000_000;

function refuseIfTooLarge(count: number, characters: number): void {
  if (count <= MAX_STOPS && characters <= MAX_CHARACTERS) return;
  throw new ReasonError(coded('stops_too_many', { stops: MAX_STOPS, characters: MAX_CHARACTERS }));
}

/** Fetches the whole list, or throws. Where some items cannot be read, the `previous` names fill the gaps. */
export async function fetchStops(
  api: RufbusleApi,
  previous: ReadonlyMap<string, string>,
  signal: AbortSignal,
): Promise<{ list: StopList; malformed: number }> {
  const names = new Map<string, string>();
  let characters = 0;
  let malformed = 0;
  const add = (id: string, name: string) => {
    names.set(id, name);
    characters += id.length + name.length;
    refuseIfTooLarge(names.size + malformed, characters);
  };
  for await (const page of api.stops({ signal })) {
    malformed += page.malformed.length;
    for (const { id, name } of page.items) add(id, name);
  }
  if (names.size === 0) {
    throw new ReasonError(coded(malformed > 0 ? 'stops_unreadable' : 'stops_empty'));
  }
  if (malformed > 0) for (const [id, name] of previous) if (!names.has(id)) add(id, name);
  const content = { api: api.settings.url, stops: [...names] };
  return { list: { ...content, version: hash('sha256', JSON.stringify(content)) }, malformed };
}
