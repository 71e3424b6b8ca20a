import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { csv, feedFiles, zipOf } from '../../support/feeds.ts';
import { ADMIN_TOKEN } from '../../support/weiche.ts';
import { aFeed, prepareFeeds } from '../../timetable/feeds/support.ts';
import { accessibilityFaults, launchChromium, openPage, show, signIn } from './browser.ts';

let browser: Browser;
let gateway: Awaited<ReturnType<typeof prepareFeeds>>;
let feed: ReturnType<typeof gateway.feed>;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  [browser, gateway] = await Promise.all([launchChromium(), prepareFeeds({ town: { keep: 20 } })]);
  feed = gateway.feed('town');
  feed.origin.offer = aFeed({ trips: 10, until: '2021-06-30' });
  await gateway.start();
  await feed.refresh();
  ({ page, complaints } = await openPage(browser, gateway.weiche.adminUrl));
  await signIn(page, ADMIN_TOKEN);
});

afterEach(() => expect(complaints).toEqual([]));

afterAll(() => Promise.all([browser?.close(), gateway?.dispose()]));

const entry = (version: string) => page.locator('li.entry', { has: page.getByRole('heading', { name: version }) });

async function showFeeds() {
  await page.reload();
  await show(page, 'feeds');
}

/** Publishes a version, and gives what the dialog said beforehand. */
async function publish(version: string, button: string): Promise<string> {
  await entry(version).getByRole('button', { name: button }).click();
  const dialog = page.getByRole('dialog');
  await dialog.locator('.preview li').first().waitFor();
  const text = await dialog.innerText();
  await dialog.getByRole('button', { name: 'Publish' }).click();
  await entry(version).getByText('Published').waitFor();
  expect((await feed.status()).current.version).toBe(version);
  return text;
}

test('a rollback to an expired feed and a future feed warn beforehand, and the future one stays held', async () => {
  const expired = (await feed.status()).current.version;
  await feed.refresh(aFeed({ trips: 10 }));
  const { version: future } = await feed.refresh(aFeed({ trips: 10, from: '2090-01-01' }));
  await showFeeds();
  const rollback = await publish(expired, 'Roll back to this …');
  expect(rollback).toMatch(/This version ended on .*2021\. With it, no trips run today/);
  expect(rollback).toContain(`The held version ${future} replaces it as planned`);
  expect(await publish(future, 'Accept …')).toMatch(/starts only on .*2090\. With it, no trips run today/);
  await page.locator('main .notice').getByText('no trips run today').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
});

test('a rollback says that it calls off a hold, and that version can still be accepted', async () => {
  const { version: earlier } = await feed.refresh(aFeed({ trips: 11 }));
  await feed.refresh(aFeed({ trips: 12 }));
  const { version: held } = await feed.refresh(aFeed({ trips: 2 }));
  await showFeeds();
  const rollback = await publish(earlier, 'Roll back to this …');
  expect(rollback).toContain(`The held version ${held} will then no longer go live by itself`);
  expect(rollback).toContain('1 trip removed\nR7 07:40 Rathaus → Bahnhof');
  expect(rollback).not.toContain('no trips');
  await entry(held).getByText('Not accepted').waitFor();
  await publish(held, 'Accept …');
});

test('the stops that a location group has lost are shown by name', async () => {
  const withGroup = (...stops: string[]) =>
    zipOf({
      ...feedFiles(),
      'location_groups.txt': csv('location_group_id,location_group_name', 'g,Rufbus Nord'),
      'location_group_stops.txt': csv('location_group_id,stop_id', ...stops.map((stop) => `g,${stop}`)),
    });
  await feed.refresh(withGroup('rathaus', 'markt'));
  const { version } = await feed.refresh(withGroup('rathaus'));
  await showFeeds();
  await expect
    .poll(() => entry(version).innerText())
    .toContain('1 stop of a service area removed\nMarkt (Rufbus Nord)');
});

test("the worker's refusal reaches a German screen in German", async () => {
  await feed.refresh(aFeed({ trips: 12 }));
  const { version: held } = await feed.refresh(aFeed({ trips: 3 }));
  await showFeeds();
  await page.getByRole('button', { name: 'Deutsch' }).click();
  await entry(held).getByRole('button', { name: 'Freigeben …' }).click();
  await page.getByRole('dialog').locator('.preview li').first().waitFor();
  await feed.refresh(aFeed({ trips: 13 }));
  await page.getByRole('dialog').getByRole('button', { name: 'Veröffentlichen' }).click();
  await page.getByText(`Version ${held} wird nicht mehr zurückgehalten.`).waitFor();
});
