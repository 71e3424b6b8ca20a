import type { ReasonTexts } from '../../../platform/reason.ts';

/** Why a delivery failed or was skipped, and what is worth noting about one that succeeded. */
export const SINK_REASONS = {
  // Any sink
  unformattable: ['it cannot be formatted', 'die Meldung lässt sich nicht aufbereiten'],
  sink_unopened: ['it cannot be set up: {message}', 'das Ziel lässt sich nicht einrichten: {message}'],
  sink_threw: ['the sink threw {name}', 'das Ziel brach mit {name} ab'],
  no_outcome: ['the sink gave no outcome', 'das Ziel meldete kein Ergebnis'],
  taken_over: ['another worker may have taken over', 'womöglich hat ein anderer Prozess übernommen'],
  superseded: ['{reason}, and a newer message takes its place', '{reason}; eine neuere Meldung tritt an ihre Stelle'],
  overtaken: ['a newer event has overtaken it', 'eine neuere Meldung hat sie überholt'],
  data_expired: ['the newest data is no longer retained', 'die neuesten Daten werden nicht mehr aufbewahrt'],
  restored_canceled: [
    'it came from a backup, and the booking is canceled',
    'sie stammt aus einer Sicherung, und die Buchung ist storniert',
  ],
  restored_withdrawn: [
    'it came from a backup, and the booking was withdrawn',
    'sie stammt aus einer Sicherung, und die Buchung wurde zurückgezogen',
  ],

  // HTTP
  http_status: ['HTTP {status}', 'HTTP {status}'],
  http_redirect: ['HTTP {status}: redirects are not followed', 'HTTP {status}: Weiterleitungen wird nicht gefolgt'],
  workflow_off: ['HTTP {status}: the workflow is switched off', 'HTTP {status}: Der Workflow ist abgeschaltet'],

  // File
  file_unwritable: ['cannot write the file ({cause})', 'die Datei lässt sich nicht schreiben ({cause})'],
  file_irregular: ['not a regular file', 'keine gewöhnliche Datei'],
  file_busy: ['an earlier write to the file has not ended', 'ein früherer Schreibvorgang ist noch nicht beendet'],

  // Board
  board_only_bookings: ['not shown: a board shows only bookings', 'nicht angezeigt: Ein Board zeigt nur Buchungen'],
  board_no_samples: ['not shown: a board shows no samples', 'nicht angezeigt: Ein Board zeigt keine Testmeldungen'],
  board_no_date: [
    'the booking has no readable date, so the board cannot show it',
    'die Buchung hat kein lesbares Datum, daher kann das Board sie nicht zeigen',
  ],

  // Mail
  smtp_status: ['SMTP {codes}', 'SMTP {codes}'],
  mail_login: ['the mail server refused the login ({codes})', 'der Mailserver lehnt die Anmeldung ab ({codes})'],
  mail_greeting: [
    'the mail server refused the greeting; see `smtp.heloName` ({codes})',
    'der Mailserver lehnt die Begrüßung ab; siehe `smtp.heloName` ({codes})',
  ],
  mail_sender: ['the mail server refused the sender ({codes})', 'der Mailserver lehnt den Absender ab ({codes})'],
  mail_recipients: [
    'the mail server refused every recipient ({codes})',
    'der Mailserver lehnt alle Empfänger ab ({codes})',
  ],
  mail_some_refused: [
    'the mail server refused {count} of {total} recipients (SMTP {codes})',
    'der Mailserver lehnt {count} von {total} Empfängern ab (SMTP {codes})',
  ],
  mail_some_deferred: [
    'the mail server deferred {count} of {total} recipients (SMTP {codes})',
    'der Mailserver stellt {count} von {total} Empfängern zurück (SMTP {codes})',
  ],
  mail_refused: ['the mail server refused this mail ({codes})', 'der Mailserver lehnt diese Mail ab ({codes})'],
  mail_deferred: ['the mail server deferred this mail ({codes})', 'der Mailserver stellt diese Mail zurück ({codes})'],
  mail_account: [
    'the mail server takes no mail from this account now ({codes})',
    'der Mailserver nimmt von diesem Konto zurzeit nichts an ({codes})',
  ],
  mail_late: [
    'the mail server did not answer in time (ETIMEDOUT)',
    'der Mailserver hat nicht rechtzeitig geantwortet (ETIMEDOUT)',
  ],
  mail_tls: ['no TLS connection to the mail server ({codes})', 'keine TLS-Verbindung zum Mailserver ({codes})'],
  mail_proxy: [
    'the proxy opened no tunnel to the mail server ({codes})',
    'der Proxy öffnet keinen Tunnel zum Mailserver ({codes})',
  ],
  mail_connection: [
    'the connection to the mail server failed ({codes})',
    'die Verbindung zum Mailserver schlug fehl ({codes})',
  ],
  mail_token: ['no OAuth 2 token ({codes})', 'kein OAuth-2-Token ({codes})'],

  // SQS
  sqs_entry_failed: ['SQS answered {code}', 'SQS antwortete mit {code}'],
  sqs_call_failed: ['SQS answered {code} (HTTP {status})', 'SQS antwortete mit {code} (HTTP {status})'],
  sqs_unnamed_error: ['SQS answered an error', 'SQS antwortete mit einem Fehler'],
  sqs_left_out: ["SQS's answer left this message out", 'in der Antwort von SQS fehlt diese Meldung'],
  not_sqs: ['the answer does not look like one from SQS', 'die Antwort stammt offenbar nicht von SQS'],
  not_sqs_status: [
    'the answer does not look like one from SQS (HTTP {status})',
    'die Antwort stammt offenbar nicht von SQS (HTTP {status})',
  ],
  sqs_no_credentials: [
    'no AWS credentials could be obtained ({code})',
    'es ließen sich keine AWS-Zugangsdaten beschaffen ({code})',
  ],
  sqs_shortened: [
    'too large for SQS even if compressed, so it was shortened',
    'auch komprimiert zu groß für SQS, daher gekürzt',
  ],
  sqs_body_shortened: [
    'too large for SQS, so its body was shortened; the attribute wholeEvent has all of it',
    'zu groß für SQS, daher gekürzt; das Attribut wholeEvent enthält alles',
  ],
  sqs_in_parts: ['sent in {parts} parts', 'in {parts} Teilen gesendet'],

  // AMQP and MQTT
  broker_size: ['the broker takes at most {bytes} bytes', 'der Broker nimmt höchstens {bytes} Bytes an'],
  broker_batch_size: [
    'another message of its batch was too large',
    'eine andere Meldung desselben Stapels war zu groß',
  ],
  broker_login: ['the broker refused the login (403)', 'der Broker lehnt die Anmeldung ab (403)'],
  broker_virtual_host: ['the broker refused the virtual host', 'der Broker lehnt den virtuellen Host ab'],
  broker_permission: ['the broker denied a permission (403)', 'der Broker verweigert ein Recht (403)'],
  broker_no_exchange: ['the exchange does not exist (404)', 'den Exchange gibt es nicht (404)'],
  broker_closed: ['the broker closed the connection (320)', 'der Broker hat die Verbindung geschlossen (320)'],
  broker_error: ['the broker reported an error ({code})', 'der Broker meldet einen Fehler ({code})'],
  broker_blocks: [
    'the broker blocks publishers: it is short of memory or disk space',
    'der Broker nimmt nichts an, weil ihm Speicher oder Plattenplatz fehlt',
  ],
  broker_nack: [
    'the broker did not take it (nack), as when a queue is full',
    'der Broker nahm die Meldung nicht an (nack), etwa weil eine Queue voll ist',
  ],
  broker_unbound: ['no queue is bound for the routing key {key}', 'an den Routing-Key {key} ist keine Queue gebunden'],
  broker_type_unbound: [
    'no queue is bound for the routing key of its type',
    'an den Routing-Key ihrer Art ist keine Queue gebunden',
  ],
  broker_unacknowledged: [
    'the broker did not acknowledge it: {reason}',
    'der Broker hat die Meldung nicht bestätigt: {reason}',
  ],
  mqtt_error: ['MQTT reported "{meaning}" ({code})', 'MQTT meldet "{meaning}" ({code})'],
  mqtt_unheard: ['nobody subscribes to its topic', 'niemand hat ihr Topic abonniert'],

  // Postgres
  postgres_login: [
    'Postgres refused the login (SQLSTATE {state})',
    'Postgres lehnt die Anmeldung ab (SQLSTATE {state})',
  ],
  postgres_database: [
    'Postgres has no such database (SQLSTATE {state})',
    'Postgres kennt diese Datenbank nicht (SQLSTATE {state})',
  ],
  postgres_schema: [
    'Postgres has no such schema (SQLSTATE {state})',
    'Postgres kennt dieses Schema nicht (SQLSTATE {state})',
  ],
  postgres_permission: [
    'Postgres denied a permission (SQLSTATE {state})',
    'Postgres verweigert ein Recht (SQLSTATE {state})',
  ],
  postgres_other_table: [
    'Postgres has a table of that name with other columns or keys (SQLSTATE {state})',
    'Postgres hat eine Tabelle dieses Namens mit anderen Spalten oder Schlüsseln (SQLSTATE {state})',
  ],
  postgres_read_only: ['Postgres is read-only (SQLSTATE {state})', 'Postgres erlaubt nur das Lesen (SQLSTATE {state})'],
  postgres_resources: [
    'Postgres is out of disk space, memory or connections (SQLSTATE {state})',
    'Postgres fehlen Plattenplatz, Speicher oder Verbindungen (SQLSTATE {state})',
  ],
  postgres_late: [
    'Postgres took too long, perhaps waiting for a lock (SQLSTATE {state})',
    'Postgres brauchte zu lange, vielleicht wegen einer Sperre (SQLSTATE {state})',
  ],
  postgres_restarting: [
    'Postgres is starting or stopping (SQLSTATE {state})',
    'Postgres startet oder wird beendet (SQLSTATE {state})',
  ],
  postgres_value: [
    'Postgres cannot store a value (SQLSTATE {state})',
    'Postgres kann einen Wert nicht speichern (SQLSTATE {state})',
  ],
  postgres_constraint: [
    'Postgres found a constraint violated (SQLSTATE {state})',
    'Postgres meldet einen verletzten Constraint (SQLSTATE {state})',
  ],
  postgres_error: ['Postgres reported an error (SQLSTATE {state})', 'Postgres meldet einen Fehler (SQLSTATE {state})'],
  postgres_no_tls: ['Postgres offers no TLS', 'Postgres bietet kein TLS an'],
  postgres_password: ['Postgres asks for a password', 'Postgres verlangt ein Passwort'],
  postgres_no_tables: [
    'tables are missing, and this user may not create them',
    'Tabellen fehlen, und dieser Benutzer darf sie nicht anlegen',
  ],
  postgres_see_doctor: [
    '{reason}; `weiche doctor` prints the statements',
    '{reason}; `weiche doctor` gibt die Anweisungen aus',
  ],
  postgres_characters: [
    'characters that Postgres cannot store became U+FFFD',
    'Zeichen, die Postgres nicht speichern kann, wurden zu U+FFFD',
  ],

  // A gtfs sink and its command
  nothing_to_do: ['a gtfs sink has nothing to do for this event', 'ein gtfs-Ziel hat für diese Meldung nichts zu tun'],
  fetch_not_requested: ['the fetch could not be requested ({code})', 'der Abruf ließ sich nicht anfordern ({code})'],
  command_unprepared: ['the command could not be prepared ({code})', 'der Befehl ließ sich nicht vorbereiten ({code})'],
  command_unstarted: ['the command could not be started ({code})', 'der Befehl ließ sich nicht starten ({code})'],
  command_needs_list: [
    'the command could not be started ({code}); there is no shell, so write it as a list of arguments',
    'der Befehl ließ sich nicht starten ({code}); es gibt keine Shell, daher ist er als Liste von Argumenten zu schreiben',
  ],
  command_killed: ['the command was killed', 'der Befehl wurde abgebrochen'],
  command_signal: ['the command was ended by {signal}', 'der Befehl wurde durch {signal} beendet'],
  command_status: ['the command exited with status {status}', 'der Befehl endete mit Status {status}'],
  command_late: ['the command ran longer than {seconds} s', 'der Befehl lief länger als {seconds} s'],
  command_taken_over: [
    'the command was ended, since another worker may have taken over',
    'der Befehl wurde beendet, da womöglich ein anderer Prozess übernommen hat',
  ],
  command_not_run: [
    'the command was not run: version {version} has been replaced',
    'der Befehl wurde nicht ausgeführt: Version {version} ist abgelöst',
  ],
  command_not_retried: [
    '{reason}; not retried, as version {version} has been replaced',
    '{reason}; kein neuer Versuch, da Version {version} abgelöst ist',
  ],
} as const satisfies ReasonTexts;
