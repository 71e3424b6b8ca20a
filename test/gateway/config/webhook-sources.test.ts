import { expect, test } from 'vitest';
import { errorsOf, load, warningsOf } from './load.ts';

/** A test's routes start on line 10. */
const withRoutes = (...routes: string[]) => `sources:
  town: { type: rufbusle, secret: s }
  shop: { type: webhook, preset: shopify, secret: s }
sinks:
  plain: { type: file, path: a.jsonl }
  whole: { type: file, path: b.jsonl, personalData: include }
  board: { type: board, token: 0123456789abcdef0123456789abcdef, personalData: include }
  timetable: { type: gtfs, url: 'https://feeds.example/gtfs.zip', personalData: include }
routes:
${routes.map((route, index) => `  - { name: route-${index}, ${route} }\n`).join('')}`;

test.each(['to: plain', 'from: shop, to: [whole, plain]', 'events: orders.*, to: plain', 'otherwise: true, to: plain'])(
  'a route that would send events without their bodies is refused: %s',
  async (route) => {
    expect(await errorsOf(withRoutes(route))).toEqual([
      expect.stringMatching(
        /^10: routes\[0].to: the sink "plain" would get the events of "shop" without.*personalData: include/,
      ),
    ]);
  },
);

test.each([
  ['to: board', 'the sink "board" shows only bookings'],
  ['to: timetable', 'the sink "timetable" keeps a timetable'],
  ['from: shop, events: orders/create, to: whole', 'write "orders.create"'],
  ['events: booking.craeted, to: plain', 'did you mean "booking.created"'],
  ['from: shop, when: ride.line == "R7", to: whole', 'ride'],
])('the route %s is refused', async (route, words) => {
  expect((await errorsOf(withRoutes(route))).join()).toContain(words);
});

test("routes that were written for bookings, feeds and alarms stay valid, and take none of the source's events", async () => {
  const { routes } = await load(
    withRoutes(
      'events: booking.*, to: [plain, board]',
      'events: feed.updated, to: timetable',
      'events: gateway.*, to: plain',
      'from: town, to: plain',
    ),
  );
  const types = ['booking.created', 'feed.updated', 'gateway.sink_down', 'orders.create'];
  expect(
    routes.filter((route) => types.some((type) => route.takes({ source: 'shop', type, origin: 'webhook' }))),
  ).toEqual([]);
  expect(routes[2].takes({ source: 'shop', type: 'gateway.quarantined', origin: 'gateway' })).toBe(true);
});

test('any type and any field may be named, and `otherwise` is the alternative to any number of routes', async () => {
  const yaml = withRoutes(
    'from: shop, events: orders.cancelled, when: data.customer.orders_count > 3, to: whole',
    `from: shop, when: 'event.type == "booking.crated" && event.subject != ""', to: whole`,
    'from: shop, when: data.test, to: whole',
    'from: shop, otherwise: true, to: whole',
  );
  expect((await warningsOf(yaml)).filter((warning) => /^(3|1\d):/.test(warning))).toEqual([]);
  const [canceled] = (await load(yaml)).routes;
  expect(canceled.takes({ source: 'shop', type: 'orders.cancelled', origin: 'webhook' })).toBe(true);
});

test('an operator cannot take from a source without bookings', async () => {
  const yaml = `${withRoutes('to: whole')}operators:\n  - { name: taxi, from: shop, to: plain }\n`;
  expect(await errorsOf(yaml)).toEqual([
    '12: operators[0].from: "shop" is of type webhook and has no bookings; use a route',
  ]);
});

test.each([
  ['', 'needs exactly one of'],
  ['preset: stripe, token: {}', 'needs exactly one of'],
  ['preset: strype', 'stripe'],
  ['signature: { header: X, algorithm: md5 }', 'sha256'],
  ['signature: { header: X, signed: "{timestamp}" }', 'must end with {body}'],
  ['signature: { header: X, signed: "{body}", timestamp: { header: T } }', 'a time that is not signed proves nothing'],
  ['signature: { header: X, timestamp: {} }', 'needs either "header" or "prefix"'],
  ['token: {}, fields: { id: order.id }', 'expected a place such as body.order.id'],
  ['token: {}, fields: { subject: header.authorization }', 'that header holds the secret'],
])('a source with { %s } is refused', async (keys, words) => {
  const yaml = withRoutes('to: whole').replace('preset: shopify, secret: s', `secret: s, ${keys}`);
  expect((await errorsOf(yaml)).join()).toContain(words);
});
