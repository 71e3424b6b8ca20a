import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CircuitBreaker } from '../../src/delivery/circuit-breaker.ts';
import { Drain } from '../../src/delivery/drain.ts';
import { queueSecondTries } from '../../src/delivery/second-tries.ts';
import { SinkLog } from '../../src/delivery/sink-log.ts';
import { refusedRecipients, sinkHealth } from '../../src/health/sinks.ts';
import { Intake } from '../../src/intake/intake.ts';
import { SENDERS } from '../../src/intake/sources/registry.ts';
import { settledRoute } from '../../src/routing/route.ts';
import { Rules } from '../../src/routing/rules.ts';
import { Committer } from '../../src/store/committer.ts';
import { decodeJournalEntry } from '../../src/store/events/delivery-status.ts';
import { dueSinks, setPaused, tryNow } from '../../src/store/outbox/sink-states.ts';
import { minute, rufbusleBody } from '../support/bodies.ts';
import { storesOnOneRedis } from './support.ts';

const newStore = storesOnOneRedis();

const log = pino({ level: 'silent' });
const rules = new Rules([settledRoute('r', ['out'])], {});
const DELIVERED = { status: 'delivered' };
const FAILED = { status: 'retry', reason: 'HTTP 500' };
const REFUSED = { status: 'refused', reason: 'HTTP 400' };
const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const soon = (read: () => unknown) => expect.poll(read, { timeout: 15_000, interval: 20 });

/** A sink whose `answer` gives each event's outcome, or 'hang' for a call that ends only when the test says so. */
function setUp(concurrency = 1, maxConcurrency?: number) {
  const store = newStore();
  const committer = new Committer(store, async () => {}, log);
  const sources: any = { town: { type: 'rufbusle' } };
  const intake = new Intake({ sources, rules, committer, lookUpRide: () => undefined, log } as any);
  const hanging: { event: any; end(outcome: object): void }[] = [];
  const attempts: any[] = [];
  let running: Drain | undefined;

  async function send([event]) {
    attempts.push(event);
    const answer = rig.answer(event);
    return [answer === 'hang' ? await new Promise((end) => hanging.push({ event, end })) : answer];
  }
  const sink: any = { batchSize: 1, concurrency, maxConcurrency, format: ({ event }) => event, send };

  const rig = {
    store,
    hanging,
    attempts,
    answer: (_event: any): any => DELIVERED,
    tried: () => attempts.map(({ subject }) => subject),
    health: async () => (await sinkHealth(store, ['out']))[0],
    async post(ids: string[], type = 'booking.created', at = minute(0)) {
      for (const id of ids) {
        const body = rufbusleBody(type, { id }, at);
        await intake.accept({ source: 'town', origin: 'webhook', ...SENDERS.rufbusle.read(body) } as any);
      }
      running?.wake();
    },
    drain() {
      const options = { name: 'out', settings: {} as any, sink, store, committer, log: new SinkLog(log, 'out') };
      running = new Drain({ ...options, redis: { isReplicated: () => false }, lingerMs: 0 });
      return running.run();
    },
    /** Runs one drain after the other until the test ends, as a worker does. */
    keepDraining() {
      let isOver = false;
      const draining = (async () => {
        while (!isOver) await rig.drain().then(() => new Promise((resolve) => setTimeout(resolve, 20)));
      })();
      onTestFinished(async () => {
        isOver = true;
        running?.stop();
        for (const { end } of hanging) end(FAILED);
        await draining;
      });
    },
    async skipWaits() {
      await tryNow(store, 'out');
      running?.wake();
    },
    /** Posts these bookings, and drains them with this outcome. */
    async deliver(ids: string[], outcome: object) {
      rig.answer = () => outcome;
      await rig.post(ids);
      await rig.drain();
    },
    /** Gives what the sink was then sent. */
    async secondTries(outcome: object = DELIVERED) {
      const before = attempts.length;
      for (const name of (await dueSinks(store)).withSecondTries) await queueSecondTries(store, committer, rules, name);
      rig.answer = () => outcome;
      await rig.drain();
      return rig.tried().slice(before);
    },
  };
  return rig;
}

describe('calls that hang', () => {
  test('the retries of 40 bookings leave room for a first attempt, also while the breaker keeps opening', async () => {
    const rig = setUp(16);
    const retried = () => new Set(rig.tried().filter((id, index, all) => all.indexOf(id) < index)).size;
    rig.answer = ({ subject }) => {
      if (subject.startsWith('good')) return DELIVERED;
      return rig.tried().filter((id) => id === subject).length === 1 ? FAILED : 'hang';
    };
    await rig.post(names('bad', 40));
    rig.keepDraining();
    await soon(async () => rig.skipWaits().then(() => rig.hanging.length)).toBeGreaterThan(0);
    expect(await rig.health()).toMatchObject({ status: 'down', failing: { count: 40 } });

    // A timeout opens the breaker again, while the other calls hang on.
    const { trouble } = await rig.health();
    rig.hanging.shift()?.end(FAILED);
    await soon(async () => (await rig.health()).trouble?.openings).toBe(trouble.openings + 1);
    await rig.post(['good1']);
    await soon(rig.tried).toContain('good1');

    await soon(async () => rig.skipWaits().then(() => rig.hanging.length)).toBe(12);
    await rig.post(['good2']);
    await soon(rig.tried).toContain('good2');
    expect(rig.hanging).toHaveLength(12);

    rig.answer = () => DELIVERED;
    for (const { end } of rig.hanging.splice(0)) end(DELIVERED);
    await soon(async () => rig.skipWaits().then(rig.health)).toMatchObject({ waiting: 0, status: 'ok' });
    expect(retried()).toBe(40);
  });

  test('retries also leave room beside first attempts that hang', async () => {
    const rig = setUp(8);
    await rig.deliver(names('retried', 4), FAILED);
    rig.answer = ({ subject }) => (subject === 'good' ? DELIVERED : 'hang');
    await rig.post(names('first', 4));
    rig.keepDraining();
    await soon(async () => rig.skipWaits().then(() => rig.hanging.length)).toBeGreaterThanOrEqual(6);
    await rig.post(['good']);
    await soon(rig.tried).toContain('good');
    expect(rig.hanging.length).toBeLessThan(8);
  });

  test('first attempts start beside 40 others that hang, up to the most that the sink allows', async () => {
    const rig = setUp(16, 44);
    rig.answer = ({ subject }) => (subject === 'good' ? DELIVERED : 'hang');
    await rig.post([...names('bad', 40), 'good', ...names('more', 10)]);
    rig.keepDraining();
    await soon(rig.tried).toContain('good');
    await soon(async () => (await rig.health()).waiting).toBe(50);
    expect(rig.hanging).toHaveLength(44);
  });

  test('with one call at a time, retries and first attempts take turns', async () => {
    const rig = setUp();
    await rig.deliver(names('old', 3), FAILED);
    rig.answer = () => 'hang';
    await rig.skipWaits();
    const drained = rig.drain();
    await soon(() => rig.hanging.length).toBe(1);
    // The drain ends, and leaves these retries in the outbox for the next, which fetches them with the new ones.
    rig.hanging.shift()?.end({ status: 'down', reason: 'HTTP 429', retryAfterMs: 1000 });
    await drained;
    await rig.skipWaits();
    await rig.deliver(names('new', 3), DELIVERED);
    expect(rig.tried().slice(4).join(' ').replace(/\d/g, '')).toBe('new old new old new old');
  });

  test.each(['an outage', 'a pause'])(
    'after %s, they hold up only their own booking, which stays in order',
    async (cause) => {
      const rig = setUp(3);
      rig.answer = () => 'hang';
      await rig.post(['slow']);
      await rig.post(['slow'], 'booking.canceled', minute(1));
      rig.keepDraining();
      await soon(() => rig.hanging.length).toBe(1);

      rig.answer = () => ({ status: 'down', reason: 'HTTP 429', retryAfterMs: 600_000 });
      if (cause === 'a pause') await setPaused(rig.store, 'out', true);
      await rig.post(['other']);
      await soon(async () => (await rig.health()).status).toBe(cause === 'a pause' ? 'paused' : 'down');
      await rig.post(['other'], 'booking.canceled', minute(1));
      const before = rig.attempts.length;
      rig.answer = () => DELIVERED;
      await setPaused(rig.store, 'out', false);
      await soon(async () => (await rig.health()).waiting).toBe(2);
      rig.hanging.shift()?.end(DELIVERED);
      await soon(async () => (await rig.health()).waiting).toBe(0);
      expect(rig.attempts.slice(before).map(({ subject, state }) => `${subject} ${state}`)).toEqual([
        'other open',
        'other canceled',
        'slow canceled',
      ]);
    },
  );
});

describe('refusals in a row', () => {
  test('five are tried once more when the sink next takes a message, and never again', async () => {
    const rig = setUp();
    await rig.deliver(['alone'], REFUSED);
    await rig.deliver(['a'], DELIVERED);
    await rig.deliver(names('row', 5), REFUSED);
    expect(await rig.secondTries()).toEqual([]);
    expect(await rig.health()).toMatchObject({ status: 'ok', waiting: 0, dead: 6 });

    await rig.deliver(['b'], DELIVERED);
    expect((await rig.secondTries(REFUSED)).sort()).toEqual(names('row', 5));
    await rig.deliver(['c'], DELIVERED);
    expect(await rig.secondTries()).toEqual([]);
    expect(await rig.health()).toMatchObject({ dead: 6 });
  });

  test('four are not, nor four and four with a success between', async () => {
    const rig = setUp();
    rig.answer = ({ subject }) => (subject.startsWith('good') ? DELIVERED : REFUSED);
    await rig.post([...names('a', 4), 'good1', ...names('b', 4), 'good2']);
    await rig.drain();
    expect(await rig.secondTries()).toEqual([]);
  });

  test('a booking whose cancellation got through is not revived', async () => {
    const rig = setUp();
    await rig.deliver(names('row', 6), REFUSED);
    rig.answer = () => DELIVERED;
    await rig.post(['row0'], 'booking.canceled', minute(1));
    await rig.drain();
    expect((await rig.secondTries()).sort()).toEqual(names('row', 6).slice(1));
    expect(await rig.health()).toMatchObject({ waiting: 0, dead: 0 });
  });

  test('a booking that was made and canceled meanwhile ends canceled', async () => {
    const rig = setUp();
    await rig.deliver(names('row', 3), REFUSED);
    await rig.post(names('row', 3), 'booking.canceled', minute(1));
    await rig.drain();
    await rig.deliver(['good'], DELIVERED);
    expect((await rig.secondTries()).sort()).toEqual(names('row', 3));
    expect(rig.attempts.slice(-3).map(({ state }) => state)).toEqual(['canceled', 'canceled', 'canceled']);
  });
});

describe('a fault of the account', () => {
  const fault = { status: 'down', reason: 'SMTP 535', isAccountFault: true };

  test('is tried after 1, 2, 4, 8 and then every 15 minutes, however many calls met it', () => {
    const breaker = new CircuitBreaker(undefined);
    const minutes = Array.from({ length: 6 }, () => {
      breaker.recordCooldownEnded();
      return Math.max(breaker.recordDown(fault), breaker.recordDown(fault)) / 60_000;
    });
    expect(minutes).toEqual([1, 2, 4, 8, 15, 15]);
  });

  test('stops the whole sink, also when a retry meets it', async () => {
    const rig = setUp();
    await rig.deliver(['a', 'b'], FAILED);
    await rig.skipWaits();
    await rig.deliver([], fault);
    expect(rig.attempts).toHaveLength(3);
    expect((await rig.health()).notBefore).toBeGreaterThan(Date.now() + 45_000);
  });

  test('trying now leaves a pause alone', async () => {
    const rig = setUp();
    await rig.deliver(['a'], fault);
    await setPaused(rig.store, 'out', true);
    await rig.skipWaits();
    await rig.deliver([], DELIVERED);
    expect(await rig.health()).toMatchObject({ status: 'paused', waiting: 1 });
  });
});

describe('what is kept for health', () => {
  test('a delivery that keeps failing stays, with its start and last error, whatever else gets through', async () => {
    const rig = setUp(2);
    await rig.deliver(['stuck'], FAILED);
    const { since } = (await rig.health()).failing.longest;
    expect(since).toBeGreaterThan(Date.now() - 60_000);

    rig.answer = ({ subject }) => (subject === 'stuck' ? 'hang' : DELIVERED);
    await rig.skipWaits();
    rig.keepDraining();
    await soon(() => rig.hanging.length).toBe(1);
    expect((await rig.health()).failing).toMatchObject({ count: 1, longest: { since, failures: 1 } });
    rig.hanging.shift()?.end({ status: 'retry', reason: 'HTTP 502' });
    await rig.post(['good']);
    const longest = { eventId: rig.attempts[0].id, orderingKey: 'town:stuck', since, failures: 2, reason: 'HTTP 502' };
    await soon(rig.health).toMatchObject({ waiting: 1, trouble: undefined, failing: { count: 1, longest } });

    rig.answer = () => DELIVERED;
    for (const { end } of rig.hanging) end(DELIVERED);
    await soon(async () => rig.skipWaits().then(rig.health)).toMatchObject({ waiting: 0 });
    expect((await rig.health()).failing).toBeUndefined();
  });

  test('a refused recipient stays until a mail reaches them, or they leave the configuration', async () => {
    const rig = setUp();
    const [desk, onCall] = ['desk@example.org', 'on-call@example.org'];
    const refused = async (...to: string[]) =>
      refusedRecipients(rig.store, { out: { type: 'email', to: to.map((address) => ({ address })) } as any });
    const mail = (id: string, result: object) =>
      rig.deliver([id], {
        ...DELIVERED,
        recipients: [
          { address: desk, status: 'reached' },
          { address: onCall, ...result },
        ],
      });

    await mail('a', { status: 'refused', reason: 'SMTP 550 5.1.1' });
    const [{ since }] = await refused(desk, onCall);
    await mail('b', { status: 'refused', reason: 'SMTP 554' });
    await mail('c', { status: 'unknown' });
    expect(await refused(desk, onCall)).toEqual([{ sink: 'out', address: onCall, since, reason: 'SMTP 554' }]);
    expect(await refused(desk)).toEqual([]);
    await mail('d', { status: 'reached' });
    expect(await refused(desk, onCall)).toEqual([]);
  });
});

describe('limits on what a sink answers', () => {
  test('Retry-After counts for an hour at most', async () => {
    const rig = setUp();
    await rig.deliver(['a'], { ...FAILED, retryAfterMs: 86_400_000 });
    await rig.deliver(['b'], { status: 'down', reason: 'HTTP 429', retryAfterMs: 86_400_000 });
    const retryAt = Number(await rig.store.redis.zscore(rig.store.key('retries', 'out'), 'town:a'));
    const minutesUntil = (at: number) => Math.round((at - Date.now()) / 60_000);
    expect([retryAt, (await rig.health()).notBefore].map(minutesUntil)).toEqual([60, 60]);
  });

  test('300 characters of a reply are kept', async () => {
    const rig = setUp();
    await rig.deliver(['a'], { ...REFUSED, reply: 'x'.repeat(65_536) });
    const journal = await rig.store.redis.lrange(rig.store.key('journal', rig.attempts[0].id), 0, -1);
    expect(journal.map(decodeJournalEntry)).toMatchObject([{ reply: 'x'.repeat(300) }]);
  });
});
