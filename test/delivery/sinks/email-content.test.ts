import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ALARM_KINDS, GATEWAY_EVENT_TYPES } from '../../../src/events/event-types.ts';
import { rideListCsv } from '../../../src/events/wording/ride-list.ts';
import { anEvent } from '../../support/events.ts';
import { startSmtpServer } from '../../support/smtp-server.ts';
import { deliver, mistakesIn, openTestSink } from './contract.ts';
import { anAlarm, anAppointment, anOwnEvent, aRide, aRideList, sendBeforeTheRides } from './email-events.ts';

const BASE = { type: 'email', smtp: 'smtp://127.0.0.1:25', from: 'weiche@example.org', to: 'a@example.org' };
const RIDE = 'Mi 12.08. 07:40 Rathaus → Bahnhof, 2 Plätze';
const APPOINTMENT = 'Mo 05.10. 09:00 Erstberatung, BB-7K3D9Q';
const CANCELED = { type: 'booking.canceled', state: 'canceled' };
const EMPTY = { trips: [], totals: { bookings: 0, seats: 0, wheelchairUsers: 0 } };
const counts = { stops: 1200, routes: 1, trips: 80, stopTimes: 900 };

sendBeforeTheRides();

async function formatter(settings = {}) {
  const sink = await openTestSink({ ...BASE, ...settings });
  return (event): any => sink.format({ event, key: event.id });
}
const mailOf = async (event, settings = {}) => (await formatter(settings))(event);

test.each([
  [`Neue Buchung: ${RIDE}`, aRide()],
  [`Rollstuhl: ${RIDE}`, aRide({ wheelchairUsers: 1 })],
  [`Rollstuhl: ${RIDE}`, aRide({ wheelchairUsers: '1', seats: '2' })],
  [`Storniert, Rollstuhl: ${RIDE}`, aRide({ wheelchairUsers: 1 }, CANCELED)],
  [`Storniert: ${RIDE}`, aRide({ canceled: true }, { state: 'canceled' })],
  [`Abgeschlossen: ${RIDE}`, aRide({}, { type: 'booking.completed', state: 'completed' })],
  [`Nicht erschienen: ${RIDE}`, aRide({}, { type: 'booking.noshow', state: 'noshow' })],
  [`Geändert: ${RIDE} (geändert: Plätze)`, aRide({}, { type: 'booking.changed', changed: ['seats'] })],
  [`booking.paid: ${RIDE}`, aRide({}, { type: 'booking.paid', state: undefined })],
  [`[TEST] Neue Buchung: ${RIDE}`, aRide({}, { test: true })],
  [`[Veraltet] [Erneut gesendet] Neue Buchung: ${RIDE}`, aRide({}, { overtaken: true, replay: true })],
  ['Neue Buchung: Mi 12.08. stop_rathaus → stop_bahnhof, 1 Platz', aRide({ seats: 1 }, { ride: undefined })],
  ['Neue Buchung: bkg_1', anEvent({ subject: 'bkg_1', data: { id: 'bkg_1' }, ride: undefined })],
  [`Neue Buchung: ${APPOINTMENT}`, anAppointment()],
  [`Neue Anfrage: ${APPOINTMENT}`, anAppointment({ status: 'pending' })],
  [`Bestätigt: ${APPOINTMENT}`, anAppointment({}, { type: 'booking.confirmed' })],
  [`Storniert: ${APPOINTMENT}`, anAppointment({ status: 'cancelled' }, CANCELED)],
  ['Fahrplan geändert: musterstadt', anEvent({ type: 'feed.updated', data: null })],
  ['Meldung gateway.sink_down: musterstadt', anEvent({ type: 'gateway.sink_down' })],
  ['Fahrplan veröffentlicht: plan, 1 Hinweis', anOwnEvent('feed.published', { feed: 'plan', counts, warnings: ['w'] })],
  ['Fahrplan zurückgesetzt: plan', anOwnEvent('feed.published', { feed: 'plan', counts, rollback: true })],
  ['Fahrplan läuft morgen ab: plan', anOwnEvent('feed.expiring', { feed: 'plan', daysLeft: 1 })],
  ['Störung: Ziel nicht erreichbar (crm)', anAlarm('sink_down', { sink: 'crm' })],
  [
    'Entwarnung: Ziel wieder erreichbar (crm)',
    anAlarm('sink_down', { sink: 'crm', clearedAt: '2026-08-10T15:00:00Z' }),
  ],
  ['Fahrtenliste Mi 12.08.: 3 Buchungen, 4 Plätze, 1 Rollstuhl', anOwnEvent('rides.listed', aRideList())],
  [
    'Fahrtenliste Mi 12.08. (ohne Abgleich): keine Buchungen',
    anOwnEvent('rides.listed', aRideList({ ...EMPTY, reconciliation: 'failed' })),
  ],
])('subject: %s', async (subject, event) => {
  expect((await mailOf(event)).subject).toBe(subject);
});

test('English', async () => {
  const mail = await mailOf(aRide({ wheelchairUsers: 1 }, CANCELED), { language: 'en' });
  expect(mail.subject).toBe('Canceled, Wheelchair: Wed 12 Aug 07:40 Rathaus → Bahnhof, 2 seats');
});

const changes = { stops: { added: { count: 3, ids: ['s1'] }, removed: { count: 0, ids: [] } } };

test.each([
  [
    ['Do 13.08.2026 (Betriebstag Mi 12.08.2026)', '00:10–00:40'],
    aRide({}, { ride: { pickupFrom: '2026-08-12T22:10:00Z', pickupUntil: '2026-08-12T22:40:00Z' } }),
  ],
  [
    ['0 (geändert)', 'Rathaus (geändert)'],
    aRide({}, { type: 'booking.changed', changed: ['wheelchairUsers', 'boardingStopId'] }),
  ],
  [['schon früher gemeldet'], aRide({}, { ...CANCELED, followed: true })],
  [['neueren Stand'], aRide({}, { overtaken: true })],
  [['Anna Weber', '0171 1'], anAppointment({ customer: { name: 'Anna Weber', phone: '0171 1' } })],
  [
    ['Mo 26.10.2026 08:00'],
    anAppointment({}, { type: 'booking.rescheduled', previousStartAt: '2026-10-26T07:00:00Z' }),
  ],
  [['vehicle.plate', 'MU-S 1'], anEvent({ type: 'vehicle.moved', data: { vehicle: { plate: 'MU-S 1' } } })],
  [
    ['1.200 Haltestellen', '3 Haltestellen neu: s1, …'],
    anOwnEvent('feed.published', { feed: 'plan', counts, changes }),
  ],
  [
    ['weiche feed accept plan', 'Hälfte', 'Di 11.08.2026 16:00'],
    anOwnEvent('feed.held', { feed: 'plan', cause: 'loses-trips', until: '2026-08-11T14:00:00Z' }),
  ],
  [['trips.txt is missing'], anOwnEvent('feed.rejected', { feed: 'plan', reason: 'trips.txt is missing' })],
  [['weiche replay --dead --sink crm', 'weiche trace evt_1'], anAlarm('dead_letters', { sink: 'crm', ids: ['evt_1'] })],
  [['kein HTTPS', 'Stadt-Admin'], anAlarm('webhooks_missing')],
  [['Linie R7', 'stp_a → stp_b', 'Do 13.08. 00:10–00:40'], anOwnEvent('rides.listed', aRideList())],
  [['fehlgeschlagen'], anOwnEvent('rides.listed', aRideList({ reconciliation: 'failed' }))],
])('text and HTML say %j', async (phrases, event) => {
  const { text, html } = await mailOf(event);
  for (const phrase of phrases) for (const part of [text, html]) expect(part).toContain(phrase);
});

test('an unconfirmed request is not called a booking, and absent customer data leaves no trace', async () => {
  for (const language of ['de', 'en']) {
    const { subject, text, html } = await mailOf(anAppointment({ status: 'pending' }), { language });
    expect(subject + text + html).not.toMatch(/buchung|booking|Telefon|Phone/i);
  }
});

test('an alarm and its all-clear share a thread, and the next incident has its own', async () => {
  const format = await formatter();
  const threads = ALARM_KINDS.flatMap((kind) => {
    const { thread } = format(anAlarm(kind));
    expect(format(anAlarm(kind, { clearedAt: '2026-08-10T15:00:00Z' })).thread).toBe(thread);
    return [thread, format(anAlarm(kind, { incident: 'i2' })).thread];
  });
  expect(new Set(threads).size).toBe(2 * ALARM_KINDS.length);
});

test.each(['de', 'en'])('in %s, any payload gives a mail without debris or markup', async (language) => {
  const format = await formatter({ language });
  const expectClean = (event) => {
    const { subject, text, html } = format(event);
    expect(subject).toMatch(/^\S[^\r\n]+$/);
    expect(subject + text + html).not.toMatch(/undefined|NaN|\[object|Invalid|\bnull\b/);
    expect(html).not.toContain('<img');
  };
  const odd = fc.constantFrom(null, '', '<img src=x>\r\nX: y', '2026-13-45', 1.5, -1, true, [], [{}], { toString: 1 });
  const oddly = (whole: object) =>
    fc.record(Object.fromEntries(Object.keys(whole).map((key) => [key, odd])), { requiredKeys: [] });
  const booking = oddly({ ...(anAppointment().data as any).booking, customer: 1, previousStartAt: 1 });
  const data = fc.oneof(odd, oddly(aRide().data), fc.record({ booking }));
  const type = fc.constantFrom(
    'booking.created',
    'booking.rescheduled',
    'booking.<img',
    '<img',
    'feed.updated',
    'rides.listed',
  );
  const event = fc.record({ type, data, ride: fc.constant(undefined) }).map((fields) => anEvent(fields));
  fc.assert(fc.property(event, expectClean), { seed: 1, numRuns: 300 });
  for (const own of GATEWAY_EVENT_TYPES) for (const sparse of [{}, undefined]) expectClean(anOwnEvent(own, sparse));
});

describe('templates', () => {
  test('marks stay before an own subject', async () => {
    const mail = await mailOf(aRide({}, { test: true, overtaken: true }), { subject: '{{ data.seats }}\nPlätze' });
    expect(mail.subject).toBe('[TEST] [Veraltet] 2 Plätze');
  });

  test('an own part is not contradicted by a default one', async () => {
    const event = aRide({ id: '<b>' });
    expect(await mailOf(event, { text: '{{ data.id }}' })).toMatchObject({ text: '<b>', html: undefined });
    expect(await mailOf(event, { html: '<p>{{ data.id }}' })).toMatchObject({
      text: undefined,
      html: '<p>&#60;b&#62;',
    });
  });

  test('one that yields nothing leaves the event to the default', async () => {
    const template = '{% if event.subject %}Fahrt{% endif %}\n';
    const format = await formatter({ subject: template, text: template });
    const alarm = anAlarm('sink_down');
    expect(format(alarm)).toEqual(await mailOf(alarm));
  });

  test('a mistake is found at load', () => {
    expect(mistakesIn({ ...BASE, subject: '{{ dta.id }}' })).toContain('unknown variable');
  });
});

test('the ride list arrives with its CSV, byte for byte', async () => {
  const server = await startSmtpServer();
  onTestFinished(server.stop);
  const event = anOwnEvent('rides.listed', aRideList());
  await deliver(await openTestSink({ ...BASE, smtp: server.url }), { event, key: event.id });
  const [attachment] = server.mails[0].attachments;
  expect(attachment).toMatchObject({ filename: 'Fahrtenliste_musterstadt_2026-08-12.csv', contentType: 'text/csv' });
  expect(attachment.content).toEqual(Buffer.from(rideListCsv(aRideList(), 'de')));
});

test('a very long list is cut in the body, says so, and is whole in the CSV', async () => {
  const bookings = Array.from({ length: 2001 }, (_, index) => ({ id: `bkg_${index}`, seats: 1, wheelchairUsers: 0 }));
  const sums = { seats: 2001, wheelchairUsers: 0 };
  const list = aRideList({ trips: [{ date: '2026-08-12', ...sums, bookings }], totals: { bookings: 2001, ...sums } });
  const { text, attachment } = await mailOf(anOwnEvent('rides.listed', list));
  expect(text).toContain('nur die ersten 2.000');
  expect(text).not.toContain('bkg_2000');
  expect(String(await attachment.content())).toContain('bkg_2000');
});
