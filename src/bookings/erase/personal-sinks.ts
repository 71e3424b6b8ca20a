// An erasure must also name a sink that got personal data before it was switched to `omit`.

import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import { HOUR_MS } from '../../platform/time-units.ts';
import { Documents } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';

/** A call that was in flight at the switch ends later, and other nodes may be reloaded later. */
const MARGIN_MS = HOUR_MS;

/** By sink that has had `personalData: include`: when that ended, if it has. */
const periodsIn = (store: Store) => new Documents<{ endedAt?: number }>(store, 'personal-sinks');

/** For a worker, after each start and reload. */
export async function notePersonalSinks(store: Store, sinks: Readonly<Record<string, CommonSinkSettings>>) {
  const periods = periodsIn(store);
  const including = Object.keys(sinks).filter((sink) => sinks[sink]?.personalData === 'include');
  for (const sink of including) await periods.write(sink, {});
  for (const [sink, { endedAt }] of await periods.readAll()) {
    if (!endedAt && !including.includes(sink)) await periods.write(sink, { endedAt: await store.now() });
  }
}

/** Tells whether a message that reached a sink at that time may have had personal data. */
export async function readPersonalSinks(store: Store): Promise<(sink: string, at: number) => boolean> {
  const periods = await periodsIn(store).readAll();
  return (sink, at) => periods.has(sink) && at <= (periods.get(sink)?.endedAt ?? Infinity) + MARGIN_MS;
}
