import { FEED_WORDS } from './feed-words.ts';
import type { ProblemWordings } from './problems.ts';

const feed = FEED_WORDS.de;
const DOCTOR = 'Verbindung und Zugangsdaten mit `weiche doctor` prüfen.';
const RELOAD = 'Weiche neu laden: mit `systemctl reload weiche` oder dem Signal SIGHUP an den Prozess.';
const WAITING = 'Die Meldungen warten; es geht nichts verloren.';
const REFUSED = 'Neue Buchungen kommen nicht an.';

export const GERMAN_PROBLEMS: ProblemWordings = {
  not_running: { title: 'Weiche läuft nicht', meaning: REFUSED, advice: ['Mit `weiche serve` starten.'] },
  no_receiver: {
    title: 'Kein Prozess nimmt Webhooks an',
    meaning: REFUSED,
    advice: ['Mit `weiche serve --role receiver` starten.'],
  },
  no_worker: {
    title: 'Kein Prozess stellt zu',
    meaning: WAITING,
    advice: ['Mit `weiche serve --role worker` starten.'],
  },
  rules_differ: {
    title: 'Ein Prozess nutzt andere Regeln',
    meaning: 'Seine Betreiber oder Routen weichen ab. Wohin eine Buchung geht, hängt davon ab, wer sie bearbeitet.',
    advice: ['Allen Prozessen dieselbe Konfiguration geben.', RELOAD],
  },
  no_secret: {
    title: 'Quelle ohne Geheimnis',
    meaning: REFUSED,
    advice: ['Das Geheimnis des Anbieters als `secret` der Quelle eintragen.', RELOAD],
  },
  api_retrying: {
    title: 'Die API von RufBusle antwortet nicht',
    meaning: 'Weiche versucht es von selbst weiter. Webhooks werden so lange wie gewohnt verarbeitet.',
    advice: ['Hält das an, die Verbindung mit `weiche doctor` prüfen.'],
  },
  stops_failing: {
    title: 'Haltestellenliste wird nicht aktualisiert',
    meaning: 'Bekannte Namen gelten weiter. Neuen oder umbenannten Haltestellen fehlt womöglich der richtige Name.',
    advice: [DOCTOR, 'Nach einer Änderung der Einstellungen oder des Schlüssels Weiche neu laden.'],
  },
  bookings_maybe_reopened: {
    title: 'Beendete Buchungen haben bei RufBusle einen anderen Stand',
    meaning: 'Womöglich wurden sie wieder geöffnet. Weiche meldet das, sobald ein späterer Abgleich dasselbe sieht.',
    advice: ['Steht eine Fahrt bald an, sie in RufBusle nachsehen und den Betreiber verständigen.'],
    counts: 'Buchungen',
  },
  bookings_misplaced: {
    title: 'Buchungen nicht dort, wo die Regeln es vorsehen',
    meaning: 'Geänderte Regeln verschieben keine Buchung von selbst. Diese sind noch beim bisherigen Betreiber.',
    advice: [
      'Die Vorschau ansehen und neu verteilen, im Dashboard oder mit `weiche reroute --dry-run` und `weiche reroute`.',
      'Soll eine Buchung bleiben, wo sie ist: sie ihrem Betreiber von Hand zuweisen.',
    ],
    counts: 'Buchungen',
  },
  sink_failing: {
    title: 'Zustellungen schlagen fehl',
    meaning:
      'Weiche versucht es von selbst erneut. Bis dahin kennt das Ziel den neuesten Stand dieser Buchungen nicht.',
    advice: ['Die Versuche und ihre Antworten mit `weiche trace ID` nachsehen.', DOCTOR],
    counts: 'Zustellungen',
  },
  sink_paused: {
    title: 'Ziel angehalten',
    meaning: WAITING,
    advice: ['Sobald es wieder Meldungen bekommen soll, im Dashboard oder mit `weiche resume SINK` fortsetzen.'],
    counts: 'Wartende Meldungen',
  },
  sink_removed: {
    title: 'Zustellungen ohne Ziel',
    meaning: 'Das Ziel wurde entfernt oder umbenannt, bevor alles zugestellt war.',
    advice: ['Die Zustellungen mit `weiche replay --from-sink SINK --sink NEU` übergeben, oder sie verwerfen.'],
    counts: 'Zustellungen',
  },
  feed_failing: {
    title: 'Fahrplan wird nicht aktualisiert',
    meaning: 'Ein früher veröffentlichter Fahrplan bleibt abrufbar.',
    advice: [
      DOCTOR,
      'Nach einer Änderung der Einstellungen oder des Schlüssels Weiche neu laden.',
      feed.refresh('SINK'),
    ],
  },
  feed_rejected: {
    title: 'Fahrplan abgelehnt',
    meaning: feed.rejected,
    advice: [feed.fix.rejected, feed.refresh('SINK')],
  },
  feed_held: { title: 'Fahrplan zurückgehalten', meaning: feed.held['loses-trips'], advice: feed.heldAdvice('SINK') },
  feed_expiring: {
    title: 'Fahrplan läuft bald ab',
    meaning: feed.expiring,
    advice: [feed.fix.expiring, feed.refresh('SINK')],
  },
  feed_expired: {
    title: 'Fahrplan abgelaufen',
    meaning: feed.expiring,
    advice: [feed.fix.expiring, feed.refresh('SINK')],
  },
};
