import { type Command, Option } from 'commander';
import { showReport } from '../../admin/operations/report.ts';
import { wallClockText } from '../../events/calendar.ts';
import { OUTCOMES } from '../../events/outcomes.ts';
import type { MonthlyReport, ReportedRide, ReportTotals } from '../../events/report.ts';
import { AT_THE_LATEST, outcomeName, reportCaveats, reportCsv } from '../../events/wording/report.ts';
import { dayText } from '../../events/wording/times.ts';
import { joined } from '../../events/wording/values.ts';
import { memoize } from '../../platform/memoize.ts';
import { printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { runOperation } from '../run-operation.ts';
import { print } from '../terminal.ts';

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--operator <name>', 'only the rides that this operator held last')
    .addOption(new Option('--csv', 'print the rides as CSV for German Excel').conflicts('json'))
    .addHelpText('after', examples('report 2027-01', 'report 2027-01 --operator taxi-mueller --csv > 2027-01.csv'))
    .action(report);
}

const BAR_WIDTH = 30;
const NONE = '(none)';
const RIDE_HEAD = ['Day', 'Pickup', 'Booking', 'Operator', 'Town', 'Line', 'From', 'To', 'Seats', 'Wheelchairs', 'End'];
const OUTCOME_HEAD = OUTCOMES.map((outcome) => outcomeName(outcome, 'en'));
const TOTALS_HEAD = ['Bookings', ...OUTCOME_HEAD, 'Seats', 'Wheelchairs'];

function rideRow(ride: ReportedRide, timeText: (instant: string) => string) {
  const { date, pickupAt, id, operator, source, line, from, to, seats, wheelchairUsers, canceledAt } = ride;
  const pickup = pickupAt && timeText(pickupAt);
  const clock = pickup && joined(' ', pickup.slice(-'HH:MM'.length), pickup.slice(0, date.length) > date && '(+1)');
  const when = canceledAt && timeText(canceledAt);
  const end = joined(' ', outcomeName(ride.outcome, 'en'), when, ride.isCanceledAtLatest && AT_THE_LATEST.en);
  return [date, clock, id, operator, source, line, from, to, seats, wheelchairUsers, end];
}

const outcomeCells = (totals: ReportTotals) => OUTCOMES.map((outcome) => totals[outcome]);
const totalsCells = (totals: ReportTotals) => [
  totals.bookings,
  ...outcomeCells(totals),
  totals.seats,
  totals.wheelchairUsers,
];

/** The totals come last, where they stay in view after a long list. */
function show({ month, operator, totals, byOperator, byLine, byDay, rides }: MonthlyReport): void {
  if (rides.length === 0) {
    print(`No rides in ${month}${operator ? ` for ${operator}` : ''}.`);
    return;
  }
  const timeText = memoize((instant: string) => wallClockText(Date.parse(instant)));
  printTable(
    RIDE_HEAD,
    rides.map((ride) => rideRow(ride, timeText)),
  );
  print();
  const most = Math.max(...byDay.map(({ bookings }) => bookings));
  const bar = (count: number) => '█'.repeat(Math.ceil((count / most) * BAR_WIDTH));
  printTable(
    ['Day', ...OUTCOME_HEAD, 'Bookings', ''],
    byDay.map((day) => [
      dayText(day.date, 'en', { year: false }),
      ...outcomeCells(day),
      day.bookings,
      bar(day.bookings),
    ]),
  );
  print();
  printTable(
    ['Town', 'Line', ...TOTALS_HEAD],
    byLine.map((each) => [each.source, each.line ?? NONE, ...totalsCells(each)]),
  );
  print();
  const operatorRows = byOperator.map((each) => [each.operator ?? NONE, ...totalsCells(each)]);
  printTable(['Operator', ...TOTALS_HEAD], [...operatorRows, [`All in ${month}`, ...totalsCells(totals)]]);
  print('\nThe totals of seats and wheelchairs are those of the completed rides.');
}

/** Bypasses `print`, which would remove CSV's carriage returns. The cells hold no control characters. */
function showCsv({ rides }: MonthlyReport): void {
  process.stdout.write(reportCsv(rides, 'de'));
}

async function report(month: string, options: ConfigOption & JsonOption & { operator?: string; csv?: boolean }) {
  const input = { month, operator: options.operator };
  const result = await runOperation(showReport, input, options, options.csv ? showCsv : show);
  for (const caveat of reportCaveats(result, 'en')) console.error(caveat);
}
