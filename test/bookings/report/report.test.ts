import { afterAll, beforeAll, expect, test } from 'vitest';
import { addMonths, localDate } from '../../../src/events/calendar.ts';
import { startTwoOperators, TOMORROW, type TwoOperators } from '../../admin/two-operators.ts';
import { rufbusleBody } from '../../support/bodies.ts';

let district: TwoOperators;

beforeAll(async () => {
  district = await startTwoOperators();
});
afterAll(() => district?.stop());

/** Each test has months of its own. Past ones lie within the report's retention. */
const monthsAgo = (count: number) => addMonths(localDate(Date.now()).slice(0, 7), -count);
const report = async (month: string, query = '') => (await district.api.get(`/api/reports/${month}${query}`)).body;
const rows = async (month: string) =>
  (await report(month)).rides.map(({ id, operator, outcome }) => `${id} ${operator} ${outcome}`);

const START = Date.now() - 3_600_000;
const at = (minutes: number) => new Date(START + minutes * 60_000).toISOString();

async function post(type: string, id: string, rideDate: string, minutes: number, data: object = {}) {
  const ride = { id, rideDate, tripId: 't2', boardingStopId: 'rathaus', alightingStopId: 'bahnhof', ...data };
  const answer = await district.weiche.post('musterstadt', rufbusleBody(`booking.${type}`, ride, at(minutes)));
  expect(answer.status).toBe(202);
}

test('each ride is listed once with its end, and summed by operator, line and day', async () => {
  const month = monthsAgo(2);
  const ends = { done: 'completed', gone: 'canceled', absent: 'noshow', forgotten: undefined };
  for (const [id, end] of Object.entries(ends)) {
    const data = { tripId: id === 'done' ? 't1' : 't2', wheelchairUsers: 1 };
    await post('created', id, `${month}-03`, 0, data);
    if (end) await post(end, id, `${month}-03`, 5, data);
  }
  await post('completed', 'only-its-end', `${month}-01`, 5, { seats: 3 });
  await post('completed', 'test_sample', `${month}-01`, 5);

  const { rides, totals, byOperator, byLine, byDay } = await report(month);
  expect(await rows(month)).toEqual([
    'only-its-end bus completed',
    'absent bus noshow',
    'done taxi completed',
    'forgotten bus unclosed',
    'gone bus canceled',
  ]);
  expect(rides.at(-1)).toEqual({
    ...{ id: 'gone', source: 'musterstadt', date: `${month}-03`, pickupAt: expect.stringMatching(/-03T0[56]:40/) },
    ...{ operator: 'bus', line: 'R8', from: 'Rathaus', to: 'Bahnhof', seats: 2, wheelchairUsers: 1 },
    ...{ outcome: 'canceled', canceledAt: at(5) },
  });
  expect(totals).toEqual({
    ...{ bookings: 5, completed: 2, noshow: 1, canceled: 1, unclosed: 1, coming: 0 },
    ...{ seats: 5, wheelchairUsers: 1 },
  });
  expect(byOperator).toMatchObject([
    { operator: 'bus', bookings: 4, completed: 1, seats: 3 },
    { operator: 'taxi', bookings: 1, completed: 1, seats: 2 },
  ]);
  expect(byLine).toMatchObject([
    { source: 'musterstadt', line: 'R7', bookings: 1 },
    { source: 'musterstadt', line: 'R8', bookings: 4 },
  ]);
  expect(byDay.slice(0, 4).map(({ bookings }) => bookings)).toEqual([1, 0, 4, 0]);
  expect(await report(month, '?operator=taxi')).toMatchObject({ totals: { bookings: 1 }, rides: [{ id: 'done' }] });
});

test('a ride counts for the operator that held it last, and an appointment is no ride', async () => {
  await district.book('handed');
  await district.bookAppointment('b-1', 'BB-AAAAAA');
  const month = TOMORROW.slice(0, 7);
  expect(await rows(month)).toEqual(['handed bus coming']);
  await district.api.post('/api/bookings/handed/assign', { operator: 'taxi' });
  expect(await rows(month)).toEqual(['handed taxi coming']);
  await district.book('handed', {}, 'booking.completed');
  expect(await rows(month)).toEqual(['handed taxi completed']);
});

test('a ride that is moved, reopened or told of late stands once, as its newest event has it', async () => {
  const [first, second] = [monthsAgo(4), monthsAgo(3)];
  await post('created', 'moved', `${first}-28`, 0);
  await post('canceled', 'reopened', `${first}-28`, 1);
  await post('canceled', 'late', `${first}-28`, 1);
  await post('created', 'terse', `${first}-28`, 0);
  await district.weiche.post('musterstadt', { type: 'booking.noshow', occurredAt: at(1), data: { id: 'terse' } });
  expect(await rows(first)).toEqual([
    'late bus canceled',
    'moved bus unclosed',
    'reopened bus canceled',
    'terse bus noshow',
  ]);

  await post('changed', 'moved', `${second}-01`, 2);
  await post('changed', 'reopened', `${first}-28`, 2);
  await post('created', 'late', `${second}-01`, 0);
  await post('changed', 'late', `${first}-28`, 3, { canceled: true, seats: 4 });
  expect(await rows(second)).toEqual(['moved bus unclosed']);
  const { rides } = await report(first);
  expect(rides.map(({ id, outcome, canceledAt, seats }) => [id, outcome, canceledAt, seats])).toEqual([
    ['late', 'canceled', at(1), 4],
    ['reopened', 'unclosed', undefined, 2],
    ['terse', 'noshow', undefined, 2],
  ]);
});

test("the command's CSV has the district's time, keeps a night ride in its service day's month, and outside text as text", async () => {
  const year = new Date().getFullYear() + 1;
  const hostile = { tripId: 'unknown', boardingStopId: '=1+1', alightingStopId: 'a;"b"\n\ud800', note: 'Erika' };
  await post('created', 'night', `${year}-07-31`, 0, { tripId: 'night' });
  const canceled = { id: '007', rideDate: `${year}-07-01`, ...hostile };
  await district.weiche.post('musterstadt', rufbusleBody('booking.canceled', canceled, '2026-06-30T22:30:00Z'));
  await district.api.post('/api/erase', { booking: '007' });
  const [csv, table, noMonth, noOperator] = await Promise.all([
    district.weiche.cli('report', `${year}-07`, '--csv'),
    district.weiche.cli('report', `${year}-07`, '--operator', 'bus'),
    district.weiche.cli('report', '2027-13'),
    district.weiche.cli('report', `${year}-07`, '--operator', 'taxy'),
  ]);
  expect(csv.stdout.split('\r\n')).toEqual([
    // The helper's decoder has dropped the byte order mark.
    'Betriebstag;Abholung;Buchung;Betreiber;Stadt;Linie;Einstieg;Ausstieg;Plätze;Rollstühle;Status;Storniert am;Stornozeit gilt',
    `01.07.${year};;'007;bus;musterstadt;;'=1+1;"a;""b"" \ufffd";2;0;Storniert;01.07.2026 00:30;genau`,
    `31.07.${year};01.08.${year} 23:50;night;bus;musterstadt;R8;Rathaus;Bahnhof;2;0;Anstehend;;`,
    '',
  ]);
  expect(table.stdout).toMatch(
    /23:50 \(\+1\) +night +bus .*Coming\n.* 31 Jul [ \d]+█+\n.*\nAll in \d+-07 +2 +0 +0 +1 +0 +1 /s,
  );
  expect(noMonth).toMatchObject({ code: 2, stderr: expect.stringContaining('"2027-13" is no month') });
  expect(noOperator).toMatchObject({ code: 2, stderr: expect.stringMatching(/"taxy".*"taxi"/) });
});

test('a ride without a readable day is listed on the day that it arrived', async () => {
  await post('completed', 'undated', 'soon', 0);
  const { rides } = await report(monthsAgo(0));
  expect(rides).toContainEqual(expect.objectContaining({ id: 'undated', outcome: 'completed', from: 'Rathaus' }));
});

test('a long month comes whole, although it is read and answered in steps', async () => {
  const month = monthsAgo(5);
  const ids = Array.from({ length: 1010 }, (_, index) => `long${String(index).padStart(4, '0')}`);
  for (let start = 0; start < ids.length; start += 101) {
    await Promise.all(ids.slice(start, start + 101).map((id) => post('completed', id, `${month}-09`, 0)));
  }
  const { rides, totals } = await report(month);
  expect([rides.map(({ id }) => id), totals.seats]).toEqual([ids, 2020]);
});

test('a ride that an administrator cancels counts as canceled for its operator', async () => {
  await district.book('doubted', { tripId: 't20' });
  await district.publish(19);
  await expect.poll(async () => (await district.api.get('/api/rides?date=tomorrow')).text).toContain('inDoubt');
  expect((await district.weiche.cli('settle', 'doubted', '--cancel')).code).toBe(0);
  expect(await rows(TOMORROW.slice(0, 7))).toContain('doubted bus canceled');
});

test('a month from before the first event says that rides may be missing', async () => {
  expect(await report(monthsAgo(1))).toMatchObject({ recordsBegin: expect.stringMatching(/^\d{4}-\d\d-\d\d$/) });
  expect(await report(monthsAgo(-1))).not.toHaveProperty('recordsBegin');
});
