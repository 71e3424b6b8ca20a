import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { domainToASCII } from 'node:url';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Outbound } from '../../../src/platform/outbound/outbound.ts';
import { createCertificates } from '../../support/certificates.ts';
import { aDelivery, HOSTILE_TEXT } from '../../support/events.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { listenOnLoopback } from '../../support/loopback-server.ts';
import { startProxy } from '../../support/proxy.ts';
import { type SmtpServerOptions, startSmtpServer } from '../../support/smtp-server.ts';
import { deliver, inWords, openTestSink, sinkContract } from './contract.ts';

const [A, B, C] = ['a@example.org', 'b@example.org', 'c@example.org'];
const BASE = { type: 'email', from: 'Weiche <weiche@example.org>', to: A };
const LOGIN = { user: 'weiche', password: 'streng-geheim' };

const certificates = createCertificates();
afterAll(certificates.remove);
const trusting = (own = {}, env = {}) => new Outbound({ ca: certificates.caPath, ...own }, '.', env);

async function startServer(options?: SmtpServerOptions) {
  const server = await startSmtpServer(options);
  onTestFinished(server.stop);
  return server;
}

async function setUp({ server: options, smtp, context, ...own }: any = {}) {
  const server = await startServer(options);
  const open = (more = {}) =>
    openTestSink({ ...BASE, smtp: { host: '127.0.0.1', port: server.port, ...smtp }, ...own }, { ...context, ...more });
  const sink = await open();
  const send = async (delivery = aDelivery(), through = sink): Promise<any> => (await deliver(through, delivery))[0];
  return { server, sink, send, open };
}

sinkContract('email', async () => {
  const server = await startServer({ login: LOGIN });
  return {
    settings: { ...BASE, smtp: `smtp://${LOGIN.user}:${LOGIN.password}@127.0.0.1:${server.port}` },
    secrets: [LOGIN.password],
    received: async () =>
      server.mails.map(({ text }) => ({ booking: text, boardingStop: /^Einstieg: (.*)/m.exec(text)?.[1] ?? '' })),
    becomeUnreachable: server.stop,
    comeBack: server.start,
    rejectWith: (words) => {
      server.refuse.message = () => `554 5.6.0 ${words}`;
    },
  };
});

describe('headers', () => {
  test('a retry has the same Message-ID; a replay and another sink have their own; a booking is one thread', async () => {
    const { server, send, open } = await setUp();
    const created = aDelivery();
    await send(created);
    await send(created);
    await send({ ...created, key: `${created.key}-replay` });
    await send(aDelivery({ subject: created.event.subject, type: 'booking.canceled', state: 'canceled' }));
    await send(aDelivery());
    await send(created, await open({ name: 'other' }));
    const firstAlike = (header: string) =>
      server.mails.map((mail) => server.mails.findIndex((one) => one[header] === mail[header]));
    expect(firstAlike('messageId')).toEqual([0, 0, 2, 3, 4, 5]);
    expect(firstAlike('references')).toEqual([0, 0, 0, 0, 4, 5]);
    expect(server.mails[0].inReplyTo).toMatch(/^<\w+@example\.org>$/);
    expect(server.mails[0].headers.get('auto-submitted')).toBe('auto-generated');
  });

  test.each([HOSTILE_TEXT, '=?UTF-8?B?U3Rvcm5pZXJ0?='])('payload text stays text: %j', async (boardingStop) => {
    const { server, send } = await setUp({
      to: '"Leitstelle, Nord" <a@example.org>',
      bcc: B,
      subject: '{{ ride.boardingStop }}',
    });
    await send(aDelivery({ ride: { boardingStop } }));
    const [mail] = server.mails;
    expect(mail.subject).toBe(boardingStop.replace(/\s+/g, ' ').replace('=?', '= ?').trim());
    expect(mail.recipients).toEqual([A, B]);
    // On its own, since a Message-ID can end in the same characters.
    expect(mail.raw).not.toMatch(/\bb@example\.org/);
    expect(mail.html).not.toContain('<script');
  });
});

describe('refusals', () => {
  test.each([
    ['message', '554 5.6.0 bad content', 'refused'],
    ['message', '552 5.3.4 too big', 'refused'],
    ['message', '550 5.7.1 looks like spam', 'refused'],
    ['message', '451 4.7.1 greylisted', 'retry'],
    ['message', '421 4.4.2 slow down', 'down'],
    ['message', '554 5.2.252 SendAsDenied; not allowed', 'account'],
    ['message', '554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException', 'account'],
    ['message', '550 5.7.60 no permission', 'account'],
    ['message', '550 5.4.5 daily limit', 'account'],
    ['message', '550 5.7.606 banned sending IP', 'account'],
    ['message', '550 5.7.25 no PTR record', 'account'],
    ['message', '550 5.7.30 DKIM did not pass', 'account'],
    ['message', '550 5.7.233 daily limit of the tenant', 'account'],
    ['sender', '550 5.7.1 not yours', 'account'],
    ['sender', '451 4.3.0 later', 'down'],
    ['recipient', '553 5.7.1 Sender address rejected: not owned by user', 'account'],
    ['recipient', '554 5.7.1 Relay access denied', 'account'],
    ['recipient', '550 5.1.1 unknown', 'down'],
    ['recipient', '450 4.2.0 later', 'down'],
  ])('%s "%s" is %s', async (stage, reply, kind) => {
    const { server, send } = await setUp();
    server.refuse[stage] = () => reply;
    const code = reply.split(' ', 2).join(' ');
    const { isAccountFault = false, ...outcome } = await send();
    const status = kind === 'account' ? 'down' : kind;
    expect(outcome).toEqual({ status, reply, reason: expect.stringMatching(`\\(SMTP ${code}\\)$`) });
    expect(isAccountFault).toBe(kind === 'account');
  });

  test.each(['b@Example.ORG', 'b@müller.example'])('a deferred %s is known again at the retry', async (address) => {
    const { server, send } = await setUp({ to: [A, address] });
    server.refuse.recipient = (to) => (to === A ? undefined : '451 4.2.0 later');
    const { progress } = await send();
    server.refuse.recipient = undefined;
    expect((await send({ ...aDelivery(), progress })).recipients).toContainEqual({ address, status: 'reached' });
    expect(server.mails.map((mail) => mail.recipients)).toEqual([[A], [address.toLowerCase()]]);
  });

  test('a deferred recipient gets the mail later, the others once, and a refused one is noted', async () => {
    const { server, send } = await setUp({ to: [A, B], cc: C });
    const replies = { [B]: '451 4.2.0 later', [C]: '550 5.1.1 unknown' };
    server.refuse.recipient = (address) => replies[address];
    const delivery = aDelivery();
    const first = await send(delivery);
    expect(first).toMatchObject({ status: 'retry', reason: expect.stringContaining('deferred 1 of 3') });
    const second = await send({ ...delivery, progress: first.progress });
    expect(second).toMatchObject({ status: 'retry' });
    delete replies[B];
    const note = 'the mail server refused 1 of 3 recipients (SMTP 550 5.1.1)';
    expect(await send({ ...delivery, progress: second.progress })).toEqual({
      status: 'delivered',
      note,
      recipients: [
        { address: A, status: 'unknown' },
        { address: B, status: 'reached' },
        { address: C, status: 'unknown' },
      ],
    });
    expect(server.mails.map((mail) => mail.recipients)).toEqual([[A], [B]]);
    expect(await send()).toEqual({
      status: 'delivered',
      note,
      recipients: [
        { address: A, status: 'reached' },
        { address: B, status: 'reached' },
        { address: C, status: 'refused', reason: 'SMTP 550 5.1.1' },
      ],
    });
  });

  test('a connection lost after DATA is down, and nodemailer sends no copy by itself', async () => {
    const { server, send } = await setUp();
    server.refuse.message = () => 'hang up';
    expect(await send()).toMatchObject({ status: 'down' });
    expect(server.mails).toHaveLength(1);
  });

  test('a server that hangs up at once is tried once', async () => {
    let connections = 0;
    const rude = await listenOnLoopback(createServer((socket) => socket.end(() => connections++)) as any);
    onTestFinished(rude.stop);
    const sink = await openTestSink({ ...BASE, smtp: `smtp://127.0.0.1:${rude.port}` });
    expect(await deliver(sink, aDelivery())).toMatchObject([{ status: 'down' }]);
    expect(connections).toBe(1);
  });
});

describe('a slow server', () => {
  function useFakeTimers() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
  }

  /** Sends a mail whose end the server answers when the test says so. */
  async function sendSlowly(signal?: AbortSignal) {
    const { server, sink } = await setUp();
    useFakeTimers();
    const arrived = new Promise<() => void>((resolve) => {
      server.refuse.message = () => new Promise((answer) => resolve(() => answer(undefined)));
    });
    const outcomes = sink.send([sink.format(aDelivery())], signal).then(inWords);
    return { outcomes, answer: await arrived };
  }

  test("may take ten minutes to answer a mail's end", async () => {
    const { outcomes, answer } = await sendSlowly();
    vi.advanceTimersByTime(570_000);
    answer();
    expect(await outcomes).toMatchObject([{ status: 'delivered' }]);
  });

  test('and no longer', async () => {
    const { outcomes } = await sendSlowly();
    vi.advanceTimersByTime(600_000);
    expect(await outcomes).toMatchObject([
      { status: 'down', reason: 'the mail server did not answer in time (ETIMEDOUT)' },
    ]);
  });

  test('is not waited for once another worker has taken over', async () => {
    const takeover = new AbortController();
    const { outcomes } = await sendSlowly(takeover.signal);
    takeover.abort();
    expect(await outcomes).toMatchObject([{ status: 'down' }]);
  });

  test('is down after 45 s if it hangs before it has the mail', async () => {
    const mute = createServer((socket) => socket.on('error', () => {}).write('220 hello\r\n'));
    const { port, stop } = await listenOnLoopback(mute as any);
    onTestFinished(stop);
    const sink = await openTestSink({ ...BASE, smtp: `smtp://127.0.0.1:${port}` });
    useFakeTimers();
    const outcomes = deliver(sink, aDelivery());
    await once((await once(mute, 'connection'))[0], 'data');
    vi.advanceTimersByTime(45_000);
    expect(await outcomes).toMatchObject([{ status: 'down', reason: expect.stringContaining('in time') }]);
  });
});

describe('connections', () => {
  test.each([
    [{}, 'example.org'],
    [{ from: 'weiche@müller.example' }, 'müller.example'],
    [{ context: { publicUrl: 'https://weiche.kreis.example:8443/in' } }, 'weiche.kreis.example'],
    [{ context: { publicUrl: 'https://192.0.2.1' } }, 'example.org'],
    [{ context: { publicUrl: 'http://weiche:8080' } }, 'example.org'],
    [{ context: { publicUrl: 'https://a.example' }, smtp: { heloName: 'b.example' } }, 'b.example'],
  ])('with %j the greeting names %s', async (settings, name) => {
    const { server, send } = await setUp(settings);
    await send();
    expect(server.mails).toMatchObject([{ heloName: domainToASCII(name) }]);
  });

  test('the probe reports a login only where one was made', async () => {
    const probe = async (server: object) => (await setUp({ server, smtp: LOGIN })).sink.probe();
    expect(await probe({ login: LOGIN })).toEqual({ ok: true, detail: expect.stringContaining('takes the login') });
    expect(await probe({})).toEqual({ ok: true, isWarning: true, detail: expect.stringContaining('none was made') });
    expect(await probe({ login: { ...LOGIN, password: 'other' } })).toMatchObject({ ok: false });
  });

  test('at most three carry any number of mails', async () => {
    const { server, send } = await setUp();
    await Promise.all(Array.from({ length: 12 }, () => send()));
    expect(server.mails).toHaveLength(12);
    expect(server.connections).toBeLessThanOrEqual(3);
  });

  test('nothing goes in the clear where TLS is required', async () => {
    const { server, sink, send } = await setUp({ smtp: { tls: 'required' } });
    expect(await send()).toMatchObject({ status: 'down', reason: expect.stringContaining('TLS') });
    expect((await sink.probe()).detail).toContain('smtp.tls');
    expect(server.mails).toEqual([]);
  });

  test.each(['required', 'implicit'])('with tls: %s, a private CA must be named', async (tls) => {
    const { key, cert } = certificates;
    const { server, send, open } = await setUp({
      server: { tls: { key, cert, secure: tls === 'implicit' } },
      smtp: { tls },
    });
    expect(await send()).toMatchObject({ status: 'down', reason: expect.stringMatching(/TLS.*(CERT|SIGNATURE)/) });
    expect(await send(aDelivery(), await open({ outbound: trusting() }))).toMatchObject({ status: 'delivered' });
    expect(server.mails).toMatchObject([{ secure: true }]);
  });

  test('a wrong password is down', async () => {
    const { send } = await setUp({ server: { login: LOGIN }, smtp: { ...LOGIN, password: 'falsch' } });
    expect(await send()).toMatchObject({
      status: 'down',
      reason: 'the mail server refused the login (SMTP 535 5.7.8)',
      isAccountFault: true,
    });
  });

  test('the proxy is used where `smtp.proxy` asks for it, and only there', async () => {
    const proxy = await startProxy('me:p@ss');
    onTestFinished(proxy.stop);
    const outbound = trusting({}, { HTTPS_PROXY: proxy.url.replace('//', '//me:p%40ss@') });
    const { key, cert } = certificates;
    const smtp = { host: 'mail.weiche.test', proxy: true };
    const { server, send } = await setUp({ server: { tls: { key, cert } }, smtp, context: { outbound } });
    expect(await send()).toMatchObject({ status: 'delivered' });
    expect(proxy.seen).toEqual([`CONNECT mail.weiche.test:${server.port}`]);

    // Loopback is never proxied anyway, so this `outbound` offers the proxy for every address.
    const eager = Object.assign(trusting(), { proxyFor: () => proxy.url });
    const direct = await setUp({ context: { outbound: eager } });
    expect(await direct.send()).toMatchObject({ status: 'delivered' });
    expect(proxy.seen).toHaveLength(1);
  });
});

describe('OAuth 2', () => {
  async function setUpOAuth2(own: object) {
    const provider = await startHttpReceiver(certificates);
    const dataDir = mkdtempSync(join(tmpdir(), 'weiche-oauth2-'));
    onTestFinished(async () => {
      await provider.stop();
      rmSync(dataDir, { recursive: true });
    });
    const valid = { token: 'first' };
    const answer = () => ({ access_token: valid.token, expires_in: 3600, refresh_token: 'successor' });
    provider.answer(() => ({ status: 200, body: JSON.stringify(answer()) }));
    const parts = await setUp({
      server: { login: { user: A, accessToken: () => valid.token } },
      smtp: { user: A, oauth2: { clientId: 'app', clientSecret: 'geheim', tokenUrl: provider.url, ...own } },
      context: { outbound: trusting(), dataDir },
    });
    const forms = () => provider.requests.map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
    return { ...parts, provider, valid, forms };
  }

  test('one client credentials token serves all connections, until the server refuses it', async () => {
    const { server, send, valid, forms } = await setUpOAuth2({ tenant: 'example.org' });
    await Promise.all([send(), send(), send()]);
    expect(server.mails.map((mail) => mail.user)).toEqual([A, A, A]);
    const scope = 'https://outlook.office365.com/.default';
    expect(forms()).toEqual([{ grant_type: 'client_credentials', client_id: 'app', client_secret: 'geheim', scope }]);
    valid.token = 'second';
    await server.stop();
    await server.start();
    await expect.poll(() => send()).toMatchObject({ status: 'delivered' });
    expect(forms()).toHaveLength(2);
  });

  test("a refresh token's successor survives a restart", async () => {
    const { send, open, forms } = await setUpOAuth2({ refreshToken: 'configured' });
    expect(await send()).toMatchObject({ status: 'delivered' });
    await send(aDelivery(), await open());
    expect(forms().map((form) => form.refresh_token)).toEqual(['configured', 'successor']);
  });

  test("the provider's refusal is down, with its codes alone", async () => {
    const { send, provider } = await setUpOAuth2({});
    const body = JSON.stringify({ error: 'invalid_client', error_description: 'AADSTS7000222: geheim has expired' });
    provider.answer({ status: 401, body });
    expect(await send()).toEqual({
      status: 'down',
      reason: 'no OAuth 2 token (HTTP 401 invalid_client AADSTS7000222)',
      isAccountFault: true,
    });
  });
});
