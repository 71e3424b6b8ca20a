import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { VIEWER_TOKEN } from '../../support/admin-client.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { startTwoOperators, TOMORROW, type TwoOperators } from '../two-operators.ts';
import { accessibilityFaults, launchChromium, openPage, show, sidewaysOverflow, signIn } from './browser.ts';

let browser: Browser;
let district: TwoOperators;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  [browser, district] = await Promise.all([launchChromium(), startTwoOperators()]);
  ({ page, complaints } = await openPage(browser, district.weiche.adminUrl));
  await signIn(page, ADMIN_TOKEN);
});

afterEach(() => expect(complaints).toEqual([]));

afterAll(() => Promise.all([browser?.close(), district?.stop()]));

const sees = (words: string | RegExp) => page.locator('main, dialog').getByText(words).first().waitFor();
const press = (name: string) => page.locator('main').getByRole('button', { name }).click();

async function confirm(name: string) {
  await page.getByRole('dialog').getByRole('button', { name }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

async function expectUsable() {
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.setViewportSize({ width: 360, height: 740 });
  const overflow = await sidewaysOverflow(page);
  await page.setViewportSize({ width: 1360, height: 900 });
  expect(overflow).toBe(0);
}

test('a booking is assigned from its timeline, which shows the handover and no cancellation', async () => {
  await district.book('by-hand');
  await show(page, 'trace?id=by-hand');
  await press('Assign an operator');
  await sees('taxi gets the booking as a new order. It is withdrawn from bus.');
  await confirm('Assign to taxi');
  await sees('Handover: bus → taxi (decided by hand)');
  await sees('taxi, assigned by hand');
  await sees('delivered to archive, taxi-queue; withdrawn from bus-queue');
  expect(await page.locator('.timeline h2').allTextContents()).toEqual([
    'New booking',
    'Changed',
    'Withdrawn',
    'Taken over',
  ]);
  await expectUsable();
  for (const view of ['trace?id=by-hand', 'events', '']) {
    await show(page, view);
    await sees('bus → taxi');
    expect(
      await page
        .locator('main :is(h2, td, .badge)')
        .getByText(/cancel/i)
        .count(),
    ).toBe(0);
  }
});

test('the overview leads to the preview, and only the bookings in it are rerouted', async () => {
  await district.book('previewed', { tripId: 't1' });
  const rule = 'data.seats > 4';
  await district.weiche.reload(district.configWith(rule));
  await sees('Bookings are elsewhere than the rules say: musterstadt (1 booking)');

  const viewer = await openPage(browser, `${district.weiche.adminUrl}/#/reroute`, { locale: 'de-DE' });
  await signIn(viewer.page, VIEWER_TOKEN);
  await viewer.page.getByRole('link', { name: 'previewed' }).waitFor();
  expect(await viewer.page.locator('main button').count()).toBe(0);
  await viewer.page.close();

  await page.getByRole('link', { name: /Look into it.*elsewhere/ }).click();
  await sees('R7 · Rathaus → Bahnhof');
  await expectUsable();
  await press('Reroute 1 booking');
  // Another booking becomes misplaced while the dialog is open.
  await district.weiche.reload(district.configWith());
  await district.book('unseen', { tripId: 't1' });
  await district.weiche.reload(district.configWith(rule));
  await confirm('Reroute');
  await sees('1 booking rerouted.');
  await expect.poll(() => district.got('bus-queue', 'previewed')).toEqual(['created']);
  await page.getByRole('link', { name: 'unseen' }).waitFor();
  expect(district.got('bus-queue', 'unseen')).toEqual([]);
});

test('the overview leads to a booking in doubt, which is canceled there', async () => {
  await district.book('doubtful', { tripId: 't20' });
  await district.publish(19);
  await show(page, '');
  await page.getByRole('link', { name: /Look into it.*doubt/ }).click();
  await sees('The trip has left the timetable.');
  await expectUsable();
  await press('Cancel it');
  await confirm('Cancel the booking');
  await sees('Canceled by hand, as it was in doubt');
  await expect.poll(() => district.got('bus-queue', 'doubtful')).toEqual(['created', 'canceled']);
});

test('a booking in doubt is kept, and nothing is sent', async () => {
  await district.book('kept', { tripId: 't19' });
  await district.publish(18);
  await show(page, 'trace?id=kept');
  await press('Keep it');
  await confirm('Keep the booking');
  await sees('An administrator has kept the booking.');
  expect(await page.getByRole('button', { name: 'Cancel it' }).count()).toBe(0);
  expect((await district.api.get('/api/trace/kept')).body.events).toHaveLength(1);
  await show(page, 'system');
  await sees('Kept a booking in doubt');
});

test('a pickup that a new timetable has moved is shown with its old time', async () => {
  await district.book('moved');
  await district.publish(19, '07:43');
  await show(page, 'trace?id=moved');
  await sees('Operator: bus (new timetable or stop list)');
  expect(await page.locator('.timeline .facts dd').allInnerTexts()).toEqual([
    expect.stringContaining('07:43 Rathaus → Bahnhof'),
    expect.stringContaining('07:40 Rathaus → Bahnhof'),
  ]);
  await expect.poll(() => page.locator('.facts dd').first().innerText()).toContain('07:43');
});

test("a withdrawal that still waits stays in the booking's summary after a later change", async () => {
  await district.api.post('/api/sinks/bus-queue/pause');
  await district.api.post('/api/bookings/moved/assign', { operator: 'taxi' });
  await district.book('moved', { seats: 3 }, 'booking.changed');
  await show(page, 'trace?id=moved');
  await page.locator('.facts dd').getByText('3', { exact: true }).waitFor();
  await sees(/waiting for bus-queue; delivered to (archive, taxi-queue|taxi-queue, archive)\./);
});

test('a reroute of several pages is one action, and moves each booking once although its answer is lost', async () => {
  const ids = Array.from({ length: 160 }, (_, index) => `many-${index}`);
  await district.api.post('/api/sinks/bus-queue/resume');
  await district.api.post('/api/reroute');
  await Promise.all(ids.map((id) => district.book(id, { seats: 4 })));
  await district.weiche.reload(district.configWith('data.seats > 3'));
  await show(page, 'reroute');
  await press('Reroute 160 bookings');
  await page.route('**/api/reroute', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByRole('dialog').getByRole('button', { name: 'Reroute' }).click();
  await sees('Confirm again: nothing is done twice.');
  await confirm('Reroute');
  await sees('160 bookings rerouted.');
  await sees('No coming booking needs to move');

  const told = (sink: string) => district.weiche.lines(`${sink}.jsonl`).filter(({ subject }) => ids.includes(subject));
  await expect.poll(() => told('bus-queue').filter(({ withdrawn }) => withdrawn)).toHaveLength(160);
  await expect
    .poll(() =>
      told('taxi-queue')
        .map(({ subject }) => subject)
        .sort(),
    )
    .toEqual(ids.toSorted());
  const { actions } = (await district.api.get('/api/actions')).body;
  expect(actions.filter(({ counts }) => counts?.rerouted === 160)).toHaveLength(1);
});

test('the monthly report is printed with all its rides, and not only the page that is shown', async () => {
  const month = TOMORROW.slice(0, 7);
  await Promise.all(Array.from({ length: 51 }, (_, index) => district.book(`printed-${index}`)));
  const { rides } = (await district.api.get(`/api/reports/${month}`)).body;
  await show(page, `report?month=${month}`);
  const rows = page.getByRole('table', { name: 'Rides' }).locator('tbody tr');
  const table = await page.getByRole('table', { name: 'Rides' }).elementHandle();
  await table?.evaluate((element: HTMLTableElement) =>
    addEventListener('beforeprint', () => Object.assign(window, { printedRows: element.tBodies[0].rows.length })),
  );
  await page.pdf();
  expect(await page.evaluate(() => (window as any).printedRows)).toBe(rides.length);
  await expect.poll(() => rows.count()).toBe(50);
});

test('on a German screen, a refusal is German too', async () => {
  await page.getByRole('button', { name: 'Deutsch' }).click();
  await district.book('too-late', { seats: 4 });
  await show(page, 'trace?id=too-late');
  await press('Buchung erneut senden');
  await sees(/(wird|werden) gesendet/);
  const postData = JSON.stringify({ preview: 'replay-0123456789abcdef' });
  await page.route('**/api/replay', (route) => route.continue({ postData }), { times: 1 });
  await page.getByRole('dialog').getByRole('button', { name: 'Senden' }).click();
  await sees('Diese Vorschau ist abgelaufen');
  await page.keyboard.press('Escape');

  await press('Betreiber zuweisen');
  await district.book('too-late', { seats: 4 }, 'booking.canceled');
  await page.getByRole('dialog').getByRole('button', { name: 'zuweisen' }).click();
  await sees('too-late ist nicht mehr offen (Zustand: storniert).');
  await page.keyboard.press('Escape');

  await show(page, `report?operator=nobody`);
  await sees('Das gibt es nicht oder nicht mehr.');
  await page.getByRole('button', { name: 'English' }).click();
  await sees('There is no operator "nobody"');
});
