import { type Command, Option } from 'commander';
import type * as z from 'zod';
import { type DayTrip, listRides } from '../../admin/operations/rides.ts';
import { totalsOf } from '../../events/ride-list.ts';
import { confirmationText } from '../../events/wording/confirmation.ts';
import { countInDoubt, doubtNotice, listedRow, listedStatus, rideListCsv } from '../../events/wording/ride-list.ts';
import { dayText } from '../../events/wording/times.ts';
import { joined } from '../../events/wording/values.ts';
import { printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { runOperation } from '../run-operation.ts';
import { print } from '../terminal.ts';

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--source <name>', 'one source only (default: every RufBusle source)')
    .option('--operator <name>', 'only the rides that this operator holds')
    .option('--search <words>', 'only the rides that match: a stop, line, time or booking')
    .addOption(new Option('--csv', 'print CSV for German Excel, without canceled bookings').conflicts('json'))
    .addHelpText(
      'after',
      examples(
        'rides',
        'rides tomorrow --operator taxi-mueller',
        'rides tomorrow --search "Rathaus 7:40"',
        'rides 12.08.2027 --csv > fahrten.csv',
      ),
    )
    .action(rides);
}

type Day = z.output<typeof listRides.output>;

const COLUMNS = ['Time', 'Line', 'Trip', 'From', 'To', 'Seats', 'Wheelchairs', 'Booking'];

function rowsOf(trip: DayTrip, { date, operators }: Day) {
  return trip.bookings.map((booking) => {
    const { day, clock, from, to } = listedRow(trip, booking);
    const time = clock && (day?.toISODate() ?? date) > date ? `${clock} (+1)` : clock;
    const { seats, wheelchairUsers, id, operator, confirmations = [] } = booking;
    const note = joined(', ', listedStatus(booking, 'en'), trip.date < date && "yesterday's service day");
    return [
      time,
      trip.line,
      trip.tripId,
      from,
      to,
      seats,
      wheelchairUsers,
      id,
      ...(operators.length > 0 ? [operator] : []),
      joined('; ', note, ...confirmations.map((each) => confirmationText(each, 'en'))),
    ];
  });
}

function show(day: Day, isFiltered: boolean): void {
  const sumOf = (trip: DayTrip) =>
    trip.bookings.length > 1 ? [['', '', '', '', 'together', trip.seats, trip.wheelchairUsers]] : [];
  for (const { source, totals, trips, canceled } of day.lists) {
    const sums = `bookings ${totals.bookings}, seats ${totals.seats}, wheelchairs ${totals.wheelchairUsers}`;
    const none = isFiltered ? 'no ride matches' : 'no rides';
    const besides = canceled.length > 0 && `canceled and not counted: ${totalsOf(canceled).bookings}`;
    print(`${source}, ${dayText(day.date, 'en')}: ${joined('; ', trips.length > 0 ? sums : none, besides)}`);
    const rows = [
      ...trips.flatMap((trip) => [...rowsOf(trip, day), ...sumOf(trip)]),
      ...canceled.flatMap((trip) => rowsOf(trip, day)),
    ];
    if (rows.length > 0) printTable([...COLUMNS, ...(day.operators.length > 0 ? ['Operator'] : []), 'Status'], rows);
    const inDoubt = countInDoubt(trips);
    if (inDoubt > 0) print(doubtNotice(inDoubt, 'en'));
  }
}

/**
 * Bypasses `print`, which would remove CSV's carriage returns. That is safe, since the cells hold no control
 * characters.
 */
function showCsv({ lists }: Day): void {
  const trips = lists.flatMap(({ source, trips }) =>
    trips.map((trip) => (lists.length > 1 ? { ...trip, source } : trip)),
  );
  process.stdout.write(rideListCsv({ trips }, 'de'));
}

async function rides(
  date: string | undefined,
  options: ConfigOption & JsonOption & { source?: string; operator?: string; search?: string; csv?: boolean },
) {
  const { lists } = await runOperation(
    listRides,
    { date, source: options.source, operator: options.operator, search: options.search },
    options,
    options.csv ? showCsv : (day) => show(day, Boolean(options.operator ?? options.search)),
  );
  for (const { source } of lists.filter(({ reconciliation }) => reconciliation === 'failed')) {
    console.error(`The list of ${source} may be out of date: its last reconciliation has not succeeded.`);
  }
}
