import { expect, test } from 'vitest';
import { openTestSink } from './contract.ts';
import { anAppointment, aRide, sendBeforeTheRides } from './email-events.ts';

const BASE = { type: 'email', smtp: 'smtp://127.0.0.1:25', from: 'weiche@example.org', to: 'a@example.org' };
const RIDE = 'Mi 12.08. 07:40 Rathaus → Bahnhof, 2 Plätze';
const MADE = { origin: 'reconciliation', operator: 'taxi' };
const WITHDRAWN = { ...MADE, type: 'booking.canceled', state: 'canceled', withdrawn: true };

sendBeforeTheRides();

async function mailOf(event, language = 'de'): Promise<any> {
  return (await openTestSink({ ...BASE, language })).format({ event, key: event.id });
}
const change = (previous: object, fields = {}, data = {}) =>
  aRide(data, { ...MADE, type: 'booking.changed', changed: Object.keys(previous), previous, ...fields });

test.each([
  ['de', aRide({ canceled: true, status: 'CANCELED' }, WITHDRAWN), `Nicht mehr Ihre Fahrt: ${RIDE}`],
  ['de', aRide({ wheelchairUsers: 1 }, WITHDRAWN), `Nicht mehr Ihre Fahrt, Rollstuhl: ${RIDE}`],
  ['en', aRide({ canceled: true }, WITHDRAWN), 'No longer your ride: Wed 12 Aug 07:40 Rathaus → Bahnhof, 2 seats'],
  [
    'de',
    anAppointment({ status: 'cancelled' }, WITHDRAWN),
    'Nicht mehr Ihr Termin: Mo 05.10. 09:00 Erstberatung, BB-7K3D9Q',
  ],
])('in %s, a withdrawal is never called a cancellation', async (language, event, expected) => {
  const { subject, text, html } = await mailOf(event, language);
  expect(subject).toBe(expected);
  expect(text + html).not.toMatch(/storn|entfällt|cancel|is off|abgleich|reconcil|taxi/i);
});

test.each(['de', 'en'])('in %s, a ride that is taken over reads like any new order', async (language) => {
  const [taken, booked] = [aRide({}, MADE), aRide({}, { operator: 'taxi' })];
  const withoutFooter = async (event) => (await mailOf(event, language)).text.split('Weiche ·')[0];
  expect(await withoutFooter(taken)).toBe(await withoutFooter(booked));
});

const EARLIER = { 'ride.departure': '2026-08-12T05:25:00.000Z' };
const WINDOW = { pickupFrom: '2026-08-12T22:10:00.000Z', pickupUntil: '2026-08-12T22:40:00.000Z' };

test.each([
  [
    `Geändert: ${RIDE} (geändert: Abfahrt; bisher Mi 12.08. 07:25)`,
    change(EARLIER),
    ['Abfahrt: 07:40 (bisher 07:25)', 'Der Fahrplan hat sich geändert', 'Betreiber: taxi\n'],
  ],
  [
    `Geändert: ${RIDE} (geändert: Tag; bisher Di 11.08. 07:40)`,
    change({ rideDate: '2026-08-11', 'ride.departure': '2026-08-11T05:40:00.000Z' }),
    ['Tag: Mi 12.08.2026 (bisher Di 11.08.2026)', 'Abfahrt: 07:40\n', 'Beim Abgleich'],
  ],
  [`Geändert: ${RIDE} (geändert: Abfahrt)`, change({ 'ride.departure': null }), ['07:40 (bisher ohne Angabe)']],
  [
    `Geändert: ${RIDE} (geändert: Einstieg, Linie)`,
    change({ 'ride.boardingStop': 'Markt', 'ride.line': 'R8', 'ride.routeId': 'r8' }),
    ['Einstieg: Rathaus (bisher Markt)', 'Linie: R7 (bisher R8)'],
  ],
  [
    'Geändert: Do 13.08. 00:10–00:40 ? → ?, 2 Plätze (geändert: Abholung; bisher Mi 12.08. 23:55)',
    change(
      { 'ride.departure': '2026-08-12T21:55:00.000Z', 'ride.pickupFrom': null, 'ride.pickupUntil': null },
      { ride: { ...WINDOW, boardingStop: '?', alightingStop: '?' } },
    ),
    ['(Betriebstag Mi 12.08.2026) (bisher Mi 12.08.2026)', 'Abholung: 00:10–00:40 (bisher 23:55)'],
  ],
  [`Jetzt bei taxi: ${RIDE}`, change({ operator: 'kreisbus' }), ['Betreiber: taxi (bisher kreisbus)']],
  [
    `Jetzt bei taxi: ${RIDE} (geändert: Abfahrt; bisher Mi 12.08. 07:25)`,
    change({ ...EARLIER, operator: null }),
    ['Betreiber: taxi (bisher ohne Angabe)', '07:40 (bisher 07:25)'],
  ],
  [`Jetzt ohne Betreiber: ${RIDE}`, change({ operator: 'taxi' }, { operator: undefined }), ['– (bisher taxi)']],
  [
    `Geändert: ${RIDE} (geändert: Rollstühle, Storniert)`,
    change({ wheelchairUsers: 1, canceled: true }, {}, { canceled: false }),
    ['Rollstühle: 0 (bisher 1)', 'Storniert: nein (bisher ja)', 'Beim Abgleich'],
  ],
])('%s', async (expected, event, phrases) => {
  const { subject, text } = await mailOf(event);
  expect(subject).toBe(expected);
  for (const phrase of phrases) expect(text).toContain(phrase);
  expect(text).not.toContain('ride.');
  expect(text.includes('Abgleich')).toBe(phrases.includes('Beim Abgleich'));
});

test('a change in English', async () => {
  const { subject, text } = await mailOf(change({ ...EARLIER, operator: 'kreisbus' }), 'en');
  expect(subject).toBe(
    'Now with taxi: Wed 12 Aug 07:40 Rathaus → Bahnhof, 2 seats (changed: Departure; was Wed 12 Aug 07:25)',
  );
  expect(text).toMatch(/The timetable has changed.*07:40 \(was 07:25\).*Operator: taxi \(was kreisbus\)/s);
});

test('an appointment names its new operator', async () => {
  const fields = { ...MADE, type: 'booking.changed', changed: ['operator'], previous: { operator: 'nord' } };
  expect((await mailOf(anAppointment({}, fields))).text).toMatch(/^Jetzt bei taxi.*Betreiber: taxi \(bisher nord\)/s);
});

test('an order that is repeated after a restore warns against scheduling it twice', async () => {
  expect((await mailOf(aRide({}, { ...MADE, recovered: true }))).text).toContain('nicht doppelt einplanen');
});
