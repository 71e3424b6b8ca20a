import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventSchema } from '../../src/events/event.ts';
import { buildEvent } from '../../src/intake/arrival.ts';
import { readBody } from '../../src/intake/sources/envelope.ts';
import { SENDERS } from '../../src/intake/sources/registry.ts';
import { decodeEvent, encodeEvent } from '../../src/store/events/stored-event.ts';
import { bookbaseBody, rufbusleBody, SECRET, signature } from '../support/bodies.ts';

const RUNS = { seed: 6, numRuns: 1500 };
const NOW = 1_786_804_325;

function verifies(header: string, body: Buffer, now = NOW) {
  const { signature: scheme } = SENDERS.rufbusle;
  const read = scheme.read({ 'x-rufbusle-signature': header }, now * 1000);
  return !('cause' in read) && ['whsec_other', SECRET].some((secret) => read.matches(scheme.key(secret), body));
}

const bytes = fc.uint8Array({ minLength: 1 }).map((array) => Buffer.from(array));

test('any bytes verify under their signature, for exactly 300 s either way', () => {
  fc.assert(
    fc.property(bytes, fc.constantFrom(-301, -300, 0, 300, 301), (body, skew) => {
      expect(verifies(signature(body, SECRET, NOW), body, NOW + skew)).toBe(Math.abs(skew) <= 300);
    }),
    RUNS,
  );
});

test('no changed body or header verifies, and none throws', () => {
  const junk = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(',', '=', 't=', 'v1=', ',t=1e9', '0', '-', ' '));
  fc.assert(
    fc.property(bytes, fc.nat(80), fc.nat(3), junk, (body, at, cut, inserted) => {
      const header = signature(body, SECRET, NOW);
      const changed = header.slice(0, at) + inserted + header.slice(at + cut);
      const fields = changed
        .toLowerCase()
        .split(',')
        .map((field) => field.trim());
      if (verifies(changed, body)) expect(fields).toEqual(expect.arrayContaining(header.split(',')));
      const other = Buffer.from(body);
      other[at % other.length] ^= 1 << cut;
      expect(verifies(header, other)).toBe(false);
    }),
    RUNS,
  );
});

/** An example body with any value put at any of its places, or at new ones. */
function mutated(example: object, paths: string[]) {
  const change = fc.tuple(
    fc.constantFrom(...paths),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: 'binary' })),
  );
  return fc.array(change, { maxLength: 3 }).map((changes) => {
    const body = structuredClone(example);
    for (const [path, value] of changes) {
      const keys = path.split('.');
      const parent = keys.slice(0, -1).reduce((at, key) => at?.[key], body);
      if (parent && typeof parent === 'object')
        Object.defineProperty(parent, keys.at(-1) as string, { value, enumerable: true, configurable: true });
    }
    return Buffer.from(JSON.stringify(body));
  });
}

const POSERS = ['__proto__', 'constructor', 'origin', 'state', 'test', 'replay', 'sequence', 'source'];

test.each([
  [
    'rufbusle',
    mutated(rufbusleBody(), ['type', 'occurredAt', 'data', 'data.id', 'data.rideDate', 'data.canceled', ...POSERS]),
  ],
  [
    'bookbase',
    mutated(bookbaseBody(), [
      'id',
      'type',
      'createdAt',
      'data',
      'data.booking',
      'data.booking.id',
      'data.booking.startAt',
      ...POSERS,
    ]),
  ],
])('any %s body is quarantined, or gives an event that keeps its schema through the store', (type, bodies) => {
  const sender = SENDERS[type];
  let events = 0;
  fc.assert(
    fc.property(fc.oneof(bytes, bodies, bodies, bodies), (body) => {
      const { reading } = readBody(sender, { bytes: body, headers: {} });
      if (reading.kind !== 'event') return;
      events += 1;
      const event = JSON.parse(
        JSON.stringify(buildEvent({ ...reading, source: 'town', origin: 'webhook' }, () => undefined)),
      );
      expect(eventSchema.parse(event)).toMatchObject({ source: 'town', origin: 'webhook' });
      expect([event.replay, event.sequence]).toEqual([undefined, undefined]);
      expect(sender.bookings.serviceDate(event.data) ?? '2026-01-01').toMatch(/^\d{4}-\d\d-\d\d$/);
      expect(decodeEvent(encodeEvent({ event }))?.event).toEqual(event);
    }),
    RUNS,
  );
  expect(events).toBeGreaterThan(100);
});

test('of a BookBase body, only documented plain values count as naming no person', () => {
  const places = [
    'note',
    'data.customer',
    'data.booking.notes',
    'data.booking.service.staff',
    'data.booking.status',
    'data.booking.service',
  ];
  fc.assert(
    fc.property(fc.constantFrom(...places), fc.constantFrom({ who: 'Markierung' }, ['Markierung']), (path, value) => {
      const body = bookbaseBody();
      const keys = path.split('.');
      keys.slice(0, -1).reduce((at, key) => at[key], body)[keys.at(-1) as string] = value;
      expect(JSON.stringify(SENDERS.bookbase.withoutPersonalData?.(body))).not.toMatch(/markierung/i);
    }),
    { ...RUNS, numRuns: 60 },
  );
});
