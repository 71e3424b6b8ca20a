import { pino } from 'pino';
import { expect, test } from 'vitest';
import { erase } from '../../src/bookings/erase/erase.ts';
import { currentSteps, dequeueSteps, storedEventSteps } from '../../src/delivery/replay/steps.ts';
import { localDate } from '../../src/events/calendar.ts';
import { Intake } from '../../src/intake/intake.ts';
import { SENDERS } from '../../src/intake/sources/registry.ts';
import { settledRoute } from '../../src/routing/route.ts';
import { Rules } from '../../src/routing/rules.ts';
import { Committer } from '../../src/store/committer.ts';
import { removeEvents } from '../../src/store/retention.ts';
import { bookbaseBody, CUSTOMER, minute, rufbusleBody } from '../support/bodies.ts';
import { drainOnce, replayAll, storesOnOneRedis } from './support.ts';

const newStore = storesOnOneRedis();

const SOON = localDate(Date.now(), 10);
const sources: any = { town: { type: 'rufbusle' }, praxis: { type: 'bookbase' } };
const CREATED_AND_CANCELED = ['booking.created', 'booking.canceled'];

function rulesTo(sink: string, types?: string[]) {
  const route: any = {
    name: 'r',
    to: [sink],
    follow: true,
    takes: ({ type }) => types?.includes(type) ?? true,
    test: () => ({ matches: true }),
  };
  return new Rules([route], { [sink]: { personalData: 'include', overtaken: 'skip' } });
}

function setUp() {
  const store = newStore();
  // No report is kept here, so no event has to wait for its record.
  void store.redis.hset(store.key('reportProgress'), 'position', Number.MAX_SAFE_INTEGER);
  const committer = new Committer(store, async () => {}, pino({ level: 'silent' }));
  return {
    store,
    async post(rules: Rules, ...bodies: any[]) {
      const intake = new Intake({
        sources,
        rules,
        committer,
        lookUpRide: () => undefined,
        log: pino({ level: 'silent' }),
      });
      for (const body of bodies) {
        const source = body.createdAt ? 'praxis' : 'town';
        expect(await intake.accept({ source, origin: 'webhook', ...SENDERS[sources[source].type].read(body) })).toBe(
          'written',
        );
      }
    },
    /** Gives what the sink took. */
    async drain(sink: string, answer = (_event: any) => 'delivered') {
      const taken: any[] = [];
      await drainOnce({ store, committer }, sink, (event) => {
        const status = answer(event);
        if (status === 'delivered') taken.push(event);
        return status;
      });
      return taken;
    },
    replay: (rules: Rules, steps: (scope: any) => any) =>
      replayAll({ store, committer }, [steps({ store, rules, filter: {}, wants: () => true })]),
    /** Until only so many events are left. */
    expire: (left: number, retentionMs = 200) =>
      expect
        .poll(
          async () =>
            (await removeEvents(store, { after: 0, retentionMs, early: false })) && store.redis.xlen(store.key('log')),
        )
        .toBe(left),
  };
}

const refuseCreated = ({ type }) => (type === 'booking.created' ? 'refused' : 'delivered');
const moveToNew = (scope) => dequeueSteps(scope, { from: 'old', kinds: ['dead', 'parked', 'outbox'], to: 'new' });
const bookedAndCanceled = (data = {}) => [
  rufbusleBody('booking.created', data),
  rufbusleBody('booking.canceled', data, minute(1)),
];
const startAt = `${SOON}T07:00:00.000Z`;
const bookedAndConfirmed = [
  bookbaseBody('booking.created', { startAt }),
  bookbaseBody('booking.confirmed', { startAt }, minute(1)),
];

test("moving a renamed sink's dead letter revives no ride whose cancellation it got under its old name", async () => {
  const { post, drain, replay } = setUp();
  await post(rulesTo('old'), ...bookedAndCanceled());
  await drain('old', refuseCreated);
  expect(await replay(rulesTo('new'), moveToNew)).toMatchObject([{ queued: 0, skipped: 1 }]);
});

test('a renamed sink on a route that does not follow is not left on a late booking.created', async () => {
  const { post, drain } = setUp();
  const [created, canceled] = bookedAndCanceled();
  const unfollowed = (sink: string) => new Rules([settledRoute('r', [sink])], {});
  await post(unfollowed('old'), canceled);
  await post(unfollowed('new'), created);
  expect(await drain('new')).toMatchObject([{ state: 'canceled' }]);
});

test('a moved late booking.created keeps the newest data', async () => {
  const { post, drain, replay } = setUp();
  await post(rulesTo('old'), bookbaseBody('booking.rescheduled', { startAt }, minute(1)));
  await drain('old');
  await post(rulesTo('old'), bookbaseBody('booking.created'));
  await replay(rulesTo('new'), moveToNew);
  expect(await drain('new')).toMatchObject([{ type: 'booking.created', data: { booking: { startAt } } }]);
});

test("a booking's state stays as long as its dead letter, and no longer", async () => {
  const { store, post, drain, replay, expire } = setUp();
  const expiry = () => store.redis.pttl(store.key('booking', 'town:bkg_5Rt8wY'));
  await post(rulesTo('s'), ...bookedAndCanceled());
  await drain('s', refuseCreated);
  await expire(1, 1000);
  await expire(1, 1000);
  expect(await expiry()).toBe(-1);
  const dead = (scope) => dequeueSteps(scope, { from: 's', kinds: ['dead'], to: 's' });
  expect(await replay(rulesTo('s'), dead)).toMatchObject([{ queued: 0, skipped: 1 }]);
  await expire(0);
  expect(await expiry()).not.toBe(-1);
});

test('a replay of an older event revives no ride whose cancellation was sent again, refused and dismissed', async () => {
  const { post, drain, replay } = setUp();
  const rules = rulesTo('s');
  const only = (type: string) => (scope) =>
    storedEventSteps({ ...scope, filter: { takesType: (each: string) => each === type } });
  await post(rules, ...bookedAndCanceled());
  await drain('s');
  await replay(rules, only('booking.canceled'));
  await drain('s', () => 'refused');
  const dismiss = (scope) => dequeueSteps(scope, { from: 's', kinds: ['dead'], to: undefined });
  expect(await replay(rules, dismiss)).toMatchObject([{ dismissed: 1 }]);
  expect(await replay(rules, only('booking.created'))).toMatchObject([{ queued: 0, skipped: 1 }]);
});

test('erasure names a sink that took the data at a retry, also while a replay to it waits', async () => {
  const { store, post, drain, replay } = setUp();
  const rules = rulesTo('crm');
  await post(rules, bookbaseBody('booking.created'));
  await drain('crm', () => 'retry');
  await drain('crm');
  await replay(rules, storedEventSteps);
  const parts: any = { store, redis: {}, settings: { sources, sinks: rules.sinks } };
  const { sinks } = await erase(parts, { booking: 'b-4711', source: 'praxis' }, true);
  expect(sinks).toEqual([{ sink: 'crm', received: 1, attempted: 0 }]);
});

test('the present state is announced as booking.created also when that event is gone', async () => {
  const { post, drain, replay, expire } = setUp();
  await post(rulesTo('s'), ...bookedAndConfirmed);
  await drain('s');
  await expire(1);
  await replay(rulesTo('new', CREATED_AND_CANCELED), (scope) => currentSteps(scope, ['praxis']));
  expect(await drain('new')).toMatchObject([{ type: 'booking.created', state: 'open', replay: true }]);
});

test('booking.created with the data of a type that no sink takes keeps its customer', async () => {
  const { post, drain, replay } = setUp();
  const rules = rulesTo('crm', CREATED_AND_CANCELED);
  await post(rules, bookbaseBody('booking.created'), bookbaseBody('booking.rescheduled', { startAt }, minute(1)));
  await drain('crm');
  await replay(rules, (scope) => currentSteps(scope, ['praxis']));
  expect(await drain('crm')).toMatchObject([{ data: { booking: { startAt, customer: CUSTOMER } } }]);
});

test('a new sink is not filled with a ride whose cancellation has been shed', async () => {
  const { store, post, drain, replay } = setUp();
  await post(rulesTo('s'), ...bookedAndCanceled());
  await drain('s', refuseCreated);
  expect(await removeEvents(store, { after: 0, retentionMs: 3_600_000, early: true })).toMatchObject({ removed: 1 });
  await replay(rulesTo('new'), storedEventSteps);
  expect(await drain('new')).toEqual([]);
});

test.each([
  ['down', 2, 8],
  ['retry', 80, 12],
])('messages that always meet "%s" keep no good one from its turn', async (status, count, rounds) => {
  const { post, drain } = setUp();
  const created = (id: string) => rufbusleBody('booking.created', { id });
  await post(rulesTo('s'), ...Array.from({ length: count }, (_, index) => created(`bad${index}`)));
  const answer = ({ subject }) => (subject === 'good' ? 'delivered' : status);
  await drain('s', answer);
  await post(rulesTo('s'), created('good'));
  const taken: any[] = [];
  for (let round = 0; round < rounds * 2; round++) taken.push(...(await drain('s', answer)));
  expect(taken).toMatchObject([{ subject: 'good' }]);
});

test('odd but legal times and ids go through', async () => {
  const { post, drain } = setUp();
  const times = ['0000-01-01T00:00:00+23:59', '9999-12-31T23:59:59-23:59', '1969-12-31T23:59:59.123456789Z'];
  const ids = ['__proto__', 'constructor', ' a [b] {c} ', 'ü\u2028😀\u00a0'];
  const bodies = times.flatMap((at) =>
    ids.flatMap((id) =>
      ['booking.created', 'booking.cancelled'].map((type) => bookbaseBody(type, { id: id + at, startAt: at }, at)),
    ),
  );
  await post(rulesTo('s'), ...bodies);
  expect((await drain('s')).map(({ subject }) => subject).sort()).toEqual(
    bodies.map(({ data }) => data.booking.id).sort(),
  );
});
