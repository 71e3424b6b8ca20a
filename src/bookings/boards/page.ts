import { localDate } from '../../events/calendar.ts';
import { comingUntil } from '../../events/ride.ts';
import { isAppointment, stopText } from '../../events/wording/booking.ts';
import { fieldName } from '../../events/wording/event-names.ts';
import type { Language } from '../../events/wording/language.ts';
import { doubtNotice } from '../../events/wording/ride-list.ts';
import { dayText } from '../../events/wording/times.ts';
import { countAt, counted, joined, oneLine } from '../../events/wording/values.ts';
import { html, Markup } from '../../platform/html.ts';
import type { Page } from '../pages/frame.ts';
import { anchorOf, answerBadge, answerForm, confirmAllForm } from './answers.ts';
import type { Entry } from './entries.ts';
import {
  type BoardView,
  cameAtShortNotice,
  changedValues,
  changeOf,
  clockOf,
  customerOf,
  serviceOf,
  statusOf,
  textAt,
  WORDS,
} from './words.ts';

export const REFRESH_SECONDS = 30;
/** The time of an answer, in words. It is a header, so that an unchanged list need not be sent again. */
export const TIME_HEADER = 'Weiche-As-Of';

// Only the list is replaced, and only if it has changed, so the reader keeps their place.
const SCRIPT = `
const outdated = document.getElementById('outdated');
let latest = 0;
async function refresh() {
  if (document.hidden) return;
  const turn = ++latest;
  try {
    const list = document.querySelector('main');
    const stop = new AbortController();
    setTimeout(() => stop.abort(), 20000);
    const answer = await fetch(location.href, { headers: { 'If-None-Match': list.dataset.etag }, signal: stop.signal });
    const text = await answer.text();
    if (turn !== latest) return;
    const time = answer.headers.get('${TIME_HEADER}');
    if (time && (answer.status === 404 || answer.status === 429)) return location.reload();
    if (!time || !(answer.ok || answer.status === 304)) throw new Error();
    if (answer.ok) list.replaceWith(new DOMParser().parseFromString(text, 'text/html').querySelector('main'));
    document.getElementById('time').textContent = time;
    outdated.hidden = true;
  } catch {
    if (turn === latest) outdated.hidden = false;
  }
}
setInterval(refresh, ${REFRESH_SECONDS * 1000});
document.addEventListener('visibilitychange', refresh);
addEventListener('online', refresh);`;

/** The bookings that share a vehicle, in the order of boarding. An appointment, or a ride without a trip, is alone. */
type Trip = [Entry, ...Entry[]];

function tripsOf(entries: Entry[]): Trip[] {
  const trips = new Map<string, Trip>();
  for (const entry of entries) {
    const tripId = textAt(entry, 'tripId');
    const key = JSON.stringify([entry.source, ...(tripId ? [textAt(entry, 'rideDate'), tripId] : [entry.id])]);
    if (!trips.get(key)?.push(entry)) trips.set(key, [entry]);
  }
  return [...trips.values()];
}

const badge = (kind: string, text: string | false | undefined) =>
  text && html` <span class="badge ${kind}">${text}</span>`;

function bookingItem(entry: Entry, tripDay: string, view: BoardView): Markup {
  const { language, namesSource, namesOperator } = view;
  const { event } = entry;
  const words = WORDS[language];
  const isOff = event.state === 'canceled';
  const struck = (text: Markup | string) => (isOff ? html`<s>${text}</s>` : text);
  const wheelchairs = countAt(event.data, 'wheelchairUsers');
  const isUrgent = cameAtShortNotice(entry);
  // A trip that runs past midnight stands under the day of its first pickup.
  const otherDay = entry.day !== tripDay && dayText(entry.day, language, { year: false });
  const clock = joined(' ', otherDay, clockOf(entry)?.replace('–', '–\u200b') ?? words.noTime);
  const stops = `${stopText(event, 'boardingStop') ?? '?'} → ${stopText(event, 'alightingStop') ?? '?'}`;
  const [what, who] = isAppointment(event)
    ? [
        serviceOf(entry) ?? '',
        html`${customerOf(entry).map((part) => part && html`<span class="customer">${part}</span> `)}`,
      ]
    : [stops, event.data !== undefined && counted(countAt(event.data, 'seats'), 'seats', language)];
  const badges = [
    badge(isOff ? 'danger' : event.state === 'open' ? 'caution' : '', statusOf(entry, language)),
    badge('wheelchair', !isOff && wheelchairs > 0 && counted(wheelchairs, 'wheelchairs', language)),
    badge('caution', isUrgent && words.shortNotice),
    badge('caution', changeOf(entry, language)),
    answerBadge(entry, language),
  ];
  const details = joined(
    ' · ',
    textAt(entry, 'booking', 'reference') ?? oneLine(entry.id),
    namesSource && isAppointment(event) && entry.source,
    namesOperator && oneLine(event.operator),
  );
  const changes = changedValues(entry, language);
  const anchor = entry.confirmation && html` id="${anchorOf(entry.source, entry.id)}"`;
  return html`<li class="booking${isUrgent && ' urgent'}"${anchor}><p class="clock">${struck(clock)}</p>
<div><p>${struck(html`<b>${what}</b>`)}</p><p>${who && struck(who)}${badges}</p>${changes && html`<p>${changes}</p>`}<p class="muted">${details}</p></div>${answerForm(entry, view)}</li>`;
}

function tripHeading(trip: Trip, { language, namesSource }: BoardView): Markup {
  const line = oneLine(trip.find(({ event }) => event.ride?.line)?.event.ride?.line);
  const tripId = textAt(trip[0], 'tripId');
  const name = line ? `${fieldName('line', language)} ${line}` : joined(' ', fieldName('tripId', language), tripId);
  const standing = trip.filter(({ event }) => event.state !== 'canceled');
  const sum = (field: 'seats' | 'wheelchairUsers') =>
    standing.reduce((total, { event }) => total + countAt(event.data, field), 0);
  const [seats, wheelchairs] = [sum('seats'), sum('wheelchairUsers')];
  const load = joined(
    ', ',
    seats > 0 && counted(seats, 'seats', language),
    wheelchairs > 0 && counted(wheelchairs, 'wheelchairs', language),
  );
  return html`<div class="trip"><h3>${joined(' · ', name, namesSource && trip[0].source)}</h3>
<p>${standing.length > 0 ? load : WORDS[language].emptyTrip}</p></div>`;
}

/** Today and the coming days, in pieces. It has no clock in it, so it stays the same until a booking changes. */
export function* listPieces(view: BoardView): Generator<string> {
  const { language } = view;
  const words = WORDS[language];
  const now = Date.now();
  const [today, tomorrow] = [localDate(now), localDate(now, 1)];
  const isCurrent = ({ day, event }: Entry) => day >= today || comingUntil(event) > now;
  const days = new Map<string, Trip[]>([[today, []]]);
  for (const trip of tripsOf(view.entries).filter((each) => each.some(isCurrent))) {
    if (!days.get(trip[0].day)?.push(trip)) days.set(trip[0].day, [trip]);
  }
  const shown = [...days.values()].flat(2);
  const recoveredOn = dayText(view.recoveredOn, language);
  if (recoveredOn) yield html`<p class="notice">${words.recovered(recoveredOn)}</p>`.source;
  const doubts = shown.filter(({ inDoubt }) => inDoubt).length;
  if (doubts > 0) yield html`<p class="notice">${doubtNotice(doubts, language)}</p>`.source;
  yield confirmAllForm(shown, view)?.source ?? '';
  for (const day of [...days.keys()].sort()) {
    const trips = days.get(day) ?? [];
    const name = (day === today && words.today) || (day === tomorrow && words.tomorrow);
    yield html`<h2>${joined(', ', name, dayText(day, language))}</h2>${trips.length === 0 && html`<p>${words.nothing}</p>`}`
      .source;
    for (const trip of trips) {
      yield html`<div class="card">${!isAppointment(trip[0].event) && tripHeading(trip, view)}<ul>`.source;
      for (const entry of trip) yield bookingItem(entry, day, view).source;
      yield '</ul></div>';
    }
  }
}

/** `list` is made of `listPieces`. */
export function boardPage(
  { title, language }: { title: string; language: Language },
  { list, etag, time, csvUrl }: { list: string; etag: string; time: string; csvUrl: string },
): Page {
  const words = WORDS[language];
  const body = html`<header><h1>${title}</h1><p class="muted">${words.asOf} <span id="time">${time}</span></p></header>
<p id="outdated" class="notice pinned" role="alert" hidden>${words.outdated}</p>
<main data-etag="${etag}">${new Markup(list)}</main>
<footer class="screen-only"><a href="${csvUrl}">${words.download}</a></footer>`;
  return { language, title, body, script: SCRIPT, reloadSeconds: 2 * REFRESH_SECONDS };
}
