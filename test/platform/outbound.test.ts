import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { download } from '../../src/platform/outbound/download.ts';
import { Outbound } from '../../src/platform/outbound/outbound.ts';
import { chooseProxy, proxyRules } from '../../src/platform/outbound/proxy-choice.ts';
import type { OutboundSettings } from '../../src/platform/outbound/settings.ts';
import { deliver, openTestSink } from '../delivery/sinks/contract.ts';
import { createCertificates } from '../support/certificates.ts';
import { aDelivery } from '../support/events.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';
import { startProxy } from '../support/proxy.ts';

const certificates = createCertificates();
const folder = dirname(certificates.caPath);
afterAll(certificates.remove);

describe('the choice of a proxy', () => {
  const env = {
    HTTPS_PROXY: 'secure.example:3128',
    http_proxy: 'http://plain.example',
    NO_PROXY: 'Kreis.example, .intern *.lan,10.0.0.0/8,crm.example:8443,[fd12::1]:443,1.2.3.4/99',
  };
  const choose = (url: string, settings = {}) => chooseProxy(new URL(url), proxyRules(settings, env));

  test.each([
    ['https://crm.example', 'http://secure.example:3128'],
    ['smtp://mail.example:587', 'http://secure.example:3128'],
    ['http://crm.example', 'http://plain.example'],
    ['https://landkreis.example', 'http://secure.example:3128'],
    ['https://11.0.0.1', 'http://secure.example:3128'],
    ['https://127.0.0.1.example', 'http://secure.example:3128'],
  ])('%s goes through %s', (url, proxy) => expect(choose(url)).toBe(proxy));

  test.each([
    'https://kreis.example',
    'smtp://Mail.Kreis.example.:25',
    'https://a.intern',
    'https://a.b.lan',
    'http://10.1.2.3',
    'https://crm.example:8443',
    'https://[fd12::1]',
  ])('NO_PROXY exempts %s, from a configured proxy too', (url) => {
    expect([choose(url), choose(url, { proxy: 'http://own.example' })]).toEqual([undefined, undefined]);
  });

  test.each(['localhost', '127.0.0.2', '[::1]', '[::ffff:127.0.0.1]', '169.254.169.254', '[fd00:ec2::254]'])(
    '%s is never proxied',
    (host) => expect(choose(`http://${host}`, { proxy: 'http://own.example', noProxy: [] })).toBeUndefined(),
  );

  test('the settings win over the environment', () => {
    expect(choose('https://a.intern', { proxy: 'http://own.example', noProxy: [] })).toBe('http://own.example');
    expect(choose('https://crm.example', { noProxy: ['*'] })).toBeUndefined();
  });

  test('an unusable variable is named, without its value', () => {
    expect(() => proxyRules({}, { HTTPS_PROXY: 'socks5://u:password@a' })).toThrow(/^HTTPS_PROXY is not(?!.*password)/);
  });
});

describe('the authorities', () => {
  const pem = readFileSync(certificates.caPath, 'utf8');

  test.each([
    ['PEM saved on Windows', `\ufeffBag Attributes\n${pem}`.replaceAll('\n', '\r\n')],
    ['DER', new X509Certificate(pem).raw],
  ])('%s adds to the usual roots', (_, content) => {
    writeFileSync(join(folder, 'saved.cer'), content);
    expect(new Outbound({ ca: './saved.cer' }, folder, {}).ca).toEqual([...rootCertificates, pem]);
  });

  test.each(['missing.pem', 'ca.key'])('%s is refused at once', (ca) => {
    expect(() => new Outbound({ ca }, folder, {})).toThrow(`certificate from ${join(folder, ca)}`);
  });
});

describe('a client', () => {
  async function started<Server extends { stop(): Promise<void> }>(starting: Promise<Server>) {
    const server = await starting;
    onTestFinished(server.stop);
    return server;
  }
  const sinkFor = (url: string, settings: OutboundSettings, timeout?: string) =>
    openTestSink({ type: 'http', url, timeout }, { outbound: new Outbound(settings, folder, {}) });

  test('trusts a private authority only when told to', async () => {
    const { url } = await started(startHttpReceiver(certificates));
    expect(await deliver(await sinkFor(url, { ca: 'ca.pem' }), aDelivery())).toEqual([{ status: 'delivered' }]);
    const distrustful = await sinkFor(url, {});
    expect(await deliver(distrustful, aDelivery())).toMatchObject([{ status: 'down' }]);
    expect((await distrustful.probe()).detail).toContain('outbound.ca');
  });

  test.each([
    ['https', 'CONNECT crm.weiche.test:PORT'],
    ['http', 'POST http://crm.weiche.test:PORT/hook'],
  ])('reaches %s through the proxy, with its login', async (scheme, seen) => {
    const receiver = await started(startHttpReceiver(scheme === 'https' ? certificates : undefined));
    const proxy = await started(startProxy('kreis:p@ss'));
    const url = `${scheme}://crm.weiche.test:${receiver.port}/hook`;
    const sink = await sinkFor(url, { proxy: proxy.url.replace('//', '//kreis:p%40ss@'), ca: 'ca.pem' });
    expect(await deliver(sink, aDelivery())).toEqual([{ status: 'delivered' }]);
    expect(proxy.seen).toEqual([seen.replace('PORT', `${receiver.port}`)]);
    expect((await sink.probe()).ok).toBe(true);

    const stranger = await sinkFor(url, { proxy: proxy.url, ca: 'ca.pem' });
    expect(await deliver(stranger, aDelivery())).toEqual([{ status: 'down', reason: 'the proxy answered HTTP 407' }]);
    expect(receiver.requests).toHaveLength(1);
  });

  test.each(['http', 'https'])("names a proxy's refusal of a download over %s, and may try again", async (scheme) => {
    const proxy = await started(startProxy('kreis:p@ss'));
    const outbound = new Outbound({ proxy: proxy.url }, folder, {});
    onTestFinished(() => outbound.close());
    const from = { url: `${scheme}://feed.weiche.test/gtfs.zip`, dispatcher: await outbound.dispatcher() };
    await expect(download(from, { path: join(folder, 'feed.zip'), maxBytes: 1 })).rejects.toMatchObject({
      message: `${scheme}://feed.weiche.test could not be reached: the proxy answered HTTP 407`,
      transient: true,
    });
  });

  test('keeps its time limit while a handshake hangs', async () => {
    const { port } = await started(listenOnLoopback(createServer((socket) => socket.resume().on('error', () => {}))));
    const sink = await sinkFor(`https://127.0.0.1:${port}`, {}, '100ms');
    const reason = expect.stringContaining('no connection in time');
    expect(await deliver(sink, aDelivery())).toEqual([{ status: 'down', reason }]);
  });
});
