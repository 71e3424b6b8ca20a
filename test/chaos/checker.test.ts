import { expect, test } from 'vitest';
import { checkDeliveries } from './checker/deliveries.ts';
import { checkHealth, stuckDeliveries } from './checker/health.ts';
import { checkOperators } from './checker/operators.ts';

const event = (step: number, type: string, state: string) => ({ subject: 'b', type, occurredAt: 't', step, state });
const created = { ...event(0, 'booking.created', 'open'), id: 'a', sequence: 1 };
const canceled = { ...event(1, 'booking.canceled', 'canceled'), id: 'b', sequence: 3 };
const reconciled = { ...canceled, id: 'r', occurredAt: 'u', isMade: true };
const withdrawal = { ...canceled, step: 0, sequence: 2, isWithdrawn: true };

const sinkWith = (name: string, more: object): any => ({ name, taken: [], refused: [], failed: [], dead: [], ...more });
const rulesOf = (violations: { rule: string }[]) => violations.map(({ rule }) => rule);
const during = (from: number, until: number) => [{ from: from * 1000, until: until * 1000 }];

test.each([
  ['both in order', { taken: [created, canceled] }, []],
  ['a copy, and the newest after it', { taken: [created, canceled, created, canceled] }, []],
  ['an overtaken event left out', { taken: [canceled], order: [canceled, created] }, []],
  ['a dead letter that was replayed', { taken: [created, canceled], refused: [canceled], dead: ['b'] }, []],
  ['a reconciliation ahead of the webhook', { taken: [created, reconciled], listedAt: 10 }, []],
  ['a reconciliation that covers up a loss', { taken: [created, reconciled], listedAt: 12 }, ['lost']],
  ['a punctual event left out', { taken: [canceled] }, ['lost']],
  ['nothing', { taken: [], order: [canceled, created] }, ['lost', 'lost']],
  ['a refusal forgotten', { taken: [canceled], refused: [created] }, ['lost']],
  ['a dead letter of its own accord', { taken: [created, canceled], dead: ['a'] }, ['dead letter without a refusal']],
  ['an old copy last', { taken: [created, canceled, created] }, ['stale by last message']],
  ['sequences that tie', { taken: [created, { ...canceled, sequence: 1 }] }, ['stale by sequence']],
  ['an old row', { taken: [created, canceled], rows: [created] }, ['stale by row']],
  ['a swap', { taken: [canceled, created, canceled] }, ['out of order']],
  ['a renamed copy', { taken: [created, canceled, { ...canceled, id: 'c' }] }, ['copy with another id']],
  ['a shared id', { taken: [created, { ...canceled, id: 'a' }] }, ['id of two events']],
  ['an invention', { taken: [{ ...created, occurredAt: 'u', id: 'c' }, created, canceled] }, ['never sent']],
  ['a customer', { taken: [created, { ...canceled, hasCustomer: true }] }, ['personal data given away']],
])('at a routed sink, the checker judges %s', (_, { order = [created, canceled], listedAt, ...sink }: any, rules) => {
  const sent: any[] = [created, canceled].map((one) => {
    const at = order.indexOf(one) * 10;
    return { ...one, firstSentAt: at, acknowledgedAt: at + 1, listedAt };
  });
  expect(rulesOf(checkDeliveries(sent, [sinkWith('sink', { isRouted: () => true, ...sink })]).violations)).toEqual(
    rules,
  );
});

const completed = { ...canceled, type: 'booking.completed', state: 'completed' };

test.each([
  ['just before a restore, of a ride that was then canceled', canceled, during(5, 10), []],
  ['just before a restore, of a ride that took place', completed, during(5, 10), ['lost']],
  ['long before a restore', canceled, during(60, 65), ['lost']],
  ['after a restore', canceled, during(-10, -5), ['lost']],
])('the checker judges an order that is left out %s', (_, end, restores, rules) => {
  const sent: any[] = [created, end].map((one) => ({
    ...one,
    firstSentAt: one.step * 10,
    acknowledgedAt: one.step * 10 + 1,
  }));
  const sink = sinkWith('sink', { isRouted: () => true, taken: [end] });
  expect(rulesOf(checkDeliveries(sent, [sink], restores).violations)).toEqual(rules);
});

test.each([
  [true, []],
  [undefined, ['out of order']],
])('at a sink that is told only of ends, order is not judged across a restore: %s', (isAfterBackup, rules) => {
  const last = { ...canceled, step: 2, id: 'c', at: 9000 };
  const sent: any[] = [created, completed, { ...last, isAfterBackup }];
  const sink = sinkWith('sink', { isRouted: () => false, taken: [last, { ...completed, at: 9000 }, last] });
  expect(rulesOf(checkDeliveries(sent, [sink], during(1, 2)).violations)).toEqual(rules);
});

test.each([
  ['a ride with its operator', created, { van: [created] }, []],
  ['a handover', created, { van: [created], bus: [created, withdrawal] }, []],
  ['an end after a handover', canceled, { van: [created, canceled], bus: [created, withdrawal] }, []],
  ['two operators', created, { van: [created], bus: [created] }, ['with a wrong operator']],
  ['half a handover', created, { bus: [created, withdrawal] }, ['not with its operator']],
  ['a withdrawal that outranks the order', created, { van: [withdrawal, created] }, ['not with its operator']],
  ['an old time', created, { van: [{ ...created, departure: 'earlier' }] }, ['stale at its operator']],
  ['an end for one of two', canceled, { van: [created, canceled], bus: [created] }, ['not told of the end']],
  ['an end for none', canceled, {}, ['not told of the end']],
])('at the operators, the checker judges %s', (_, newest, taken, rules) => {
  const sinks = ['van', 'bus'].map((name) => sinkWith(name, { taken: taken[name] ?? [] }));
  const circumstances: any = { lineOf: () => 'R8', departureOf: () => undefined };
  const violations = checkOperators([{ ...newest, facts: { tripId: 't' } } as any], sinks, circumstances);
  expect([...new Set(rulesOf(violations))]).toEqual(rules);
});

test.each([
  ['before a delivery is overdue', { allClears: during(12, 13) }, 0],
  ['when it is overdue', { allClears: during(14, 15) }, 1],
  ['after it has arrived', { allClears: during(59, 61) }, 0],
  ['after a failed attempt', { allClears: during(5, 6), failed: [{ ...created, at: 1000 }] }, 1],
  ['right after an outage', { allClears: during(30, 31), outages: during(5, 20) }, 0],
  ['long after an outage', { allClears: during(34, 35), outages: during(5, 20) }, 1],
])('the checker judges an all-clear %s', (_, { failed = [], ...observed }: any, count) => {
  const seen = { outages: [], restores: [], backlogOldAfterMs: 10_000, ...observed };
  const sink = sinkWith('sink', { taken: [{ ...created, at: 60_000 }], failed });
  const troubles = stuckDeliveries([{ ...created, acknowledgedAt: 0 } as any], [sink], seen);
  expect(checkHealth(troubles, seen).violations).toHaveLength(count);
});
