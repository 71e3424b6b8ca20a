import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import type { ListReconciliation, RidesListedData } from '../../events/gateway-data.ts';
import type { Arrival } from '../../intake/arrival.ts';
import type { Intake } from '../../intake/intake.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import type { Logger } from '../../platform/log.ts';
import { type Match, type Route, settledRoute } from '../../routing/route.ts';
import { Rules } from '../../routing/rules.ts';
import { bookingsBetween, readUnlisted, removeUnlisted } from '../../store/bookings/rides.ts';
import type { Store } from '../../store/store.ts';
import type { DueList } from './due-lists.ts';
import { ListRoutes } from './list-routes.ts';
import { isHeldBy, readRows, rowsOn } from './rows.ts';
import { Trips } from './trips.ts';

const LIST_KIND = { type: 'rides.listed', origin: 'gateway' } as const;

/** A route whose condition has been evaluated already, on each row rather than on the list. */
interface DecidedRoute extends Pick<Route, 'name' | 'to'> {
  match?: Match;
}

interface FirstRunList extends Pick<RidesListedData, 'from' | 'until' | 'reconciliation'> {
  /** When the first run began. It is part of the list's identity, so the list is sent anew after a lost store. */
  since: number;
  /**
   * The store was lost, and the list stands for the withdrawals that were withheld too. So it has all bookings of its
   * days, and each operator's mail sink gets one even if it is empty.
   */
  isRecovery: boolean;
}

/** A list is as reliable as its least reliable source. */
function worstOf(outcomes: ListReconciliation[]): ListReconciliation {
  return (['failed', 'off', 'fresh'] as const).find((outcome) => outcomes.includes(outcome)) ?? 'off';
}

/** Sinks that are named by the same routes share a list. The rows play no part, so a retry forms the same groups. */
function audiencesOf(routes: Route[]) {
  const audiences = new Map<string, { routes: Route[]; sinks: string[] }>();
  for (const sink of new Set(routes.flatMap(({ to }) => to))) {
    const naming = routes.filter(({ to }) => to.includes(sink));
    const key = JSON.stringify(naming.map(({ name }) => name));
    audiences.set(key, { routes: naming, sinks: [...(audiences.get(key)?.sinks ?? []), sink] });
  }
  return [...audiences.values()];
}

function identityOf({ dueAt, date, revision }: DueList, sinks: string[]): Arrival['identity'] {
  return [dueAt, date, ...sinks.toSorted(), ...(revision ? [revision] : [])];
}

/** Makes the `rides.listed` events. */
export class RideLists {
  /** These get one list in place of a mail for each booking that a first reconciliation finds. */
  readonly mailSinks: string[];
  /** The sources that have rides. */
  readonly sources: string[];

  constructor(
    private readonly dependencies: {
      settings: {
        sources: Readonly<Record<string, { type: string }>>;
        sinks: Readonly<Record<string, CommonSinkSettings>>;
      };
      rules: Rules;
      intake: Intake;
      store: Store;
      log: Logger;
    },
  ) {
    const { sources, sinks } = dependencies.settings;
    this.sources = Object.keys(sources).filter((source) => hasRides(sources[source]));
    this.mailSinks = Object.keys(sinks).filter((sink) => sinks[sink]?.type === 'email');
  }

  /** Sends each sink one list of the rows that its routes take, even if there are none. */
  async sendScheduled(source: string, due: DueList, reconciliation: ListReconciliation): Promise<void> {
    const { rules, log } = this.dependencies;
    const { dueAt, date } = due;
    const all = rules.routesFor({ ...LIST_KIND, source });
    if (all.length === 0) log.warn({ source }, 'a ride list is due, but no route takes rides.listed');
    const receivedAt = new Date(dueAt).toISOString();
    const onDuty = all.filter((route) => route.testDuring({ receivedAt }).matches);
    const listRoutes = new ListRoutes(all, onDuty, rules.of(source).splits);
    const audiences = audiencesOf(onDuty).map((audience) => ({ ...audience, trips: new Trips(date) }));
    for await (const row of rowsOn(this.dependencies, source, date)) {
      if (row.state === 'canceled') continue;
      const taking = listRoutes.taking(row);
      for (const { routes, trips } of audiences) if (routes.some((route) => taking.includes(route))) trips.add(row);
    }
    const head = { occasion: 'scheduled', from: date, until: date, reconciliation } as const;
    for (const { routes, sinks, trips } of audiences) {
      // A route whose condition failed on some rows still sends the others, so it is recorded as matched and as failed.
      const decided = routes.flatMap((route): DecidedRoute[] => {
        const match = listRoutes.failed.get(route);
        return [{ name: route.name, to: sinks }, ...(match ? [{ name: route.name, to: [], match }] : [])];
      });
      await this.#send(source, identityOf(due, sinks), { data: { ...head, ...trips.list() } }, decided);
    }
  }

  /** Sends one list of the rides that the operator holds. `outcomes` has each of its sources. */
  async sendOperators(
    operator: Route,
    to: string[],
    due: DueList,
    outcomes: Record<string, ListReconciliation>,
  ): Promise<void> {
    const { date } = due;
    const sources = { ...outcomes };
    const trips = new Trips(date, { namesSource: true });
    // An operator keeps its rides in a source that has been taken out of its `from`, so all sources are read.
    for (const source of this.sources) {
      for await (const row of rowsOn(this.dependencies, source, date)) {
        if (!isHeldBy(row, operator.name) || row.state === 'canceled') continue;
        if (!Object.hasOwn(sources, source)) sources[source] = 'off';
        trips.add(row);
      }
    }
    const reconciliation = worstOf(Object.values(sources));
    const data = { occasion: 'scheduled', from: date, until: date, reconciliation, sources, ...trips.list() } as const;
    const { name } = operator;
    await this.#send(GATEWAY_SOURCE, [name, ...identityOf(due, to)], { data, operator: name }, [{ name, to }]);
  }

  /** Sends each mail sink one list of the bookings that it holds but was not told of. */
  async sendWithheld(source: string, { since, isRecovery, ...head }: FirstRunList): Promise<void> {
    const { store, rules } = this.dependencies;
    const unlisted = await readUnlisted(store, source);
    if (unlisted.length === 0 && !isRecovery) return;
    const others = isRecovery ? await bookingsBetween(store, source, head.from, head.until) : [];
    const ids = [...new Set([...unlisted, ...others])].sort();
    const lists = this.mailSinks.map((sink) => ({ sink, held: [] as string[], trips: new Trips(head.from) }));
    for await (const row of readRows(this.dependencies, source, ids)) {
      for (const { held, trips } of lists.filter(({ sink }) => row.sinks.includes(sink))) {
        held.push(row.subject);
        if (row.state !== 'canceled') trips.add(row);
      }
    }
    for (const { sink, held, trips } of lists) {
      const recovered = (isRecovery && rules.of(source).operatorSinks.has(sink)) || undefined;
      const data = { occasion: 'first-run', recovered, ...head, ...trips.list() } as const;
      if (!recovered && data.trips.length === 0) continue;
      await this.#send(source, [since, sink, ...(recovered ? ['recovered'] : [])].concat(held), { data }, [
        { name: 'first reconciliation', to: [sink] },
      ]);
    }
    await removeUnlisted(store, source, unlisted);
  }

  /** Sends a list along these routes alone. A second list with the same identity is dropped as a duplicate. */
  async #send(
    source: string,
    identity: Arrival['identity'],
    payload: { data: RidesListedData; operator?: string },
    routes: DecidedRoute[],
  ): Promise<void> {
    const { intake, rules } = this.dependencies;
    const occurredAt = new Date().toISOString();
    const settled = routes.map(({ name, to, match }) => settledRoute(name, to, match));
    await intake.accept(
      { ...LIST_KIND, source, identity: [LIST_KIND.type, payload.data.occasion, ...identity], occurredAt, payload },
      { rules: new Rules(settled, rules.sinks) },
    );
  }
}
