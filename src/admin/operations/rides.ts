import { DateTime } from 'luxon';
import * as z from 'zod';
import { isHeldBy, type Row, type RowDependencies, rowsOn } from '../../bookings/ride-lists/rows.ts';
import { Trips } from '../../bookings/ride-lists/trips.ts';
import { localDate } from '../../events/calendar.ts';
import { type ConfirmationStatus, confirmationStatus } from '../../events/confirmation.ts';
import { bookingStateSchema, rideSchema } from '../../events/event.ts';
import type { ListedTrip } from '../../events/gateway-data.ts';
import { comingUntil, hasTime } from '../../events/ride.ts';
import { filterTrips, totalsOf } from '../../events/ride-list.ts';
import { rideSearch } from '../../events/wording/ride-search.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { UserError } from '../../platform/errors.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { HOUR_MS } from '../../platform/time-units.ts';
import { operation } from '../operation.ts';

const DAYS_FROM_TODAY = new Map(
  Object.entries({ yesterday: -1, today: 0, tomorrow: 1, gestern: -1, heute: 0, morgen: 1 }),
);

function readDate(written: string): string {
  const text = written.trim().toLowerCase();
  const days = DAYS_FROM_TODAY.get(text);
  if (days !== undefined) return localDate(Date.now(), days);
  const date = DateTime.fromFormat(text, text.includes('.') ? 'd.M.yyyy' : 'yyyy-M-d').toISODate();
  if (date) return date;
  throw new UserError(`${JSON.stringify(written)} is no date. Write today, tomorrow, 2027-08-12 or 12.08.2027.`, 2);
}

/** A passenger may still call about a ride for this long after its pickup. */
const STILL_CURRENT_MS = 2 * HOUR_MS;

/** A service day's rows. For today, also yesterday's that pick up after midnight, while they are current. */
async function* rowsOfDay(dependencies: RowDependencies, source: string, date: string): AsyncGenerator<Row> {
  const now = Date.now();
  if (date === localDate(now)) {
    for await (const row of rowsOn(dependencies, source, localDate(now, -1))) {
      const end = comingUntil(row);
      if (hasTime(row.ride) && localDate(end) >= date && now < end + STILL_CURRENT_MS) yield row;
    }
  }
  yield* rowsOn(dependencies, source, date);
}

const sums = { seats: z.number(), wheelchairUsers: z.number() };
const optionalText = z.string().optional();

const booking = z.object({
  id: z.string(),
  ...sums,
  boardingStopId: optionalText,
  alightingStopId: optionalText,
  transportMode: optionalText,
  ride: rideSchema.optional(),
  operator: optionalText.describe('Who holds it.'),
  state: bookingStateSchema.exclude(['open']).optional().describe('Left out while it is open.'),
  inDoubt: z.literal(true).optional().describe('It has left the API, or its trip has left the timetable.'),
  confirmations: z.array(confirmationStatus).optional().describe('Those of operators with `confirmWithin`.'),
});

const trips = z.array(
  z.object({ date: z.string(), tripId: optionalText, line: optionalText, ...sums, bookings: z.array(booking) }),
);

export type DayTrip = z.output<typeof trips>[number];

const dayList = z.object({
  source: z.string(),
  reconciliation: z.enum(['fresh', 'failed', 'off']).describe('`fresh`: the latest run succeeded.'),
  reconciledAt: z.int().optional().describe('The last success.'),
  totals: z.object({ bookings: z.int(), ...sums }),
  trips,
  canceled: trips.describe('The canceled bookings. They count in no total.'),
});

export const listRides = operation({
  method: 'GET',
  path: '/rides',
  summary: "List a service day's rides by trip and time",
  input: z.object({
    date: z.string().default('today').describe('`today`, `tomorrow`, YYYY-MM-DD or DD.MM.YYYY.'),
    source: z.string().optional().describe('Left out: every RufBusle source.'),
    operator: z.string().optional().describe('Only the rides that this operator holds.'),
    search: z.string().max(300).optional().describe('Words that must all match: a stop, line, time or booking.'),
  }),
  output: z.object({
    date: z.string(),
    operators: z.array(z.string()).describe("Those of today's rules, and any other that holds one of the day's rides."),
    lists: z.array(dayList),
  }),
  async run({ store, settings, rules, reconciler }, input) {
    const date = readDate(input.date);
    const { sources } = settings;
    const names = Object.keys(sources).filter((name) => hasRides(sources[name]));
    if (names.length === 0) throw new UserError('Only a RufBusle source has rides, and none is configured.', 2);
    if (input.source !== undefined && !names.includes(input.source)) {
      throw unknownName('RufBusle source', input.source, names);
    }
    const operators = new Set(names.flatMap((source) => rules.of(source).operators.map(({ name }) => name)));
    const matches = rideSearch(input.search ?? '');
    const listFor = async (source: string): Promise<z.infer<typeof dayList>> => {
      const status = await reconciler.status(source);
      const reconciliation = status ? (status.lastRun && !status.lastRun.error ? 'fresh' : 'failed') : 'off';
      const [standing, canceled] = [new Trips(date), new Trips(date)];
      const confirmations = new Map<string, ConfirmationStatus[]>();
      for await (const row of rowsOfDay({ store, rules }, source, date)) {
        if (row.operator !== undefined) operators.add(row.operator);
        const isWanted = input.operator === undefined || isHeldBy(row, input.operator);
        if (isWanted) (row.state === 'canceled' ? canceled : standing).add(row);
        if (row.confirmations) confirmations.set(row.subject, row.confirmations);
      }
      const withConfirmations = (trip: ListedTrip): DayTrip => ({
        ...trip,
        bookings: trip.bookings.map((each) => ({ ...each, confirmations: confirmations.get(each.id) })),
      });
      const matching = (all: Trips) => filterTrips(all.list().trips, matches).map(withConfirmations);
      const found = matching(standing);
      return {
        ...{ source, reconciliation, reconciledAt: status?.lastSuccessAt },
        ...{ totals: totalsOf(found), trips: found, canceled: matching(canceled) },
      };
    };
    const lists = await Promise.all((input.source === undefined ? names : [input.source]).map(listFor));
    if (input.operator !== undefined && !operators.has(input.operator)) {
      throw unknownName('operator', input.operator, [...operators]);
    }
    return { date, operators: [...operators], lists };
  },
});
