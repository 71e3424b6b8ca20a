import type { ReasonTexts } from '../../../platform/reason.ts';

/** Why a call of RufBusle's API, or a reconciliation, failed. */
export const API_REASONS = {
  api_error: ['RufBusle API: {reason} ({codes})', 'RufBusle-API: {reason} ({codes})'],
  key_refused: [
    'the key is wrong, revoked or expired. Put a valid key from the Stadt-Admin into api.key and reload Weiche; if it is valid, check api.auth with `weiche doctor`',
    'Der Schlüssel ist falsch, widerrufen oder abgelaufen. Einen gültigen aus dem Stadt-Admin als api.key eintragen und Weiche neu laden; ist er gültig, api.auth mit `weiche doctor` prüfen',
  ],
  key_lacks_right: [
    'the key lacks the right to read {path}. Have the city issue a key with that right, put it into api.key, and reload Weiche',
    'Dem Schlüssel fehlt das Recht, {path} zu lesen. Von der Stadt einen mit diesem Recht ausstellen lassen, als api.key eintragen und Weiche neu laden',
  ],
  not_entitled: [
    "the city's plan does not include the open interfaces. Ask RufBusle to add them, or remove `api` from the source",
    'Der Tarif der Stadt enthält die offenen Schnittstellen nicht. RufBusle darum bitten, oder `api` aus der Quelle entfernen',
  ],
  api_moved: [
    '{path} redirects to {origin}, which gets no key and answered {status}; if the API has moved, change api.url',
    '{path} leitet zu {origin} weiter, das keinen Schlüssel bekommt und mit {status} antwortete; ist die API umgezogen, api.url ändern',
  ],
  api_forbidden: [
    'access to {path} was refused. Check api.url, api.key and any proxy in between',
    'Der Zugriff auf {path} wurde verweigert. api.url, api.key und einen etwaigen Proxy prüfen',
  ],
  api_not_found: [
    'there is no {path} for this city. Check api.url and {setting}',
    'Für diese Stadt gibt es {path} nicht. Zu prüfen sind api.url und {setting}',
  ],
  api_query_refused: ['{path} refused the query; {hints}', '{path} lehnt die Abfrage ab; {hints}'],
  api_parameter_set_by: ['"{name}" is set by {setting}', '"{name}" ist in {setting} eingestellt'],
  api_ask_doctor: ['`weiche doctor` shows what the API expects', '`weiche doctor` zeigt, was die API erwartet'],
  api_rate_limit: [
    'the rate limit stays exhausted. If other programs use this key, lower api.rateLimit',
    'Das Abruflimit bleibt ausgeschöpft. Nutzen andere Programme diesen Schlüssel, api.rateLimit senken',
  ],
  api_server_error: [
    "{path} failed on the server. If that lasts, tell RufBusle's support",
    '{path} schlug auf dem Server fehl. Hält das an, den Support von RufBusle verständigen',
  ],
  api_unexpected: [
    '{path} gave an unexpected answer. Check api.url and {setting}',
    '{path} gab eine unerwartete Antwort. Zu prüfen sind api.url und {setting}',
  ],
  api_bad_answer: [
    '{path} did not answer with the documented JSON. Check api.url and {setting}',
    '{path} antwortete nicht mit dem dokumentierten JSON. Zu prüfen sind api.url und {setting}',
  ],
  paging_loops: ['the list is incomplete: a cursor came twice', 'Die Liste ist unvollständig: Ein Cursor kam zweimal'],
  paging_stalls: [
    'the list is incomplete: {pages} pages in a row brought nothing new',
    'Die Liste ist unvollständig: {pages} Seiten in Folge brachten nichts Neues',
  ],
  paging_too_long: [
    'the list is incomplete: it has more than {pages} pages (api.maxPages)',
    'Die Liste ist unvollständig: Sie hat mehr als {pages} Seiten (api.maxPages)',
  ],

  // Bookings that cannot be compared
  item_fields: ['missing or unreadable: {fields}', 'fehlt oder ist unlesbar: {fields}'],
  item_not_object: ['not an object', 'kein Objekt'],
  item_status: ['unknown status {status}', 'unbekannter Status {status}'],
  items_unreadable: ['{causes}', '{causes}'],
  most_unreadable: [
    'most bookings cannot be read ({causes}). {advice}',
    'Die meisten Buchungen sind nicht lesbar ({causes}). {advice}',
  ],
  booking_incomparable: [
    'the open booking {id} cannot be compared with the API ({causes}). {advice}',
    'die offene Buchung {id} lässt sich nicht mit der API vergleichen ({causes}). {advice}',
  ],
  bookings_incomparable: [
    '{count} open bookings, such as {id}, cannot be compared with the API ({causes}). {advice}',
    '{count} offene Buchungen, etwa {id}, lassen sich nicht mit der API vergleichen ({causes}). {advice}',
  ],
  mapping_advice: [
    'Set api.bookings.fields and api.bookings.statuses as `weiche doctor` advises',
    'api.bookings.fields und api.bookings.statuses so einstellen, wie `weiche doctor` es rät',
  ],
  no_canceled_field: [
    'no booking has the field `canceled`, so cancellations cannot be compared. Name the field in api.bookings.fields.canceled, or the status that means canceled in api.bookings.statuses.canceled',
    'Keine Buchung hat das Feld `canceled`, daher lassen sich Stornierungen nicht vergleichen. Das Feld in api.bookings.fields.canceled nennen, oder den Status für „storniert“ in api.bookings.statuses.canceled',
  ],
  no_room_to_reconcile: [
    'The store is nearly full. Mend the sink that is behind, or give Redis more memory.',
    'Der Speicher ist fast voll. Das Ziel mit dem Rückstau instand setzen, oder Redis mehr Speicher geben.',
  ],

  // The stop list
  stops_empty: ['it is empty', 'die Liste ist leer'],
  stops_unreadable: [
    'no stop could be read; check api.stops with `weiche doctor`',
    'keine Haltestelle war lesbar; api.stops mit `weiche doctor` prüfen',
  ],
  stops_too_many: [
    'the list is over the limit of {stops} stops or {characters} characters',
    'die Liste hat mehr als {stops} Haltestellen oder {characters} Zeichen',
  ],
} as const satisfies ReasonTexts;
