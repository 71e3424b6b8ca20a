import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { coded } from '../../../src/events/wording/reasons.ts';
import { ALWAYS, client, drain, scratchFile, serve, simulate } from './support.ts';

const list = (url: string, settings = {}, dependencies = {}) =>
  drain(client(url, settings, dependencies).bookings(...ALWAYS));
const envelope = (code: string, message = '') => JSON.stringify({ error: { code, message }, requestId: 'a1b2c3d4' });

test('pages through all bookings at 200, without what the webhook leaves out', async () => {
  const { api, bookings } = await simulate(450);
  api.faults.extraFields = { passengerName: 'Erika' };
  const { pages, items, error } = await list(api.url);
  expect(error).toBeUndefined();
  expect(pages.map((page) => page.items.length)).toEqual([200, 200, 50]);
  expect(items.map((item) => item.data)).toEqual([...bookings.values()]);
  expect(inspect(items, { maxArrayLength: null })).not.toContain('Erika');
});

test('an empty page, a malformed item and a passing failure spoil nothing', async () => {
  const { api, bookings } = await simulate(450);
  api.faults = { emptyPage: 2, malformedOnPage: 3, failPage: { page: 4, times: 2 } };
  const { pages, ids, error } = await list(api.url);
  expect({ ids, error }).toEqual({ ids: [...bookings.keys()] });
  expect(pages.flatMap((page) => page.malformed)).toEqual([
    { cause: coded('item_fields', { fields: 'id, rideDate, seats' }) },
  ]);
});

test('bookings outside the window are dropped and counted', async () => {
  const simulator = await simulate();
  const ids = ['11', '12', '13', '14'].map((day) => simulator.book({ rideDate: `2026-08-${day}` }).id);
  for (const ignoreDateFilter of [false, true]) {
    simulator.api.faults = { ignoreDateFilter };
    const listing = await drain(client(simulator.api.url).bookings('2026-08-12', '2026-08-13'));
    expect(listing.ids).toEqual(ids.slice(1, 3));
    expect(listing.pages[0].outsideWindow).toBe(ignoreDateFilter ? 2 : 0);
  }
});

test('a repeating cursor keeps what was read, and fails', async () => {
  const { api } = await simulate(450);
  api.faults.repeatCursorOnPage = 2;
  const { ids, error } = await list(api.url);
  expect([ids.length, error.code]).toEqual([400, 'PAGING']);
});

test.each([
  ['a cycle', (n: number) => [`b${n}`, `c${n % 3}`], 4],
  ['fresh cursors to the same item', (n: number) => ['b', `c${n}`], 26],
  ['fresh items without end', (n: number) => [`b${n}`, `c${n}`], 30],
])('%s ends', async (_, page, expected) => {
  const { url, requests } = await serve((_, response) => {
    const [id, nextCursor] = page(requests.length);
    response.end(JSON.stringify({ data: [{ id, rideDate: '2026-08-12' }], nextCursor }));
  });
  expect((await list(url, { maxPages: 30 })).error.code).toBe('PAGING');
  expect(requests).toHaveLength(expected);
});

test('the note is taken after the wait for the budget, anew for each attempt', async () => {
  const { api } = await simulate(250);
  api.faults.failPage = { page: 2, times: 1 };
  let taken = 0;
  const budget = { take: () => new Promise(setImmediate).then(() => void taken++), exhausted: async () => {} };
  const beforeRequest = async () => [taken, api.counters.requests];
  const { pages } = await drain(client(api.url, {}, { budget }).bookings(...ALWAYS, { beforeRequest }));
  expect(pages.map((page) => page.note.join())).toEqual(['1,0', '3,2']);
});

test.each([
  [401, 'UNAUTHENTICATED', 1, /Stadt-Admin into api.key/],
  [403, 'INSUFFICIENT_SCOPE', 1, /right to read \/api\/v1\/bookings/],
  [403, 'NOT_ENTITLED', 1, /plan/],
  [404, 'NOT_FOUND', 1, /api.bookings.path/],
  [422, 'INVALID_QUERY', 1, /query; "to" is set by api.bookings.toParameter; `weiche/],
  [500, 'INTERNAL', 4, /support/],
])('%i %s', async (status, code, attempts, advice) => {
  const { url, requests } = await serve((_, response) => response.writeHead(status).end(envelope(code, 'to: Erika')));
  const { error } = await list(url);
  expect(error).toMatchObject({ code, status, requestId: 'a1b2c3d4', transient: attempts > 1 });
  expect(error.message).toMatch(advice);
  expect(error.message).toContain('a1b2c3d4');
  expect(inspect(error)).not.toMatch(/Erika|simulator-key/);
  expect(requests).toHaveLength(attempts);
});

test.each([
  ['HTTP_502', (response: any) => response.writeHead(502).end('<h1>Erika</h1>')],
  ['BAD_ANSWER', (response: any) => response.end('Erika')],
  ['BAD_ANSWER', (response: any) => response.end('[]')],
  ['NETWORK', (response: any) => response.destroy()],
])('%s is retried, and repeats nothing of the answer', async (code, answer) => {
  const { url, requests } = await serve((_, response) => answer(response));
  const { error } = await list(url);
  expect([error.code, requests.length]).toEqual([code, 4]);
  expect(inspect(error)).not.toContain('Erika');
});

test('a silent server times out, and an abort ends the wait before a retry', async () => {
  const silent = await serve(() => {});
  expect((await list(silent.url, { timeout: '20ms' })).error.code).toBe('TIMEOUT');

  const limited = await serve((_, response) => response.writeHead(429, { 'retry-after': '200' }).end());
  const stop = new AbortController();
  const budget = { take: async () => {}, exhausted: async () => void setTimeout(() => stop.abort('shutdown'), 50) };
  const { error } = await drain(client(limited.url, {}, { budget }).stops({ signal: stop.signal }));
  expect([error, limited.requests.length]).toEqual(['shutdown', 1]);
});

test('429 is waited out and told to the budget, unless the wait is beyond reason', async () => {
  const { url, requests } = await serve((_, response) => {
    if (requests.length === 7) response.end('{"data":[],"nextCursor":null}');
    else response.writeHead(429, requests.length > 7 ? { 'retry-after': '3600' } : {}).end(envelope('RATE_LIMITED'));
  });
  let told = 0;
  const budget = { take: async () => {}, exhausted: async () => void told++ };
  expect((await list(url, {}, { budget })).error).toBeUndefined();
  expect(told).toBe(6);
  expect((await list(url)).error).toMatchObject({ code: 'RATE_LIMITED', transient: true, retryAfterMs: 3_600_000 });
});

test('a 401 behind a redirect does not blame the key', async () => {
  const { api } = await simulate();
  const { url } = await serve((request, response) =>
    response.writeHead(302, { location: api.url + request.url }).end(),
  );
  expect((await list(url)).error.message).toContain('gets no key');
});

test('changed assumptions change the request, and Deprecation is reported', async () => {
  const headers = { deprecation: '@1786372325', sunset: 'Fri, 01 Jan 2027 00:00:00 GMT' };
  const { url, requests } = await serve((_, response) => response.writeHead(200, headers).end('{"data":[]}'));
  const bookings = {
    path: '/v2/rides',
    fromParameter: 'a',
    toParameter: 'b',
    toInclusive: false,
    query: { all: true },
  };
  const reports: unknown[] = [];
  const settings = { auth: { header: 'X-Api-Key' }, bookings };
  const api = client(`${url}/city/api/v1/`, settings, { onDeprecation: (report) => reports.push(report) });
  await drain(api.bookings('2026-10-24', '2026-10-25'));
  expect(requests[0].url).toBe('/city/v2/rides?all=true&a=2026-10-24&b=2026-10-26&limit=200');
  expect([requests[0].headers['x-api-key'], requests[0].headers.authorization]).toEqual(['simulator-key', undefined]);
  expect(reports).toEqual([
    { path: '/v2/rides', since: '2026-08-10T14:32:05.000Z', sunset: '2027-01-01T00:00:00.000Z' },
  ]);
});

test('stops and the feed', async () => {
  const simulator = await simulate();
  const api = client(simulator.api.url);
  expect((await drain(api.stops())).items).toEqual(simulator.district.stops.map(({ id, name }) => ({ id, name })));

  const options = { path: scratchFile(), maxBytes: 100_000 };
  const { validators }: any = await api.downloadFeed(options);
  expect(await api.downloadFeed({ ...options, validators })).toEqual({ kind: 'unchanged' });
  simulator.updateFeed();
  expect((await api.downloadFeed({ ...options, validators })).kind).toBe('downloaded');
  expect(readFileSync(options.path)).toEqual(await simulator.feed);
  await expect(api.downloadFeed({ ...options, maxBytes: 10 })).rejects.toMatchObject({ code: 'TOO_LARGE' });
  simulator.feed = undefined;
  expect(await api.downloadFeed(options)).toEqual({ kind: 'missing', requestId: expect.stringMatching(/^\w{8}$/) });
});
