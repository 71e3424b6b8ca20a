import fc from 'fast-check';
import { DateTime, FixedOffsetZone } from 'luxon';
import { expect, test } from 'vitest';
import { eventId } from '../../src/events/event-id.ts';
import { toRfc3339 } from '../../src/events/instant.ts';
import { startOf } from '../../src/events/ride.ts';
import { bookbase } from '../../src/intake/sources/bookbase/webhook.ts';
import { rufbusle } from '../../src/intake/sources/rufbusle/webhook.ts';
import { bookbaseBody, rufbusleBody } from '../support/bodies.ts';

test.each([
  ['2027-01-31T14:32:05Z', '2027-01-31T14:32:05Z'],
  ['2027-01-31T14:32:05.000Z', '2027-01-31T14:32:05.000Z'],
  ['2027-01-31T14:32:05.1234567-00:00', '2027-01-31T14:32:05.1234567-00:00'],
  ['2027-01-31T14:32:05+0100', '2027-01-31T14:32:05+01:00'],
  ['2027-01-31T14:32:05+01', '2027-01-31T14:32:05+01:00'],
  ['2027-01-31T14:32:05,25−05:30', '2027-01-31T14:32:05.25-05:30'],
  ['20270131T143205Z', '2027-01-31T14:32:05Z'],
  ['2027-01-31t14:32z', '2027-01-31T14:32:00Z'],
  ['2027-01-31 14:32:05+01:00', '2027-01-31T14:32:05+01:00'],
  ['2027-01-31T14Z', '2027-01-31T14:00:00Z'],
  ['2027-01-31T14,5Z', '2027-01-31T14:30:00Z'],
  ['2027-01-31T14:32.11Z', '2027-01-31T14:32:06.600Z'],
  ['2026-W53-7T14:32:05Z', '2027-01-03T14:32:05Z'],
  ['2027031T1432+01', '2027-01-31T14:32:00+01:00'],
  ['+002027-01-31T14:32:05Z', '2027-01-31T14:32:05Z'],
  ['2027-01-31T24:00:00+01:00', '2027-02-01T00:00:00+01:00'],
  ['2016-12-31T23:59:60Z', '2016-12-31T23:59:59.999Z'],
  ['2027-01-31T14:32:05+01:00[Europe/Berlin]', '2027-01-31T14:32:05+01:00'],
])('%s is %s', (written, expected) => expect(toRfc3339(written)).toBe(expected));

test.each([
  '2027-01-31T14:32:05',
  '2027-01-31',
  '14:32:05Z',
  '2027-01T14:32Z',
  '2027-02-29T14:32:05Z',
  '2027-W53-1T14:32:05Z',
  '2027-366T14:32:05Z',
  '2027-01-31T24:00:01Z',
  '2027-01-31T14:60:00Z',
  '2027-01-31T14:32:05+24:00',
  '9999-12-31T24:00Z',
  '31.01.2027 14:32+01:00',
])('%s is no time with a zone', (written) => expect(toRfc3339(written)).toBeUndefined());

const idOf = (occurredAt: string) =>
  eventId('musterstadt', (rufbusle.read(rufbusleBody('booking.created', {}, occurredAt)) as any).identity);

test('every way of writing an instant is the same event', () => {
  const formats = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSZZZ",
    "yyyyMMdd'T'HHmmss,SSSZZZ",
    "kkkk-'W'WW-c'T'HH:mm:ss.SSSZZ",
    "yyyy-ooo'T'HH:mm:ss.SSSZZ",
  ];
  const written = fc.tuple(
    fc.integer({ min: 0, max: 4e12 }),
    fc.integer({ min: -720, max: 840 }),
    fc.constantFrom(...formats),
  );
  const property = fc.property(written, ([instant, offset, format]) => {
    const text = DateTime.fromMillis(instant, { zone: FixedOffsetZone.instance(offset) }).toFormat(format);
    expect(Date.parse(toRfc3339(text) as string)).toBe(instant);
    expect(idOf(text)).toBe(idOf(new Date(instant).toISOString()));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

// The ids are those that 9852a79 gives.
test.each([
  ['2026-08-10T14:32:05Z', 'evt_53cdac599aba5e48423b8111'],
  ['2026-08-31T14:32:05.1239+02:00', 'evt_9e72c1de9c69ab8e3aaa4ae4'],
])('an event of %s keeps its id', (occurredAt, id) => expect(idOf(occurredAt)).toBe(id));

test("BookBase's times are read the same way, and its data stays as it was sent", () => {
  const body = bookbaseBody('booking.created', { startAt: '20270131T2330-0100' }, '2027-01-02T10:00:00+0100');
  expect(bookbase.read(body)).toMatchObject({ occurredAt: '2027-01-02T10:00:00+01:00', payload: { data: body.data } });
  expect(bookbase.bookings?.serviceDate(body.data)).toBe('2027-02-01');
  expect(startOf({ data: body.data } as any)).toBe(Date.parse('2027-02-01T00:30:00Z'));
});

test.each([
  ['2027-07-01T09:00:00', Date.parse('2027-07-01T07:00:00Z')],
  ['Termin 1', undefined],
  ['01.07.2027 09:00', undefined],
])('an appointment at %j starts when the mail says so, or at no known time', (startAt, start) => {
  expect(startOf({ data: { booking: { startAt } } })).toBe(start);
});
