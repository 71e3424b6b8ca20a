import * as z from 'zod';
import { flag, oneOrMany, trimmedText } from '../../../platform/config-values.ts';
import { rufbusleBooking } from './booking.ts';

// Everything that RufBusle's documentation leaves open and Weiche has to assume. Each is a setting under `api:`,
// and check-assumptions.ts compares them with the live openapi.json.

const path = z.string().regex(/^\/[^\s?#]*$/, 'expected a path such as /api/v1/bookings, without a query');
const statuses = (meaning: string, ...usual: string[]) =>
  oneOrMany(trimmedText).default(usual).describe(`The values of \`status\` that mean ${meaning}.`);

const auth = z
  .strictObject({
    header: z
      .string()
      .regex(/^[\w-]+$/, 'expected the name of a header')
      .default('Authorization')
      .describe('The header that carries the key.'),
    scheme: z
      .string()
      .trim()
      .regex(/^[\w-]*$/, 'expected one word, such as Bearer')
      .optional()
      .describe('The word before the key. By default `Bearer` in `Authorization`, and none in any other header.'),
  })
  .transform(({ header, scheme }) => ({ header, scheme: scheme ?? (/^authorization$/i.test(header) ? 'Bearer' : '') }));

const bookings = z.strictObject({
  path: path.default('/api/v1/bookings').describe('The list of bookings.'),
  fromParameter: trimmedText.default('from').describe('The query parameter for the first `rideDate`, as YYYY-MM-DD.'),
  toParameter: trimmedText.default('to').describe('The query parameter for the last `rideDate`, as YYYY-MM-DD.'),
  toInclusive: flag.default(true).describe('Whether the list includes that last day.'),
  query: z
    .record(trimmedText, z.union([z.string(), z.number(), z.boolean()]).transform(String))
    .default({})
    .describe('Further query parameters, such as one that makes the list include canceled bookings.'),
  fields: z
    .partialRecord(z.enum([...rufbusleBooking.keyof().options, 'createdAt']), trimmedText)
    .default({})
    .describe("Where an item differs from a webhook's `data`: the API's name for a field, such as `tripId: trip.id`."),
  extraFields: oneOrMany(trimmedText)
    .default([])
    .describe("Fields to carry besides the webhook's. They are stored and reach every sink, so name no personal ones."),
  statuses: z
    .strictObject({
      open: statuses('the ride is still to come', 'SCHEDULED'),
      completed: statuses('the ride took place', 'COMPLETED'),
      noshow: statuses('the passenger did not appear', 'NO_SHOW'),
      canceled: statuses('canceled, even without `canceled: true`'),
    })
    .refine((lists) => {
      const all = Object.values(lists).flatMap((list) => [...new Set(list)]);
      return new Set(all).size === all.length;
    }, 'a status can have only one meaning')
    .prefault({})
    .describe('What each status means. `canceled: true` means canceled, whatever the status.'),
});

const stops = z.strictObject({
  path: path.default('/api/v1/stops').describe('The list of stops.'),
  idField: trimmedText.default('id').describe("The field with a stop's id."),
  nameField: trimmedText.default('name').describe("The field with a stop's name."),
});

const feed = z.strictObject({
  path: path.default('/api/v1/gtfs.zip').describe('The timetable as a GTFS zip.'),
});

export const assumptions = z.strictObject({
  auth: auth.prefault({}).describe('Assumption: how the key is sent.'),
  bookings: bookings.prefault({}).describe('Assumption: how bookings are listed.'),
  stops: stops.prefault({}).describe('Assumption: what a stop looks like.'),
  feed: feed.prefault({}).describe('Assumption: where the feed is.'),
});

export type Assumptions = z.output<typeof assumptions>;
