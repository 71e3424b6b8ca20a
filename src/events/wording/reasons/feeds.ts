import type { ReasonTexts } from '../../../platform/reason.ts';

/** What became of a fetched feed, and what is wrong with its zip. */
export const FEED_REASONS = {
  // The result of a fetch
  feed_missing: [
    'the source has no active timetable ({codes}); {kept}',
    'die Quelle hat keinen aktiven Fahrplan ({codes}); {kept}',
  ],
  version_stays: ['version {version} stays published', 'Version {version} bleibt veröffentlicht'],
  nothing_published: ['nothing is published yet', 'bisher ist nichts veröffentlicht'],

  // Validity
  feed_ended: ['the feed expired on {date}', 'der Fahrplan endete am {date}'],
  feed_older: [
    'the feed expired on {date}, while the published one is valid until {publishedDate}',
    'der Fahrplan endete am {date}, der veröffentlichte gilt noch bis {publishedDate}',
  ],
  feed_ended_too: [
    'the feed expired on {date}; its predecessor has expired too',
    'der Fahrplan endete am {date}; auch sein Vorgänger ist abgelaufen',
  ],
  feed_in_future: ['the feed starts only on {date}', 'der Fahrplan beginnt erst am {date}'],
  feed_loses_trips: [
    'the number of running trips falls from {before} to {after}',
    'die Zahl der Fahrten sinkt von {before} auf {after}',
  ],
  both: ['{first}, and {second}', '{first}, und {second}'],

  // A zip that is rejected
  not_zip: ['not a zip file', 'keine Zip-Datei'],
  not_zip_but_empty: ['not a zip file: it is empty', 'keine Zip-Datei: Sie ist leer'],
  not_zip_but_page: [
    'not a zip file: it looks like an HTML or XML page',
    'keine Zip-Datei, sondern offenbar eine HTML- oder XML-Seite',
  ],
  not_zip_but_json: ['not a zip file: it looks like JSON', 'keine Zip-Datei, sondern offenbar JSON'],
  not_zip_but_archive: [
    'not a zip file: it looks like a {format} file',
    'keine Zip-Datei, sondern offenbar eine {format}-Datei',
  ],
  zip_damaged: [
    'the zip is cut short or damaged ({message})',
    'die Zip-Datei ist unvollständig oder beschädigt ({message})',
  ],
  zip_miscounted: [
    'the zip is damaged: its directory holds more entries than it counts',
    'die Zip-Datei ist beschädigt: Ihr Verzeichnis hat mehr Einträge, als es angibt',
  ],
  zip_too_large: ['the zip is larger than the limit of {limit}', 'die Zip-Datei ist größer als {limit}'],
  zip_too_many_entries: [
    'the zip has more than the limit of {limit} entries',
    'die Zip-Datei hat mehr als {limit} Einträge',
  ],
  zip_several_feeds: [
    'the zip holds several feeds, in {folders}',
    'die Zip-Datei enthält mehrere Fahrpläne, in {folders}',
  ],
  zip_in_zip: [
    "the zip holds another zip instead of the feed's files: {names}",
    'die Zip-Datei enthält statt der Tabellen eine weitere Zip-Datei: {names}',
  ],
  check_out_of_memory: [
    'checking the feed takes more than the limit of {limit} of memory',
    'die Prüfung des Fahrplans braucht mehr als {limit} Speicher',
  ],

  // A file in the zip. These follow its name.
  entry_unsafe_name: ['has an unsafe name', 'hat einen unsicheren Namen'],
  entry_encrypted: ['is encrypted', 'ist verschlüsselt'],
  entry_link: ['is a symbolic link', 'ist ein symbolischer Link'],
  entry_twice: ['is in the zip twice, with different content', 'ist zweimal enthalten, mit verschiedenem Inhalt'],
  entry_deflate64: [
    'is compressed with Deflate64, which many readers cannot unpack; zip it with plain Deflate',
    'ist mit Deflate64 komprimiert, was viele Programme nicht entpacken können; bitte mit gewöhnlichem Deflate packen',
  ],
  entry_method: [
    'is compressed with method {method}, which many readers cannot unpack; zip it with plain Deflate',
    'ist mit Verfahren {method} komprimiert, was viele Programme nicht entpacken können; bitte mit gewöhnlichem Deflate packen',
  ],
  entry_bzip2: [
    'is compressed with bzip2, and larger than the limit of {limit} for that; zip it with plain Deflate',
    'ist mit bzip2 komprimiert und größer als die dafür erlaubten {limit}; bitte mit gewöhnlichem Deflate packen',
  ],
  entry_ratio: [
    'unpacks to more than the limit of {limit} times its packed size',
    'ist entpackt mehr als {limit}-mal so groß wie gepackt',
  ],
  entry_over_total: [
    'the zip unpacks to more than the limit of {limit}',
    'die Zip-Datei ist entpackt größer als {limit}',
  ],
  entry_too_large: ['is larger than the limit of {limit}', 'ist größer als {limit}'],
  entry_damaged: [
    'the packed data is damaged or not of the declared size ({message})',
    'die gepackten Daten sind beschädigt oder haben nicht die angegebene Größe ({message})',
  ],
  entry_checksum: ['bad CRC, the data is damaged', 'falsche Prüfsumme, die Daten sind beschädigt'],

  // A zip that is published after repacking
  repacked: ['the zip was repacked: {deviations}', 'die Zip-Datei wurde neu gepackt: {deviations}'],
  had_folder: ['the feed was inside the folder {folder}', 'der Fahrplan lag im Ordner {folder}'],
  had_metadata: ['it held __MACOSX or similar files', 'sie enthielt __MACOSX oder ähnliche Dateien'],
  had_upper_case: ['file names were not in lower case', 'Dateinamen waren nicht kleingeschrieben'],
  had_file_twice: ['it held a file twice', 'sie enthielt eine Datei doppelt'],
  had_stray_file: ['{name} was left out', '{name} wurde weggelassen'],
  had_appended_bytes: ['it had bytes after its end', 'sie hatte Bytes nach ihrem Ende'],
  had_prepended_bytes: ['it had bytes before its start', 'sie hatte Bytes vor ihrem Anfang'],
  had_short_comment: ['its comment was cut short', 'ihr Kommentar war abgeschnitten'],
  had_root_entry: ['it listed the folder "/"', 'sie führte den Ordner "/" auf'],
  had_odd_headers: ['its headers were irregular ({message})', 'ihre Header waren regelwidrig ({message})'],
  had_bzip2: ['it was compressed with bzip2', 'sie war mit bzip2 komprimiert'],
  had_short_file: ['a file was smaller than declared', 'eine Datei war kleiner als angegeben'],
  had_odd_name: ['a file name was not UTF-8', 'ein Dateiname war kein UTF-8'],
  had_late_size: [
    'an uncompressed file did not begin with its size',
    'eine unkomprimierte Datei begann nicht mit ihrer Größe',
  ],

  // The feed's folder
  cannot_read: ['cannot read {path} ({code})', '{path} lässt sich nicht lesen ({code})'],
  cannot_write: ['cannot write {path} ({code})', '{path} lässt sich nicht schreiben ({code})'],
  feed_state_damaged: [
    'cannot read {path} ({code}); delete it, and the feed is fetched afresh',
    '{path} lässt sich nicht lesen ({code}); nach dem Löschen der Datei wird der Fahrplan neu abgerufen',
  ],
  feed_folder_changed: [
    "the feed's folder was changed by another worker meanwhile",
    'ein anderer Prozess hat den Ordner des Fahrplans inzwischen geändert',
  ],

  // The ride index
  index_without_times: [
    'the feed is too large for the ride index: rides get no times from it',
    'der Fahrplan ist zu groß für den Fahrtenindex: Fahrten erhalten daraus keine Zeiten',
  ],
  index_without_lines: [
    'the feed is too large for the ride index: rides get no times or lines from it',
    'der Fahrplan ist zu groß für den Fahrtenindex: Fahrten erhalten daraus weder Zeiten noch Linien',
  ],
  index_without_stops: [
    'the feed is too large for the ride index: rides get no times, lines or stop names from it',
    'der Fahrplan ist zu groß für den Fahrtenindex: Fahrten erhalten daraus weder Zeiten noch Linien noch Haltestellennamen',
  ],
} as const satisfies ReasonTexts;
