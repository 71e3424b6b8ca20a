import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openapiDescription } from '../../../src/cli/simulator/openapi.ts';
import { coded } from '../../../src/events/wording/reasons.ts';
import { readBooking, readStop } from '../../../src/intake/sources/rufbusle/api-items.ts';
import { apiSettings } from '../../../src/intake/sources/rufbusle/api-settings.ts';
import { checkAssumptions } from '../../../src/intake/sources/rufbusle/check-assumptions.ts';
import { client, simulate } from './support.ts';

const settings = (given = {}) => apiSettings.parse({ url: 'https://rufbusle.example', key: 'k', ...given });
const booking = { id: 'bkg_1', rideDate: '2026-08-12', status: 'SCHEDULED', canceled: false };
const read = (fields: object, bookings = {}): any =>
  readBooking({ ...booking, ...fields }, settings({ bookings }).bookings);

test.each(['', '/', '/api/v1', '/api/v1/'])('the address may end in "%s"', (end) => {
  expect(settings({ url: `https://Rufbusle.example${end}` }).url).toBe('https://rufbusle.example');
});

test.each([
  [{ url: 'http://rufbusle.example' }, 'https'],
  [{ url: 'http://127.0.0.1.example' }, 'https'],
  [{ url: 'rufbusle.example' }, 'address'],
  [{ url: 'https://rufbusle.example?key=k' }, 'no query'],
  [{ key: 'a\nb' }, 'line break'],
  [{ rateLimit: { perSecond: 0 } }, 'above zero'],
  [{ bookings: { statuses: { canceled: 'SCHEDULED' } } }, 'one meaning'],
])('refuses %j', (given, cause) => expect(() => settings(given)).toThrow(cause));

test.each([
  [{}, 'open'],
  [{ status: 'COMPLETED' }, 'completed'],
  [{ status: 'NO_SHOW' }, 'noshow'],
  [{ status: 'COMPLETED', canceled: true }, 'canceled'],
  [{ status: 'WHATEVER', canceled: true }, 'canceled'],
  [{ status: 'CANCELED' }, undefined],
])('%j is %s', (fields, state) => expect(read(fields).item.state).toBe(state));

test('an unknown status is named unless it is free text, and a wrong type is malformed', () => {
  expect(read({ status: 'EN_ROUTE' }).item.unknownStatus).toBe('EN_ROUTE');
  expect(read({ status: 'called Erika' }).item.unknownStatus).toBe('(not shown)');
  expect(read({ canceled: 'true', source: { name: 'Erika' } })).toEqual({
    malformed: { id: 'bkg_1', cause: coded('item_fields', { fields: 'canceled, source' }) },
  });
});

test('fields can be renamed and added', () => {
  const createdAt = '2026-08-10T14:32:05.000Z';
  const fields = { trip: { id: 't', driver: 'Max' }, note: 'n', phone: '1', createdAt };
  const { item } = read(fields, { fields: { tripId: 'trip.id' }, extraFields: 'note' });
  expect([item.data, item.createdAt]).toEqual([{ ...booking, tripId: 't', note: 'n' }, createdAt]);
  const { stops } = settings({ stops: { nameField: 'title' } });
  expect(readStop({ id: 7, title: 'Rathaus', lat: 1 }, stops)).toEqual({ item: { id: '7', name: 'Rathaus' } });
});

test("the defaults agree with the simulator's openapi.json", async () => {
  const api = client((await simulate()).api.url);
  expect(checkAssumptions(await api.openapi(), api.settings)).toEqual([]);
});

test.each([
  ['"/bookings"', '"/rides"', 'bookings.path', '/api/v1/rides'],
  ['"/gtfs.zip"', '"/feed"', 'feed.path', '/api/v1/feed'],
  ['"from"', '"since"', 'bookings.fromParameter', 'since'],
  ['"tripId"', '"trip"', 'bookings.fields.tripId', 'trip'],
  ['"name":{', '"title":{', 'stops.nameField', 'title'],
  ['"name":"cursor"', '"name":"city","required":true', 'bookings.query', { city: 'mst' }],
  ['"NO_SHOW"', '"NO_SHOW","CONFIRMED"', 'bookings.statuses', { open: ['SCHEDULED', 'CONFIRMED'] }],
  [',"NO_SHOW"', '', 'bookings.statuses.noshow', []],
  ['"type":"http"', '"type":"apiKey","in":"header","name":"X-Key"', 'auth.header', 'X-Key'],
  ['"bearer"', '"token"', 'auth.scheme', 'Token'],
])('%s as %s is mended by api.%s', (before, after, setting, value) => {
  const openapi = JSON.parse(JSON.stringify(openapiDescription()).replace(before, after));
  expect(checkAssumptions(openapi, settings())).toMatchObject([{ kind: 'mismatch', setting: `api.${setting}` }]);
  const mended: any = setting.split('.').reduceRight((inner: unknown, key) => ({ [key]: inner }), value);
  expect(checkAssumptions(openapi, settings(mended))).toEqual([]);
});

test('follows allOf and circular references, and says what is not described', () => {
  const openapi: any = openapiDescription();
  const { schemas } = openapi.components;
  schemas.Base = schemas.Booking;
  schemas.Booking = { allOf: [{ $ref: '#/components/schemas/Booking' }, { $ref: '#/components/schemas/Base' }] };
  schemas.Stop = { $ref: '#/components/schemas/Stop' };
  expect(checkAssumptions(openapi, settings())).toMatchObject([{ kind: 'unverified', setting: 'api.stops' }]);
});

test('any JSON is malformed as an item and a mismatch as a description', () => {
  const assumed = settings();
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(readBooking(value, assumed.bookings)).toHaveProperty('malformed');
    const openapi = { paths: { '/api/v1/bookings': { get: { parameters: value } }, '/x': value }, components: value };
    expect(checkAssumptions(openapi, assumed).map(({ setting }) => setting)).toContain('api.bookings.toParameter');
  });
  fc.assert(property, { seed: 1 });
});
