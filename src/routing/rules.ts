import { STATE_TYPES, typeBit } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import type { Route } from './route.ts';
import { findSplits, type Split, takesOpenBookings } from './splits.ts';

export interface SinkPolicy {
  personalData: 'omit' | 'include';
  overtaken: 'skip' | 'deliver';
}

type Kind = Pick<WeicheEvent, 'source' | 'type' | 'origin'>;

/** Senders may invent types without end, so the cache starts afresh at this size. */
const MAX_CACHED_KINDS = 10_000;
const BOOKING_TYPES = [...STATE_TYPES, 'booking.unknown'];

/** The rules for one source's bookings. */
export class SourceRules {
  readonly splits: readonly Split[];
  /** Of all splits, in their order. */
  readonly operators: readonly Route[];
  readonly operatorSinks: ReadonlySet<string>;
  /** The routes outside the splits that take open bookings. */
  readonly notices: readonly Route[];
  /** By name, each route and operator that takes any booking event, with the bits of those types. */
  readonly #takers = new Map<string, { route: Route; types: number }>();

  constructor(source: string, operators: readonly Route[], routes: readonly Route[]) {
    this.splits = findSplits(source, operators, routes);
    this.operators = this.splits.flatMap((split) => split.operators);
    this.operatorSinks = new Set(this.operators.flatMap(({ to }) => to));
    this.notices = routes.filter((route) => !this.operators.includes(route) && takesOpenBookings(route, source));
    for (const route of [...operators, ...routes]) {
      const taken = BOOKING_TYPES.filter((type) => route.takes({ source, type, origin: 'webhook' }));
      const types = taken.reduce((bits, type) => bits | typeBit(type), 0);
      if (types) this.#takers.set(route.name, { route, types });
    }
  }

  /** All routes and operators that take any of the source's booking events. */
  get takers(): Route[] {
    return [...this.#takers.values()].map(({ route }) => route);
  }

  named(name: string): Route | undefined {
    return this.#takers.get(name)?.route;
  }

  /** As `Holder.follows`. */
  followedTypes(route: Route): number {
    return route.follow ? (this.#takers.get(route.name)?.types ?? 0) : 0;
  }
}

/** The operators and routes of one configuration, with what routing must know of their sinks. */
export class Rules {
  /** The operators that have `confirmWithin`. */
  readonly confirming: readonly Route[];
  readonly #byKind = new Map<
    string,
    { all: Route[]; routes: Route[]; notices: Route[]; asksForPersonalData: boolean }
  >();
  readonly #bySource = new Map<string, SourceRules>();

  constructor(
    readonly routes: readonly Route[],
    readonly sinks: Readonly<Record<string, SinkPolicy>>,
    readonly operators: readonly Route[] = [],
    /** The sources whose payloads name people. */
    private readonly personalSources: ReadonlySet<string> = new Set(),
  ) {
    this.confirming = operators.filter(({ confirmWithin }) => confirmWithin !== undefined);
  }

  of(source: string): SourceRules {
    let rules = this.#bySource.get(source);
    if (!rules) {
      rules = new SourceRules(source, this.operators, this.routes);
      this.#bySource.set(source, rules);
    }
    return rules;
  }

  /** The operators and routes whose `from` and `events` take such an event. */
  routesFor(kind: Kind): Route[] {
    return this.#taking(kind).all;
  }

  /** The routes that decide on this event each by itself: for a booking's event, those outside the splits. */
  independentRoutesFor(event: WeicheEvent): Route[] {
    return this.#taking(event)[event.subject === undefined ? 'routes' : 'notices'];
  }

  asksForPersonalData(kind: Kind): boolean {
    return this.#taking(kind).asksForPersonalData;
  }

  /** Whether the sink would get personal data with such an event, as long as that is stored. */
  expectsPersonalData(sink: string, { source, origin }: Kind): boolean {
    return this.sinks[sink]?.personalData === 'include' && origin !== 'gateway' && this.personalSources.has(source);
  }

  #taking(kind: Kind) {
    const key = `${kind.source} ${kind.origin} ${kind.type}`;
    let taking = this.#byKind.get(key);
    if (!taking) {
      if (this.#byKind.size >= MAX_CACHED_KINDS) this.#byKind.clear();
      const routes = this.routes.filter((route) => route.takes(kind));
      const notices = routes.filter((route) => !this.of(kind.source).operators.includes(route));
      const all = [...this.operators.filter((operator) => operator.takes(kind)), ...routes];
      const asksForPersonalData = all.some(({ to }) => to.some((sink) => this.sinks[sink]?.personalData === 'include'));
      taking = { all, routes, notices, asksForPersonalData };
      this.#byKind.set(key, taking);
    }
    return taking;
  }
}
