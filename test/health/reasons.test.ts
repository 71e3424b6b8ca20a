import { expect, test } from 'vitest';
import { alarmContent } from '../../src/delivery/content/alarm.ts';
import { smtpFailure } from '../../src/delivery/sinks/email/smtp-failure.ts';
import { REASONS } from '../../src/events/wording/reason-texts.ts';
import { causeOf, reasonText } from '../../src/events/wording/reasons.ts';
import { signatureRefusal } from '../../src/intake/refusals.ts';
import { errorFromResponse } from '../../src/intake/sources/rufbusle/api-error.ts';
import { connectionFailure } from '../../src/platform/outbound/connection-failure.ts';

const apiError = (status: number, code?: string) =>
  errorFromResponse({ status, header: () => undefined } as any, { error: { code } }, { path: '/b', setting: 'api.b' })
    .message;
const networkError = (code: string) => connectionFailure(Object.assign(new Error(), { code })).reason;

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
  [signatureRefusal({ cause: 'wrong-secret' }, 'X').detail, /^falsche Signatur/],
  [signatureRefusal({ cause: 'stale-timestamp', clockDifferenceSeconds: -400 }, 'X').detail, /400 s vor der Uhr/],
])('%s has its German', (reason, german) => {
  expect(reasonText(reason, 'de')).toMatch(german);
  expect(reasonText(reason, 'en')).toBe(reason);
});

test('the advice for a wrong key includes the reload', () => {
  expect(apiError(401)).toContain('reload Weiche');
});

test('both languages of a reason have the same parameters', () => {
  const parameters = (text: string) => text.match(/\{(?!advice|detail)\w+\}/g)?.sort();
  for (const [english, german] of Object.values(REASONS)) expect(parameters(german)).toEqual(parameters(english));
});

test('a reason that 0.1.0 stored is German in a German mail, and an unknown one stays as it is', () => {
  const reasonInMail = (reason: string) =>
    alarmContent({ id: 'evt', data: { reason } } as any, { kind: 'sink_down', cleared: false }, 'de').facts.find(
      ({ label }) => label === 'Grund',
    )?.value;
  expect(
    reasonInMail(
      'the feed cannot be renewed: RufBusle API: https://api.example went silent (UND_ERR_HEADERS_TIMEOUT) (TIMEOUT)',
    ),
  ).toMatch(
    /^der Fahrplan lässt sich nicht erneuern: RufBusle-API: https:\/\/api.example hat nicht rechtzeitig geantwortet/,
  );
  expect(reasonInMail('something unheard of (E42)')).toBe('something unheard of (E42)');
  expect(causeOf('something unheard of (E42)')).toBeUndefined();
});
