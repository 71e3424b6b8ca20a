import { text } from 'node:stream/consumers';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { localDate } from '../../../src/events/calendar.ts';
import { bookbaseBody, minute } from '../../support/bodies.ts';
import { until } from '../../support/until.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { startTwoOperators, TOMORROW, type TwoOperators } from '../two-operators.ts';
import { accessibilityFaults, launchChromium, openPage, show, sidewaysOverflow, signIn } from './browser.ts';

let browser: Browser;
let district: TwoOperators;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  [browser, district] = await Promise.all([launchChromium(), startTwoOperators()]);
  const { book, api } = district;
  await book('lift', { tripId: 't1', wheelchairUsers: 1 });
  await book('gone', { tripId: 't20' });
  for (const end of ['canceled', 'completed', 'noshow']) {
    await book(end, { boardingStopId: 'markt' });
    await book(end, { boardingStopId: 'markt' }, `booking.${end}`);
  }
  await district.publish(19);
  await until('the doubt', async () => (await api.get('/api/rides?date=tomorrow')).text.includes('inDoubt'));
  ({ page, complaints } = await openPage(browser, district.weiche.adminUrl, { viewport: { width: 375, height: 800 } }));
  await signIn(page, ADMIN_TOKEN);
});

afterEach(() => expect(complaints).toEqual([]));

afterAll(() => Promise.all([browser?.close(), district?.stop()]));

const content = () => page.locator('main').innerText();
const rows = () => page.locator('tbody tr').allInnerTexts();

test('each booking shows its operator and how it stands, and a canceled one is not counted', async () => {
  await show(page, 'rides?date=tomorrow');
  expect(await content()).toMatch(/4 bookings · 8 seats · 1 wheelchair.*In doubt: 1 booking.*Canceled, not counted/s);
  expect(await rows()).toEqual(
    [/lift\s+taxi/, /In doubt.*gone\s+bus/s, /Completed/, /No-show/, /Canceled.*canceled/s].map((row) =>
      expect.stringMatching(row),
    ),
  );
  expect([await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([[], 0]);
});

test('totals, CSV and print follow the filters', async () => {
  await show(page, 'rides?date=tomorrow');
  await page.getByLabel('Operator').selectOption('bus');
  await page.getByLabel('Stop, line or time').fill('7.40');
  await expect.poll(rows).toEqual([expect.stringContaining('gone')]);
  const save = page.getByRole('button', { name: 'Save as CSV' });
  const [download] = await Promise.all([page.waitForEvent('download'), save.click()]);
  expect(await text(await download.createReadStream())).toMatch(/^[^\n]+\n[^\n]+;gone;bus;In doubt\r\n$/);
  await page.emulateMedia({ media: 'print' });
  expect(await content()).toMatch(
    /Operator: bus · Search: 7.40.*1 booking · 2 seats · 0 wheelchairs.*Filtered: 1 of 4/s,
  );
  await page.emulateMedia({ media: 'screen' });
});

test('the monthly report has totals, a chart and the rides, and its CSV follows the operator', async () => {
  await show(page, `report?month=${TOMORROW.slice(0, 7)}`);
  const cells = (table: string) => page.getByRole('table', { name: table }).locator('tbody tr').allTextContents();
  // Bookings, completed, no-show, canceled, never closed, coming, seats and wheelchairs.
  expect(await cells('By operator')).toEqual(['bus41110120', 'taxi10000100', 'All together51110220']);
  expect(await cells('By line')).toEqual(['R7 · musterstadt10000100', 'R8 · musterstadt41110120']);
  expect(
    await page
      .locator('.day-chart title')
      .nth(Number(TOMORROW.slice(8)) - 1)
      .textContent(),
  ).toContain('Completed: 1 · No-show: 1 · Canceled: 1 · Coming: 2');
  expect(await cells('Rides')).toHaveLength(5);
  expect([await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([[], 0]);

  await page.getByLabel('Operator', { exact: true }).selectOption('taxi');
  await expect.poll(() => cells('By operator')).toEqual(['taxi10000100']);
  const save = page.getByRole('button', { name: 'Save as CSV' });
  const [download] = await Promise.all([page.waitForEvent('download'), save.click()]);
  expect(download.suggestedFilename()).toBe(`report-${TOMORROW.slice(0, 7)}-taxi.csv`);
  expect(await text(await download.createReadStream())).toMatch(
    /^[^\n]+\n[^\n]+ 07:40;lift;taxi;musterstadt;R7;Rathaus;Bahnhof;2;1;Coming;;\r\n$/,
  );
});

test("today has the night ride of yesterday's service day, found however its stop is spelt", async () => {
  await district.book('owl', { tripId: 'night', rideDate: localDate(Date.now(), -1), alightingStopId: 'Mühle' });
  await show(page, 'rides?search=Muehle');
  expect(await rows()).toEqual([expect.stringMatching(/yesterday's service.*Rathaus → Mühle.*owl/s)]);
});

test('"Nothing found" gives way to the booking when its webhook comes', async () => {
  await show(page, 'trace?id=awaited');
  expect(await content()).toContain('Nothing found for “awaited”');
  await district.book('awaited');
  await page.getByRole('heading', { name: 'Booking awaited' }).waitFor();
});

test("BookBase's rows show service and time, and a request is called one until it is confirmed", async () => {
  await district.weiche.post('praxis', bookbaseBody('booking.created', { status: 'pending' }));
  await show(page, 'trace?id=BB-7K3D9Q');
  expect(await content()).toMatch(/Pending request.*New request/s);
  await district.weiche.post('praxis', bookbaseBody('booking.confirmed', {}, minute(1)));
  await show(page, 'events?source=praxis');
  expect(await rows()).toEqual([
    expect.stringMatching(/^Confirmed.*Mon 5 Oct 09:00 · Erstberatung/s),
    expect.stringMatching(/^New request.*Mon 5 Oct 09:00 · Erstberatung/s),
  ]);
  await show(page, 'trace?id=BB-7K3D9Q');
  expect(await content()).not.toContain('Pending request');
});
