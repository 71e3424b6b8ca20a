import type { ReasonTexts } from '../../../platform/reason.ts';

/** Why a request was refused, a body was quarantined, or a route did not take an event. */
export const INTAKE_REASONS = {
  // Refusals
  no_signature: ['no {header} header', 'der Header {header} fehlt'],
  malformed_signature: [
    'the {header} header is not of the form {form}',
    'der Header {header} hat nicht die Form {form}',
  ],
  signed_header_missing: [
    'no {header} header, which is part of what is signed',
    'der Header {header} fehlt, der zur Signatur gehört',
  ],
  timestamp_missing: [
    'no {header} header with the time of signing',
    'der Header {header} mit der Zeit der Signatur fehlt',
  ],
  wrong_secret: [
    'wrong signature: the secret differs, or a proxy changed the body',
    'falsche Signatur: Das Geheimnis weicht ab, oder ein Proxy hat den Inhalt verändert',
  ],
  clock_behind: [
    "stale timestamp: {seconds} s behind this machine's clock, and at most {limit} s are allowed",
    'der Zeitstempel liegt {seconds} s hinter der Uhr dieses Rechners; erlaubt sind {limit} s',
  ],
  clock_ahead: [
    "stale timestamp: {seconds} s ahead of this machine's clock, and at most {limit} s are allowed",
    'der Zeitstempel liegt {seconds} s vor der Uhr dieses Rechners; erlaubt sind {limit} s',
  ],
  body_too_large: ['the body is larger than 1 MiB', 'der Inhalt ist größer als 1 MiB'],
  body_incomplete: ['the body did not arrive whole and in time', 'der Inhalt kam nicht vollständig und rechtzeitig an'],
  uploads_crowded: ['too many slow uploads at once', 'zu viele langsame Übertragungen zugleich'],
  bodies_crowded: ['too many large bodies at once', 'zu viele große Inhalte zugleich'],
  no_such_source: ['no such source', 'diese Quelle gibt es nicht'],
  no_secret: ['this source has no secret yet', 'diese Quelle hat noch kein Geheimnis'],
  not_stored: ['the event could not be stored', 'die Meldung ließ sich nicht speichern'],

  store_shedding: [
    'the store is full, and old events are being removed',
    'der Speicher ist voll; alte Meldungen werden entfernt',
  ],
  store_full: [
    'the store is full of undelivered events ({undelivered}) and coming bookings ({coming})',
    'der Speicher ist voll mit nicht zugestellten Meldungen ({undelivered}) und kommenden Buchungen ({coming})',
  ],
  store_full_undelivered: [
    'the store is full of undelivered events ({undelivered})',
    'der Speicher ist voll mit nicht zugestellten Meldungen ({undelivered})',
  ],
  store_full_coming: [
    'the store is full of coming bookings ({coming})',
    'der Speicher ist voll mit kommenden Buchungen ({coming})',
  ],
  store_full_other: [
    'the store is full of ids kept against duplicates, or of other data in Redis',
    'der Speicher ist voll mit Kennungen zum Erkennen von Duplikaten, oder mit anderen Daten in Redis',
  ],

  // Quarantine
  body_not_utf8: ['the body is not UTF-8', 'der Inhalt ist kein UTF-8'],
  body_not_json: ['the body is not JSON', 'der Inhalt ist kein JSON'],
  body_not_object: ['the body is not a JSON object', 'der Inhalt ist kein JSON-Objekt'],
  body_too_deep: ['the body is nested deeper than {limit}', 'der Inhalt ist tiefer als {limit} Ebenen verschachtelt'],
  fields_unreadable: ['{faults}', '{faults}'],
  no_type: ['no type at {places}', 'keine Art der Meldung bei {places}'],
  expected_other: ['{field}: missing, or of the wrong type', '{field}: fehlt oder hat den falschen Typ'],
  expected_type: [
    '{field}: expected a name such as booking.created',
    '{field}: erwartet wird ein Name wie booking.created',
  ],
  expected_instant: [
    '{field}: expected an ISO 8601 time with its zone',
    '{field}: erwartet wird eine Zeit nach ISO 8601 mit Zeitzone',
  ],
  expected_id: [
    '{field}: expected an id of 1 to 200 printable characters',
    '{field}: erwartet wird eine Kennung aus 1 bis 200 druckbaren Zeichen',
  ],

  // Conditions
  when_false: ['when is false: {condition}', 'die Bedingung (when) trifft nicht zu: {condition}'],
  outside_windows: ['during: it arrived outside the windows', 'die Meldung kam außerhalb der Zeitfenster (during) an'],
  when_not_boolean: [
    'when cannot be evaluated: its result is not true or false',
    'die Bedingung (when) ergibt weder wahr noch falsch',
  ],
  when_missing_field: [
    'when cannot be evaluated: {part} is missing or of the wrong type',
    'die Bedingung (when) lässt sich nicht auswerten: {part} fehlt oder hat den falschen Typ',
  ],
  when_error: [
    'when cannot be evaluated: {code} in {part}',
    'die Bedingung (when) lässt sich nicht auswerten: {code} in {part}',
  ],
  when_bad_value: [
    'when cannot be evaluated: a value does not suit its function',
    'die Bedingung (when) lässt sich nicht auswerten: Ein Wert passt nicht zu seiner Funktion',
  ],
} as const satisfies ReasonTexts;
