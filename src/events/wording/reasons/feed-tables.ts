import type { ReasonTexts } from '../../../platform/reason.ts';

/** What is wrong with a feed's tables. */
export const TABLE_REASONS = {
  // Where a fault is, and how faults are put together
  in_file: ['{file}: {fault}', '{file}: {fault}'],
  in_line: ['{file}, line {line}: {fault}', '{file}, Zeile {line}: {fault}'],
  in_feature: ['{file}, feature {feature}: {fault}', '{file}, Feature {feature}: {fault}'],
  of_column: ['{column} {fault}', '{column} {fault}'],
  of_value: ['{column} {value} {fault}', '{column} {value} {fault}'],
  therefore: ['{cause}, so {effect}', '{cause}; Folge: {effect}'],
  one_and_other: ['{first} and {second}', '{first} und {second}'],
  one_or_other: ['{first} or {second}', '{first} oder {second}'],
  more_like_it: ['{first} (and {count} more like it)', '{first} (weitere Fälle: {count})'],
  further_warnings: ['{count} further warnings', '{count} weitere Hinweise'],
  many_broken_rows: [
    '{first}; {count} of {rows} rows refer to ids that do not exist',
    '{first}; {count} von {rows} Zeilen verweisen auf Kennungen, die es nicht gibt',
  ],

  // The feed as a whole
  file_missing: ['{files}: the required file is missing', '{files}: die Pflichtdatei fehlt'],
  files_missing: ['{files}: the required files are missing', '{files}: die Pflichtdateien fehlen'],
  listing: ['{first}, {second}', '{first}, {second}'],
  file_misnamed: ['{fault}; the zip has {name} instead', '{fault}; die Zip-Datei enthält stattdessen {name}'],
  no_usable_trip: [
    'no trip can be used: each needs two stops and a time, or a pickup window',
    'keine Fahrt ist verwendbar: Jede braucht zwei Halte und eine Zeit, oder ein Abholfenster',
  ],
  no_running_trip: ['no trip runs on any day', 'an keinem Tag verkehrt eine Fahrt'],
  no_places: [
    'there are neither stops in stops.txt nor zones in locations.geojson',
    'es gibt weder Haltestellen in stops.txt noch Zonen in locations.geojson',
  ],

  // A file
  no_agency: ['has no agency', 'enthält kein Unternehmen'],
  no_routes: ['has no routes', 'enthält keine Linien'],
  no_trip_rows: ['has no trips', 'enthält keine Fahrten'],
  no_stop_times: ['has no stop times', 'hat keine Haltezeiten'],
  no_services: ['neither has a service', 'keine von beiden enthält Verkehrstage'],
  stop_column_missing: [
    'the column {column} is missing, which is required where trips call at stops',
    'die Spalte {column} fehlt, die nötig ist, wenn Fahrten an Haltestellen halten',
  ],
  invalid_json: ['is not valid JSON ({message})', 'ist kein gültiges JSON ({message})'],
  no_feature_collection: ['is no FeatureCollection', 'ist keine FeatureCollection'],

  // A line
  utf16: ['the text is not UTF-8 (it looks like UTF-16)', 'der Text ist kein UTF-8, sondern offenbar UTF-16'],
  garbled: [
    'the text is not UTF-8, so readers will show wrong characters',
    'der Text ist kein UTF-8, daher werden falsche Zeichen angezeigt',
  ],
  semicolons: [
    'the columns are separated by semicolons instead of commas',
    'die Spalten sind durch Semikolons statt Kommas getrennt',
  ],
  tabs: [
    'the columns are separated by tabs instead of commas',
    'die Spalten sind durch Tabulatoren statt Kommas getrennt',
  ],
  column_missing: ['the required column {column} is missing', 'die Pflichtspalte {column} fehlt'],
  column_misspelled: [
    'the required column {column} is missing; it is written {written}',
    'die Pflichtspalte {column} fehlt; sie ist {written} geschrieben',
  ],
  too_many_rows: ['more rows than the limit of {limit}', 'mehr als {limit} Zeilen'],
  line_too_long: [
    'the line is longer than the limit of {limit} characters',
    'die Zeile ist länger als {limit} Zeichen',
  ],
  quote_too_long: [
    'a quote is not closed within the limit of {limit} characters',
    'ein Anführungszeichen wird innerhalb von {limit} Zeichen nicht geschlossen',
  ],
  quote_swallows: [
    'a quote is not closed, and swallows the lines after it',
    'ein Anführungszeichen wird nicht geschlossen und verschluckt die folgenden Zeilen',
  ],
  quote_unclosed: ['a quote is never closed', 'ein Anführungszeichen wird nie geschlossen'],
  quote_undoubled: [
    'a quote inside a quoted field is not doubled',
    'ein Anführungszeichen innerhalb eines Feldes ist nicht verdoppelt',
  ],
  time_backwards: [
    'the time "{time}" is before {earlier} at an earlier stop',
    'die Zeit "{time}" liegt vor {earlier} an einem früheren Halt',
  ],

  // A feature of locations.geojson
  no_id: ['has no id', 'hat keine id'],
  id_misplaced: [
    'the id {id} is under "properties" instead of beside it',
    'die id {id} steht unter "properties" statt daneben',
  ],
  no_polygon: [
    'has no Polygon or MultiPolygon of longitudes and latitudes',
    'hat kein Polygon oder MultiPolygon aus Längen- und Breitengraden',
  ],

  // A column or a value. These follow its name.
  value_required: ['is empty, but required', 'ist leer, aber Pflicht'],
  column_required: [
    'is required, but the table has no such column',
    'ist Pflicht, doch die Tabelle hat keine solche Spalte',
  ],
  agency_id_required: ['is required, as there are several agencies', 'ist Pflicht, da es mehrere Unternehmen gibt'],
  other_time_zone: ["differs from another agency's", 'weicht von der eines anderen Unternehmens ab'],
  used_twice: ['is used twice', 'kommt doppelt vor'],
  twice_in_trip: ['is used twice in its trip', 'kommt in seiner Fahrt doppelt vor'],
  twice_in_service: ['is listed twice for its service', 'ist für seine service_id doppelt aufgeführt'],
  before_column: ['is before {column}', 'liegt vor {column}'],
  before_window: ['is before the start of the window', 'liegt vor dem Beginn des Zeitfensters'],
  also_zone: ['is also the id of a zone in locations.geojson', 'ist zugleich die id einer Zone in locations.geojson'],
  name_shifted: [
    'is left out of rides, as a stray comma or quote may have shifted the columns',
    'wird bei Fahrten weggelassen, da ein Komma oder Anführungszeichen die Spalten verschoben haben kann',
  ],
  not_for_boarding: [
    'is a station or a part of one, where a stop is needed',
    'ist eine Station oder ein Teil davon, nötig ist aber eine Haltestelle',
  ],
  one_stop_time: ['has only one stop time', 'hat nur eine Haltezeit'],
  end_without_time: ['has no time at its {end} stop', 'hat am {end} Halt keine Zeit'],
  first_stop: ['first', 'ersten'],
  last_stop: ['last', 'letzten'],
  not_in_file: ['is not in {file}', 'steht nicht in {file}'],
  not_fare_zone: ['is no zone_id of stops.txt', 'ist keine zone_id aus stops.txt'],
  not_network: ['is in neither networks.txt nor routes.txt', 'steht weder in networks.txt noch in routes.txt'],
  not_service: ['has no valid row in either calendar', 'hat in keinem der beiden Kalender eine gültige Zeile'],
  not_stop_or_zone: ['is no stop or zone', 'ist keine Haltestelle oder Zone'],
  not_place: ['is no stop, zone or location group', 'ist keine Haltestelle, Zone oder Haltestellengruppe'],
  not_either_digit: ['is not {min} or {max}', 'ist weder {min} noch {max}'],
  not_digit: ['is not a number from {min} to {max}', 'ist keine Zahl von {min} bis {max}'],
  not_integer: ['is not a whole number', 'ist keine ganze Zahl'],
  not_integer_from: ['is not a whole number from {min} up', 'ist keine ganze Zahl ab {min}'],
  not_number: ['is not a number', 'ist keine Zahl'],
  not_price: ['is not a number from 0 up', 'ist keine Zahl ab 0'],
  not_latitude: ['is not a latitude', 'ist kein Breitengrad'],
  not_longitude: ['is not a longitude', 'ist kein Längengrad'],
  not_time: ['is not a time of the form HH:MM:SS', 'ist keine Zeit der Form HH:MM:SS'],
  not_date: ['is not a date of the form YYYYMMDD', 'ist kein Datum der Form JJJJMMTT'],
  not_time_zone: ['is not a time zone', 'ist keine Zeitzone'],
  not_web_address: [
    'is not an address that starts with http:// or https://',
    'ist keine Adresse, die mit http:// oder https:// beginnt',
  ],
  not_currency: ['is not a currency code such as EUR', 'ist kein Währungscode wie EUR'],
  not_language: ['is not a language code such as de', 'ist kein Sprachcode wie de'],
  not_route_type: ['is not a route type, such as 3 for a bus', 'ist keine Verkehrsmittelart, wie 3 für einen Bus'],
} as const satisfies ReasonTexts;
