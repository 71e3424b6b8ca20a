import { type ApiDependencies, apiFor } from '../../intake/api-for.ts';
import { ApiError } from '../../intake/sources/rufbusle/api-error.ts';
import { UserError } from '../../platform/errors.ts';
import type { Reason } from '../../platform/reason.ts';
import { reasonOfError } from '../../platform/reason.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { Documents } from '../../store/documents.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { Store } from '../../store/store.ts';
import type { Tasks } from '../../store/tasks.ts';
import { fetchStops } from './fetch-stops.ts';
import type { SourceRides } from './source-rides.ts';
import { type StopList, writeStopFile } from './stop-list.ts';

export const FETCH_STOPS = 'stops';

/** Some ids are never in the list, and each booking with one must not cost a fetch. */
const EXTRA_FETCH_PAUSE_MS = 5 * MINUTE_MS;

/** Written when a fetch has ended, well or not. It is kept apart from the list, as every node reads it each second. */
interface Attempt {
  api: string;
  /** Of the list in the store, if there is one. */
  version?: string;
  /** Since the first failure in a row, with the reason of the last. */
  failing?: { since: number; reason: Reason };
}

export const stopAttempts = (store: Store) => new Documents<Attempt>(store, 'stop-attempts');

const documentsIn = (store: Store) => ({
  lists: new Documents<StopList>(store, 'stop-lists'),
  /** When the latest fetch for an unknown stop was, or will be, due. */
  extraFetches: new Documents<number>(store, 'stop-wishes'),
  attempts: stopAttempts(store),
});

export interface StopsDependencies extends ApiDependencies {
  settings: ApiDependencies['settings'] & { dataDir: string };
  tasks: Tasks;
}

/** Removes the lists of sources that have left the configuration. */
export async function keepOnlyStopsOf(sources: readonly string[], store: Store): Promise<void> {
  const { lists, extraFetches, attempts } = documentsIn(store);
  for (const source of (await attempts.readAll()).keys()) {
    if (!sources.includes(source))
      for (const documents of [lists, extraFetches, attempts]) await documents.remove(source);
  }
}

/** One source's stops list across nodes: a worker fetches it into the store, and each node copies it from there. */
export class SharedStops {
  /** A first fetch has ended, and this node has the list if it brought one. */
  isSettled = false;
  readonly #documents: ReturnType<typeof documentsIn>;

  constructor(
    private readonly rides: SourceRides,
    private readonly dependencies: StopsDependencies,
  ) {
    this.#documents = documentsIn(dependencies.store);
  }

  /** Runs as the source's `stops` task. A failure is recorded, for the list of problems. */
  async fetch(signal: AbortSignal): Promise<void> {
    const { source } = this.rides;
    const { log, tasks } = this.dependencies;
    const api = apiFor(source, this.dependencies);
    if (!api) return;
    let list = await this.#documents.lists.read(source);
    if (list?.api !== api.settings.url) list = undefined;
    let failing: Attempt['failing'];
    let mayPass = false;
    try {
      const fetched = await fetchStops(api, list ? new Map(list.stops) : this.rides.stopNames, signal);
      if (fetched.malformed > 0) log.warn({ source, count: fetched.malformed }, 'some stops could not be read');
      if (fetched.list.version !== list?.version) {
        await this.#documents.lists.write(source, fetched.list);
        list = fetched.list;
        log.info({ source, count: list.stops.length }, 'stops list updated');
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) logFailure(log, 'fetching the stops list met an unexpected error', error);
      log.warn({ source, reason: (error as Error).message }, 'the stops list was not fetched; known names stay in use');
      const before = await this.#documents.attempts.read(source);
      failing = { since: before?.failing?.since ?? Date.now(), reason: reasonOfError(error) };
      mayPass = error instanceof ApiError && error.transient;
    }
    await this.#documents.attempts.write(source, { api: api.settings.url, version: list?.version, failing });
    // Someone has to act on any other failure, and a reload fetches at once.
    if (mayPass) await tasks.requestAfter(EXTRA_FETCH_PAUSE_MS, FETCH_STOPS, source);
  }

  /** Brings this node up to date with the store, and requests a newer list if a stop is missing. */
  async sync(): Promise<void> {
    const { rides } = this;
    const attempt = await this.#documents.attempts.read(rides.source);
    if (attempt?.api !== rides.api) return;
    if (attempt?.version && attempt.version !== rides.stopsVersion) {
      const list = await this.#documents.lists.read(rides.source);
      if (list && rides.adoptStops(list)) await this.#save(list);
    }
    this.isSettled = true;
    if (rides.lacksStop) await this.#requestFetch();
  }

  async #save(list: StopList): Promise<void> {
    const { settings, log } = this.dependencies;
    const { source } = this.rides;
    await writeStopFile(settings.dataDir, source, list).catch((error: NodeJS.ErrnoException) =>
      log.warn({ source, reason: error.code }, 'the stops list could not be saved in dataDir'),
    );
  }

  /**
   * Has the list fetched because a booking named an unknown stop: at once, or when the pause since the last time is
   * over.
   */
  async #requestFetch(): Promise<void> {
    const { store, tasks } = this.dependencies;
    const { source } = this.rides;
    const [lastDueAt = 0, now] = await Promise.all([this.#documents.extraFetches.read(source), store.now()]);
    // A time beyond one pause from now was stored while the clock was ahead.
    const isScheduled = lastDueAt > now && lastDueAt <= now + EXTRA_FETCH_PAUSE_MS;
    if (!isScheduled) {
      const waitMs = lastDueAt > now ? 0 : Math.max(lastDueAt + EXTRA_FETCH_PAUSE_MS - now, 0);
      await (waitMs > 0 ? tasks.requestAfter(waitMs, FETCH_STOPS, source) : tasks.request(FETCH_STOPS, source));
      await this.#documents.extraFetches.write(source, now + waitMs);
    }
    this.rides.forgetUnknownStop();
  }
}
