import { stopText } from '../../events/wording/booking.ts';
import { CsvTime, csvHeader, csvLine } from '../../events/wording/csv.ts';
import { fieldName } from '../../events/wording/event-names.ts';
import { valueAt } from '../../platform/json.ts';
import type { Entry } from './entries.ts';
import { type BoardView, clockOf, customerOf, serviceOf, statusOrOpen, textAt, WORDS } from './words.ts';

type Column = [title: string, value: (entry: Entry) => unknown];

/** What a board can have. The columns follow from that and not from today's rows, so a spreadsheet can rely on them. */
export interface Contents {
  rides: boolean;
  appointments: boolean;
  customers: boolean;
}

function columnsOf({ language }: BoardView, { rides, appointments, customers }: Contents): Column[] {
  const { columns, customer } = WORDS[language];
  const field = (name: string, value?: Column[1]): Column => [
    fieldName(name, language),
    value ?? (({ event }) => valueAt(event.data, name)),
  ];
  const ofRides: Column[] = [
    field('line', ({ event }) => event.ride?.line),
    field('tripId'),
    field('boardingStop', ({ event }) => stopText(event, 'boardingStop')),
    field('alightingStop', ({ event }) => stopText(event, 'alightingStop')),
    field('seats'),
    field('wheelchairUsers'),
    field('transportMode'),
  ];
  const ofAppointments: Column[] = [
    [columns.service, serviceOf],
    [columns.reference, (entry) => textAt(entry, 'booking', 'reference')],
  ];
  const ofCustomers = customer.map((title, index): Column => [title, (entry) => customerOf(entry)[index]]);
  return [
    [columns.date, ({ day }) => new CsvTime(day.split('-').reverse().join('.'))],
    [columns.time, (entry) => new CsvTime(clockOf(entry))],
    field('status', (entry) => statusOrOpen(entry, language)),
    ...(rides ? ofRides : []),
    ...(appointments ? ofAppointments : []),
    ...(appointments && customers ? ofCustomers : []),
    field('id', ({ id }) => id),
    [columns.source, ({ source }) => source],
    field('operator', ({ event }) => event.operator),
  ];
}

export function* csvPieces(view: BoardView, contents: Contents): Generator<string> {
  const columns = columnsOf(view, contents);
  yield csvHeader(columns.map(([title]) => title));
  for (const entry of view.entries) yield csvLine(columns.map(([, value]) => value(entry)));
}
