// Random histories of a district. Each step is done to the gateway and to the model, and the consumers are judged.

import { deepStrictEqual as equal } from 'node:assert';
import fc from 'fast-check';
import { vi } from 'vitest';
import { bodyOf, tripAndDayIn } from './bodies.ts';
import { Consumers, judgeStamps } from './consumers.ts';
import { configOf, districtOf, EDITS, edited, type Sender, START } from './district.ts';
import { type Happening, lookUp, Model, type Timetable } from './model.ts';
import type { Rig } from './rig.ts';

const MINUTE = 60_000;
const index = fc.nat(11);
const rarely = fc.constantFrom(false, false, false, false, true);
const data = fc.record({ second: fc.boolean(), special: rarely, trip: fc.nat(1), day: fc.nat(2) });
const trip = fc.option(fc.record({ line: fc.constantFrom('R1', 'R7'), time: fc.constantFrom('06:20', '06:35') }), {
  freq: 4,
});
const timetable = fc.record({ trips: fc.tuple(trip, trip), stop: fc.constantFrom(null, 'Rathaus', 'Markt') });
const way = fc.constantFrom('at once', 'at once', 'at once', 'late', 'late', 'lost');

/** A renamed sink can be told from a replaced one only while the routes stay as they are, so a run has one or the other. */
const SINK_EDITS = ['rename a sink', 'rename a sink', 'edit a condition', 'write the recipe as operators'];
const ROUTE_EDITS = Object.keys(EDITS).filter((edit) => edit !== 'rename a sink');

function stepsOf(sender: Sender, edits: string[], hasRestores: boolean) {
  const step = (weight: number, name: string, fields: object = {}) => ({
    weight,
    arbitrary: fc.record({
      name: fc.constant(name),
      ...fields,
      crash: fc.constantFrom(...Array(10).fill('no'), 'before the write', 'after the write'),
      areSinksDown: rarely,
    }),
  });
  const [ifRufbusle, ifRestores] = [Number(sender === 'rufbusle'), Number(hasRestores)];
  return fc.oneof(
    step(5, 'book', { data, way, isStampedAhead: hasRestores ? fc.constant(false) : rarely }),
    step(8, 'change', { index, data, way, isSameTrip: fc.boolean() }),
    step(2, 'close', { index, way, state: fc.constantFrom('canceled', 'canceled', 'completed') }),
    step(4, 'arrive', { index }),
    step(1, 'arriveTogether'),
    step(1, 'repeat', { index }),
    step(1, 'wait'),
    step(5 * ifRufbusle, 'reconcile'),
    step(5 * ifRufbusle, 'publish', { timetable, isWorkerLate: rarely }),
    step(1 * ifRufbusle, 'rollBack'),
    step(5, 'reload', { edit: fc.constantFrom(...edits), one: index, other: index }),
    step(2, 'reroute'),
    step(3, 'assign', { index, operator: fc.option(index, { freq: 4 }) }),
    step(2, 'replay', { index, isCurrent: fc.boolean() }),
    step(2 * ifRestores, 'backUp'),
    step(2 * ifRestores, 'restore'),
    step(1 * ifRestores, 'recover'),
  );
}

export function scenarios(sender: Sender, isRecipe: boolean, kind: 'routes' | 'sinks' | 'restores') {
  return fc.record({
    district: fc.record({
      sender: fc.constant(sender),
      isRecipe: fc.constant(isRecipe),
      conditions: fc.array(index, { minLength: 1, maxLength: 2 }),
      hasFallback: fc.constantFrom(true, true, true, false),
      hasArchive: fc.boolean(),
    }),
    timetable,
    steps: fc.array(stepsOf(sender, kind === 'sinks' ? SINK_EDITS : ROUTE_EDITS, kind === 'restores'), {
      maxLength: 40,
      size: 'max',
    }),
  });
}

export class Run {
  readonly consumers = new Consumers();
  readonly #model: Model;
  readonly #sender: Sender;
  readonly #histories: Happening[][] = [];
  readonly #onTheirWay: Happening[] = [];
  readonly #arrived: Happening[] = [];
  readonly #stampedAhead = new Set<Happening>();
  #published: Timetable[];
  #backup = new Map();
  #crash = 'no';
  #hasRenamedSink = false;
  #counter = 0;

  constructor(
    private readonly rig: Rig,
    private readonly scenario: any,
  ) {
    this.#sender = scenario.district.sender;
    const published = this.#sender === 'rufbusle' ? scenario.timetable : { trips: [], stop: null };
    this.#published = [published];
    const model = new Model(districtOf(scenario.district), published);
    this.#model = model;
    model.onClear = (subject) => {
      const { operators, notices } = model.district;
      const named = [...operators, ...notices].flatMap(({ to }) => to);
      const unnamed = Object.keys(model.district.sinks).filter((consumer) => !named.includes(consumer));
      for (const consumer of unnamed) this.consumers.allowances(subject).forgotten.add(consumer);
    };
    if (this.#sender === 'bookbase') return;
    rig.lookUp = (data) => {
      const ride = lookUp(model.timetable, tripAndDayIn(data));
      if (ride.line) return { ...ride, routeId: `route-${ride.line}` };
      return ride.boardingStop ? ride : undefined;
    };
  }

  async perform(): Promise<void> {
    vi.setSystemTime(START);
    await this.rig.load(configOf(this.#model.district));
    for (const step of this.scenario.steps) {
      this.#pass(MINUTE);
      this.#crash = step.crash;
      await this[step.name](step);
      if (!step.areSinksDown) await this.#judge();
    }
    await this.#judge();
    // The gateway goes by the signature's time where a stamp lies ahead, and does not keep that.
    if (this.#stampedAhead.size === 0) judgeStamps(await this.rig.stored());
  }

  #pass(ms: number): void {
    vi.setSystemTime(Date.now() + ms);
  }

  #mayCrash(work: () => Promise<unknown>): Promise<unknown> {
    const crash = this.#crash;
    this.#crash = 'no';
    return crash === 'no' ? work() : this.rig.crashDuring(crash === 'after the write', work);
  }

  #deliver(): Promise<void> {
    const { sinks } = this.#model.district;
    return this.rig.deliver((sink, event) => {
      const consumer = Object.keys(sinks).find((each) => sinks[each] === sink) as string;
      this.consumers.take(consumer, JSON.parse(JSON.stringify(event)));
      return ++this.#counter % 23 !== 0;
    });
  }

  async #judge(): Promise<void> {
    await this.#deliver();
    this.consumers.judge(this.#model, !this.#hasRenamedSink);
    const [found, expected] = [await this.rig.attention(), this.#model.attention()];
    for (const list of Object.values(expected)) list.sort();
    // The gateway cannot know that a sink with a new name has the booking already.
    if (this.#hasRenamedSink) expected.misplaced = found.misplaced;
    equal(found, expected);
  }

  async #expectNothingSent(what: string, work: () => Promise<unknown>): Promise<void> {
    const before = await this.rig.queuedSoFar();
    await work();
    equal(await this.rig.queuedSoFar(), before, `${what} has sent something`);
  }

  #learn(happening: Happening, isPresent?: boolean): void {
    const { bookings, recoveredAt } = this.#model;
    // Only a creation tells a booking's age, so any other first event may be of one that the store has lost.
    if (recoveredAt && !bookings.has(happening.subject) && happening.type !== 'booking.created') {
      this.consumers.allowances(happening.subject).wasRestored = true;
    }
    this.#model.learn(happening, Date.now(), isPresent);
  }

  async #receive(happenings: Happening[]): Promise<void> {
    const bodies = happenings.map((each) =>
      bodyOf(this.#sender, each, each.at + (this.#stampedAhead.has(each) ? 120 * MINUTE : 0)),
    );
    await this.#mayCrash(() => Promise.all(bodies.map((body) => this.rig.receive(body))));
    for (const happening of happenings) this.#learn(happening);
    this.#arrived.push(...happenings);
  }

  /** RufBusle has no webhook for a change, and only its lost ones can be found again. */
  async #happen(
    history: Happening[],
    fields: Pick<Happening, 'type' | 'state' | 'data'>,
    way: string,
    isAhead = false,
  ) {
    const subject = history[0]?.subject ?? `bkg${this.#histories.length}`;
    const happening = { ...fields, subject, step: history.length, at: Date.now() };
    history.push(happening);
    if (isAhead) this.#stampedAhead.add(happening);
    if (this.#sender === 'rufbusle' && (way === 'lost' || fields.type === 'booking.changed')) return;
    if (way === 'at once') await this.#receive([happening]);
    else this.#onTheirWay.push(happening);
  }

  #openHistory(index: number): Happening[] | undefined {
    const open = this.#histories.filter((history) => history.at(-1)?.state === 'open');
    return open[index % open.length];
  }

  async book({ data, way, isStampedAhead }) {
    const history: Happening[] = [];
    this.#histories.push(history);
    await this.#happen(history, { type: 'booking.created', state: 'open', data }, way, isStampedAhead);
  }

  async change({ index, data, way, isSameTrip }) {
    const history = this.#openHistory(index);
    if (!history) return;
    const { trip, day } = isSameTrip ? (history.at(-1) as Happening).data : data;
    const type = this.#sender === 'rufbusle' ? 'changed' : isSameTrip ? 'confirmed' : 'rescheduled';
    await this.#happen(history, { type: `booking.${type}`, state: 'open', data: { ...data, trip, day } }, way);
  }

  async close({ index, way, state }) {
    const history = this.#openHistory(index);
    if (!history) return;
    await this.#happen(history, { type: `booking.${state}`, state, data: (history.at(-1) as Happening).data }, way);
  }

  arrive({ index }) {
    return this.#receive(this.#onTheirWay.splice(index % this.#onTheirWay.length, 1));
  }

  arriveTogether() {
    return this.#receive(this.#onTheirWay.splice(0).reverse());
  }

  async repeat({ index }) {
    const again = () => this.#receive(this.#arrived.slice(index % this.#arrived.length).slice(0, 1));
    await (this.#model.recoveredAt ? again() : this.#expectNothingSent('a duplicate', again));
  }

  wait() {
    this.#pass(15 * 60 * MINUTE);
  }

  async reconcile() {
    const present = this.#histories.map((history) => history.at(-1) as Happening);
    const listed = present.map((happening, index) => {
      const { data } = bodyOf('rufbusle', happening);
      const createdAt = new Date(this.#histories[index][0].at).toISOString();
      return { id: data.id, rideDate: data.rideDate, state: happening.state, data, createdAt };
    });
    await this.#mayCrash(() => this.rig.reconcile(listed));
    for (const happening of present) {
      const isCreation = happening.state === 'open' && !this.#model.bookings.has(happening.subject);
      this.#learn(isCreation ? { ...happening, type: 'booking.created' } : happening, true);
    }
  }

  async #runTask() {
    const run = () => this.#mayCrash(() => this.rig.runTask());
    const isNews = this.#model.reviseForTimetable(Date.now());
    await (isNews ? run() : this.#expectNothingSent('a timetable without news', run));
  }

  async publish({ timetable, isWorkerLate }) {
    this.#published.push(timetable);
    this.#model.timetable = timetable;
    if (!isWorkerLate) await this.#runTask();
  }

  rollBack() {
    return this.publish({ timetable: this.#published.at(-2) ?? this.#model.timetable, isWorkerLate: false });
  }

  async reload({ edit, one, other }) {
    await this.#runTask();
    const before = this.#model.district;
    const district = edited(before, edit, one, other, ++this.#counter);
    this.#model.reload(district);
    await this.#expectNothingSent('a reload', async () => {
      await this.rig.load(configOf(district));
      await this.rig.runTask();
    });
    const renamed = Object.keys(before.sinks).find((consumer) => before.sinks[consumer] !== district.sinks[consumer]);
    if (!renamed) return;
    this.#hasRenamedSink = true;
    await this.rig.move(before.sinks[renamed], district.sinks[renamed]);
  }

  async reroute() {
    let preview: object[] = [];
    await this.#expectNothingSent('a dry run', async () => {
      preview = await this.rig.reviseAll('reroute', true);
    });
    if (this.#crash === 'no') equal(await this.rig.reviseAll('reroute'), preview);
    else await this.#mayCrash(() => this.rig.reviseAll('reroute'));
    this.#model.reroute(Date.now());
    equal(await this.rig.reviseAll('reroute', true), []);
  }

  async assign({ index, operator }) {
    const { open, district } = this.#model;
    const booking = open[index % open.length];
    const chosen = operator === null ? undefined : district.operators[operator % district.operators.length];
    if (!booking) return;
    await this.#mayCrash(() => this.rig.assign(booking.newest.subject, chosen?.name));
    this.#model.assign(booking, chosen, Date.now());
  }

  async replay({ index, isCurrent }) {
    const bookings = [...this.#model.bookings.values()];
    const booking = bookings[index % bookings.length];
    if (!booking) return;
    const { subject } = booking.newest;
    await this.#runTask();
    await this.rig.replay(subject, isCurrent);
    await this.#deliver();
    this.consumers.allowances(subject).wasReplayed = true;
    // A consumer from which the booking was withdrawn would take an older event for a stale one, so it may be left out.
    this.#model.replay(booking, (consumer) => !this.consumers.of(subject).get(consumer)?.at(-1).withdrawn);
    await this.#runTask();
  }

  async backUp() {
    await this.rig.backUp();
    this.#backup = structuredClone(this.#model.bookings);
  }

  async restore() {
    await this.rig.restore();
    const subjects = this.#histories.map(([{ subject }]) => subject);
    this.#model.restore(this.#backup, subjects, Date.now());
    for (const subject of subjects) this.consumers.noteRestore(subject);
    // Longer than the gateway allows for the sender's clock, so that later bookings are known to be new.
    this.#pass(15 * MINUTE);
    await this.#runTask();
  }

  async recover() {
    if (this.#sender === 'rufbusle') await this.reconcile();
    await this.#mayCrash(() => this.rig.reviseAll('recovery'));
    // Without an API, the gateway cannot know that a booking is still open, so it overrules nothing that was sent.
    if (this.#sender === 'rufbusle') this.#model.recover(Date.now());
  }
}
