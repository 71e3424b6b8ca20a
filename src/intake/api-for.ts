import type { Logger } from '../platform/log.ts';
import type { Outbound } from '../platform/outbound/outbound.ts';
import { ApiBudget } from '../store/api-budget.ts';
import { Documents } from '../store/documents.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';
import { hasRides, type SourceSettings } from './sources/registry.ts';
import { RufbusleApi, WAIT_REPORT_MS } from './sources/rufbusle/api-client.ts';

/** By source: when its API last answered with a Deprecation header, and what that said. */
export function deprecations(store: Store): Documents<{ seenAt: number; detail: string }> {
  return new Documents(store, 'deprecations');
}

/** A call that has had no usable answer for some seconds, and is still being tried. */
interface ApiWait {
  source: string;
  since: number;
  seenAt: number;
}

const apiWaits = (store: Store) => new Documents<ApiWait>(store, 'api-waits');

/** A wait that is no longer being renewed was left behind by a process that died, perhaps before the clock was set back. */
export async function readApiWaits(store: Store): Promise<ApiWait[]> {
  return [...(await apiWaits(store).readAll()).values()].filter(
    ({ seenAt }) => Math.abs(Date.now() - seenAt) < 3 * WAIT_REPORT_MS,
  );
}

export interface ApiDependencies {
  settings: { sources: Readonly<Record<string, SourceSettings>> };
  store: Store;
  outbound: Outbound;
  log: Logger;
}

/** A client of the source's API, within the rate limit that all nodes share. Undefined if the source has no `api`. */
export function apiFor(source: string, { settings, store, outbound, log }: ApiDependencies): RufbusleApi | undefined {
  const configured = settings.sources[source];
  if (!hasRides(configured) || !configured.api) return undefined;
  let isReported = false;
  return new RufbusleApi(configured.api, {
    outbound,
    budget: new ApiBudget(store, configured.api),
    onWait(path, since) {
      const [waits, name] = [apiWaits(store), source + path];
      const stored =
        since === undefined ? waits.remove(name) : waits.write(name, { source, since, seenAt: Date.now() });
      stored.catch((error) => logFailure(log, 'the wait for the API could not be stored', error));
    },
    onDeprecation(deprecation) {
      if (isReported) return;
      isReported = true;
      log.warn({ source, ...deprecation }, 'RufBusle has deprecated this version of its API');
      const detail = Object.entries(deprecation)
        .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
        .join(', ');
      deprecations(store)
        .write(source, { seenAt: Date.now(), detail })
        .catch((error) => logFailure(log, 'the deprecation of the API could not be stored', error));
    },
  });
}
