import type { ReasonTexts } from '../../../platform/reason.ts';

/** What the checks of health find. */
export const HEALTH_REASONS = {
  files_changed: ['changed on {host}: {files}', 'geändert auf {host}: {files}'],
  other_rules: ['process {pid} on {host}', 'Prozess {pid} auf {host}'],
  last_day: ['its last day is {date}', 'letzter Tag: {date}'],
  no_trips: ['no trip runs on {date}', 'am {date} verkehrt keine Fahrt'],
  feed_not_renewed: ['the feed cannot be renewed: {reason}', 'der Fahrplan lässt sich nicht erneuern: {reason}'],
  reconciliation_late: ['the reconciliation of {source} has not ended', 'der Abgleich von {source} ist nicht beendet'],
  list_late: ['the ride list for {date} has not been sent', 'die Fahrtenliste für {date} ist nicht versandt'],
  fetch_late: ['the feed {sink} has not been fetched', 'der Fahrplan {sink} ist nicht abgerufen'],
  task_late: ['the task {task} has not been done', 'die Aufgabe {task} ist nicht erledigt'],
  state_unreadable: ['its state cannot be read ({code})', 'der Zustand lässt sich nicht lesen ({code})'],
  never_heard: ['no webhook has ever arrived', 'es kam noch nie ein Webhook an'],
  sink_paused: ['the sink is paused', 'das Ziel ist angehalten'],
  sink_removed: ['the sink is no longer configured', 'das Ziel steht nicht mehr in der Konfiguration'],
  held_until_reconciled: [
    'since a restore, until {sources} has been reconciled, or `weiche resume {sink}`',
    'seit einer Wiederherstellung, bis {sources} abgeglichen ist oder bis `weiche resume {sink}`',
  ],
  held_until_resumed: [
    'since a restore, until `weiche resume {sink}`, as no reconciliation can check the bookings of {sources}',
    'seit einer Wiederherstellung, bis `weiche resume {sink}`, da kein Abgleich die Buchungen von {sources} prüfen kann',
  ],
} as const satisfies ReasonTexts;
