import { text } from 'node:stream/consumers';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { CUSTOMER } from '../../support/bodies.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { accessibilityFaults, launchChromium, openPage, show, sidewaysOverflow, signIn } from './browser.ts';
import { HOSTILE, HOSTILE_ID, startDistrict, VIEWER_TOKEN, VIEWS } from './district.ts';

let browser: Browser;
let district: Awaited<ReturnType<typeof startDistrict>>;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  [browser, district] = await Promise.all([launchChromium(), startDistrict()]);
  await district.fill();
  await vi.waitUntil(async () => (await district.api('dead-letters')).total === 2, 20_000);
  ({ page, complaints } = await openPage(browser, `${district.weiche.adminUrl}/#/dead-letters`));
});

afterEach(() => expect(complaints).toEqual([]));

afterAll(() => Promise.all([browser?.close(), district?.stop()]));

const content = (on = page) => on.locator('main').innerText();
const sees = (words: string) => page.locator('main, dialog').getByText(words).first().waitFor();
const press = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).first().click();
const focused = () => page.evaluate(() => document.activeElement?.textContent);

async function confirm(preview: string, button: string) {
  await page.getByRole('dialog').getByText(preview).waitFor();
  await page.getByRole('dialog').getByRole('button', { name: button }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

async function tabTo(label: string) {
  for (let presses = 0; presses < 40 && (await focused()) !== label; presses++) await page.keyboard.press('Tab');
  expect(await focused()).toBe(label);
}

test('a wrong token is turned away, and the right one leads to the view that was asked for', async () => {
  await page.getByLabel('Token').fill('a guess');
  await press('Sign in');
  await sees('This token is not right.');
  expect(await accessibilityFaults(page)).toEqual([]);
  await signIn(page, ADMIN_TOKEN);
  await sees('Dead letters (2)');
});

test('a link from another site opens the dashboard without a second sign-in', async () => {
  await page.goto('about:blank');
  await page.setContent(`<a href="${district.weiche.adminUrl}/#/system">link</a>`);
  const [answer] = await Promise.all([page.waitForResponse(`${district.weiche.adminUrl}/`), page.click('a')]);
  expect(await answer.text()).toContain('sign-in.js');
  await sees('Record of actions');
});

test.each(VIEWS)('#/%s is accessible in both themes, and fits a phone', async (view) => {
  await show(page, view);
  await page.evaluate(() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
  });
  await show(page, view);
  expect(await content()).not.toContain('could not be loaded');
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.setViewportSize({ width: 360, height: 740 });
  const overflow = await sidewaysOverflow(page);
  await page.setViewportSize({ width: 1360, height: 900 });
  expect(overflow).toBe(0);
});

test('markup in a payload or a reply stays text', async () => {
  await show(page, 'dead-letters');
  await page.getByRole('link', { name: HOSTILE }).click();
  await page.getByText('Payload', { exact: true }).click();
  expect(JSON.parse(await page.locator('pre').innerText()).subject).toBe(HOSTILE_ID);
  expect(await page.locator('.steps').innerText()).toContain(HOSTILE);
  expect(await page.locator('body img, body script').count()).toBe(0);
});

test('the viewer gets every view, no reply of a sink and no control that changes anything', async () => {
  const viewer = await openPage(browser, district.weiche.adminUrl, { locale: 'de-AT' });
  await signIn(viewer.page, VIEWER_TOKEN);
  const buttons = new Set<string>();
  for (const view of VIEWS) {
    await show(viewer.page, view);
    expect(await content(viewer.page)).not.toMatch(/unknown vehicle class|ließ sich nicht laden/);
    for (const label of await viewer.page.locator('main button').allTextContents()) buttons.add(label.trim());
  }
  const harmless = ['1 Stunde', '24 Stunden', 'Live stoppen', 'Filter', 'Aktualisieren', 'Drucken', 'Heute', 'Morgen'];
  expect([...buttons]).toEqual([...harmless, 'Als CSV speichern']);

  await viewer.page.getByRole('button', { name: 'English' }).click();
  await viewer.page.reload();
  await viewer.page.getByRole('button', { name: 'Sign out' }).click();
  await viewer.page.getByLabel('Token').waitFor();
  expect(await viewer.page.getAttribute('html', 'lang')).toBe('en');
  expect(viewer.complaints).toEqual([]);
  await viewer.page.close();
});

test('by keyboard alone: find a booking, see why it failed, send it again and see it arrive', async () => {
  await show(page, '');
  await page.keyboard.press('/');
  await page.keyboard.type(' bkg_refused ');
  await page.keyboard.press('Enter');
  await sees('refused by dispatch; delivered to archive');
  // The browser is in New York.
  await sees('09:40');
  for (const fact of [
    'Rathaus → Bahnhof',
    'Arrived again',
    'Routes matched: bookings',
    'HTTP 422',
    'unknown vehicle class',
    'data.wheelchairUsers > 0',
  ]) {
    expect(await content()).toContain(fact);
  }

  district.refused.delete('bkg_refused');
  await tabTo('Send again to dispatch');
  await page.keyboard.press('Enter');
  await sees('1 delivery will be sent.');
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect(await focused()).toBe('Send again to dispatch');
  const copies = () => district.dispatch.events().filter(({ subject }) => subject === 'bkg_refused');
  expect(copies()).toHaveLength(1);

  await page.keyboard.press('Enter');
  await sees('1 delivery will be sent.');
  await tabTo('Send again');
  await page.keyboard.press('Enter');
  await sees('delivered to dispatch, archive');
  expect(copies().map(({ replay }) => replay)).toEqual([undefined, true]);
});

test('dead letters are dismissed by a filter, after a preview of the count', async () => {
  await show(page, 'dead-letters');
  await press('Dismiss all …');
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Source').selectOption('praxis');
  await sees('No delivery matches');
  expect(await dialog.getByRole('button', { name: 'Dismiss' }).isDisabled()).toBe(true);
  await dialog.getByLabel('Source').selectOption('musterstadt');
  await confirm('1 delivery will be dismissed.', 'Dismiss');
  await sees('No dead letters');
});

test('a whole booking is sent again, and so is a period', async () => {
  await show(page, 'trace?id=bkg_lift');
  await press('Send booking again …');
  await page.getByRole('dialog').getByLabel('Sink').selectOption('lift-bus');
  await confirm('1 delivery will be sent.', 'Send');
  await expect
    .poll(() => district.weiche.lines('lift-bus.jsonl').at(-1))
    .toMatchObject({ subject: 'bkg_lift', replay: true });

  await show(page, 'events?source=praxis&sink=crm&since=2026-07-01T12:00');
  await press('Send again …');
  await confirm('1 delivery will be sent.', 'Send');
  const [{ input }] = (await district.api('actions')).actions;
  expect(input).toEqual({ source: 'praxis', sink: 'crm', since: '2026-07-01T12:00' });
});

test('personal data is masked until asked for', async () => {
  await show(page, 'trace?id=BB-7K3D9Q');
  await page.getByText('Payload', { exact: true }).click();
  await sees('Personal data is masked.');
  expect(await content()).not.toContain(CUSTOMER.email);
  await press('Show personal data');
  await sees(CUSTOMER.email);
});

test('new events move no row under the pointer; filters and pages are in the address', async () => {
  await show(page, 'events');
  await page.getByLabel('Type').selectOption('booking.created');
  await page.getByLabel('Source').selectOption('musterstadt');
  expect(page.url()).toContain('#/events?type=booking.created&source=musterstadt');
  await page.reload();
  const rows = page.locator('tbody tr');
  await rows.first().hover();
  const before = await rows.allInnerTexts();
  expect(before).toHaveLength(4);
  for (let count = 0; count < 50; count++) district.simulator.book();
  await sees('Show new (50)');
  expect(await rows.allInnerTexts()).toEqual(before);
  await press('Show new (50)');
  await page.getByRole('link', { name: 'Older' }).click();
  await expect.poll(() => rows.allInnerTexts()).toEqual(before);
});

test("the day's rides can be filtered, saved and printed", async () => {
  await show(page, 'rides');
  await press('Tomorrow');
  await page.getByLabel('Stop, line or time').fill('bkg_LIFT');
  await expect.poll(() => page.locator('tbody tr').allInnerTexts()).toEqual([expect.stringContaining('1 wheelchair')]);
  const [download] = await Promise.all([page.waitForEvent('download'), press('Save as CSV')]);
  expect(await text(await download.createReadStream())).toMatch(
    /Booking\r\n.*;09:46;R7;.*;Marktplatz;Bahnhof;.*;bkg_lift\r\n$/,
  );
  await page.emulateMedia({ media: 'print' });
  expect([await page.getByRole('button').count(), await page.getByRole('table').count()]).toEqual([0, 1]);
  await page.emulateMedia({ media: 'screen' });
});

test('a timetable shows its differences, and is rolled back, fetched and accepted', async () => {
  const feed = async () => (await district.api('feeds')).feeds[0];
  const [, first] = (await feed()).versions;
  await show(page, 'feeds');
  await press('Roll back to this …');
  await confirm('1 trip changed', 'Publish');
  expect((await feed()).current.version).toBe(first.version);
  expect((await district.api(`feeds/timetable/changes?from=..&to=${first.version}`)).error).toContain(
    'no kept version',
  );

  district.simulator.updateFeed(({ trips }) => void trips.splice(2), { webhook: false });
  await press('Fetch now');
  await press('Accept …');
  await confirm('14 trips removed', 'Publish');
  expect((await feed()).current.counts.trips).toBe(2);
});

test('a reconciliation is tried dry, with a result that can be paged and survives Back, and then run', async () => {
  for (let count = 0; count < 50; count++) district.simulator.book({ id: `bkg_quiet_${count}` }, { webhook: false });
  district.simulator.book({ id: 'bkg_unannounced' }, { webhook: false });
  await show(page, 'reconciliation');
  await press('Dry run');
  await sees('1–50 of 51');
  await press('Next');
  const differences = page.locator('details[open] a');
  await expect.poll(() => differences.count()).toBe(1);
  const last = await differences.innerText();
  await differences.click();
  await sees(`Nothing found for “${last}”`);
  await page.goBack();
  await sees('51–51 of 51');
  expect(await differences.allInnerTexts()).toEqual([last]);
  expect((await district.api('trace/bkg_unannounced')).error).toContain('There is no');
  await press('Reconcile now');
  await expect.poll(() => district.dispatch.events().map(({ subject }) => subject)).toContain('bkg_unannounced');
});

test('a sink is paused and resumed, and what it leaves behind when renamed is moved', async () => {
  const { simulator, weiche, config } = district;
  const lifted = (file: string) => weiche.lines(file).map(({ subject }) => subject);
  const bookWhilePaused = async (id: string) => {
    await show(page, 'sinks?name=lift');
    await press('Pause');
    await sees('Paused since');
    simulator.book({ id, wheelchairUsers: 1 });
    await sees('1 waiting');
  };
  await bookWhilePaused('bkg_paused');
  await show(page, '');
  await press('Resume');
  await expect.poll(() => lifted('lift-bus.jsonl')).toContain('bkg_paused');

  await bookWhilePaused('bkg_stranded');
  await weiche.reload(JSON.parse(JSON.stringify(config).replaceAll('lift-bus', 'ramp-bus')));
  await press('Move deliveries …');
  await page.getByLabel('New sink').selectOption('ramp-bus');
  await confirm('1 delivery will be sent.', 'Move to ramp-bus');
  await expect.poll(() => lifted('ramp-bus.jsonl')).toEqual(['bkg_stranded']);
});

test("an emptied last page leads to the other dead letters, and a removed sink's lead to moving them", async () => {
  const { simulator, weiche, config, refused, api } = district;
  await weiche.reload(config);
  for (const id of ['bkg_dead_1', 'bkg_dead_2']) {
    refused.set(id, 'no');
    simulator.book({ id });
  }
  await vi.waitUntil(async () => (await api('dead-letters')).total === 2, 20_000);
  await show(page, `dead-letters?before=${(await api('dead-letters?limit=1')).older}`);
  await press('Dismiss');
  await confirm('1 delivery will be dismissed.', 'Dismiss');
  await sees('This page is now empty');
  expect(await content()).not.toContain('No dead letters');
  await page.getByRole('link', { name: 'Dead letters that remain: 1' }).click();

  refused.clear();
  await weiche.reload(JSON.parse(JSON.stringify(config).replaceAll('"dispatch"', '"successor"')));
  await show(page, 'dead-letters');
  await sees('Move deliveries …');
  expect(await content()).not.toContain('Send all again');
  await press('Move …');
  await page.getByLabel('New sink').selectOption('successor');
  await confirm('1 delivery will be sent.', 'Move to successor');
  await sees('No dead letters');
});
