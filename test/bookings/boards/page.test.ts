import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  accessibilityFaults,
  launchChromium,
  openPage,
  show,
  sidewaysOverflow,
  signIn,
} from '../../admin/dashboard/browser.ts';
import { CUSTOMER } from '../../support/bodies.ts';
import { type SmtpServer, startSmtpServer } from '../../support/smtp-server.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { day, startConfirming, tokenOf } from './support.ts';

let smtp: SmtpServer;
let boards: Awaited<ReturnType<typeof startConfirming>>;
let browser: Browser;

beforeAll(async () => {
  smtp = await startSmtpServer();
  [boards, browser] = await Promise.all([startConfirming(smtp), launchChromium()]);
  const { ride, appointment } = boards;
  await ride('second_stop', { boardingStopId: 'markt', wheelchairUsers: 1 });
  await ride('first_stop');
  await ride('called_off', {}, 'booking.canceled');
  await ride('handed_over', { tripId: 't2' });
  await boards.assign('handed_over', 'bus');
  await ride('hurry', { rideDate: day(0), tripId: 'unknown', boardingStopId: 'x'.repeat(100) });
  await ride('before_midnight', { tripId: 'night', rideDate: day(2) });
  await ride('after_midnight', { tripId: 'night', rideDate: day(2), boardingStopId: 'markt' });
  await appointment('request', { status: 'pending' });
});
afterAll(async () => {
  await Promise.all([boards?.stop(), browser?.close()]);
  await smtp?.stop();
});

async function open(url: string, options: BrowserContextOptions = {}) {
  const opened = await openPage(browser, url, { viewport: { width: 375, height: 700 }, ...options });
  onTestFinished(() => opened.page.close());
  return opened;
}

const item = (page: Page, id: string) => page.locator('li', { hasText: id });
const idsIn = (page: Page) => page.locator('li .muted').allTextContents();

test('without JavaScript it has the days by trip and time, with what stands out', async () => {
  const { page } = await open(boards.urlOf('taxi'), { javaScriptEnabled: false });
  expect(await page.title()).toBe('Taxi Müller');
  expect((await page.locator('h2').allTextContents()).map((text) => text.split(',')[0]).slice(0, 2)).toEqual([
    'Heute',
    'Morgen',
  ]);
  const order = 'hurry called_off first_stop second_stop handed_over before_midnight after_midnight';
  expect((await idsIn(page)).join(' ')).toBe(order);
  const loads = await page.locator('.trip p').allTextContents();
  expect(loads).toEqual(['2 Plätze', '4 Plätze, 1 Rollstuhl', 'Keine Buchung mehr', '4 Plätze']);
  const badgesOf = (id: string) => item(page, id).locator('.badge').allTextContents();
  expect(await Promise.all(['hurry', 'second_stop', 'called_off', 'handed_over', 'first_stop'].map(badgesOf))).toEqual([
    ['Kurzfristig', 'Noch unbestätigt'],
    ['1 Rollstuhl', 'Noch unbestätigt'],
    ['Storniert'],
    ['Nicht mehr Ihre Fahrt', 'Bitte Erhalt bestätigen'],
    ['Noch unbestätigt'],
  ]);
  expect(await page.locator('li:has(s) .muted').allTextContents()).toEqual(['called_off', 'handed_over']);
  expect(await item(page, 'after_midnight').locator('.clock').textContent()).toMatch(/^\w\w \d\d\.\d\d\. 00:05$/);
  expect(await page.locator('meta[http-equiv=refresh]').getAttribute('content')).toBe('60');
  const [download] = await Promise.all([page.waitForEvent('download'), page.locator('footer a').click()]);
  expect(download.suggestedFilename()).toBe('taxi.csv');
  await page.emulateMedia({ media: 'print' });
  expect(await page.locator('button:visible, a:visible').count()).toBe(0);
});

test.each([
  ['taxi', 'taxi', 'de', 'Rathaus → Bahnhof'],
  ['desk', 'desk', 'de', CUSTOMER.name],
  ['taxi', 'bus', 'en', 'This address is not valid'],
])("the board %s with %s's token is accessible and fits a phone", async (board, owner, language, text) => {
  const { page, complaints } = await open(boards.urlOf(board, '', tokenOf(owner)));
  expect(await page.locator('html').getAttribute('lang')).toBe(language);
  expect(await page.locator('main').textContent()).toContain(text);
  expect([await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([[], 0]);
  expect(complaints.filter((complaint) => !complaint.includes('404'))).toEqual([]);
});

test('without JavaScript one press declines a ride, and one confirms all the rest', async () => {
  const { page } = await open(boards.urlOf('taxi'), { javaScriptEnabled: false });
  await item(page, 'first_stop').getByRole('button', { name: 'Können wir nicht fahren' }).click();
  await item(page, 'first_stop').getByText('Abgelehnt').waitFor();
  await page.getByRole('button', { name: 'Alle 5 unbestätigten bestätigen' }).click();
  await item(page, 'handed_over').locator('.badge', { hasText: 'Zur Kenntnis genommen' }).waitFor();
  expect(await page.locator('.badge.good').count()).toBe(5);
  expect(await item(page, 'first_stop').locator('.badge').allTextContents()).toEqual(['Abgelehnt']);
});

test("a link's page is accessible and fits a phone, in the language of its mail", async () => {
  const { page, complaints } = await open(await boards.linkFor('handed_over', 0, 'bus'));
  expect([await accessibilityFaults(page), await sidewaysOverflow(page)]).toEqual([[], 0]);
  await page.getByRole('button', { name: 'We cannot drive this' }).click();
  await page.getByText('Declined on').waitFor();
  expect([await page.getByRole('button').allTextContents(), complaints]).toEqual([['Accepted'], []]);
  await page.goto(boards.urlOf('bus'));
  expect(await page.locator('main').textContent()).toMatch(/Tomorrow.*Declined/s);
});

test('the dashboard shows who answered, and takes a confirmation by phone', async () => {
  const { page, complaints } = await open(boards.weiche.adminUrl);
  await signIn(page, ADMIN_TOKEN);
  await page.getByText('Not confirmed by the operator').first().waitFor();
  await show(page, `rides?date=${day(1)}`);
  await page.locator('tr', { hasText: 'second_stop' }).getByText('Booking: Confirmed by taxi (via taxi)').waitFor();
  expect(await sidewaysOverflow(page)).toBe(0);
  await show(page, 'trace?id=first_stop');
  await page.getByRole('button', { name: 'Enter a confirmation' }).click();
  await page.getByRole('button', { name: 'Enter as confirmed' }).click();
  await page.getByText('Booking: Confirmed by taxi (entered by hand)').waitFor();
  expect(await page.locator('.step', { hasText: 'by taxi' }).allTextContents()).toEqual([
    expect.stringContaining('Declined by taxi (via taxi)'),
    expect.stringContaining('Confirmed by taxi (entered by hand)'),
  ]);
  expect(complaints).toEqual([]);
});

test('an open page keeps itself current, says when it cannot, and closes with its token', async () => {
  const { page } = await open('about:blank');
  await page.clock.install();
  const referrers: unknown[] = [];
  page.on('request', (request) => referrers.push(request.allHeaders().then(({ referer }) => referer)));
  await page.goto(boards.urlOf('taxi'));
  const nextPoll = () => page.clock.runFor(30_000);

  await boards.ride('arrives');
  await nextPoll();
  await item(page, 'arrives').waitFor();
  expect(await Promise.all(referrers)).toEqual([undefined, undefined]);

  await page.context().setOffline(true);
  await nextPoll();
  await page.getByRole('alert').waitFor();
  expect(await item(page, 'arrives').count()).toBe(1);
  await page.context().setOffline(false);
  await page.getByRole('alert').waitFor({ state: 'hidden' });

  const taxi = { type: 'board', token: tokenOf('new') };
  await boards.weiche.reload({ ...boards.config, sinks: { ...boards.config.sinks, taxi } });
  await nextPoll();
  await page.getByRole('heading', { name: 'This address is not valid' }).waitFor();
  expect(await idsIn(page)).toEqual([]);
});
