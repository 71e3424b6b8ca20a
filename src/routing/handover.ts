// Compares who should hold a booking with who does. handover-events.ts turns the difference into events.

import { type Attention, isInDoubt, type LastSent, typeBit } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import type { Payload } from '../events/payload.ts';
import type { PlannedDelivery, RoutingRecord } from '../events/planned-delivery.ts';
import { addHolder, type Draft, hasItsRoutes, holdingOperators, operatorHolders } from './holders.ts';
import type { Route } from './route.ts';
import type { Rules, SourceRules } from './rules.ts';
import { type Choice, choose, factsAsOf } from './splits.ts';

/** An event with its personal data, unless `lacksPersonalData`: that was not kept, has expired or was erased. */
export interface KnownEvent {
  event: WeicheEvent;
  lacksPersonalData?: boolean;
}

export interface PlannedEvent extends KnownEvent {
  record: RoutingRecord;
  deliveries: PlannedDelivery[];
  /** For an event that Weiche made: the one whose data it has. */
  copyOf?: string;
}

export interface PlanContext {
  rules: Rules;
  /** One of the booking's earlier events, if `eventsNeeded` named it and it is retained. */
  known(id: string | undefined): KnownEvent | undefined;
  /** The payload without personal data, and marked canceled as its sender would. */
  asWithdrawn(payload: Payload): Payload;
  /** In milliseconds. */
  now: number;
}

/** The difference between the operators that have a booking and those that are to have it. */
export interface Move {
  from?: string;
  to?: string;
  leaving: string[];
  joining: string[];
}

/** A sink that has lost the booking, and is to be told so. */
export interface Withdrawal {
  sink: string;
  /** The operator that it had the booking for. */
  operator: string | undefined;
  lastSent?: LastSent;
}

const isSame = (some: readonly Route[], others: readonly Route[]) =>
  some.length === others.length && some.every((route) => others.includes(route));

/** A booking nearly always has one operator. */
function sinksOf(operators: readonly Route[]): readonly string[] {
  return operators.length === 1 ? (operators[0] as Route).to : [...new Set(operators.flatMap(({ to }) => to))];
}

/** One booking's operators, while one event or revision is planned. It changes `draft`. */
export class Handover {
  readonly rules: SourceRules;
  /** Those that have the booking. */
  operators: Route[];
  /** Set by `moveTo`, if that changed anything. */
  move: Move | undefined;
  withdrawals: Withdrawal[] = [];
  #byHand: Route | undefined;
  /** The sinks that have the booking as an operator's: those that are configured, and those that no longer are. */
  #held: readonly string[];
  #removed: string[];

  constructor(
    readonly draft: Draft,
    private readonly source: string,
    readonly context: PlanContext,
  ) {
    this.rules = context.rules.of(source);
    this.operators = holdingOperators(draft, this.rules);
    const holders = this.#hasSplit ? operatorHolders(draft, this.rules) : [];
    this.#held = holders.filter((sink) => Object.hasOwn(context.rules.sinks, sink));
    this.#removed = holders.filter((sink) => !this.#held.includes(sink));

    // An operator that was recognised by its sinks is noted under its new name, in case its sinks change next.
    const operator = this.operators.find(({ name }) => name === draft.operator) ?? this.operators[0];
    if (!operator) return;
    if (draft.operator !== undefined && !this.rules.named(draft.operator)) draft.routes.delete(draft.operator);
    for (const { name } of this.operators) if (!draft.routes.has(name)) draft.routes.set(name, 0);
    draft.operator = operator.name;
    if (draft.isAssignedByHand) this.#byHand = operator;
  }

  get #hasSplit(): boolean {
    return this.rules.splits.length > 0;
  }

  /** Also if its operator was removed with its own sinks, and only those of all operators are left. */
  get hasNoOperator(): boolean {
    const isLeftOver = (sink: string) =>
      this.#removed.length > 0 && this.rules.operators.every(({ to }) => to.includes(sink));
    return this.operators.length === 0 && this.#held.every(isLeftOver);
  }

  /**
   * A holder that is no longer configured was renamed or replaced, so its operator's other sinks hear of the booking in
   * its place. They may never have had the order, so the booking counts as misplaced until `reroute` gives it to them.
   */
  get successors(): string[] {
    return this.#removed.length > 0 ? sinksOf(this.operators).filter((sink) => !this.draft.holders.has(sink)) : [];
  }

  /** The sinks that hear of the booking as its operator's. */
  get sinks(): string[] {
    return [...this.#held, ...this.successors];
  }

  /** Without `operator`, the rules decide again. */
  assign(operator: Route | undefined): void {
    this.#byHand = operator;
    this.draft.isAssignedByHand = operator && true;
  }

  /** Who should hold a booking with these facts. */
  choose({ event, lacksPersonalData }: KnownEvent): Choice {
    if (!this.#hasSplit) return { operators: [] };
    const { splits, operators } = this.rules;
    if (!this.#byHand && lacksPersonalData && operators.some(({ condition }) => condition?.readsPersonalData)) {
      return { operators: [], isUndecided: true };
    }
    const { firstArrivedAt, versions } = this.draft;
    const first = firstArrivedAt ?? this.context.known(versions[0]?.id)?.event.receivedAt;
    return choose(splits, factsAsOf(event, first), this.#byHand);
  }

  /**
   * Whether new facts move the booking. They do only if today's rules answer differently for them than for the old
   * ones. So a reload moves nothing, not even through the next event.
   */
  isMovedBy(choice: Choice, oldFacts: KnownEvent | undefined): boolean {
    if (this.hasNoOperator || (oldFacts && oldFacts.event.state !== 'open')) return true;
    const before = oldFacts && this.choose(oldFacts);
    return !isSame(choice.operators, before && !before.isUndecided ? before.operators : this.operators);
  }

  /** Undefined if the booking is where `choice` has it, or if that says nothing. */
  #differenceTo({ operators, isUndecided }: Choice): Move | undefined {
    if (isUndecided || !this.#hasSplit) return undefined;
    const wanted = sinksOf(operators);
    const leaving = this.sinks.filter((sink) => !wanted.includes(sink));
    const joining = wanted.filter((sink) => !this.draft.holders.has(sink));
    // Operators that were renamed and share all their sinks cannot be told apart, so any of them is right.
    const isSameOperator = this.operators.length === 0 || isSame(operators, this.operators);
    if (isSameOperator && leaving.length + joining.length === 0) return undefined;
    return { from: this.draft.operator, to: operators[0]?.name, leaving, joining };
  }

  /** Makes the sinks of the chosen operators the booking's holders in the draft. Nobody has been told yet. */
  moveTo(choice: Choice): void {
    if (choice.isUndecided || !this.#hasSplit) return;
    const { draft, rules } = this;
    const { operators } = choice;
    this.move = this.#differenceTo(choice);
    const leaving = this.move?.leaving ?? [];
    this.withdrawals = leaving.flatMap((sink) => this.#withdrawalFrom(sink) ?? []);
    for (const sink of [...leaving, ...this.#removed]) draft.holders.delete(sink);

    const isKept = (name: string) => {
      const route = rules.named(name);
      return route !== undefined && (operators.includes(route) || !rules.operators.includes(route));
    };
    for (const name of draft.routes.keys()) if (!isKept(name)) draft.routes.delete(name);
    for (const sink of this.#held) {
      const holder = draft.holders.get(sink);
      if (holder) draft.holders.set(sink, { ...holder, routes: holder.routes.filter(isKept) });
    }
    for (const operator of operators) {
      draft.routes.set(operator.name, 0);
      for (const sink of operator.to) addHolder(draft, sink, operator, rules);
    }
    // An assignment ends with its operator.
    if (!this.#byHand) draft.isAssignedByHand = undefined;
    draft.operator = operators[0]?.name;
    this.operators = [...operators];
    this.#held = sinksOf(operators);
    this.#removed = [];
  }

  /** Undefined if the sink has nothing open, or does not follow the booking to its end. */
  #withdrawalFrom(sink: string): Withdrawal | undefined {
    const { sinks, holders } = this.draft;
    const own = [sink, ...(holders.has(sink) ? [] : this.#removed)].flatMap((each) => sinks.get(each) ?? []);
    const [lastSent] = own.sort((one, other) => other.sequence - one.sequence);
    if (lastSent?.state !== 'open' || !this.#follows(sink, 'booking.canceled')) return undefined;
    const operators = this.operators.filter(({ to }) => to.includes(sink)).map(({ name }) => name);
    const operator = operators.find((name) => name === this.draft.operator) ?? operators[0] ?? this.draft.operator;
    return { sink, operator, lastSent };
  }

  /** Today's `events` and `follow` apply as long as the sink's routes are there. Otherwise those of the time do. */
  #follows(sink: string, type: string): boolean {
    const holder = this.draft.holders.get(sink);
    if (holder && !hasItsRoutes(sink, holder, this.rules)) return (holder.follows & typeBit(type)) !== 0;
    const routes = holder?.routes.flatMap((name) => this.rules.named(name) ?? []) ?? this.operators;
    return routes.some((route) => route.to.includes(sink) && this.rules.followedTypes(route) & typeBit(type));
  }

  takesCreation(sink: string): boolean {
    const kind = { source: this.source, origin: 'reconciliation', type: 'booking.created' } as const;
    const operators = this.operators.filter(({ to }) => to.includes(sink));
    return operators.length > 0 ? operators.some((each) => each.takes(kind)) : this.#follows(sink, kind.type);
  }

  /** Whether the sink gets a withdrawal or a new order, in place of the change that moved the booking. */
  isToldOfMove(sink: string): boolean {
    const { leaving = [], joining = [] } = this.move ?? {};
    return leaving.includes(sink) || (joining.includes(sink) && this.takesCreation(sink));
  }

  /** What someone has to look at, for an open booking. `choice` is that for its present facts. */
  attention(choice: Choice, { test }: WeicheEvent): Attention[] | undefined {
    if (test) return undefined;
    const isOnGuess = choice.failed && choice.operators.every((operator) => this.operators.includes(operator));
    const attention: Attention[] = [];
    if (this.#hasSplit && (this.hasNoOperator || isOnGuess)) attention.push('unassigned');
    if (isInDoubt(this.draft)) attention.push('in-doubt');
    if (this.#differenceTo(choice)) attention.push('misplaced');
    return attention.length > 0 ? attention : undefined;
  }
}
