import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { adminClient } from '../../support/admin-client.ts';
import { type RedisServer, startRedis } from '../../support/redis-server.ts';
import { ADMIN_TOKEN, ARCHIVE, SOURCES, startWeiche, type Weiche } from '../../support/weiche.ts';
import { launchChromium, openPage, show, sidewaysOverflow, signIn } from './browser.ts';

let browser: Browser;
let redis: RedisServer;
let weiche: Weiche;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  [browser, redis] = await Promise.all([launchChromium(), startRedis()]);
  weiche = await startWeiche({ redis: redis.url }, { args: ['--role', 'receiver'] });
  ({ page, complaints } = await openPage(browser, weiche.adminUrl));
  await signIn(page, ADMIN_TOKEN);
});

afterEach(() => expect(complaints).toEqual([]));

afterAll(async () => {
  await Promise.all([browser?.close(), weiche?.dispose()]);
  await redis?.stop();
});

const sees = (words: string) => page.getByText(words).first().waitFor();

test.each([
  ['events', 'No events yet'],
  ['events?state=dead', 'No event matches this filter'],
  ['events?sink=archiv', 'There is no sink'],
  ['refused', 'No request was refused'],
  ['trace?id=bkg_nobody', 'Nothing found for “bkg_nobody”'],
  ['rides', 'No rides on this day'],
  ['feeds', 'No timetable is set up'],
  ['reconciliation', 'No source is reconciled'],
  ['', 'No node delivers'],
])('with nothing to show, #/%s says "%s"', async (view, words) => {
  await show(page, view);
  expect(await page.locator('main').innerText()).toContain(words);
});

test('without Redis the verdict is withdrawn, and it returns with Redis', async () => {
  await redis.kill();
  await sees('Weiche cannot reach its store');
  expect(await page.locator('h1').innerText()).toBe('State unknown');
  await redis.restart();
  await sees('Not everything is getting through');
});

test('signing out while Redis hangs says that it failed, and the session is called ended only once it is', async () => {
  const [cookie] = await page.context().cookies();
  const headers = { cookie: `${cookie?.name}=${cookie?.value}` };
  redis.freeze();
  try {
    await page.getByRole('button', { name: 'Sign out' }).click();
    await sees('Signing out has failed.');
    expect(await page.context().cookies()).toEqual([cookie]);
    expect(await page.getByText('Your session has ended').count()).toBe(0);
  } finally {
    redis.thaw();
  }
  // The store now carries out what was asked of it while it hung.
  await page.getByLabel('Token').waitFor();
  expect((await fetch(`${weiche.adminUrl}/api/overview`, { headers })).status).toBe(401);
  await signIn(page, ADMIN_TOKEN);
});

test('each kind of sink has its name, and its trouble is not shown at a source that is named alike', async () => {
  const token = 'a-token-that-nobody-could-ever-guess-0123456789';
  await weiche.reload({
    redis: redis.url,
    sources: { praxis: SOURCES.praxis },
    sinks: { page: { type: 'board', token }, praxis: { type: 'postgres', url: 'postgres://127.0.0.1:1/rides' } },
    routes: [{ name: 'all', events: 'booking.*', to: ['page', 'praxis'] }],
  });
  await adminClient(weiche).post('/api/sinks/praxis/pause');
  await show(page, '');
  const node = (id: string) => page.locator(`[data-node="${id}"]`).innerText();
  await expect.poll(() => node('sink:praxis')).toContain('Paused');
  expect([await node('source:praxis'), await node('sink:page'), await node('sink:praxis')]).toEqual([
    expect.stringMatching(/^praxis BookBase\s+Ready/),
    expect.stringMatching(/^page Board\s/),
    expect.stringMatching(/^praxis PostgreSQL\s/),
  ]);
  await adminClient(weiche).post('/api/sinks/praxis/resume');
});

test('with 200 sources, routes and sinks, those in trouble come first and a name finds its path', async () => {
  const numbers = Array.from({ length: 200 }, (_, index) => index + 100);
  const named = (prefix: string, settings: (number: number) => object) =>
    Object.fromEntries(numbers.map((number) => [`${prefix}-${number}`, settings(number)]));
  await weiche.reload({
    redis: redis.url,
    sources: named('town', (number) => (number === 299 ? { type: 'rufbusle' } : SOURCES.musterstadt)),
    sinks: named('file', (number) => ({ type: 'file', path: `./${number}.jsonl` })),
    routes: numbers.map((number) => ({ name: `route-${number}`, from: `town-${number}`, to: `file-${number}` })),
  });
  const nodes = () => page.locator('.node .strong').allInnerTexts();
  await sees('Sinks · 8 of 200');
  expect((await nodes())[0]).toBe('town-299');
  await page.getByRole('button', { name: 'Show all' }).click();
  await expect.poll(async () => (await nodes()).length).toBe(600);
  await page.getByLabel('Filter by name').fill('file-250');
  await expect.poll(nodes).toEqual(['town-250', 'route-250', 'file-250']);
});

test('on a phone, the menu leads to the views', async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.getByRole('button', { name: 'Menu' }).click();
  await page.getByRole('link', { name: 'Dead letters' }).click();
  await sees('No dead letters');
  expect(await sidewaysOverflow(page)).toBe(0);
});

test('an ended session asks for the token and returns to the same view; a gateway that is gone is named', async () => {
  await page.context().clearCookies();
  await sees('Your session has ended.');
  await signIn(page, ADMIN_TOKEN);
  await sees('No dead letters');
  await weiche.stop('SIGKILL');
  await sees('Weiche does not answer.');
});

test("a webhook source's events keep their own names, and are filtered by a type that is typed in", async () => {
  const app = { type: 'webhook', token: {}, secret: 'token', fields: { type: 'body.type' } };
  const other = await startWeiche({ sources: { app }, sinks: { archive: { ...ARCHIVE, personalData: 'include' } } });
  onTestFinished(other.dispose);
  for (const type of ['booking.created', 'order.paid']) await other.post('app', { type }, { authorization: 'token' });
  const opened = await openPage(browser, other.adminUrl);
  onTestFinished(() => opened.page.close());
  await signIn(opened.page, ADMIN_TOKEN);
  await show(opened.page, 'events');
  const titles = () => opened.page.locator('main td a.strong').allInnerTexts();
  expect(await titles()).toEqual(['order.paid', 'booking.created']);
  await opened.page.getByLabel('Type').fill('order.*');
  await opened.page.keyboard.press('Enter');
  await expect.poll(titles).toEqual(['order.paid']);
  expect(opened.complaints).toEqual([]);
});
