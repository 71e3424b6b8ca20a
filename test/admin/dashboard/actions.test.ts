import { randomUUID } from 'node:crypto';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { localDate, localTime } from '../../../src/events/calendar.ts';
import { adminClient } from '../../support/admin-client.ts';
import { bookbaseBody, minute, rufbusleBody } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { ADMIN_TOKEN, startWeiche, type Weiche } from '../../support/weiche.ts';
import { accessibilityFaults, launchChromium, openPage, show, sidewaysOverflow, signIn } from './browser.ts';

let browser: Browser;
let page: Page;
let complaints: string[];
let weiche: Weiche;
let api: ReturnType<typeof adminClient>;
let dispatch: Awaited<ReturnType<typeof startHttpReceiver>>;

const [YESTERDAY, TODAY, TOMORROW] = [-1, 0, 1].map((days) => localDate(Date.now(), days));
const configWith = (name = 'dispatch') => ({
  sinks: {
    [name]: { type: 'http', url: dispatch.url },
    crm: { type: 'file', path: './crm.jsonl', personalData: 'include' },
  },
  routes: [
    { name: 'rides', from: 'musterstadt', events: 'booking.*', to: name },
    { name: 'appointments', from: 'praxis', events: 'booking.*', to: 'crm' },
  ],
});

beforeAll(async () => {
  dispatch = await startHttpReceiver();
  [browser, weiche] = await Promise.all([launchChromium(), startWeiche(configWith())]);
  api = adminClient(weiche);
  ({ page, complaints } = await openPage(browser, weiche.adminUrl));
  await signIn(page, ADMIN_TOKEN);
});

beforeEach(async () => {
  await api.post('/api/dead-letters/dismiss');
  dispatch.answer({ status: 200 });
  // A success ends the row of refusals, which would otherwise earn the next case's dead letters a second try.
  await book(randomUUID());
  dispatch.requests.length = 0;
});

afterEach(async () => {
  await page.keyboard.press('Escape');
  expect(complaints).toEqual([]);
});

afterAll(async () => {
  await Promise.all([browser?.close(), weiche?.dispose()]);
  await dispatch?.stop();
});

const get = async (path: string) => (await api.get(`/api/${path}`)).body;
const dialog = () => page.getByRole('dialog');
const sees = (words: string | RegExp) => page.getByText(words).first().waitFor();
const button = (name: string) => page.locator('main').getByRole('button', { name, exact: true }).first();
const dialogButton = (name: string) => dialog().getByRole('button', { name, exact: true });
const drained = () => expect.poll(async () => (await get('events?state=waiting')).events).toEqual([]);
const deadBookings = async () => (await get('dead-letters')).deadLetters.map(({ event }) => event.subject).sort();
const repeated = () =>
  dispatch
    .events()
    .flatMap(({ replay, subject }) => (replay ? subject : []))
    .sort();
const send = (id: string, type = 'created', at = 0) =>
  weiche.post('musterstadt', rufbusleBody(`booking.${type}`, { id, rideDate: TOMORROW }, minute(at)));

async function book(...ids: string[]) {
  for (const id of ids) await send(id);
  await drained();
}

async function refused(...ids: string[]) {
  dispatch.answer({ status: 422 });
  await book(...ids);
  dispatch.answer({ status: 200 });
}

/** Opens a view anew, so that it does not wait for its next poll. */
async function open(view: string, name: string) {
  await show(page, 'system');
  await show(page, view);
  await button(name).click();
}

async function confirm(name: string) {
  await dialogButton(name).click();
  await dialog().waitFor({ state: 'detached' });
}

async function newestAction() {
  await show(page, 'system');
  return page.getByRole('table', { name: 'Record of actions' }).locator('tbody tr').first().innerText();
}

test('"Dismiss all" takes what it counted, and the record says how many', async () => {
  await refused('seen');
  await open('dead-letters', 'Dismiss all …');
  await sees('1 delivery will be dismissed.');
  await refused('unseen-1', 'unseen-2');
  await confirm('Dismiss');
  await sees('1 delivery dismissed.');
  expect(await deadBookings()).toEqual(['unseen-1', 'unseen-2']);
  expect(await newestAction()).toMatch(/Dismissed dead letters\s+1 dismissed/);
});

test('"Send all again" takes what it counted, and tells sent from skipped for each sink', async () => {
  await refused('stays', 'goes');
  await send('goes', 'canceled', 1);
  await drained();
  await open('dead-letters', 'Send all again …');
  await sees('dispatch: 1 to send, 1 skipped');
  await refused('unseen-3');
  await confirm('Send again');
  await drained();
  expect([repeated(), await deadBookings()]).toEqual([['stays'], ['unseen-3']]);
});

test('after a lost answer, confirming again sends nothing twice', async () => {
  await book('lost');
  await open('trace?id=lost', 'Send booking again …');
  await sees('1 delivery will be sent.');
  await dialog().getByText('lost', { exact: true }).waitFor();
  await page.route('**/api/replay', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await dialogButton('Send').click();
  await sees('It may have been done nevertheless.');
  await confirm('Send');
  await sees('1 delivery queued.');
  await drained();
  expect(repeated()).toEqual(['lost']);
});

test('a date without a time counts in a dialog, and one that is half typed stops it', async () => {
  const minuteBefore = localTime(Date.now()).toFormat('HH:mm');
  await refused('dated');
  await open('dead-letters', 'Dismiss all …');
  await sees('1 delivery will be dismissed.');
  await dialog().getByLabel('Arrived from').pressSequentially('01');
  await dialogButton('Dismiss').click();
  await dialog().getByLabel('Arrived until').fill(YESTERDAY);
  await sees('No delivery matches');
  await sees('Incomplete, so not applied');
  expect(await deadBookings()).toEqual(['dated']);

  await dialog().getByLabel('Arrived from').fill(TODAY);
  await dialog().getByLabel('Arrived until').fill(TODAY);
  await sees('1 delivery will be dismissed.');
  // The fields are in Berlin's time. Taken for the browser's, which is New York's, this would be hours after the event.
  await dialog().getByLabel('Until time').fill(minuteBefore);
  await sees('No delivery matches');
  await dialog().getByLabel('Until time').fill('');
  await confirm('Dismiss');
  expect(await deadBookings()).toEqual([]);
});

test("a date without a time counts in the list, and the dialog takes the list's filters", async () => {
  await refused('listed');
  await show(page, 'events');
  await page.getByLabel('State').selectOption('dead');
  await page.getByLabel('Arrived until').fill(YESTERDAY);
  await sees('No event matches this filter');
  await page.getByLabel('Arrived until').fill(TODAY);
  await expect.poll(() => page.locator('tbody tr').allInnerTexts()).toEqual([expect.stringContaining('listed')]);

  await button('Send again …').click();
  await sees('1 delivery will be sent.');
  const shown = ['State', 'Arrived from', 'Arrived until'].map((label) => dialog().getByLabel(label).inputValue());
  expect(await Promise.all(shown)).toEqual(['dead', '', TODAY]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.setViewportSize({ width: 360, height: 740 });
  const overflow = await sidewaysOverflow(page);
  await page.setViewportSize({ width: 1360, height: 900 });
  expect(overflow).toBe(0);
  await confirm('Send');
  await drained();
  expect([repeated(), await deadBookings()]).toEqual([['listed'], []]);
});

test('the dialog for one dead letter names its booking, and a refused repeat is not a refused booking', async () => {
  await book('has-it');
  dispatch.answer({ status: 422 });
  await api.post('/api/replay', { booking: 'has-it' });
  await drained();
  await open('dead-letters', 'Dismiss');
  await dialog().getByText('New booking · has-it').waitFor();
  await confirm('Cancel');
  await show(page, 'trace?id=has-it');
  await sees('Latest state: delivered to dispatch.');
  await sees('The sink has the event, but refused it when it was sent again.');
  expect(await page.locator('.steps').innerText()).toMatch(/Delivered to dispatch.*Refused by dispatch/s);
});

test('a preview and its result say that personal data is missing', async () => {
  await weiche.post('praxis', bookbaseBody('booking.created', { startAt: `${TOMORROW}T09:00:00Z` }));
  await drained();
  await api.post('/api/erase', { booking: 'BB-7K3D9Q' });
  await open('sinks?name=crm', 'Send upcoming bookings …');
  await dialog()
    .getByText(/Without personal data.*crm: 1/)
    .waitFor();
  await confirm('Send');
  await sees(/1 delivery queued. Without personal data/);
});

test('a double click on Pause pauses, and "Try now" leaves a pause alone', async () => {
  const status = async () => (await get('overview')).sinks.find(({ name }) => name === 'dispatch').status;
  await show(page, 'sinks?name=dispatch');
  await button('Pause').click();
  // The second click finds Resume in the place of Pause.
  await button('Resume').hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await newestAction()).toContain('Paused a sink');
  expect(await status()).toBe('paused');

  await api.post('/api/sinks/dispatch/resume');
  dispatch.answer({ status: 401 });
  await send('waits');
  await expect.poll(status).toBe('down');
  await show(page, 'sinks?name=dispatch');
  // Somebody else pauses the sink just before the request arrives.
  await page.route('**/try', (route) => api.post('/api/sinks/dispatch/pause').then(() => route.continue()));
  await button('Try now').click();
  await sees('dispatch is paused, and was not tried.');
  expect(await status()).toBe('paused');
  expect(await newestAction()).toContain('Asked to try a sink now');
  dispatch.answer({ status: 200 });
  await api.post('/api/sinks/dispatch/resume');
});

test('the move dialog preselects nothing, and dismissing there is recorded as such', async () => {
  await api.post('/api/sinks/dispatch/pause');
  await send('left-behind');
  await weiche.reload(configWith('successor'));
  await open('sinks?name=dispatch', 'Move deliveries …');
  await sees('Choose who gets the deliveries.');
  expect(await dialog().getByLabel('New sink').inputValue()).toBe('');
  expect(await dialogButton('Move').isDisabled()).toBe(true);
  await dialog().getByLabel('New sink').selectOption('None: dismiss them');
  await confirm('Dismiss');
  expect(await newestAction()).toMatch(/Dismissed a removed sink's deliveries\s+1 dismissed/);
});
