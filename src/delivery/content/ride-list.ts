import type { WeicheEvent } from '../../events/event.ts';
import type { ListedTrip, RidesListedData } from '../../events/gateway-data.ts';
import { eventTypeName, fieldName } from '../../events/wording/event-names.ts';
import type { Language } from '../../events/wording/language.ts';
import {
  countInDoubt,
  doubtNotice,
  listedRow,
  listedStatus,
  rideListCsvLines,
} from '../../events/wording/ride-list.ts';
import { dayText } from '../../events/wording/times.ts';
import { counted, joined, numberText, oneLine } from '../../events/wording/values.ts';
import { Pacer } from '../../platform/pacer.ts';
import type { Circumstances } from './circumstances.ts';
import type { Content, RideTable } from './content.ts';

/** Beyond this a mail grows too large for many servers. The attachment always holds all. */
const MAX_ROWS = 2000;

const WORDS = {
  de: {
    columns: ['Zeit', 'Strecke', 'Plätze', 'Rollst.'],
    none: 'keine Buchungen',
    empty: 'Es liegen keine Buchungen vor.',
    unchecked: 'ohne Abgleich',
    failed:
      'Der Abgleich mit RufBusle ist fehlgeschlagen. Die Liste kann unvollständig oder veraltet sein; bitte prüfen Sie die Buchungen in RufBusle.',
    concerns: 'Betroffen',
    inDoubt: (count: string) => `${count} fraglich`,
    partly: (sources: string) => `Ohne Abgleich mit RufBusle, allein aus den Webhooks: ${sources}.`,
    fresh: 'Unmittelbar vor dem Erstellen mit RufBusle abgeglichen.',
    off: 'Aus den eingegangenen Webhooks erstellt, ohne Abgleich mit RufBusle.',
    firstRun: 'Diese Buchungen hat der erste Abgleich gefunden. Die Liste ersetzt die einzelnen Mails dazu.',
    recovered:
      'Weiche hat seine Daten verloren und neu von RufBusle geholt. Aus dieser Quelle und für diese Tage sind nur die Fahrten auf dieser Liste Ihre, gleich was frühere Mails sagen. Spätere Mails gelten wie gewohnt.',
    cut: (rows: string) => `Hier stehen nur die ersten ${rows} Buchungen. Der Anhang enthält alle.`,
  },
  en: {
    columns: ['Time', 'Stops', 'Seats', 'Wheelch.'],
    none: 'no bookings',
    empty: 'There are no bookings.',
    unchecked: 'not reconciled',
    failed:
      'Reconciliation with RufBusle failed. This list may be incomplete or out of date; please check the bookings in RufBusle.',
    concerns: 'Concerns',
    inDoubt: (count: string) => `${count} in doubt`,
    partly: (sources: string) => `From webhooks alone, without reconciliation with RufBusle: ${sources}.`,
    fresh: 'Reconciled with RufBusle just before it was made.',
    off: 'Made from the webhooks received, without reconciliation with RufBusle.',
    firstRun: 'The first reconciliation found these bookings. This list is sent instead of a mail about each.',
    recovered:
      'Weiche has lost its data and fetched it from RufBusle again. From this source and for these days, only the rides on this list are yours, whatever earlier mails say. Later mails apply as usual.',
    cut: (rows: string) => `Only the first ${rows} bookings are shown here. The attachment holds all.`,
  },
} as const;

function sums({ seats, wheelchairUsers }: { seats: number; wheelchairUsers: number }, language: Language): string {
  return joined(
    ', ',
    counted(seats, 'seats', language),
    wheelchairUsers > 0 && counted(wheelchairUsers, 'wheelchairs', language),
  );
}

/** `operator` is the list's own, which its rows need not repeat. */
function tripRows(trip: ListedTrip, operator: string | undefined, language: Language): RideTable['trips'][number] {
  const named = (field: string, value: unknown) => oneLine(value) && `${fieldName(field, language)} ${oneLine(value)}`;
  const shortDay = (date: unknown) => dayText(date, language, { year: false });
  return {
    heading: joined(
      ' · ',
      oneLine(trip.source),
      shortDay(trip.date),
      named('line', trip.line),
      named('tripId', trip.tripId),
    ),
    sums: sums(trip, language),
    rows: trip.bookings.map((booking) => {
      const { day, clock = '–', from = '?', to = '?' } = listedRow(trip, booking);
      const date = day?.toISODate();
      return {
        clock: joined(' ', date !== trip.date && shortDay(date), clock),
        stops: `${from} → ${to}`,
        detail: joined(
          ' · ',
          oneLine(booking.id),
          oneLine(booking.transportMode),
          booking.operator !== operator && oneLine(booking.operator),
        ),
        mark: listedStatus(booking, language),
        seats: booking.seats,
        wheelchairs: booking.wheelchairUsers,
      };
    }),
  };
}

function firstRows(trips: ListedTrip[]): ListedTrip[] {
  let room = MAX_ROWS;
  return trips.flatMap((trip) => {
    const bookings = trip.bookings.slice(0, room);
    room -= bookings.length;
    return bookings.length > 0 ? { ...trip, bookings } : [];
  });
}

async function csvOf(list: RidesListedData, language: Language): Promise<Buffer> {
  const lines: Buffer[] = [];
  const pacer = new Pacer();
  for (const line of rideListCsvLines(list, language)) {
    lines.push(Buffer.from(line));
    await pacer.restIfDue();
  }
  return Buffer.concat(lines);
}

/** Says how far the list was checked. An operator's list names the sources that were not. */
function reliability({ occasion, recovered, reconciliation, sources = {} }: RidesListedData, language: Language) {
  const words = WORDS[language];
  const named = (outcome: string) =>
    Object.keys(sources)
      .filter((source) => sources[source] === outcome)
      .join(', ');
  const isFailed = reconciliation === 'failed';
  const isPartly = reconciliation === 'off' && named('fresh') !== '';
  const checked = isPartly ? words.partly(named('off')) : !isFailed && words[reconciliation];
  return {
    warning: isFailed
      ? joined(' ', words.failed, named('failed') && `${words.concerns}: ${named('failed')}.`)
      : recovered
        ? words.recovered
        : '',
    explanation: joined(' ', occasion === 'first-run' ? words.firstRun : checked),
  };
}

export function rideListContent(event: WeicheEvent, language: Language, { namesSource }: Circumstances): Content {
  const list = event.data as RidesListedData;
  const { totals, reconciliation } = list;
  const words = WORDS[language];
  const name = eventTypeName(event.type, language);
  const dates = [...new Set([list.from, list.until])];
  const period = (year: boolean) => joined(' – ', ...dates.map((date) => dayText(date, language, { year })));
  const isEmpty = totals.bookings === 0;
  const summary = `${counted(totals.bookings, 'bookings', language)}, ${sums(totals, language)}`;
  const failed = reconciliation === 'failed';
  const { warning, explanation } = reliability(list, language);
  const operator = oneLine(event.operator);
  const inDoubt = countInDoubt(list.trips);
  const doubts = inDoubt > 0 && words.inDoubt(numberText(inDoubt, language));
  const title = joined(
    ' ',
    name,
    operator,
    namesSource && event.source,
    period(false),
    failed && `(${words.unchecked})`,
  );
  return {
    subject: `${title}: ${joined(', ', isEmpty ? words.none : summary, doubts)}`,
    tone: failed || doubts ? 'caution' : 'news',
    banner: `${name} · ${operator ?? event.source}`,
    headlines: [period(true), isEmpty ? words.empty : summary],
    notices: [warning, doubts ? doubtNotice(inDoubt, language) : ''],
    explanation,
    table: isEmpty
      ? undefined
      : {
          columns: [...words.columns],
          bookings: totals.bookings,
          cutNotice: totals.bookings > MAX_ROWS ? words.cut(numberText(MAX_ROWS, language)) : undefined,
          trips: firstRows(list.trips).map((trip) => tripRows(trip, event.operator, language)),
        },
    attachment: {
      filename: `${[name, operator ?? event.source, ...dates].join('_').replace(/[^\w-]+/g, '-')}.csv`,
      contentType: 'text/csv; charset=utf-8',
      content: () => csvOf(list, language),
    },
  };
}
