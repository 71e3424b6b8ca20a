import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, type expect, test } from 'vitest';
import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { localDate } from '../../../src/events/calendar.ts';
import { openArchive } from '../../../src/timetable/gtfs/archive.ts';
import { FEED_LIMITS } from '../../../src/timetable/gtfs/limits.ts';
import { SECRET } from '../../support/bodies.ts';
import { csv, feedFiles, zipOf } from '../../support/feeds.ts';
import { aFeed, FIRST, prepareFeeds, rezipped } from './support.ts';

const RECORD = `test -e mended || { echo no graph for you; exit 3; }
echo "$WEICHE_FEED_VERSION $WEICHE_FEED_ROLLBACK $(wc -c <"$WEICHE_FEED_PATH")" >>runs.txt`;

const SINKS = {
  changing: { keep: 2 },
  bad: {},
  odd: {},
  burst: {},
  busy: {},
  held: {},
  back: {},
  flaky: { headers: { 'X-Key': 'origin-key' } },
  lost: {},
  blocked: { path: './out/feed.zip' },
  expiring: {},
  timed: { every: '3s' },
  stale: { every: '1s' },
  stamped: {},
  planned: { keep: 2 },
  doubted: { keep: 2 },
  guarded: { public: false, token: ['old-token', 'feed-token'] },
  hidden: { public: false },
  built: { command: ['sh', '-c', RECORD] },
  api: { url: undefined, source: 'api' },
};

let gateway: Awaited<ReturnType<typeof prepareFeeds>>;
let simulator: Simulator;

beforeAll(async () => {
  simulator = await Simulator.start();
  const api = {
    type: 'rufbusle',
    secret: SECRET,
    reconcile: false,
    api: { url: simulator.api.url, key: 'simulator-key' },
  };
  gateway = await prepareFeeds(SINKS, { sources: { api } });
  writeFileSync(join(gateway.weiche.dir, 'out'), 'a file where a folder should be');
  await gateway.start();
});

afterAll(async () => {
  await gateway.dispose();
  await simulator.close();
});

async function published(name: keyof typeof SINKS, { poll }: typeof expect) {
  const feed = gateway.feed(name);
  await poll(() => feed.told('published'), { interval: 200 }).toHaveLength(1);
  return feed;
}

describe.concurrent('a gtfs sink', { timeout: 180_000 }, () => {
  // These two come first: they fail from the start, and their retries grow ever rarer.
  test('a path that cannot be written shows, and delays the announcement', async ({ expect }) => {
    const feed = gateway.feed('blocked');
    const out = join(gateway.weiche.dir, 'out');
    await expect.poll(async () => (await feed.status()).failing?.reason, { interval: 200 }).toContain('cannot write');
    expect(feed.told('published')).toEqual([]);
    rmSync(out);
    mkdirSync(out, { recursive: true });
    await published('blocked', expect);
    expect(readdirSync(out)).toEqual(['feed.zip']);
  });

  test('the command is retried, holds up no fetch, and runs after a rollback too', async ({ expect }) => {
    const feed = await published('built', expect);
    const { dir, logs } = gateway.weiche;
    await expect.poll(() => JSON.stringify(logs)).toContain('the command exited with status 3');
    const second = aFeed({ trips: 11 });
    feed.origin.offer = second;
    await feed.update();
    await expect.poll(() => feed.told('published'), { interval: 200 }).toHaveLength(2);
    writeFileSync(join(dir, 'mended'), '');
    await feed.rollBack();
    const [a, b] = feed.told('published').map(({ version }) => version);
    const runs = () => (existsSync(join(dir, 'runs.txt')) ? readFileSync(join(dir, 'runs.txt'), 'utf8') : '');
    await expect.poll(runs).toContain(`${b} false ${second.length}\n${a} true ${FIRST.length}\n`);
    expect(JSON.stringify(logs)).not.toContain('no graph');
  });

  test('a burst of updates that takes seconds causes at most two requests, the last after it', async ({ expect }) => {
    const feed = await published('burst', expect);
    const last = aFeed({ trips: 12 });
    for (let count = 0; count < 100; count++) {
      if (count === 99) feed.origin.offer = last;
      await feed.update();
      await sleep(15);
    }
    await expect.poll(() => feed.served(), { interval: 200 }).toEqual(last);
    // One was the fetch at the start. All feed events are routed back into this sink, and caused none.
    expect(feed.origin.requests.length).toBeLessThanOrEqual(3);
  });

  test('each rejection keeps the old feed served, and is announced once', async ({ expect }) => {
    const feed = await published('bad', expect);
    const files = feedFiles();
    const noTrips = { ...files, 'trips.txt': csv('route_id,service_id,trip_id') };
    const tooLarge = (response) => response.writeHead(200, { 'content-length': 2e9 }).write('PK');
    const offers = [
      [/not a zip/, Buffer.from('<html>request 1</html>'), Buffer.from('<html>request 2</html>')],
      [/cut short/, FIRST.subarray(0, 400)],
      [/agency.txt: bad CRC/, zipOf(Object.entries(files).map(([name, text], i) => [name, text, i ? {} : { crc: 1 }]))],
      [/routes.txt/, zipOf({ ...files, 'routes.txt': undefined })],
      [/route_type/, zipOf({ ...files, 'routes.txt': csv('route_id,route_short_name', 'r7,R7') })],
      [/trips.txt/, zipOf(noTrips), rezipped(noTrips)],
      [/line 2: route_id/, zipOf({ ...files, 'routes.txt': files['routes.txt'].replace('r7', 'r8') })],
      [/unsafe/, zipOf({ ...files, '../../../../escaped.txt': 'x' })],
      [/expired on 2021-01-01/, aFeed({ until: '2021-01-01' })],
      [/limit of 1000 MB/, tooLarge, tooLarge],
    ] as const;
    for (const [reason, ...copies] of offers) {
      for (const offer of copies) {
        expect(await feed.refresh(offer)).toMatchObject({ result: 'rejected', detail: expect.stringMatching(reason) });
      }
      expect(await feed.served()).toEqual(FIRST);
    }
    const reasons = offers.map(([reason]) => ({
      feed: 'bad',
      reason: expect.stringMatching(reason),
      codedReason: expect.objectContaining({ code: expect.any(String) }),
    }));
    await expect.poll(() => feed.told('rejected')).toEqual(reasons);
    expect(readFileSync(feed.path)).toEqual(FIRST);
    expect(readdirSync(join(feed.dir, 'versions'))).toHaveLength(1);
  });

  test('only a change of content is published, also a change back', async ({ expect }) => {
    const feed = await published('changing', expect);
    const [first] = feed.told('published');
    expect(first).toMatchObject({ url: feed.url, validUntil: '2099-12-31', counts: { trips: 10, stopTimes: 30 } });
    expect((await feed.refresh()).result).toBe('unchanged');
    expect((await feed.refresh(rezipped(feedFiles({ trips: 10 })))).result).toBe('unchanged');
    expect(readFileSync(feed.path)).toEqual(FIRST);

    for (const offer of [aFeed({ trips: 11 }), FIRST, aFeed({ trips: 9 })]) {
      await feed.refresh(offer);
      expect([readFileSync(feed.path), await feed.served()]).toEqual([offer, offer]);
    }
    await expect.poll(() => feed.told('published')).toHaveLength(4);
    expect(feed.told('published').slice(1, 3)).toMatchObject([
      { changes: { trips: { added: { count: 1, ids: ['t11'] } } } },
      { version: first.version, changes: { trips: { removed: { ids: ['t11'] } } } },
    ]);
    expect(readdirSync(join(feed.dir, 'versions'))).toHaveLength(2);
  });

  test('deviations are published: byte for byte, or repacked where the layout is wrong', async ({ expect }) => {
    const feed = await published('odd', expect);
    const files = feedFiles({ trips: 10 });
    const zone = { type: 'Polygon', coordinates: [[0, 1, 2, 0].map((corner) => [13 + (corner % 2), 52 + corner / 2])] };
    const odd = {
      ...files,
      'stops.txt': `\ufeff${files['stops.txt'].replaceAll('\n', '\r\n')}`,
      'locations.geojson': JSON.stringify({ type: 'FeatureCollection', features: [{ id: 'zone', geometry: zone }] }),
      'stop_times.txt':
        files['stop_times.txt'].replace('stop_sequence', 'stop_sequence,location_id') +
        csv('t1,25:10:00,25:10:00,markt,4', 't2,,,zone,4', 't3,,,,4,zone', 't4,9:00:00,9:00:00,nowhere,4'),
    };
    await feed.refresh(zipOf(odd));
    expect(await feed.served()).toEqual(zipOf(odd));
    expect((await feed.status()).current.warnings).toEqual(
      expect.arrayContaining([expect.stringContaining('nowhere')]),
    );

    const nested = Object.entries(files).map(([name, text]) => [`Export/${name.toUpperCase()}`, text]);
    await feed.refresh(zipOf([...nested, ['__MACOSX/._Export', 'x']] as any));
    const { close, entries } = await openArchive(feed.path, FEED_LIMITS);
    await close();
    expect(entries.map(({ name }) => name)).toEqual(Object.keys(files));
    expect(await feed.served()).toEqual(readFileSync(feed.path));
  });

  test('an update during a download causes one more', async ({ expect }) => {
    const feed = await published('busy', expect);
    const slow = await new Promise<any>((resolve) => {
      feed.origin.offer = resolve;
      feed.update();
    });
    const newer = aFeed({ trips: 12 });
    feed.origin.offer = newer;
    await feed.update();
    slow.end(FIRST);
    await expect.poll(() => feed.served(), { interval: 200 }).toEqual(newer);
  });

  test('a hold is superseded, accepted, or ends by itself without a download', async ({ expect }) => {
    const feed = await published('held', expect);
    await feed.refresh(aFeed({ trips: 10, from: '2090-01-01' }));
    expect((await feed.status()).held).toMatchObject({ cause: 'starts-in-future', until: '2089-12-31T23:00:00.000Z' });
    expect(await feed.served()).toEqual(FIRST);
    await feed.refresh(aFeed({ trips: 9 }));
    await expect(feed.accept()).rejects.toThrow('No feed is held');

    await feed.refresh(aFeed({ trips: 4 }));
    expect((await feed.refresh(rezipped(feedFiles({ trips: 4 })))).result).toBe('held');
    await feed.accept();
    expect(await feed.served()).toEqual(aFeed({ trips: 4 }));

    await feed.refresh(aFeed({ trips: 1 }));
    const requests = feed.origin.requests.length;
    feed.editState(({ held, versions }) => {
      held.until = new Date().toISOString();
      versions[0].fetchedAt -= 86_400_000;
    });
    await expect.poll(() => feed.told('published').at(-1).warnings).toEqual([expect.stringMatching(/from 4 to 1/)]);
    expect(readFileSync(feed.path)).toEqual(aFeed({ trips: 1 }));
    expect(feed.origin.requests).toHaveLength(requests);
    expect((await feed.status()).current.warnings).toEqual([expect.stringMatching(/from 4 to 1/)]);
    expect(feed.told('held').map(({ cause }) => cause)).toEqual(['starts-in-future', 'loses-trips', 'loses-trips']);
  });

  test('a rollback holds until the source offers a different feed', async ({ expect }) => {
    const feed = await published('back', expect);
    await expect(feed.rollBack()).rejects.toThrow('no earlier version');
    await feed.refresh(aFeed({ trips: 11 }));
    const before = (await fetch(feed.url, { method: 'HEAD' })).headers;
    expect(await gateway.weiche.cli('feed', 'rollback', 'back')).toMatchObject({ code: 0, stderr: '' });
    const headers = { 'if-modified-since': before.get('last-modified') };
    expect(Buffer.from(await (await fetch(feed.url, { headers })).arrayBuffer())).toEqual(FIRST);
    const resumed = await fetch(feed.url, { headers: { range: 'bytes=10-', 'if-range': before.get('etag') } });
    expect(resumed.status).toBe(200);

    expect((await feed.refresh(rezipped(feedFiles({ trips: 11 })))).detail).toContain('rolled back');
    expect(await feed.status()).toMatchObject({ rolledBack: true, current: { counts: { trips: 10 } } });
    expect((await feed.refresh(aFeed({ trips: 12 }))).result).toBe('published');
    // It does not wait for a source that hangs, nor return to the version that was found wanting.
    await new Promise((resolve) => {
      feed.origin.offer = resolve;
      feed.update();
    });
    const requests = feed.origin.requests.length;
    await feed.rollBack();
    expect(readFileSync(feed.path)).toEqual(FIRST);
    expect((await feed.status()).failing).toBeUndefined();
    await expect.poll(() => feed.origin.requests.length).toBe(requests + 1);
    await expect(feed.rollBack('nothing')).rejects.toThrow('no kept version');
  });

  test('a new feed_info.txt alone neither undoes a rollback nor restarts a hold', async ({ expect }) => {
    const feed = await published('stamped', expect);
    const stamped = (trips: number, stamp: number, more = {}) =>
      zipOf({ ...feedFiles({ trips }), ...more, 'feed_info.txt': csv('feed_version', `${stamp}`) });
    await feed.refresh(stamped(11, 1));
    await feed.rollBack();
    for (const stamp of [2, 3]) expect((await feed.refresh(stamped(11, stamp))).detail).toContain('rolled back');
    expect(await feed.served()).toEqual(FIRST);
    expect((await feed.refresh(stamped(11, 4, { 'notes.txt': 'mended' }))).result).toBe('published');

    await feed.refresh(stamped(2, 5));
    const { until } = (await feed.status()).held;
    const { version } = await feed.refresh(stamped(2, 6));
    expect((await feed.status()).held).toMatchObject({ version, until });
  });

  test('a coming timetable stays held through rollbacks, and days without trips are warned of', async ({ expect }) => {
    const feed = await published('planned', expect);
    const { version: second } = await feed.refresh(aFeed({ trips: 11 }));
    const { version } = await feed.refresh(aFeed({ trips: 10, from: '2090-01-01' }));
    expect((await feed.rollBack()).detail).toContain(`until the held version ${version} replaces it`);
    await feed.rollBack(second);
    expect((await feed.status()).held).toMatchObject({ version, until: '2089-12-31T23:00:00.000Z' });
    const { stdout } = await gateway.weiche.cli('feed', 'accept', 'planned');
    expect(stdout).toContain('Warning: no trips run today: the feed starts only on 2090-01-01');

    await feed.refresh(aFeed({ trips: 12 }));
    expect((await feed.rollBack()).warnings).toEqual(['no trips run today: the feed starts only on 2090-01-01']);
    await expect
      .poll(() => feed.told('published').at(-1))
      .toMatchObject({ rollback: true, warnings: ['the feed starts only on 2090-01-01'] });
  });

  test('a rollback calls off the hold of a feed that loses trips, says so, and keeps it', async ({ expect }) => {
    const feed = await published('doubted', expect);
    await feed.refresh(aFeed({ trips: 11 }));
    const { version } = await feed.refresh(aFeed({ trips: 2 }));
    expect((await feed.rollBack()).warnings).toEqual([
      expect.stringContaining(`weiche feed accept doubted ${version}`),
    ]);
    expect((await feed.refresh()).result).toBe('unchanged');
    expect(await feed.status()).toMatchObject({ held: undefined, calledOff: version, rolledBack: true });
    await feed.accept();
    expect(await feed.served()).toEqual(aFeed({ trips: 2 }));
    expect(await feed.status()).toMatchObject({ calledOff: undefined, rolledBack: false });
  });

  test('a 404 keeps the feed; a failure shows, and is retried by itself', async ({ expect }) => {
    const feed = await published('flaky', expect);
    expect(feed.origin.requests[0]['x-key']).toBe('origin-key');
    expect((await feed.refresh((response) => response.writeHead(404).end())).detail).toContain('no active timetable');
    expect((await feed.refresh((response) => response.writeHead(401).end())).result).toBe('failed');
    expect((await feed.status()).failing.reason).toContain('HTTP 401');
    expect(await feed.served()).toEqual(FIRST);
    feed.origin.offer = aFeed({ trips: 11 });
    await expect.poll(feed.status).toMatchObject({ failing: undefined, lastFetch: { result: 'published' } });
  });

  test('deleted files come back', async ({ expect }) => {
    const feed = await published('lost', expect);
    await feed.refresh();
    const { downloads } = feed.origin;
    rmSync(feed.path);
    await expect.poll(() => readFileSync(feed.path)).toEqual(FIRST);
    expect(feed.origin.downloads).toBe(downloads);
    rmSync(join(feed.dir, 'versions'), { recursive: true });
    await expect.poll(() => feed.served(), { interval: 200 }).toEqual(FIRST);
  });

  test('expiry is announced once for a last day, whatever else changes', async ({ expect }) => {
    const feed = await published('expiring', expect);
    const [soon, sooner] = [localDate(Date.now(), 6), localDate(Date.now(), 1)];
    for (const options of [{ until: soon }, { until: soon, trips: 11 }, { until: sooner }]) {
      await feed.refresh(aFeed({ trips: 10, ...options }));
    }
    await expect.poll(() => feed.told('expiring')).toMatchObject([{ validUntil: soon }, { validUntil: sooner }]);
  });

  test('the schedule finds what no webhook announced', async ({ expect }) => {
    const feed = await published('timed', expect);
    feed.origin.offer = aFeed({ trips: 11 });
    await expect.poll(() => feed.told('published'), { interval: 200 }).toHaveLength(2);
  });

  test('a server that always answers 304 is overruled by hand, by an update, and once a day', async ({ expect }) => {
    const feed = await published('stale', expect);
    const isConditional = (headers) => 'if-none-match' in headers;
    const offer = async (trips: number) => {
      feed.origin.offer = (response) =>
        response.writeHead(isConditional(response.req.headers) ? 304 : 200, { etag: '"same"' }).end(aFeed({ trips }));
      // The second of the schedule's requests shows that the first has been dealt with.
      const asked = feed.origin.requests.length;
      await expect.poll(() => feed.origin.requests.slice(asked).filter(isConditional).length).toBeGreaterThan(1);
      expect(await feed.served()).not.toEqual(aFeed({ trips }));
    };
    const aDayPasses = () =>
      feed.editState(({ offer }) => Object.assign(offer, { downloadedAt: Date.now() - 86_400_000 }));
    for (const [index, occasion] of [() => feed.refresh(), feed.update, aDayPasses].entries()) {
      await offer(11 + index);
      await occasion();
      await expect.poll(() => feed.served(), { interval: 200 }).toEqual(aFeed({ trips: 11 + index }));
    }
  });

  test("a source's feed comes through its API, and its events carry its name", async ({ expect }) => {
    const feed = await published('api', expect);
    expect(await feed.served()).toEqual(await simulator.feed);
    expect(gateway.weiche.lines().find(({ data }) => data.feed === 'api').source).toBe('api');
  });

  test('the feed is served behind its token, with validators and ranges', async ({ expect }) => {
    const { url } = await published('guarded', expect);
    const get = (headers = {}, method = 'GET') =>
      fetch(url, { method, headers: { authorization: 'Bearer feed-token', ...headers } });
    const head = await get({}, 'HEAD');
    const [etag, date] = [head.headers.get('etag'), head.headers.get('last-modified')];
    expect(Object.fromEntries(head.headers)).toMatchObject({
      'content-length': `${FIRST.length}`,
      'content-type': 'application/zip',
      'cache-control': 'private, no-cache',
    });
    for (const [headers, status] of [
      [{ authorization: '' }, 401],
      [{ authorization: 'Bearer feed-toke', 'if-none-match': etag }, 401],
      [{ authorization: `Basic ${btoa('feed-token:wrong')}` }, 401],
      [{ authorization: `Basic ${btoa('otp:old-token')}` }, 200],
      [{ 'if-none-match': etag }, 304],
      [{ 'if-modified-since': date }, 304],
      [{ 'if-none-match': '"other"', 'if-modified-since': date }, 200],
      [{ 'if-match': '"other"' }, 412],
      [{ range: 'bytes=0-9', 'if-range': date }, 206],
      [{ range: 'bytes=99999-' }, 416],
    ]) {
      expect((await get(headers)).status, JSON.stringify(headers)).toBe(status);
    }
    const tail = await get({ range: 'bytes=-22', 'if-range': etag });
    expect(tail.headers.get('content-range')).toBe(`bytes ${FIRST.length - 22}-${FIRST.length - 1}/${FIRST.length}`);
    expect(Buffer.from(await tail.arrayBuffer())).toEqual(FIRST.subarray(-22));

    const hidden = await published('hidden', expect);
    expect(hidden.told('published')[0].url).toBeUndefined();
    for (const name of ['hidden', 'archive']) expect((await fetch(gateway.feed(name).url)).status).toBe(404);
  });
});
