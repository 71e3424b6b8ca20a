// The gateway's real parts on a real Redis, in this process. Only the clock, the timetable and the sinks are the test's.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { afterAll, beforeAll, vi } from 'vitest';
import { recordAnswer } from '../../../src/bookings/confirmations/answers.ts';
import { readKnown } from '../../../src/bookings/known-bookings.ts';
import { arrivalOf, compare } from '../../../src/bookings/reconcile/compare.ts';
import { Rerouter } from '../../../src/bookings/rerouter.ts';
import { resendNewestEvents } from '../../../src/delivery/repair.ts';
import { currentSteps, dequeueSteps, storedEventSteps } from '../../../src/delivery/replay/steps.ts';
import { ATTENTION } from '../../../src/events/booking.ts';
import { loadConfig } from '../../../src/gateway/config/load-config.ts';
import { Intake } from '../../../src/intake/intake.ts';
import { SENDERS } from '../../../src/intake/sources/registry.ts';
import { confirmationAt, confirmationStatuses } from '../../../src/routing/confirmations.ts';
import { Rules } from '../../../src/routing/rules.ts';
import { beginCopyIn, copyIn, finishCopyIn } from '../../../src/store/backup/copy-in.ts';
import { copyOut, readMeta } from '../../../src/store/backup/copy-out.ts';
import { readAttention } from '../../../src/store/bookings/attention.ts';
import { readMissedDeadlines, rebuildDeadlines } from '../../../src/store/bookings/deadlines.ts';
import { markRecovered } from '../../../src/store/bookings/stored-booking.ts';
import { commitScript } from '../../../src/store/commit-script.ts';
import { Committer } from '../../../src/store/committer.ts';
import { readEvents } from '../../../src/store/events/stored-event.ts';
import { walkLog } from '../../../src/store/events/walk.ts';
import { readSinkStates } from '../../../src/store/outbox/sink-states.ts';
import { Store } from '../../../src/store/store.ts';
import { drainOnce, replayAll } from '../../delivery/support.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';

const SOURCE = 'town';
const log = pino({ level: 'silent' });
const never = new Promise<never>(() => {});

/** Its scripts go by this process's clock. It can end the process just before a commit, or just after. */
class TestStore extends Store {
  crash?: { isAfterWrite: boolean; happen(): void };
  static readonly #shas = new Map<string, string>();

  async run(script, input = {}, texts = []): Promise<any> {
    const crash = script === commitScript ? this.crash : undefined;
    const source = () => script.source.replace("call('TIME')", '{ 0, input.testClock * 1000 }');
    const sha = TestStore.#shas.get(script.sha) ?? ((await this.redis.script('LOAD', source())) as string);
    TestStore.#shas.set(script.sha, sha);
    const run = () => super.run({ sha, source: '' }, { ...input, testClock: Date.now() }, texts);
    if (!crash) return run();
    if (crash.isAfterWrite) await run();
    crash.happen();
    return never;
  }
}

let server: RedisServer;
let redis: Redis;
beforeAll(async () => {
  server = await startRedis({ config: ['appendonly no'] });
  redis = new Redis(server.url);
  // Time stands still unless a test moves it.
  vi.useFakeTimers({ toFake: ['Date'] });
});
afterAll(async () => {
  vi.useRealTimers();
  redis.disconnect();
  await server.stop();
});

export class Rig {
  lookUp: (data: any) => object | undefined = () => undefined;
  #settings: any;
  #parts: any;
  #backup: { pieces: any[]; meta: any } = { pieces: [], meta: {} };

  /** On an empty store. */
  static async open(): Promise<Rig> {
    await redis.flushall();
    return new Rig();
  }

  async load(config: object): Promise<void> {
    const file = join(server.dir, 'weiche.yaml');
    writeFileSync(file, JSON.stringify(config));
    this.#settings = await loadConfig(file);
    this.#start();
  }

  #start(): void {
    const { sources, routes, sinks, operators } = this.#settings;
    const store = new TestStore(redis, 'weiche');
    const committer = new Committer(store, async () => {}, log);
    const rules = new Rules(routes, sinks, operators);
    const intake = new Intake({ sources, rules, committer, log, lookUpRide: (_, data) => this.lookUp(data) });
    const parts: any = { store, committer, rules, intake };
    const handle = (_kind: string, handler: any) => {
      parts.runTask = () => handler(SOURCE, new AbortController().signal);
    };
    const rides: any = { versionOf: () => 'any', refresh() {}, onChange() {} };
    const tasks: any = { handle, requestAfter() {} };
    parts.rerouter = new Rerouter({ sources: [SOURCE], rules, intake, rides, store, tasks, log });
    parts.rerouter.startWorking();
    this.#parts = parts;
  }

  /** The process ends at the first commit of `work`. After a new start, the sender or administrator tries again. */
  async crashDuring(isAfterWrite: boolean, work: () => Promise<unknown>): Promise<void> {
    const crashed = new Promise<void>((happen) => {
      this.#parts.store.crash = { isAfterWrite, happen };
    });
    await Promise.race([work(), crashed]);
    this.#start();
    await work();
  }

  receive(body: any): Promise<string> {
    const reading: any = SENDERS[this.#settings.sources[SOURCE].type].read(body);
    return this.#parts.intake.accept({ source: SOURCE, origin: 'webhook', signedAt: Date.now(), ...reading });
  }

  async reconcile(listed: any[], withholding?: object): Promise<void> {
    const { store, intake } = this.#parts;
    const ids = listed.map(({ id }) => id);
    const accepting = (await readKnown(store, SOURCE, ids)).map((known, index) => {
      const missed = compare(known, listed[index]);
      const options = { ifVersion: known.booking.version, withholding };
      return missed && intake.accept(arrivalOf(SOURCE, known, listed[index], missed, Date.now()), options);
    });
    await Promise.all(accepting);
  }

  /** What a worker does after a start, a reload or a new timetable. */
  runTask(): Promise<void> {
    return this.#parts.runTask();
  }

  /** Returns the bookings that it changed, or would. */
  async reviseAll(cause: 'reroute' | 'recovery', dryRun = false): Promise<object[]> {
    // Only RufBusle has an API to reconcile with.
    const isReconciled = this.#settings.sources[SOURCE].type === 'rufbusle';
    const revised = await this.#parts.rerouter.reviseAll(SOURCE, { cause, isReconciled }, { dryRun });
    return revised.map(({ subject, move }) => ({ subject, move }));
  }

  assign(subject: string, operator: string | undefined): Promise<unknown> {
    return this.#parts.intake.revise(SOURCE, subject, { cause: 'assignment', operator });
  }

  /** Presses a button that the sink shows for the booking as it stands. */
  async answer(subject: string, via: string, kind: 'confirmed' | 'declined'): Promise<boolean> {
    const [{ booking }] = await readKnown(this.#parts.store, SOURCE, [subject]);
    const sequence = confirmationAt(via, booking, this.#parts.rules)?.sequence ?? 0;
    return recordAnswer({ ...this.#parts, log }, { source: SOURCE, subject, sequence }, { kind, via });
  }

  /** As the booking has them, and those of them that the store lists as a problem. */
  async confirmations(subject: string) {
    const { store, rules } = this.#parts;
    const [{ booking }] = await readKnown(store, SOURCE, [subject]);
    const missed = (await readMissedDeadlines(store, Date.now())).filter((each) => each.subject === subject);
    return { all: confirmationStatuses(booking, rules), missed };
  }

  #scope(filter: object) {
    return { ...this.#parts, filter, wants: (sink: string) => sink in this.#settings.sinks };
  }

  replay(booking: string, isCurrent: boolean): Promise<unknown> {
    const scope = this.#scope({ booking });
    return replayAll(this.#parts, [isCurrent ? currentSteps(scope, [SOURCE]) : storedEventSteps(scope)]);
  }

  move(from: string, to: string): Promise<unknown> {
    const kinds: any = ['dead', 'parked', 'outbox'];
    return replayAll(this.#parts, [dequeueSteps(this.#scope({}), { from, kinds, to })]);
  }

  /** The sink refuses all that waits for it, and an administrator dismisses the dead letters. */
  async refuseAndDismiss(from: string): Promise<unknown> {
    await drainOnce(this.#parts, from, () => 'refused');
    return replayAll(this.#parts, [dequeueSteps(this.#scope({}), { from, kinds: ['dead'], to: undefined })]);
  }

  /** What a worker does that was replaced while it sent an event of the booking. */
  repair(sink: string, subject: string): Promise<void> {
    return resendNewestEvents(this.#parts.committer, sink, [`${SOURCE}:${subject}`]);
  }

  async backUp(): Promise<void> {
    const pieces: any[] = [];
    for await (const piece of copyOut(this.#parts.store)) pieces.push(piece);
    this.#backup = { pieces, meta: await readMeta(this.#parts.store) };
  }

  /** Without a backup, this is a lost store. */
  async restore(): Promise<void> {
    const { store } = this.#parts;
    await beginCopyIn(store);
    for (const piece of this.#backup.pieces) await copyIn(store, piece);
    await rebuildDeadlines(store);
    await markRecovered(store);
    await finishCopyIn(store, this.#backup.meta);
    this.#start();
  }

  /** Empties every outbox. `take` returns false for a message that the sink has taken, but not answered. */
  async deliver(take: (sink: string, event: any) => boolean): Promise<void> {
    for (;;) {
      const busy = [...(await readSinkStates(this.#parts.store))].filter(([, { waiting }]) => waiting > 0);
      if (busy.length === 0) return;
      const drain = (sink: string) =>
        drainOnce(this.#parts, sink, (event) => (take(sink, event) ? 'delivered' : 'retry'));
      await Promise.all(busy.map(([sink]) => drain(sink)));
    }
  }

  /** It changes with every delivery that is queued. */
  async queuedSoFar(): Promise<string> {
    const queues = await redis.keys('*:outbox:*');
    return String((await Promise.all(queues.sort().map((queue) => redis.zrange(queue, '0', '-1')))).flat());
  }

  async attention(): Promise<Record<string, string[]>> {
    const lists = await readAttention(this.#parts.store, [SOURCE]);
    return Object.fromEntries(
      ATTENTION.map((kind) => [kind, lists.find((list) => list.kind === kind)?.ids.sort() ?? []]),
    );
  }

  /** In the order in which they were stored. */
  async stored(): Promise<any[]> {
    const stored: any[] = [];
    for await (const ids of walkLog(this.#parts.store)) stored.push(...(await readEvents(this.#parts.store, ids)));
    return stored;
  }
}
