import { expect, test } from 'vitest';
import { alarmContent } from '../../src/delivery/content/alarm.ts';
import { feedContent } from '../../src/delivery/content/feed.ts';
import { smtpFailure } from '../../src/delivery/sinks/email/smtp-failure.ts';
import { coded, REASON_TEXTS, reasonFields, reasonText } from '../../src/events/wording/reasons.ts';
import { errorFromResponse } from '../../src/intake/sources/rufbusle/api-error.ts';
import { connectionFailure } from '../../src/platform/outbound/connection-failure.ts';

const apiError = (status: number, code?: string) =>
  errorFromResponse({ status, header: () => undefined } as any, { error: { code } }, { path: '/b', setting: 'api.b' })
    .codedReason;
const networkError = (code: string) => connectionFailure(Object.assign(new Error(), { code })).codedReason;

test.each([
  [networkError('ECONNREFUSED'), /^die Verbindung wurde abgelehnt \(ECONNREFUSED\)$/],
  [networkError('ENOTFOUND'), /Rechnername/],
  [networkError('ECONNRESET'), /brach ab/],
  [networkError('CERT_HAS_EXPIRED'), /Zertifikat gilt nicht mehr/],
  [apiError(401), /^RufBusle-API: Der Schlüssel ist falsch.*Weiche neu laden.* \(HTTP_401\)$/],
  [apiError(403, 'INSUFFICIENT_SCOPE'), /fehlt das Recht, \/b zu lesen/],
  [apiError(403, 'NOT_ENTITLED'), /Tarif/],
  [apiError(403), /verweigert/],
  [apiError(404), /gibt es \/b nicht/],
  [apiError(429), /Abruflimit/],
  [apiError(502), /schlug auf dem Server fehl/],
  [smtpFailure({ code: 'EAUTH', response: '535 5.7.8 no' } as any).reason, /Anmeldung ab \(SMTP 535 5\.7\.8\)$/],
])('%j has its German', (reason, german) => {
  expect(reasonText(JSON.parse(JSON.stringify(reason)), 'de')).toMatch(german);
});

test('the advice for a wrong key includes the reload', () => {
  expect(reasonText(apiError(401), 'en')).toContain('reload Weiche');
});

test('both languages of a reason have the same parameters', () => {
  const parameters = (text: string) => text.match(/\{\w+\}/g)?.sort();
  for (const [english, german] of Object.values(REASON_TEXTS)) expect(parameters(german)).toEqual(parameters(english));
});

test.each([
  ['an alarm', (data) => alarmContent({ id: 'evt', data } as any, { kind: 'sink_down', cleared: false }, 'de')],
  ['a rejected feed', (data) => feedContent({ type: 'feed.rejected', data } as any, 'de')],
])('the German mail about %s has a German reason, and shows one that 0.1.0 stored as it is', (_, contentOf) => {
  const reasonIn = (data: object) => contentOf(data).facts.find(({ label }) => label === 'Grund')?.value;
  const reason = coded('feed_not_renewed', { reason: networkError('ECONNREFUSED') });
  expect(reasonIn(reasonFields(reason))).toBe(
    'der Fahrplan lässt sich nicht erneuern: die Verbindung wurde abgelehnt (ECONNREFUSED)',
  );
  expect(reasonIn({ reason: 'cannot write the file (EFBIG)' })).toBe('cannot write the file (EFBIG)');
});

test("a feed's warnings are German in a German mail", () => {
  const data = { warnings: ['in English'], codedWarnings: [coded('feed_loses_trips', { before: 4, after: 1 })] };
  expect(feedContent({ type: 'feed.published', data } as any, 'de').sections[0].items).toEqual([
    'die Zahl der Fahrten sinkt von 4 auf 1',
  ]);
});
