import { hash } from 'node:crypto';
import { foldLines, ICalCalendar, ICalEvent, type ICalEventData, ICalEventStatus } from 'ical-generator';
import { parseLocalTime } from '../../events/calendar.ts';
import { isAppointment, isRequest, stopText, whenAndWhat } from '../../events/wording/booking.ts';
import { fieldName } from '../../events/wording/event-names.ts';
import { countAt, counted, joined, oneLine } from '../../events/wording/values.ts';
import { DAY_MS, MINUTE_MS } from '../../platform/time-units.ts';
import type { Entry } from './entries.ts';
import { type BoardView, customerOf, statusOf, textAt, WORDS } from './words.ts';

const REFRESH_SECONDS = 15 * 60;
/** For a ride with a departure alone. Some calendars do not show an event without a length. */
const DEFAULT_LENGTH_MS = 15 * MINUTE_MS;
const SEQUENCE_EPOCH = Date.UTC(2025, 0, 1);

/**
 * An event's sequence is a time in milliseconds, and too large for iCalendar's 32 bits. Its seconds go on rising after
 * a lost store, and the booking's version tells changes within one second apart.
 */
function sequenceOf({ event, booking }: Entry): number {
  return Math.max(0, Math.floor(((event.sequence ?? 0) - SEQUENCE_EPOCH) / 1000)) + booking.version;
}

/** Times are written in UTC, which no change of the clocks can make ambiguous. Without a time, it is a whole day. */
function timesOf(entry: Entry): Pick<ICalEventData, 'start' | 'end' | 'allDay'> {
  const { start, day, event } = entry;
  if (start === undefined) return { start: new Date(day), end: new Date(Date.parse(day) + DAY_MS), allDay: true };
  const end = parseLocalTime(event.ride?.pickupUntil ?? textAt(entry, 'booking', 'endAt'))?.toMillis() ?? start;
  return { start: new Date(start), end: new Date(end > start ? end : start + DEFAULT_LENGTH_MS) };
}

function eventOf(entry: Entry, { language, namesSource }: BoardView, board: string): ICalEventData {
  const { event, source, id } = entry;
  const [seats, wheelchairs] = [countAt(event.data, 'seats'), countAt(event.data, 'wheelchairUsers')];
  const customer = customerOf(entry);
  const summary = joined(
    ', ',
    wheelchairs > 0 && counted(wheelchairs, 'wheelchairs', language),
    whenAndWhat(event, language).what || oneLine(id),
    seats > 0 && counted(seats, 'seats', language),
    customer[0],
  );
  const facts = [
    [fieldName('line', language), oneLine(event.ride?.line)],
    ...WORDS[language].customer.map((label, index) => [label, customer[index]]),
    [WORDS[language].columns.source, namesSource ? source : undefined],
    [WORDS[language].columns.reference, textAt(entry, 'booking', 'reference')],
    [fieldName('id', language), oneLine(id)],
  ];
  const ifStanding = isRequest(event) || entry.inDoubt ? ICalEventStatus.TENTATIVE : ICalEventStatus.CONFIRMED;
  return {
    // The library does not escape a UID, and the id is the sender's text.
    id: hash('sha256', JSON.stringify([board, source, id])).slice(0, 32),
    sequence: sequenceOf(entry),
    stamp: new Date(event.receivedAt),
    ...timesOf(entry),
    // Not every calendar shows the status.
    summary: joined(': ', statusOf(entry, language), summary),
    status: event.state === 'canceled' ? ICalEventStatus.CANCELLED : ifStanding,
    location: isAppointment(event) ? undefined : stopText(event, 'boardingStop'),
    description: facts.flatMap(([label, value]) => (value ? `${label}: ${value}` : [])).join('\n'),
  };
}

/**
 * The calendar in pieces, since the library takes about a second to write 2,000 events at once. `board` sets the UIDs
 * apart from those of other boards in the same calendar app.
 */
export function* calendarPieces(view: BoardView, board: string): Generator<string> {
  const end = 'END:VCALENDAR';
  // The library does not escape the name either.
  const name = oneLine(view.title.replace(/[\\;,]/g, ' '));
  const calendar = new ICalCalendar({ name, prodId: '//Weiche//Board//EN', ttl: REFRESH_SECONDS });
  yield calendar.toString().slice(0, -end.length);
  for (const entry of view.entries) yield foldLines(new ICalEvent(eventOf(entry, view, board), calendar).toString());
  yield `${end}\r\n`;
}
