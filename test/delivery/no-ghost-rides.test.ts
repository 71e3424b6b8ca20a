import fc from 'fast-check';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { dequeueSteps, storedEventSteps } from '../../src/delivery/replay/steps.ts';
import { stageOf, unknownBooking } from '../../src/events/booking.ts';
import { Intake, planContext } from '../../src/intake/intake.ts';
import { plan } from '../../src/routing/plan.ts';
import { Rules } from '../../src/routing/rules.ts';
import { Committer } from '../../src/store/committer.ts';
import { readSinkStates } from '../../src/store/outbox/sink-states.ts';
import { minute } from '../support/bodies.ts';
import { drainOnce, replayAll, storesOnOneRedis } from './support.ts';

// In the order that breaks ties.
const TYPES = ['created', 'confirmed', 'rescheduled', 'completed', 'canceled'].map((type) => `booking.${type}`);
const SINKS = ['a', 'b'];

const routeShape = fc.record({
  to: fc.subarray(SINKS, { minLength: 1 }),
  types: fc.oneof(fc.constant(TYPES), fc.subarray(TYPES, { minLength: 1 })),
  needs: fc.constantFrom(undefined, 'red', 'blue'),
  follow: fc.constantFrom(true, true, false),
});

/** A booking's true history: created first, then anything, reopening and ties included. `step` is the true order. */
const history = fc
  .uniqueArray(
    fc.record({ type: fc.constantFrom(...TYPES.slice(1)), at: fc.nat(4), colour: fc.constantFrom('red', 'blue') }),
    {
      maxLength: 5,
      selector: ({ type, at }) => type + at,
    },
  )
  .chain((later) =>
    fc
      .constantFrom('red', 'blue')
      .map((colour) =>
        [{ type: TYPES[0], at: 0, colour }, ...later]
          .sort((x, y) => x.at - y.at || TYPES.indexOf(x.type) - TYPES.indexOf(y.type))
          .map((happening, step) => ({ ...happening, step, state: stageOf(happening.type)?.state })),
      ),
  );

const shuffled = <Item>(items: Item[]) => fc.shuffledSubarray(items, { minLength: items.length });

function rulesOf(shapes: any[]) {
  const routes = shapes.map((shape, index) => ({
    ...shape,
    name: `route${index}`,
    takes: ({ type }) => shape.types.includes(type),
    test: ({ data }) =>
      !shape.needs || data.colour === shape.needs ? { matches: true } : { matches: false, reason: '' },
  }));
  const policy = { personalData: 'omit', overtaken: 'skip' } as const;
  return new Rules(routes, { a: policy, b: policy });
}

/** What each sink gets when all comes in order, written from the rules alone. */
function inOrder(shapes: any[], happenings: any[], sink: string) {
  const following = new Set();
  return happenings.filter(({ type, colour }) => {
    const candidates = shapes.filter(({ types }) => types.includes(type));
    const taking = candidates.filter((shape) => !shape.needs || shape.needs === colour || following.has(shape));
    for (const shape of taking) if (shape.follow) following.add(shape);
    return taking.some(({ to }) => to.includes(sink));
  });
}

function expectRightEnd(shapes: any[], happenings: any[], sink: string, got: any[]) {
  const ideal = inOrder(shapes, happenings, sink).at(-1);
  const last = got.at(-1);
  if (!ideal) return expect(got).toEqual([]);
  expect(last.sequence).toBe(Math.max(...got.map(({ sequence }) => sequence)));
  expect(last.data.step).toBe(Math.max(...got.map(({ data }) => data.step)));
  expect(last.state).toBe(ideal.state);
  if (last.type === 'booking.created') expect(last.data.step).toBeGreaterThanOrEqual(ideal.step);
  else expect(last.data.step).toBe(ideal.step);
}

function arrivalOf(subject: string, { type, at, state, step, colour }: any) {
  const head = { source: 'town', origin: 'webhook', type, occurredAt: minute(at), subject, state } as const;
  return { ...head, identity: [subject, step], payload: { data: { step, colour } } };
}

const routeShapes = fc.array(routeShape, { minLength: 1, maxLength: 3 });

test('in any order of arrival, the plan leaves each sink where the true order would', () => {
  const scenario = history.chain((happenings) => fc.tuple(fc.constant(happenings), shuffled(happenings)));
  fc.assert(
    fc.property(routeShapes, scenario, (shapes, [happenings, arrivals]) => {
      const rules = rulesOf(shapes);
      const events = new Map<string, any>();
      const got = { a: [] as any[], b: [] as any[] };
      let booking = unknownBooking();
      for (const happening of arrivals) {
        const { payload, ...head } = arrivalOf('bkg', happening);
        const event: any = { ...head, ...payload, id: `evt_${happening.step}`, receivedAt: minute(10 + events.size) };
        const planned = plan(event, booking, planContext(undefined, rules));
        const [{ deliveries, event: completed }] = planned.events;
        events.set(event.id, completed);
        booking = planned.booking;
        for (const { sink, eventId, dataFrom } of deliveries) {
          got[sink].push({ ...events.get(dataFrom ?? eventId), type: events.get(eventId).type });
        }
      }
      for (const sink of SINKS) {
        expectRightEnd(shapes, happenings, sink, got[sink]);
        if (arrivals.some(({ step }, index) => step !== index)) continue;
        expect(got[sink].map(({ data }) => data.step)).toEqual(
          inOrder(shapes, happenings, sink).map(({ step }) => step),
        );
      }
    }),
    { seed: 4, numRuns: 3000 },
  );
});

const newStore = storesOnOneRedis();

test('so does the whole way through the store, with duplicates, two nodes, failing sinks and replays', async () => {
  const scenario = fc.array(history, { minLength: 1, maxLength: 4 }).chain((histories) => {
    const all = histories.flatMap((happenings, index) =>
      happenings.map((happening) => arrivalOf(`bkg${index}`, happening)),
    );
    const arrivals = fc.subarray(all).chain((copies) => shuffled([...all, ...copies]));
    return fc.record({ histories: fc.constant(histories), arrivals });
  });
  const outcomes = fc.infiniteStream(
    fc.constantFrom('ok', 'ok', 'ok', 'ok', 'retry', 'down', 'refused', 'taken, but no answer'),
  );
  const moves = fc.infiniteStream(
    fc.constantFrom('together', 'together', 'wait', 'drain', 'drain', 'replay', 'replay dead'),
  );

  await fc.assert(
    fc.asyncProperty(routeShapes, scenario, outcomes, moves, async (shapes, { histories, arrivals }, outcome, move) => {
      const store = newStore();
      const rules = rulesOf(shapes);
      const committers = [0, 1].map(() => new Committer(store, async () => {}, pino({ level: 'silent' })));
      const parts = {
        sources: {},

        rules,
        lookUpRide: () => undefined,
        log: pino({ level: 'silent' }),
      };
      const nodes = committers.map((committer) => new Intake({ ...parts, committer }));
      const got = { a: [] as any[], b: [] as any[] };
      let isMended = false;

      const drain = (name: string) =>
        drainOnce({ store, committer: committers[0] }, name, (event) => {
          const status = isMended ? 'ok' : outcome.next().value;
          if (status === 'ok' || status.startsWith('taken')) got[name].push(event);
          return { ok: 'delivered', 'taken, but no answer': 'retry' }[status] ?? status;
        });
      const replay = (walks: AsyncIterable<any>[]) => replayAll({ store, committer: committers[1] }, walks);
      const scope = { store, rules, filter: {}, wants: () => true };
      const replayDead = () =>
        replay(SINKS.map((sink) => dequeueSteps(scope, { from: sink, kinds: ['dead'], to: sink })));

      const answers: Promise<string>[] = [];
      for (const [index, arrival] of arrivals.entries()) {
        answers.push(nodes[index % 2].accept(arrival));
        const next = move.next().value;
        if (next !== 'together') await Promise.all(answers);
        if (next === 'drain') await Promise.all(SINKS.map(drain));
        if (next === 'replay dead') await replayDead();
        if (next === 'replay')
          await replay([storedEventSteps({ ...scope, filter: { takesType: (type) => type !== TYPES[index % 6] } })]);
      }
      expect((await Promise.all(answers)).filter((answer) => answer === 'written')).toHaveLength(
        histories.flat().length,
      );

      isMended = true;
      await replayDead();
      const isBusy = async () =>
        [...(await readSinkStates(store)).values()].some(({ waiting, dead }) => waiting + dead > 0);
      for (let round = 0; round < 5 && (await isBusy()); round++) await Promise.all(SINKS.map(drain));
      expect(await isBusy()).toBe(false);
      for (const [index, happenings] of histories.entries()) {
        for (const sink of SINKS)
          expectRightEnd(
            shapes,
            happenings,
            sink,
            got[sink].filter(({ subject }) => subject === `bkg${index}`),
          );
      }
      for (const trail of await store.redis.hvals(store.key('deliveryStatus'))) expect(trail).toMatch(/^0 /);
    }),
    { seed: 4, numRuns: 120 },
  );
});
