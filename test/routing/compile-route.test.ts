import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { dateOfDay, wallClock, weekdayOf } from '../../src/events/calendar.ts';
import { coded, inEnglish } from '../../src/events/wording/reasons.ts';
import { selectRoutes } from '../../src/routing/select-routes.ts';
import { BASE, load } from '../gateway/config/load.ts';

const routeOf = async (keys: object) =>
  (await load(`${BASE}  - ${JSON.stringify({ name: 'r', to: 'archive', ...keys })}`)).routes[0];

const booking = (data: object = {}, more: object = {}): any => ({
  id: 'evt_1',
  source: 'musterstadt',
  type: 'booking.created',
  origin: 'webhook',
  occurredAt: '2026-08-14T20:00:00.000Z',
  receivedAt: '2026-08-14T20:00:00.000Z', // Friday, 22:00 in Berlin
  data: { id: 'b1', rideDate: '2026-08-14', seats: 2, transportMode: 'BUS', sourcePluginSlug: null, ...data },
  ...more,
});
const pastMidnight = booking({}, { ride: { line: 'R7', departure: '2026-08-14T22:30:30.000Z' } });
const flex = booking({}, { ride: { pickupFrom: '2026-08-14T19:50:00.000Z', departure: '2026-08-14T21:00:00.000Z' } });
const appointment = booking({}, { source: 'praxis', data: { booking: { startAt: '2026-08-17T09:00:00+02:00' } } });

describe('takes', () => {
  test.each([
    [undefined, 'never.heard.of', 'webhook', true],
    [undefined, 'booking.changed', 'reconciliation', true],
    [undefined, 'feed.published', 'gateway', false],
    ['booking.cancelled', 'booking.canceled', 'webhook', true],
    ['*.no_show', 'booking.noshow', 'webhook', true],
    ['booking.*', 'bookingXcreated', 'webhook', false],
    ['booking.created', 'booking.created.twice', 'webhook', false],
    ['feed.*', 'feed.updated', 'webhook', true],
    ['feed.*', 'feed.published', 'gateway', true],
    ['feed.*', 'feed.published', 'webhook', false],
    ['gateway.*', 'gateway.anything', 'webhook', false],
    ['rides.listed', 'rides.listed', 'webhook', false],
    ['*', 'gateway.sink_down', 'gateway', true],
  ] as const)('events %s, %s from %s: %s', async (events, type, origin, expected) => {
    expect((await routeOf({ events })).takes({ source: 'musterstadt', type, origin })).toBe(expected);
  });

  test('from', async () => {
    const route = await routeOf({ from: 'praxis' });
    expect([route.takes(appointment), route.takes(booking())]).toEqual([true, false]);
  });
});

describe('when', () => {
  test.each([
    ['data.seats + 1 == 3 && data.seats % 2 == 0', booking(), true],
    ['data.seats > 1.5 && data.seats == 2.0 && 3.0 != data.seats && data.seats in [1, 2]', booking(), true],
    ['data.seats > 2', booking(), false],
    ['data["seats"] == 2 && data.sourcePluginSlug == null', booking(), true],
    ['has(data.booking) || has(ride.line)', booking(), false],
    ['has(data.booking.service.id)', booking(), false],
    ['has(data.booking) && !has(data.seats)', appointment, true],
    ['!event.test && event.changed == []', booking(), true],
    ['event.changed.exists(field, field == "seats")', booking({}, { changed: ['seats'] }), true],
    ['has(raw.data.extra.bags) && raw.data.extra.bags > 1', booking({ extra: { bags: 2 } }), true],
    ['ride.weekday == "fri" && ride.daysUntil == 0 && !has(ride.minutesUntil)', booking(), true],
    ['ride.weekday == "sat" && ride.date == "2026-08-15" && ride.time == "00:30"', pastMidnight, true],
    ['ride.minutesUntil == 150 && ride.daysUntil == 1 && ride.line == "R7"', pastMidnight, true],
    ['ride.minutesUntil == -10', flex, true],
    ['ride.weekday == "mon" && ride.minutesUntil == 59 * 60', appointment, true],
    ['timestamp(event.receivedAt) - timestamp(event.occurredAt) < duration("1m")', booking(), true],
  ])('%s', async (when, event, matches) => {
    const verdict = (await routeOf({ when })).test(event);
    expect(verdict).toEqual(matches ? { matches } : { matches, reason: coded('when_false', { condition: when }) });
  });

  test.each([
    ['data.seats > 1', booking({ seats: 'Erika' }), 'data.seats is missing or of the wrong type'],
    ['data.transportMode != "TAXI"', booking({ transportMode: null }), 'data.transportMode is missing'],
    ['data.seats > 1', booking({}, { data: 'Erika' }), 'data.seats is missing'],
    ['ride.line == "R7"', booking(), 'ride.line is missing'],
    ['ride.weekday == "sat"', booking({ rideDate: 'Erika' }), 'ride.weekday is missing'],
    ['int(data.id) > 1', booking({ id: 'Erika' }), 'int(data.id)'],
    ['{"a": true}[data.id]', booking({ id: 'Erika' }), '[data.id]'],
    ['raw.data.id', booking({ id: 'Erika' }), 'not true or false'],
  ])('%s fails without quoting the payload', async (when, event, reason) => {
    const verdict = (await routeOf({ when })).test(event);
    expect({ ...verdict, reason: inEnglish(verdict.reason) }).toEqual({
      matches: false,
      failed: true,
      reason: expect.stringContaining(reason),
    });
    expect(JSON.stringify(verdict)).not.toContain('Erika');
  });

  test('skipping the evaluation for another text never changes the answer', async () => {
    const comparisons = fc.constantFrom(
      'data.tripId == "a"',
      '"b" == data.tripId',
      'data.tripId in ["a", "c"]',
      'data.tripId in ["a", data.id]',
      'data.tripId != "a"',
      'ride.line == "a"',
      'ride.weekday == "fri"',
      'raw.data.extra.kind == "a"',
      'data.seats > 1',
    );
    const { condition } = fc.letrec<{ condition: string }>((tie) => ({
      condition: fc.oneof(
        { maxDepth: 2 },
        comparisons,
        fc
          .tuple(tie('condition'), fc.constantFrom('&&', '||'), tie('condition'))
          .map((parts) => `(${parts.join(' ')})`),
      ),
    }));
    const value = fc.constantFrom('a', 'b', 'c', 2, null, undefined, ['a']);
    const event = fc
      .record({ id: value, tripId: value, seats: value, kind: value, line: value })
      .map(({ kind, line, ...data }) => booking({ ...data, extra: { kind } }, { ride: { line } }));
    const answerOf = (route: any) => (each: any) => Object.keys(selectRoutes(each, [route], () => false).record);
    await fc.assert(
      fc.asyncProperty(condition, fc.array(event, { minLength: 40, maxLength: 40 }), async (when, events) => {
        const [route, alwaysEvaluated] = [await routeOf({ when }), await routeOf({ when: `!(!(${when}))` })];
        expect(events.map(answerOf(route))).toEqual(events.map(answerOf(alwaysEvaluated)));
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test("reads the data of Weiche's own events", async () => {
    const route = await routeOf({ events: 'gateway.*', when: 'data.sink == "dispatch" && data.count > 9' });
    expect(route.test(booking({}, { data: { sink: 'dispatch', count: 10 } })).matches).toBe(true);
  });

  test("on a ride list, it is a booking's condition, apart from during", async () => {
    const route = await routeOf({ events: 'rides.listed', when: 'data.seats > 1', during: { weekdays: 'mon' } });
    const verdicts = [route.testWhen(booking()), route.testDuring(booking()), route.test(booking())];
    expect(verdicts.map(({ matches }) => matches)).toEqual([true, false, false]);
  });
});

describe('during', () => {
  // 2026-08-14 is a Friday. The clocks change on 2026-03-29 and 2026-10-25.
  test.each([
    [{ weekdays: 'Mo-Fr', hours: '8-17' }, ['08-14T08:00+02', '08-14T16:59+02'], ['08-14T17:00+02', '08-15T09:00+02']],
    [{ weekdays: 'saturday – monday' }, ['08-15T00:00+02', '08-17T23:59+02'], ['08-14T23:59+02', '08-18T00:00+02']],
    [
      { weekdays: 'fri', hours: '18:00-06:00' },
      ['08-14T18:00+02', '08-15T05:59+02'],
      ['08-14T05:00+02', '08-15T06:00+02'],
    ],
    [{ hours: '22:00-06:00', except: '2026-08-14' }, ['08-14T05:00+02', '08-15T22:00+02'], ['08-15T05:00+02']],
    [{ dates: ['2026-08-01..2026-08-14'] }, ['08-01T00:00+02', '08-14T23:59+02'], ['08-15T00:00+02']],
    [[{ weekdays: 'sun' }, { hours: '23:00-24:00' }], ['08-16T12:00+02', '08-14T23:59+02'], ['08-15T00:00+02']],
    [{ hours: '02:00-03:00' }, ['10-25T02:30+02', '10-25T02:30+01'], ['03-29T01:59+01', '03-29T03:00+02']],
  ])('%j', async (during, inside, outside) => {
    const route = await routeOf({ during });
    const holds = (time: string) =>
      route.test(booking({}, { receivedAt: new Date(`2026-${time}:00`).toISOString() })).matches;
    expect([...inside, ...outside].filter(holds)).toEqual(inside);
  });

  test('the cached wall clock agrees with the zone database', () => {
    fc.assert(
      fc.property(fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2040, 0) }), (instant) => {
        const { day, minute } = wallClock(instant);
        const real = DateTime.fromMillis(instant, { zone: 'Europe/Berlin' });
        expect([dateOfDay(day), weekdayOf(day) + 1, minute]).toEqual([
          real.toISODate(),
          real.weekday,
          real.hour * 60 + real.minute,
        ]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
