import { expect, test } from 'vitest';
import { secretCheck } from '../../../src/admin/doctor/local-checks.ts';
import { coded } from '../../../src/events/wording/reasons.ts';
import { readBody } from '../../../src/intake/sources/envelope.ts';
import { senderOf, sourceSettings } from '../../../src/intake/sources/registry.ts';
import { hmacScheme } from '../../../src/intake/sources/signature.ts';

const sourceWith = (keys: object, secret = 's') => sourceSettings.parse({ type: 'webhook', secret, ...keys });

function read(keys: object, body: object | string, headers = {}): any {
  const bytes = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
  return readBody(senderOf(sourceWith(keys)), { bytes, headers }).reading;
}

const SIGNED = { signature: { header: 'X-Signature' } };
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const A_HASH = expect.stringMatching(/^[0-9a-f]{64}$/);

test.each([
  ['the body', SIGNED, 'body.id', ['7']],
  ['a place that is empty', SIGNED, 'body.none', ['webhook', A_HASH]],
  ['a header that is not signed', SIGNED, 'header.X-Id', ['webhook', A_HASH]],
  ['a signed header', { signature: { header: 'X-Signature', signed: '{header.X-Id}:{body}' } }, 'header.x-id', ['h']],
  ['a header beside the token', { token: {} }, 'header.x-id', ['h']],
  ['the first place that may be trusted', SIGNED, ['header.x-id', 'body.none', 'body.id'], ['7']],
])('the identity, with the id in %s', (_where, keys, id, identity) => {
  expect(read({ ...keys, fields: { id } }, { id: 7 }, { 'x-id': 'h' }).identity).toEqual(identity);
});

test.each([
  ['2026-08-10T16:32:05+02:00', '2026-08-10T16:32:05+02:00'],
  [1786372325, '2026-08-10T14:32:05.000Z'],
  ['1786372325.5', '2026-08-10T14:32:05.500Z'],
  [1786372325123, '2026-08-10T14:32:05.123Z'],
  ...['yesterday', -1, 1e300, null, {}].map((unreadable) => [unreadable, undefined]),
])('the time %j is read as %s', (at, occurredAt) => {
  const reading = read({ ...SIGNED, fields: { occurredAt: 'body.at' } }, { at });
  expect([reading.kind, reading.occurredAt]).toEqual(['event', occurredAt]);
});

test('a type holds nothing that a header, a key or a topic would misread, and is needed where a place is named', () => {
  const keys = { ...SIGNED, fields: { type: 'body.type' } };
  expect(read(keys, { type: 'a/b c#+*ä"d' }).type).toBe('a.b_c_d');
  expect(read(keys, { type: 'a\r\nb' }).kind).toBe('unreadable');
  expect(read(keys, { type: 'x'.repeat(150) }).type).toHaveLength(100);
  expect(read(keys, { type: ['a'] })).toEqual({ kind: 'unreadable', cause: coded('no_type', { places: 'body.type' }) });
  expect(read({ ...SIGNED, fields: { type: 'body.constructor.name' } }, {}).kind).toBe('unreadable');
  expect(read({ preset: 'standard-webhooks' }, {}, { 'webhook-id': 'msg_1' }).type).toBe('webhook');
});

test('a list and a form are events too', () => {
  const list = read({ ...SIGNED, fields: { subject: 'body.0.id' } }, '[{"id": 9007199254740993}]');
  expect(list).toMatchObject({ subject: '9007199254740993', dataText: { text: '[{"id": 9007199254740993}]' } });
  expect(read(SIGNED, 'name=J%C3%BCrgen+B&a=1&a=2', FORM).payload).toEqual({
    data: { name: 'Jürgen B', a: ['1', '2'] },
  });
  expect(read(SIGNED, '{"a":"b=c"}', FORM).payload).toEqual({ data: { a: 'b=c' } });
});

test.each([
  ['push', { repository: { id: 7 } }, 'push', '7'],
  ['pull_request_review', { action: 'edited', pull_request: { number: 3 }, repository: { id: 7 } }, undefined, '7#3'],
  ['installation', { action: 'created' }, undefined, undefined],
])("GitHub's %s is read from JSON and from a form", (event, body, plainType, subject) => {
  const expected = [plainType ?? `${event}.${body.action}`, subject, { data: body }];
  const form = new URLSearchParams({ payload: JSON.stringify(body) }).toString();
  for (const [sent, headers] of [[body], [form, FORM]]) {
    const reading = read({ preset: 'github' }, sent, { 'x-github-event': event, ...headers });
    expect([reading.type, reading.subject, reading.payload]).toEqual(expected);
  }
});

test("Stripe's retry is the same event although its body differs, and a thin event has a subject", () => {
  const [first, retry] = [2, 1].map((pending) =>
    read({ preset: 'stripe' }, { id: 'evt_1', type: 'charge.failed', pending_webhooks: pending }),
  );
  expect(retry.identity).toEqual(first.identity);
  const created = '2026-08-10T14:32:05.000Z';
  const thin = { id: 'evt_2', type: 'v2.core.account.updated', created, related_object: { id: 'acct_1' } };
  expect(read({ preset: 'stripe' }, thin)).toMatchObject({ subject: 'acct_1', occurredAt: created });
});

test("Shopify's topics with one body are different events, and a source's `fields` replace a preset's", () => {
  const withTopic = (topic: string, fields = {}) =>
    read({ preset: 'shopify', fields }, { id: 1, customer: { id: 2 } }, { 'x-shopify-topic': topic });
  expect(withTopic('orders/paid').identity).not.toEqual(withTopic('orders/updated').identity);
  expect(withTopic('orders/paid', { subject: 'body.customer.id' })).toMatchObject({
    type: 'orders.paid',
    subject: '2',
  });
});

test('one right signature among several suffices, and those of other schemes are passed over', () => {
  const scheme = hmacScheme({ header: 'x', encoding: 'base64', prefix: 'v1,' });
  const body = Buffer.from('{}');
  const [right, wrong] = ['right', 'wrong'].map((secret) => String(scheme.sign(secret, body, {}, 0).x));
  const matches = (x: string) => (scheme.read({ x }, 0) as any).matches(scheme.key('right'), body);
  expect(matches(`v1a,other ${wrong} ${right}`)).toBe(true);
  expect(matches(`${right.replace('v1,', 'v0,')} ${wrong}`)).toBe(false);
});

test.each([
  ['stripe', 'sk_test_0123456789abcdef', 'warning', 'start with whsec_'],
  ['stripe', 'whsec_0123456789abcdef', 'ok', 'It has a secret'],
  ['standard-webhooks', 'whsec_MfKQ9r8GKYqrTwjUPD8IL', 'warning', 'cut short'],
  ['github', 'geheim', 'warning', 'can be guessed'],
  ['shopify', '', 'failed', 'Shopify showed'],
])('doctor, on the %s secret %j', (preset, secret, status, words) => {
  const findings = [...(secretCheck('it', sourceWith({ preset }, secret)).run(AbortSignal.abort()) as any)];
  expect(findings).toEqual([{ status, detail: expect.stringContaining(words) }]);
  if (secret) expect(findings[0].detail).not.toContain(secret);
});
