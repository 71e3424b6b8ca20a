import type { AlarmWordings } from './alarms.ts';

export const GERMAN_ALARMS: AlarmWordings = {
  sink_down: {
    title: 'Ziel nicht erreichbar',
    meaning:
      'Weiche kann an dieses Ziel gerade nichts zustellen. Es geht nichts verloren: Die Meldungen warten und werden nachgeliefert. Bis dahin fehlen dort neue Buchungen und Stornierungen; ein Fahrplan bleibt auf dem letzten Stand.',
    advice: [
      'Anstehende Fahrten so lange im Dashboard oder mit `weiche rides` nachsehen.',
      'Verbindung und Zugangsdaten mit `weiche doctor` prüfen. Nach einer Änderung Weiche neu laden.',
    ],
    cleared: 'Ziel wieder erreichbar',
    afterwards:
      'Weiche stellt wieder zu und liefert die wartenden Meldungen von selbst nach, sofern das Ziel nicht entfernt wurde.',
    counts: 'Wartende Meldungen',
  },
  backlog_old: {
    title: 'Meldungen stauen sich',
    meaning: 'Meldungen für dieses Ziel warten ungewöhnlich lange. Der Stand dort ist womöglich nicht aktuell.',
    advice: [
      'Mit `weiche status` nachsehen, ob das Ziel gestört, angehalten oder gedrosselt ist.',
      'Ein angehaltenes Ziel mit `weiche resume SINK` fortsetzen.',
      'Wurde es entfernt oder umbenannt, die Meldungen mit `weiche replay --from-sink SINK --sink NEU` umleiten.',
    ],
    cleared: 'Stau aufgelöst',
    afterwards: 'Für dieses Ziel wartet keine Meldung mehr zu lange.',
    counts: 'Wartende Meldungen',
  },
  dead_letters: {
    title: 'Meldungen unzustellbar',
    meaning:
      'Einzelne Meldungen wurden vom Ziel endgültig abgelehnt oder ließen sich nicht aufbereiten. Sie bleiben gespeichert, werden aber nicht von selbst erneut gesendet.',
    advice: [
      'Den Grund mit `weiche trace ID` nachsehen; `weiche events --state dead` zeigt alle.',
      'Dringende Fahrten von Hand weitergeben.',
      'Die Ursache beheben und mit `weiche replay --dead --sink SINK` erneut senden.',
      'Oder sie mit `weiche replay --dead --dismiss --sink SINK` verwerfen.',
    ],
    cleared: 'Keine unzustellbaren Meldungen mehr',
    afterwards: 'Die unzustellbaren Meldungen wurden erneut gesendet oder verworfen.',
    counts: 'Unzustellbar',
  },
  quarantined: {
    title: 'Unlesbare Webhooks',
    meaning:
      'Es kamen Webhooks an, die richtig signiert, aber nicht lesbar waren. Weiche hat sie in Quarantäne gelegt und nicht weitergeleitet. Darunter können Buchungen sein.',
    advice: [
      'Die Ursache mit `weiche events --state quarantined` nachsehen und beim Anbieter prüfen, worum es ging.',
      'Beim Anbieter nachfragen, ob sich das Format geändert hat.',
    ],
    cleared: 'Keine unlesbaren Webhooks mehr',
    afterwards:
      'Zuletzt kam nichts Unlesbares mehr an. Was in Quarantäne liegt, wird nicht nachträglich weitergeleitet.',
    counts: 'Webhooks',
  },
  condition_failed: {
    title: 'Bedingung einer Route fehlerhaft',
    meaning:
      'Die Bedingung (when) einer Route ließ sich nicht auswerten. Die betroffenen Meldungen wurden über diese Route nicht zugestellt.',
    advice: [
      'Den Fehler mit `weiche trace ID` nachsehen und die Bedingung korrigieren.',
      'Die betroffenen Meldungen mit `weiche replay --event ID` nachsenden.',
    ],
    cleared: 'Bedingung wieder ohne Fehler',
    afterwards:
      'Der Fehler ist zuletzt nicht mehr aufgetreten. Übergangene Meldungen lassen sich mit `weiche replay --event ID` nachsenden.',
    counts: 'Meldungen',
  },
  booking_unrouted: {
    title: 'Buchung ohne Empfänger',
    meaning: 'Für mindestens eine Buchung passte keine Route. Sie ist gespeichert, aber niemand hat von ihr erfahren.',
    advice: [
      'Die Buchung mit `weiche trace ID` nachsehen und von Hand weitergeben; `weiche events --state unrouted` zeigt alle.',
      'Eine Route ergänzen, etwa mit `otherwise: true`, und jede Buchung mit `weiche replay --event ID` nachsenden.',
    ],
    cleared: 'Keine weiteren Buchungen ohne Empfänger',
    afterwards: 'Zuletzt blieb keine Buchung mehr ohne Route. Bitte prüfen Sie, ob die früheren weitergegeben wurden.',
    counts: 'Buchungen',
  },
  booking_unassigned: {
    title: 'Buchung ohne sicheren Betreiber',
    meaning:
      'Bei mindestens einer anstehenden Buchung weiß Weiche nicht, wer sie fährt. Entweder passt die Bedingung keines Betreibers, und keiner hat sie. Oder eine Bedingung ließ sich nicht auswerten, meist weil die Fahrt im Fahrplan fehlt; dann geht sie an den Betreiber ohne Bedingung, sofern es einen gibt, und wird übergeben, sobald die Antwort feststeht.',
    advice: [
      'Eine dringende Fahrt mit `weiche assign ID BETREIBER` einem Betreiber geben.',
      'Mit `weiche trace ID` nachsehen, warum die Regeln keine Antwort haben.',
      'Liegt es an den Regeln, diese korrigieren und Weiche neu laden. Dann `weiche reroute --dry-run` ansehen und `weiche reroute` ausführen.',
    ],
    cleared: 'Keine anstehende Buchung mehr ohne Betreiber',
    afterwards: 'Jede dieser Buchungen hat ihren Betreiber bekommen oder ist beendet, oder ihre Zeit ist verstrichen.',
    counts: 'Buchungen',
  },
  booking_in_doubt: {
    title: 'Buchung fraglich',
    meaning:
      'Mindestens eine anstehende Buchung wurde nicht storniert, aber die API von RufBusle führt sie nicht mehr, oder ihre Fahrt steht nicht mehr im Fahrplan. Sie bleibt offen: Wer sie hat, fährt, solange niemand anders entscheidet.',
    advice: [
      'Die Buchung in RufBusle nachsehen oder beim Fahrgast nachfragen.',
      'Findet die Fahrt statt, das mit `weiche settle ID --keep` festhalten.',
      'Wenn nicht, schickt `weiche settle ID --cancel` allen, die sie haben, eine Stornierung.',
    ],
    cleared: 'Keine anstehende Buchung mehr fraglich',
    afterwards: 'Jede dieser Buchungen wurde geklärt, ist wieder da oder beendet, oder ihre Zeit ist verstrichen.',
    counts: 'Buchungen',
  },
  booking_unconfirmed: {
    title: 'Vom Betreiber nicht bestätigt',
    meaning:
      'Ein Betreiber hat eine Fahrt abgelehnt, oder er hat eine Buchung, Änderung oder Stornierung nicht rechtzeitig bestätigt. Womöglich wird ein Fahrgast nicht abgeholt, oder ein Wagen fährt umsonst. Weiche gibt keine Fahrt von selbst weiter.',
    advice: [
      'Beim Betreiber nachfragen.',
      'Fährt er nicht, die Fahrt mit `weiche assign ID BETREIBER` einem anderen geben.',
      'Bestätigt er am Telefon, das im Dashboard oder mit `weiche confirm ID` eintragen.',
    ],
    cleared: 'Keine Bestätigung mehr überfällig',
    afterwards: 'Jede dieser Buchungen wurde bestätigt, weitergegeben oder beendet, oder ihre Zeit ist verstrichen.',
    counts: 'Unbestätigt oder abgelehnt',
  },
  signatures_failing: {
    title: 'Webhooks werden abgewiesen',
    meaning:
      'Kein Webhook dieser Quelle besteht mehr die Signaturprüfung. Vermutlich wurde beim Anbieter das Geheimnis geändert. Der Anbieter wiederholt seine Zustellungen nur für begrenzte Zeit.',
    advice: [
      'Das aktuelle Geheimnis des Anbieters als `secret` der Quelle eintragen und Weiche neu laden.',
      'Die Uhrzeit des Servers prüfen: Sie darf höchstens fünf Minuten abweichen.',
      'Beim Anbieter nachsehen, ob der Endpunkt noch aktiv ist.',
    ],
    cleared: 'Webhooks werden wieder angenommen',
    afterwards:
      'Die Signaturen stimmen wieder. Verpasstes holt der Abgleich nach, wo er eingerichtet ist. Sonst bitte beim Anbieter erneut senden lassen, etwa in dessen Dashboard.',
    counts: 'Abgewiesen',
  },
  source_silent: {
    title: 'Quelle meldet sich nicht',
    meaning:
      'Von dieser Quelle kam während der Betriebszeit ungewöhnlich lange kein Webhook. Entweder gab es dort nichts zu melden, oder die Webhooks erreichen Weiche nicht.',
    advice: [
      'Beim Anbieter nachsehen, ob es etwas zu melden gab und der Endpunkt aktiv ist.',
      'Prüfen, ob Weiche aus dem Internet erreichbar und das Zertifikat gültig ist.',
    ],
    cleared: 'Quelle meldet sich wieder',
    afterwards: 'Von dieser Quelle kommen wieder Webhooks an.',
    counts: 'Anzahl',
  },
  reconciliation_failing: {
    title: 'Abgleich schlägt fehl',
    meaning:
      'Weiche kann die Buchungen nicht mit RufBusle abgleichen. Webhooks werden weiter verarbeitet, aber verpasste oder geänderte Buchungen fallen so lange nicht auf.',
    advice: [
      'API-Schlüssel und Verbindung mit `weiche doctor` prüfen.',
      'Nach einer Änderung des Schlüssels oder der Einstellungen Weiche neu laden.',
      'Danach mit `weiche reconcile SOURCE` abgleichen.',
    ],
    cleared: 'Abgleich läuft wieder',
    afterwards: 'Der Abgleich mit RufBusle ist wieder gelungen. Was er findet, wird wie gewohnt weitergeleitet.',
    counts: 'Fehlversuche',
  },
  webhooks_missing: {
    title: 'Webhooks bleiben aus',
    meaning:
      'Der Abgleich hat Buchungen gefunden, zu denen RufBusle keinen Webhook zugestellt hat. Weiche hat sie nachgemeldet. Bis zur Behebung kommen Buchungen erst mit dem nächsten Abgleich an, kurzfristige womöglich zu spät.',
    advice: [
      'Im Stadt-Admin von RufBusle unter „Schnittstellen“ den Zustand und den letzten Fehler des Endpunkts nachsehen.',
      'Kurzfristige Fahrten bis dahin direkt in RufBusle prüfen.',
    ],
    cleared: 'Webhooks kommen wieder an',
    afterwards: 'RufBusle stellt wieder zu. Buchungen kommen wieder ohne Verzögerung an.',
    counts: 'Buchungen',
  },
  api_deprecated: {
    title: 'RufBusle-API abgekündigt',
    meaning:
      'RufBusle hat die von Weiche genutzte Schnittstelle als veraltet gekennzeichnet. Noch funktioniert sie; nach der Abschaltung fallen Abgleich und Fahrplanabruf aus.',
    advice: [
      'Den Termin der Abschaltung bei RufBusle erfragen.',
      'Weiche vorher aktualisieren und mit `weiche doctor` prüfen.',
    ],
    cleared: 'RufBusle-API nicht mehr abgekündigt',
    afterwards: 'RufBusle kennzeichnet die genutzte Schnittstelle nicht mehr als veraltet.',
    counts: 'Anzahl',
  },
  store_nearly_full: {
    title: 'Speicher fast voll',
    meaning:
      'Der Speicher von Weiche wird knapp. Die Inhalte zugestellter Meldungen zu löschen, reicht nicht mehr. Ab 90 % werden neue Buchungen abgewiesen, Änderungen und Stornierungen etwas später.',
    advice: [
      'Mit `weiche status` nachsehen, ob sich Meldungen vor einem Ziel stauen.',
      'Diese Meldungen zustellen oder verwerfen, oder Redis mehr Speicher geben (`redis.memory`).',
    ],
    cleared: 'Wieder genug Speicher',
    afterwards: 'Im Speicher ist wieder genug Platz.',
    counts: 'Belegt',
  },
  store_lost: {
    title: 'Speicher verloren',
    meaning:
      'Redis war leer oder auf einen älteren Stand zurückgefallen; Weiche arbeitet mit dem weiter, was übrig ist. Noch nicht zugestellte Meldungen und Zuweisungen von Hand können verloren sein.',
    advice: [
      '`weiche reconcile` ausführen, die anstehenden Fahrten mit `weiche rides` prüfen und Zuweisungen von Hand wiederholen.',
      'Danach diese Warnung im Dashboard oder mit `weiche status --acknowledge-loss` beenden.',
    ],
    cleared: 'Verlust des Speichers wird nicht mehr gemeldet',
    afterwards: 'Jemand hat ihn zur Kenntnis genommen, oder eine Woche ist vergangen. Das Verlorene ist nicht zurück.',
    counts: 'Anzahl',
  },
  recipient_refused: {
    title: 'Mail-Empfänger wird abgelehnt',
    meaning: 'Der Mailserver lehnt mindestens eine Adresse dieses Ziels ab. Die anderen bekommen die Mails, sie nicht.',
    advice: [
      'Die Adresse mit `weiche status` nachsehen und Verpasstes von Hand weitergeben.',
      'Das Postfach in Ordnung bringen lassen, oder die Adresse korrigieren und Weiche neu laden.',
    ],
    cleared: 'Kein Mail-Empfänger wird mehr abgelehnt',
    afterwards:
      'Eine Mail hat die Adresse erreicht, oder sie wurde entfernt. Verpasste Mails werden nicht nachgeliefert.',
    counts: 'Empfänger',
  },
  feed_without_trips: {
    title: 'Keine Fahrten an einem Tag mit Buchungen',
    meaning:
      'Der veröffentlichte Fahrplan hat an einem Tag mit offenen Buchungen keine Fahrt. Die Auskunft zeigt dann nichts an, und diesen Buchungen fehlen womöglich Linie und Uhrzeit.',
    advice: [
      'An der Quelle einen Fahrplan für diesen Tag bereitstellen; `weiche feed refresh SINK` holt ihn sofort.',
      'Wird an diesem Tag nicht gefahren, die Buchungen stornieren lassen.',
    ],
    cleared: 'An den Tagen mit Buchungen gibt es Fahrten',
    afterwards: 'Der Fahrplan deckt den Tag nun ab, oder seine Buchungen sind beendet, oder er ist vorbei.',
    counts: 'Anzahl',
  },
  job_overdue: {
    title: 'Geplante Aufgabe überfällig',
    meaning:
      'Ein Abgleich, eine Fahrtenliste, ein Fahrplanabruf oder eine andere Hintergrundaufgabe ist längst fällig.',
    advice: [
      'Den Fehler im Protokoll suchen und die Verbindungen mit `weiche doctor` prüfen.',
      'Fehlt eine Fahrtenliste, sie mit `weiche rides` abrufen.',
      'Hilft nichts davon, Weiche neu starten.',
    ],
    cleared: 'Keine Aufgabe mehr überfällig',
    afterwards: 'Die Arbeit ist erledigt oder nicht mehr fällig.',
    counts: 'Aufgaben',
  },
  reload_needed: {
    title: 'Geänderte Konfiguration gilt noch nicht',
    meaning:
      'Dateien wurden geändert, seit ein Prozess sie geladen hat. Er nutzt noch die alten Einstellungen und Schlüssel.',
    advice: [
      'Die Dateien mit `weiche check` prüfen.',
      'Weiche neu laden: mit `systemctl reload weiche` oder dem Signal SIGHUP an den Prozess. Die Dateien unter `redis.tls` brauchen einen Neustart.',
    ],
    cleared: 'Die Konfiguration auf der Platte gilt',
    afterwards: 'Weiche wurde neu geladen, oder die Dateien sind wieder wie zuvor.',
    counts: 'Anzahl',
  },
  bookings_unreadable: {
    title: 'Der Abgleich kann Buchungen nicht lesen',
    meaning:
      'Die API von RufBusle führt sie in unbekannter Form oder mit unbekanntem Status. Von ihnen und ihren Änderungen erfährt niemand.',
    advice: [
      'Die Buchungen in RufBusle nachsehen.',
      '`api.bookings` so einstellen, wie `weiche doctor` es rät, Weiche neu laden und `weiche reconcile SOURCE` ausführen.',
    ],
    counts: 'Buchungen',
    cleared: 'Der Abgleich kann alle Buchungen lesen',
    afterwards: 'Sie sind nun lesbar, oder die API führt sie nicht mehr.',
  },
};
