import type { ReasonTexts } from '../../../platform/reason.ts';

/** Why an administrator's action was not carried out. Those that only a command can meet have no code. */
export const REFUSAL_REASONS = {
  preview_expired: [
    'This preview has expired or is not known, so this request changed nothing. Make a new one.',
    'Diese Vorschau ist abgelaufen, daher wurde nichts geändert. Bitte prüfen Sie die neue Vorschau.',
  ],
  preview_of_other_rules: [
    'The preview was made with other operators or routes than are in force. Look at a new one.',
    'Seit der Vorschau gelten andere Betreiber oder Routen. Bitte prüfen Sie die neue Vorschau.',
  ],
  store_replaced: [
    'The store was lost or restored meanwhile. This may have been done in part.',
    'Der Speicher ging inzwischen verloren oder wurde wiederhergestellt. Vielleicht wurde ein Teil ausgeführt.',
  ],
  rules_not_in_force: [
    'Nothing was changed: Weiche (process {pid} on {host}) runs other operators or routes than {file} has. Put the file in force on every node, with SIGHUP or a restart, and try again. `weiche reroute --dry-run` shows beforehand what it would move.',
    'Es wurde nichts geändert: Weiche (Prozess {pid} auf {host}) arbeitet mit anderen Betreibern oder Routen, als in {file} stehen. Laden Sie die Datei in jedem Prozess neu, mit SIGHUP oder einem Neustart, und versuchen Sie es noch einmal.',
  ],
  feed_elsewhere: [
    "The gateway has published the feed {sink}, but it is not in {dataDir}. Run this with the gateway's dataDir.",
    'Der Fahrplan {sink} ist veröffentlicht, liegt aber nicht in {dataDir}. Alle Prozesse brauchen dasselbe dataDir.',
  ],

  booking_not_open: [
    '{subject} is not open: its state is {state}.',
    '{subject} ist nicht mehr offen (Zustand: {state}).',
  ],
  state_canceled: ['canceled', 'storniert'],
  state_completed: ['completed', 'abgeschlossen'],
  state_noshow: ['noshow', 'nicht erschienen'],
  state_unknown: ['unknown', 'unbekannt'],
  booking_expired: [
    'The data of {subject} is past its retention.',
    'Die Daten von {subject} werden nicht mehr aufbewahrt.',
  ],
  booking_source_removed: [
    '{subject} is from {source}, which is no longer configured.',
    '{subject} stammt von {source}; diese Quelle steht nicht mehr in der Konfiguration.',
  ],
  booking_not_in_doubt: [
    '{subject} is not in doubt, so there is nothing to settle.',
    '{subject} ist nicht mehr fraglich, daher gibt es nichts zu entscheiden.',
  ],
  changed_before_settling: [
    '{subject} has just changed, and was not settled. Look at it again.',
    '{subject} hat sich gerade geändert, daher wurde nichts entschieden. Bitte sehen Sie noch einmal nach.',
  ],
  no_confirmation_awaited: ['{subject} awaits no confirmation.', 'Für {subject} steht keine Bestätigung aus.'],
  no_confirmation_awaited_from: [
    '{subject} awaits no confirmation from {operator}.',
    'Für {subject} steht keine Bestätigung von {operator} aus.',
  ],
  changed_before_confirming: [
    '{subject} has just changed, and was not confirmed. Look at it again.',
    '{subject} hat sich gerade geändert, daher wurde nichts bestätigt. Bitte sehen Sie noch einmal nach.',
  ],

  version_not_held: ['Version {version} is no longer held.', 'Version {version} wird nicht mehr zurückgehalten.'],
  version_not_kept: ['Version {version} is no longer kept.', 'Version {version} wird nicht mehr aufbewahrt.'],
  no_worker_running: [
    'No Weiche worker is running. Start `weiche serve` and try again.',
    'Es läuft kein Prozess, der das ausführen kann. Starten Sie `weiche serve`, und versuchen Sie es noch einmal.',
  ],
  worker_does_not_reconcile: [
    'The running worker does not reconcile "{source}". Reload its configuration.',
    'Der zuständige Prozess gleicht „{source}“ nicht ab. Laden Sie seine Konfiguration neu.',
  ],
  first_run_waits_for_feed: [
    'The first reconciliation of {source} waits for the feed, which conditions need. It begins when the feed is there, or in {left}. `weiche status` shows what keeps the feed.',
    'Der erste Abgleich von {source} wartet auf den Fahrplan, den die Bedingungen brauchen. Er beginnt, sobald der Fahrplan da ist, spätestens in {left}.',
  ],
} as const satisfies ReasonTexts;
