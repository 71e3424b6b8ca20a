import type { TracedEvent } from '../../../../operations/trace.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { deliveryLooks, StateBadge } from '../../components/status.tsx';
import { Detail } from '../../components/texts.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import { DeadLettersDialog, MoveDialog } from '../../dialogs/replay-dialogs.tsx';
import { configured, namesOf, useGateway } from '../../state/gateway.ts';
import { number, t } from '../../state/language.ts';

type Outcome = TracedEvent['sinks'][number];
type Why = NonNullable<Outcome['why']>;

/** The API sends the English texts. */
const GERMAN: Record<Why['code'], string> = {
  quarantined: 'Der Inhalt war nicht lesbar',
  'no-route': 'Keine Route führt zu diesem Ziel',
  'other-events': 'Die Routen zu diesem Ziel nehmen andere Quellen oder Arten',
  'condition-not-met': 'Die Bedingung der Route traf nicht zu',
  'condition-failed': 'Die Bedingung der Route ließ sich nicht auswerten',
  'taken-by-other-route': 'Die Route nimmt nur, was keine andere genommen hat',
  'route-added-later': 'Die Route führte beim Eingang noch nicht hierher; erneutes Senden holt das nach',
  'other-operator': 'Die Meldung galt einem anderen Betreiber',
  'not-holder': 'Das Ziel hatte die Buchung zu dieser Zeit nicht',
  'withdrawn-instead': 'Die Buchung wird bei diesem Ziel stattdessen zurückgezogen',
  'created-instead': 'Das Ziel übernimmt die Buchung und bekommt sie stattdessen als neuen Auftrag',
  'only-leaving': 'Zurückgezogen wird nur bei den Zielen, die die Buchung abgeben',
  'only-joining': 'Dieser Auftrag geht nur an die Ziele, die die Buchung übernehmen',
  'no-news': 'Angaben zur Fahrt wurden ergänzt; Zeit, Linie und Haltestellen blieben gleich',
  overtaken: 'Eine neuere Meldung zu dieser Buchung kam zuerst',
  recorded: 'Der erste Abgleich hat die Buchung nur vermerkt',
  listed: 'Der erste Abgleich hat stattdessen eine Liste gesendet',
  dismissed: 'Die unzustellbare Meldung wurde verworfen',
  moved: 'Sie wurde an ein anderes Ziel übergeben',
  dropped: 'Sie wurde aus der Warteschlange genommen',
  refused: 'Das Ziel hat sie endgültig abgelehnt',
  'repeat-refused': 'Das Ziel hat die Meldung, lehnte aber ihre Wiederholung ab',
  retrying: 'Der letzte Versuch schlug fehl; Weiche versucht es wieder',
  'sink-down': 'Das Ziel ist ausgefallen',
  paused: 'Das Ziel ist angehalten',
  'sink-removed': 'Das Ziel steht nicht mehr in der Konfiguration',
  queued: 'Sie steht in der Warteschlange',
};

function whyText({ code, text, routes, detail }: Why): string {
  const names = code === 'other-operator' ? detail : routes?.join(', ');
  const english = text.replace('`when` or `during`', 'condition');
  const sentence = t(GERMAN[code], english.charAt(0).toUpperCase() + english.slice(1));
  return `${sentence}${names ? ` (${names})` : ''}.`;
}

function OutcomeList({ event, outcomes }: { event: TracedEvent; outcomes: Outcome[] }) {
  const sinks = namesOf(configured(useGateway().sinks));
  return (
    <ul class="sink-outcomes">
      {outcomes.map(({ sink, state, why }) => (
        <li key={sink}>
          <div class="spread">
            <span class="strong">{sink}</span>
            <StateBadge look={deliveryLooks()[state]} />
          </div>
          {why && <p class="sub">{whyText(why)}</p>}
          {why?.code !== 'other-operator' && <Detail text={why?.codedDetail} />}
          {state === 'dead' && sinks.includes(sink) && (
            <AdminButton
              look="small primary"
              icon="again"
              onClick={() => openDialog(<DeadLettersDialog action="replay" sink={sink} event={event} />)}
            >
              {t(`Erneut an ${sink} senden`, `Send again to ${sink}`)}
            </AdminButton>
          )}
          {(state === 'dead' || state === 'waiting') && !sinks.includes(sink) && (
            <AdminButton look="small primary" onClick={() => openDialog(<MoveDialog from={sink} />)}>
              {t(`Zustellungen von ${sink} übergeben …`, `Move the deliveries of ${sink} …`)}
            </AdminButton>
          )}
        </li>
      ))}
    </ul>
  );
}

/** The sinks that were never meant to get the event are folded away. */
export function SinkOutcomes({ event }: { event: TracedEvent }) {
  const { sinks } = event;
  const hasNoRoute = ({ why }: Outcome) => why?.code === 'no-route' || why?.code === 'other-events';
  const withoutRoute = sinks.filter(hasNoRoute);
  return (
    <div class="stack tight">
      <h3 class="eyebrow">{t('Ziele', 'Sinks')}</h3>
      <OutcomeList event={event} outcomes={sinks.filter((outcome) => !hasNoRoute(outcome))} />
      {withoutRoute.length > 0 && (
        <details>
          <summary>
            {t(
              `Ziele ohne passende Route (${number(withoutRoute.length)})`,
              `Sinks with no route for it (${number(withoutRoute.length)})`,
            )}
          </summary>
          <OutcomeList event={event} outcomes={withoutRoute} />
        </details>
      )}
    </div>
  );
}
