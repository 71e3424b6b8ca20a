import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { inspect } from 'node:util';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { download } from '../../../src/platform/outbound/download.ts';
import { createCertificates } from '../../support/certificates.ts';
import { directOutbound, scratchFile, serve } from './support.ts';

async function get(url: string, { headers, ca, ...options }: any = {}): Promise<any> {
  const path = scratchFile();
  const from = { url, headers, dispatcher: await directOutbound(ca).dispatcher() };
  const result = await download(from, { path, maxBytes: 1000, ...options }).catch((error) => ({ error }));
  return { ...result, file: existsSync(path) ? readFileSync(path, 'utf8') : undefined };
}

test('saves the body, and asks conditionally the next time', async () => {
  const lastModified = 'Mon, 10 Aug 2020 14:32:05 GMT';
  const { url } = await serve(({ headers }, response) => {
    const known = headers['if-none-match'] === '"a"' && headers['if-modified-since'] === lastModified;
    response.writeHead(known ? 304 : 200, { etag: '"a"', 'last-modified': lastModified }).end('feed');
  });
  const validators = { etag: '"a"', lastModified };
  const sha256 = createHash('sha256').update('feed').digest('hex');
  expect(await get(url)).toEqual({ kind: 'downloaded', bytes: 4, sha256, validators, file: 'feed' });
  expect(await get(url, { validators })).toEqual({ kind: 'unchanged' });
});

test('does not trust a date from the very second of the answer', async () => {
  const date = new Date().toUTCString();
  const { url } = await serve((_, response) => response.writeHead(200, { date, 'last-modified': date }).end('feed'));
  expect((await get(url)).validators).toEqual({});
});

test('a 404 is a result, and gzip is unpacked', async () => {
  const { url } = await serve((request, response) =>
    response.writeHead(request.url === '/' ? 200 : 404, { 'content-encoding': 'gzip' }).end(gzipSync('feed')),
  );
  expect(await get(`${url}/none`)).toEqual({ kind: 'missing' });
  expect((await get(url)).file).toBe('feed');
});

const gzip = { 'content-encoding': 'gzip' };
const raw = (text: string) => (response: ServerResponse) => response.socket?.end(`HTTP/1.1 200 OK\r\n${text}`);
const failures: [string, (response: ServerResponse) => unknown, string, object?][] = [
  ['announced as too large', (r) => r.writeHead(200, { 'content-length': 1001 }).flushHeaders(), 'too_large'],
  ['growing too large', (r) => r.write('x'.repeat(1001)), 'too_large'],
  ['too large unpacked', (r) => r.writeHead(200, gzip).end(gzipSync('x'.repeat(100_000))), 'too_large'],
  ['short of its length', raw('Content-Length: 10\r\n\r\nfeed'), 'cut_short'],
  ['short of its length, closing', raw('Connection: close\r\nContent-Length: 10\r\n\r\nfeed'), 'cut_short'],
  ['without its last chunk', raw('Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nfeed\r\n'), 'cut_short'],
  ['in a torn gzip', (r) => r.writeHead(200, gzip).end(gzipSync('feed').subarray(0, -4)), 'cut_short'],
  ['in an unknown encoding', (r) => r.writeHead(200, { 'content-encoding': 'x' }).end('feed'), 'encoding'],
  ['partial', (r) => r.writeHead(206).end('fe'), 'status'],
  ['unchanged, unasked', (r) => r.writeHead(304).end(), 'status'],
  ['an error page', (r) => r.writeHead(500).end('s3cret'), 'status'],
  ['a redirect loop', (r) => r.writeHead(302, { location: '/?s3cret' }).end(), 'redirect'],
  ['a redirect to nowhere', (r) => r.writeHead(302).end(), 'redirect'],
  ['never begun', () => {}, 'timeout', { headersMs: 20 }],
  ['stalled', (r) => r.write('fe'), 'timeout', { idleMs: 20 }],
  ['never finished', (r) => r.write('fe'), 'timeout', { totalMs: 50 }],
];

test.each(failures)('an answer that is %s leaves no file and no secret', async (_, answer, code, timeouts?) => {
  const { url } = await serve((_, response) => answer(response));
  const { error, file } = await get(`${url}/s3cret?token=s3cret`, { timeouts, headers: { 'X-Key': 's3cret' } });
  expect({ code: error.code, file }).toEqual({ code });
  expect(inspect(error)).not.toContain('s3cret');
});

test('an abort ends it with the reason given', async () => {
  const stop = new AbortController();
  const { url } = await serve((_, response) => response.write('fe', () => stop.abort('shutdown')));
  expect(await get(url, { signal: stop.signal })).toEqual({ error: 'shutdown' });
});

test('headers and login stay with their origin, also on the way back', async () => {
  const other = await serve((_, response) => response.writeHead(307, { location: `${home.url}/back` }).end());
  const home = await serve(({ url }, response) => {
    if (url === '/back') response.end('feed');
    else response.writeHead(302, { location: url === '/' ? '/moved' : other.url }).end('moved');
  });
  const options = { headers: { 'X-Key': 'k' }, validators: { etag: '"a"' } };
  expect((await get(home.url.replace('//', '//me:p%40ss@'), options)).file).toBe('feed');
  const seen = ({ headers }: any) => [headers['x-key'], headers.authorization, headers['if-none-match']];
  const trusted = ['k', `Basic ${btoa('me:p@ss')}`, '"a"'];
  const stripped = [undefined, undefined, '"a"'];
  expect(home.requests.map(seen)).toEqual([trusted, trusted, stripped]);
  expect(other.requests.map(seen)).toEqual([stripped]);
});

test('a cookie goes back to the origin that set it, beside a configured one, and to no other', async () => {
  const other = await serve((_, response) =>
    response.writeHead(302, { location: `${home.url}/file`, 'set-cookie': 'theirs=1' }).end(),
  );
  const home = await serve(({ url, headers }, response) => {
    const cookies = ['session=a; Domain=127.0.0.1; HttpOnly', 'gone=1; Max-Age=0', 'aside=1; Path=/other', 'nonsense'];
    if (url === '/file') response.end(headers.cookie === 'session=a' ? 'feed' : '<html>');
    else if (url === '/') response.writeHead(302, { location: '/check', 'set-cookie': cookies }).end();
    else response.writeHead(302, { location: other.url }).end();
  });
  expect((await get(home.url, { headers: { Cookie: 'key=k' } })).file).toBe('feed');
  expect(home.requests.map(({ headers }) => headers.cookie)).toEqual(['key=k', 'key=k; session=a', 'session=a']);
  expect(other.requests.map(({ headers }) => headers.cookie)).toEqual([undefined]);
});

const encoded = (encoding: string | string[], body: Buffer | string) => (_, response) =>
  response.writeHead(200, { 'content-encoding': encoding }).end(body);
const redirect = (location: (request) => string, arrives: (request) => boolean) => (request, response) => {
  if (request.url === '/') response.socket.end(`HTTP/1.1 302 Found\r\nLocation: ${location(request)}\r\n\r\n`);
  else response.writeHead(arrives(request) ? 200 : 404).end('feed');
};

test.each<[string, (request: any, response: any) => unknown]>([
  ['deflate', encoded('deflate', deflateSync('feed'))],
  ['deflate without its header', encoded('Deflate', deflateRawSync('feed'))],
  ['two encodings', encoded('gzip, br', brotliCompressSync(gzipSync('feed')))],
  ['two encoding headers', encoded(['gzip', 'gzip'], gzipSync(gzipSync('feed')))],
  ['the encoding "none"', encoded('none', 'feed')],
  ['status 203', (_, response) => response.writeHead(203).end('feed')],
  ['40 KB of headers', (_, response) => response.writeHead(200, { 'x-policy': 'x'.repeat(40_000) }).end('feed')],
  [
    'a demand for Accept and Accept-Encoding',
    ({ headers }, response) => response.writeHead(headers.accept && headers['accept-encoding'] ? 200 : 406).end('feed'),
  ],
  [
    '20 redirects',
    ({ url }, response) => response.writeHead(url.length > 20 ? 200 : 302, { location: `${url}x` }).end('feed'),
  ],
  [
    'an unescaped umlaut in a redirect',
    redirect(
      () => '/Fahrplan Süd.zip',
      ({ url }) => url === '/Fahrplan%20S%C3%BCd.zip',
    ),
  ],
  [
    'a login in a redirect',
    redirect(
      ({ headers }) => `http://guest:open@${headers.host}/file`,
      ({ headers }) => headers.authorization === `Basic ${btoa('guest:open')}`,
    ),
  ],
])('gets the file despite %s', async (_, answer) => {
  expect(await get((await serve(answer)).url)).toMatchObject({ kind: 'downloaded', file: 'feed' });
});

test('refuses a redirect from https to http', async () => {
  const certificates = createCertificates();
  onTestFinished(certificates.remove);
  const plain = await serve((_, response) => response.end('feed'));
  const secure = await serve((_, response) => response.writeHead(302, { location: plain.url }).end(), certificates);
  expect((await get(secure.url, { ca: certificates.caPath })).error.message).toContain('unencrypted');
  expect(plain.requests).toEqual([]);
});
