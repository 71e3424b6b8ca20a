import { X509Certificate } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readState, STATE_TOPIC } from '../../src/bookings/reconcile/state.ts';
import { dueLists } from '../../src/bookings/ride-lists/due-lists.ts';
import { assessHealth } from '../../src/health/assess.ts';
import { Documents } from '../../src/store/documents.ts';
import { reportNode } from '../../src/store/monitoring/nodes.ts';
import { recordStoreLoss } from '../../src/store/monitoring/store-loss.ts';
import { FETCH_STOPS } from '../../src/timetable/rides/shared-stops.ts';
import { accessibilityFaults, launchChromium, openPage, show, signIn } from '../admin/dashboard/browser.ts';
import { day, district, QUIET, SOURCE } from '../bookings/reconcile/district.ts';
import { adminClient, VIEWER_TOKEN } from '../support/admin-client.ts';
import { rufbusleBody, SECRET } from '../support/bodies.ts';
import { createCertificates } from '../support/certificates.ts';
import { csv, feedFiles, zipOf } from '../support/feeds.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { ADMIN_TOKEN, ARCHIVE, prepareWeiche, startWeiche, type Weiche } from '../support/weiche.ts';
import { aFeed, prepareFeeds } from '../timetable/feeds/support.ts';
import { attach, told } from './support.ts';

const HOUR = 3_600_000;
let browser: Browser;

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const overviewOf = async (weiche: Weiche, token?: string) =>
  (await adminClient(weiche, token).get('/api/overview')).body;
const problemsOf = async (weiche: Weiche) => (await overviewOf(weiche)).problems;
const codesOf = async (weiche: Weiche) => (await problemsOf(weiche)).map(({ code }) => code);

async function germanDashboard(weiche: Weiche): Promise<Page> {
  const { page } = await openPage(browser, weiche.adminUrl, { locale: 'de-DE' });
  await signIn(page, ADMIN_TOKEN);
  return page;
}

describe('a gateway with an HTTP and a mail sink', () => {
  let crm: Awaited<ReturnType<typeof startHttpReceiver>>;
  let smtp: Awaited<ReturnType<typeof startSmtpServer>>;
  let weiche: Weiche;
  let page: Page;
  let bookings = 0;
  const book = (data = {}) =>
    weiche.post('musterstadt', rufbusleBody('booking.created', { id: `b${++bookings}`, ...data }));

  beforeAll(async () => {
    [crm, smtp] = await Promise.all([startHttpReceiver(), startSmtpServer()]);
    weiche = await startWeiche({
      admin: { viewerToken: VIEWER_TOKEN },
      // The all-clear waits longer than the tests run.
      alarms: { sinkDownAfter: '1s', clearAfter: '1h' },
      sinks: {
        archive: ARCHIVE,
        crm: { type: 'http', url: crm.url },
        duty: {
          type: 'email',
          smtp: smtp.url,
          from: 'weiche@example.org',
          to: ['desk@example.org', 'night@example.org'],
        },
      },
      routes: [
        { name: 'bookings', events: 'booking.*', to: ['crm', 'duty'] },
        { name: 'alarms', events: 'gateway.*', to: ['archive', 'duty'] },
      ],
    });
    page = await germanDashboard(weiche);
  });
  afterAll(() => Promise.all([weiche?.dispose(), crm?.stop(), smtp?.stop()]));

  test('one booking that keeps failing is a steady warning, whatever others do', async () => {
    crm.answer(({ body }) => ({ status: body.includes('cursed') ? 500 : 200 }));
    await book({ id: 'cursed' });
    await expect.poll(() => codesOf(weiche)).toContain('sink_failing');
    for (let delivered = 1; delivered <= 3; delivered++) {
      await book();
      await expect.poll(async () => (await overviewOf(weiche)).sinks[1].counts.delivered).toBe(delivered);
      const { problems, sinks } = await overviewOf(weiche);
      expect(sinks[1]).toMatchObject({ status: 'failing', trouble: { reason: 'HTTP 500' } });
      expect(problems.find(({ code }) => code === 'sink_failing')).toMatchObject({
        ...{ name: 'crm', count: 1, ids: [crm.events()[0].id] },
        codedReason: { code: 'http_status', params: { status: 500 } },
      });
    }
    await page.locator('.problem', { hasText: 'Zustellungen schlagen fehl: crm' }).getByText('HTTP 500').waitFor();
    crm.answer({ status: 200 });
    await expect.poll(() => codesOf(weiche)).toEqual([]);
  });

  test('an outage and dead letters leave the list when they end, not with their all-clear', async () => {
    const openAlarms = async () => (await overviewOf(weiche)).alarms.map(({ alarm }) => alarm).sort();
    crm.answer({ status: 400 });
    await book();
    await expect.poll(openAlarms).toContain('dead_letters');
    crm.answer({ status: 302 });
    await book();
    await expect.poll(openAlarms).toEqual(['dead_letters', 'sink_down']);
    const outage = page.locator('.problem', { hasText: 'Ziel nicht erreichbar: crm' });
    await outage.getByText('HTTP 302: Weiterleitungen wird nicht gefolgt').waitFor();
    crm.answer({ status: 200 });
    await weiche.cli('replay', '--dead');
    await expect.poll(async () => (await overviewOf(weiche)).sinks[1]).toMatchObject({ waiting: 0, dead: 0 });
    expect(await overviewOf(weiche)).toMatchObject({ verdict: 'ok', problems: [] });
    expect(await openAlarms()).toEqual(['dead_letters', 'sink_down']);
    await page.getByRole('heading', { name: 'Alles läuft' }).waitFor();
  });

  test('a refused recipient is in the status, the metrics, the dashboard and an alarm', async () => {
    smtp.refuse.recipient = (address) => (address.startsWith('night') ? '550 5.1.1 no such user' : undefined);
    await book();
    await expect.poll(() => told(weiche, 'duty')).toEqual(['recipient_refused']);
    expect(await weiche.cli('status')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('refused: duty. Recipients: 1 (night@example.org). Reason: SMTP 550 5.1.1.'),
    });
    const metrics = await fetch(`${weiche.adminUrl}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    expect(await metrics.text()).toContain('weiche_problems{code="recipient_refused"} 1');
    await page
      .locator('.problem', { hasText: 'Mail-Empfänger wird abgelehnt' })
      .getByText('night@example.org')
      .waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    const forViewer = await overviewOf(weiche, VIEWER_TOKEN);
    expect(forViewer.sinks[2].hasProblem).toBe(true);
    expect(JSON.stringify([forViewer, weiche.lines()])).not.toContain('night@');
    smtp.refuse.recipient = undefined;
    await book();
    await expect.poll(() => codesOf(weiche)).toEqual([]);
  });

  test('a changed .env is reported, also by doctor, until the reload', async () => {
    writeFileSync(join(weiche.dir, '.env'), 'API_KEY=new\n');
    await expect
      .poll(() => problemsOf(weiche))
      .toMatchObject([{ code: 'reload_needed', codedReason: { params: { files: '.env' } } }]);
    expect((await weiche.cli('doctor')).stdout).toMatch(
      /! status +Changed configuration is not in force.*Reload Weiche/,
    );
    weiche.signal('SIGHUP');
    await expect.poll(() => codesOf(weiche)).toEqual([]);
  });

  test('a lost store is reported until someone acknowledges it, in the dashboard or with the command', async () => {
    const { store, redis } = await attach(weiche);
    onTestFinished(() => redis.close());
    await recordStoreLoss(store);
    await expect.poll(() => weiche.lines().map(({ type }) => type)).toContain('gateway.store_lost');
    await page.getByRole('button', { name: 'Zur Kenntnis genommen' }).click();
    await expect.poll(() => codesOf(weiche)).toEqual([]);
    await recordStoreLoss(store);
    expect(await codesOf(weiche)).toEqual(['store_lost']);
    expect(await weiche.cli('status', '--acknowledge-loss')).toMatchObject({ code: 0 });
  });
});

test('a changed configuration, secret or certificate is a problem, and then an alarm, until the reload', async () => {
  const [first, renewed] = [createCertificates(), createCertificates()];
  const weiche = await prepareWeiche({
    sources: { musterstadt: { type: 'rufbusle', secret: `$\{file:secret.txt}` } },
    tls: { cert: 'cert.pem', key: 'key.pem' },
    outbound: { ca: 'ca.der' },
    alarms: { reloadNeededAfter: '200ms', clearAfter: '100ms' },
    routes: [{ name: 'alarms', events: 'gateway.*', to: 'archive' }],
  });
  onTestFinished(() => weiche.dispose().then(first.remove).then(renewed.remove));
  const write = (secret: string, { cert, key, caPath }: typeof first) => {
    const ca = new X509Certificate(readFileSync(caPath)).raw;
    for (const [name, content] of Object.entries({
      'secret.txt': secret,
      'cert.pem': cert,
      'key.pem': key,
      'ca.der': ca,
    }))
      writeFileSync(join(weiche.dir, name), content);
  };
  write(SECRET, first);
  await weiche.start();
  expect(await codesOf(weiche)).toEqual([]);

  write(`${SECRET}2`, renewed);
  appendFileSync(join(weiche.dir, 'weiche.yaml'), 'retention: 9d\n');
  const files = 'weiche.yaml, secret.txt, cert.pem, key.pem, ca.der';
  await expect
    .poll(() => problemsOf(weiche))
    .toMatchObject([{ code: 'reload_needed', codedReason: { params: { files } } }]);
  const types = () => weiche.lines().map(({ type }) => type);
  await expect.poll(types).toEqual(['gateway.reload_needed']);
  weiche.signal('SIGHUP');
  await expect.poll(types).toEqual(['gateway.reload_needed', 'gateway.reload_needed_cleared']);
  expect(await codesOf(weiche)).toEqual([]);
});

test('a stop list that cannot be fetched is a problem until a fetch succeeds', async () => {
  const { rufbusle, weiche, parts, start } = await district();
  await start();
  rufbusle.api.faults.refuse = 'INSUFFICIENT_SCOPE';
  await parts.tasks.request(FETCH_STOPS, SOURCE);
  await expect
    .poll(() => problemsOf(weiche))
    .toMatchObject([{ code: 'stops_failing', name: SOURCE, codedReason: { code: 'api_error' } }]);
  rufbusle.api.faults.refuse = undefined;
  await parts.tasks.request(FETCH_STOPS, SOURCE);
  await expect.poll(() => codesOf(weiche)).toEqual([]);
});

test('a feed that is rejected, ends soon, or has no trips on a day with open bookings', async () => {
  const gateway = await prepareFeeds({ town: {} });
  onTestFinished(() => gateway.dispose());
  const { weiche } = gateway;
  const feed = gateway.feed('town');
  await gateway.start();
  await feed.refresh();
  expect(await codesOf(weiche)).toEqual([]);
  const ofFeed = async () => (await problemsOf(weiche)).filter(({ code }) => code.startsWith('feed_'));

  await feed.refresh(Buffer.from('<html>Maintenance</html>'));
  expect(await ofFeed()).toMatchObject([
    { code: 'feed_rejected', name: 'town', codedReason: { code: 'not_zip_but_page' } },
  ]);

  await feed.refresh(aFeed({ trips: 10, until: day(2) }));
  const expiring = { code: 'feed_expiring', codedReason: { params: { date: day(2) } } };
  expect(await ofFeed()).toMatchObject([expiring]);

  await weiche.post('town', rufbusleBody('booking.created', { id: 'late', rideDate: day(4) }));
  expect(await ofFeed()).toMatchObject([
    expiring,
    { code: 'feed_without_trips', ids: ['late'], codedReason: { params: { date: day(4) } } },
  ]);
  await weiche.post('town', rufbusleBody('booking.canceled', { id: 'late', rideDate: day(4) }, new Date().toJSON()));
  expect(await ofFeed()).toMatchObject([expiring]);

  // Its successor waits for its first day, so there is nothing to do.
  await feed.refresh(aFeed({ trips: 10, from: day(3) }));
  expect(await ofFeed()).toEqual([]);

  // A day without service in the middle of a feed.
  const files = feedFiles({ trips: 10 });
  const service = String(files['calendar.txt']).split('\n')[1].split(',')[0];
  const dayOff = csv('service_id,date,exception_type', `${service},${day(5).replaceAll('-', '')},2`);
  await feed.refresh(zipOf({ ...files, 'calendar_dates.txt': dayOff }));
  await weiche.post('town', rufbusleBody('booking.created', { id: 'eve', rideDate: day(4) }));
  expect(await ofFeed()).toEqual([]);
  await weiche.post('town', rufbusleBody('booking.created', { id: 'holiday', rideDate: day(5) }));
  expect(await ofFeed()).toMatchObject([{ code: 'feed_without_trips', ids: ['holiday'] }]);
});

test('missing, unreadable and reopened bookings are neither "No difference" nor "All is well"', async () => {
  const { rufbusle, weiche, parts, start, run, heard } = await district();
  await start();
  const missing = rufbusle.book({ rideDate: day(1) }).id;
  const reopened = rufbusle.cancel(rufbusle.book().id).id;
  rufbusle.book();
  await heard();
  await run();
  expect(await codesOf(weiche)).toEqual([]);
  rufbusle.remove(missing);
  rufbusle.change(reopened, { canceled: false });
  const odd = rufbusle.book({ status: 'ON_HOLD' }, QUIET).id;
  expect((await weiche.cli('reconcile')).stdout).toContain('compared; 3 left undecided');
  expect(await problemsOf(weiche)).toMatchObject([
    { code: 'bookings_unreadable', ids: [odd] },
    { code: 'bookings_maybe_reopened', ids: [reopened] },
    { code: 'booking_in_doubt', ids: [missing] },
  ]);
  await expect
    .poll(() => parts.alarms.check().then(() => parts.alarms.open()))
    .toContainEqual(expect.objectContaining({ alarm: 'bookings_unreadable', source: SOURCE, ids: [odd] }));
  const page = await germanDashboard(weiche);
  await show(page, 'reconciliation');
  expect(await page.locator('li.entry').first().locator('.badge.tone-warning').innerText()).toBe(
    '3 Buchungen ungeklärt',
  );
});

test('an API that hangs is named within seconds, in plain words', async () => {
  const api = await startHttpReceiver();
  onTestFinished(() => api.stop());
  api.answer('hang');
  const { weiche, start } = await district({ api: { url: api.url, timeout: '1s' } });
  await start({ waitsForRun: false });
  const command = weiche.cli('reconcile', '--dry-run');
  const page = await germanDashboard(weiche);
  await show(page, 'reconciliation');
  await page.getByRole('button', { name: 'Probelauf' }).click();
  await page.locator('.notice', { hasText: 'Die API von RufBusle antwortet nicht' }).waitFor();
  await page.getByText(`${api.url} hat nicht rechtzeitig geantwortet`).first().waitFor();
  const { stderr } = await command;
  expect(stderr).toMatch(/API does not answer\. Weiche keeps trying.*did not answer in time \(TIMEOUT\)/s);
  await expect.poll(() => codesOf(weiche)).toContain('reconciliation_failing');
});

test('a reconciliation or a ride list is overdue, unless the worker has only just started', async () => {
  const { parts, start, stop } = await district();
  await start();
  await stop();
  const { store, settings } = parts;
  const assess = async (startedAt: number, rulesVersion = settings.rulesVersion) => {
    const node = { host: 'one', pid: 1, version: '1', rulesVersion, startedAt: new Date(startedAt).toJSON() };
    await reportNode(store, 'one', { ...node, roles: ['receiver', 'worker'] });
    return (await assessHealth(parts)).problems;
  };
  const longAgo = Date.now() - 5 * HOUR;
  expect(await assess(longAgo)).toEqual([]);
  expect(await assess(longAgo, 'other')).toMatchObject([{ code: 'rules_differ' }]);

  await dueLists(store, SOURCE).write('evening', { dueAt: Date.now() - HOUR, date: day(1) });
  expect(await assess(Date.now())).toEqual([]);
  expect(await assess(longAgo)).toMatchObject([{ code: 'job_overdue', count: 1, codedReason: { code: 'list_late' } }]);

  const state = await readState(store, SOURCE);
  state.runs[0].finishedAt -= 3 * HOUR;
  await new Documents(store, STATE_TOPIC).write(SOURCE, state);
  expect(await assess(longAgo)).toMatchObject([{ count: 2, codedReason: { code: 'reconciliation_late' } }]);
  await expect
    .poll(() => parts.alarms.check().then(() => parts.alarms.open()))
    .toMatchObject([{ alarm: 'job_overdue' }]);
  expect((await parts.tasks.dueTimes()).map(({ task }) => task)).toContain('reconcile-wide');
});
