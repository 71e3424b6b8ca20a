import { type Reason, type ReasonTexts, reasonMaker, wordReason } from '../reason.ts';

export const CONNECTION_REASONS = {
  // No reply came.
  host_not_found: ['the host name was not found ({code})', 'der Rechnername wurde nicht gefunden ({code})'],
  connection_refused: ['the connection was refused ({code})', 'die Verbindung wurde abgelehnt ({code})'],
  connection_late: ['no connection in time ({code})', 'die Verbindung kam nicht rechtzeitig zustande ({code})'],
  answer_late: ['no answer in time ({code})', 'keine rechtzeitige Antwort ({code})'],
  connection_lost: ['the connection was lost ({code})', 'die Verbindung brach ab ({code})'],
  certificate_outdated: [
    'the certificate is out of date ({code})',
    'das Zertifikat gilt nicht mehr oder noch nicht ({code})',
  ],
  certificate_foreign: [
    'the certificate is for another host ({code})',
    'das Zertifikat gilt für einen anderen Rechner ({code})',
  ],
  certificate_untrusted: [
    'the certificate is not trusted ({code})',
    'das Zertifikat ist nicht vertrauenswürdig ({code})',
  ],
  tls_failed: ['the TLS handshake failed ({code})', 'die TLS-Verbindung kam nicht zustande ({code})'],
  proxy_failed: ['the connection to the proxy failed ({code})', 'die Verbindung zum Proxy schlug fehl ({code})'],
  proxy_status: ['the proxy answered {code}', 'der Proxy antwortete mit {code}'],
  header_invalid: [
    'a header is not allowed or holds a line break ({code})',
    'ein Header ist nicht erlaubt oder enthält einen Zeilenumbruch ({code})',
  ],
  request_failed: ['the request failed ({code})', 'die Anfrage schlug fehl ({code})'],

  // A GET failed.
  unreachable: ['{origin} could not be reached: {reason}', '{origin} ist nicht erreichbar: {reason}'],
  cut_short: ['the answer of {origin} was cut short: {reason}', 'die Antwort von {origin} brach ab: {reason}'],
  silent: ['{origin} did not answer in time', '{origin} hat nicht rechtzeitig geantwortet'],
  unfinished: ['{origin} did not finish within {seconds} s', '{origin} wurde in {seconds} s nicht fertig'],
  answer_status: ['{origin} answered HTTP {status}', '{origin} antwortete mit HTTP {status}'],
  answer_too_large: [
    'the answer of {origin} is over the limit of {bytes} bytes',
    'die Antwort von {origin} ist größer als {bytes} Bytes',
  ],
  answer_encoding: [
    '{origin} used a Content-Encoding that was not asked for',
    '{origin} verwendet ein Content-Encoding, das nicht angefragt war',
  ],
  redirect_invalid: [
    '{origin} redirects to something that is no web address',
    '{origin} leitet auf etwas weiter, das keine Webadresse ist',
  ],
  redirect_unencrypted: [
    '{origin} redirects from https to unencrypted http',
    '{origin} leitet von https auf unverschlüsseltes http weiter',
  ],
  redirects_endless: [
    'more than {limit} redirects, the last to {origin}',
    'mehr als {limit} Weiterleitungen, zuletzt zu {origin}',
  ],
} as const satisfies ReasonTexts;

export const connectionReason = reasonMaker<typeof CONNECTION_REASONS>();

export const connectionReasonInEnglish = (reason: Reason) => wordReason(reason, CONNECTION_REASONS, { index: 0 });
