import { reasonText } from '../../../../../events/wording/reasons.ts';
import { Select } from '../../components/controls.tsx';
import { EventCell } from '../../components/event-cells.tsx';
import { Card, Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { Pager, Table } from '../../components/table.tsx';
import { Detail } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { api } from '../../state/api.ts';
import { namesOf, useGateway } from '../../state/gateway.ts';
import { language, number, t } from '../../state/language.ts';
import { type Query, refine } from '../../state/location.ts';
import { refreshAll, useQuery } from '../../state/use-query.ts';
import { EventTabs } from './event-filters.tsx';

function causeText(cause: string): string {
  const causes: Record<string, string> = {
    'no-signature': t('Signatur fehlt', 'No signature'),
    'malformed-signature': t('Signatur nicht lesbar', 'Malformed signature'),
    'wrong-secret': t('Signatur passt nicht zum Geheimnis', 'Signature does not fit the secret'),
    'stale-timestamp': t('Zeitstempel weicht zu weit ab', 'Timestamp too far off'),
    'unknown-source': t('Unbekannte Quelle', 'Unknown source'),
    'no-secret': t('Quelle ohne Geheimnis', 'Source has no secret'),
    'too-large': t('Inhalt zu groß', 'Body too large'),
    incomplete: t('Inhalt unvollständig', 'Body incomplete'),
    'crowded-out': t('Zu viele Anfragen zugleich', 'Too many requests at once'),
    'store-unavailable': t('Speicher nicht erreichbar', 'Store unreachable'),
    'store-full': t('Speicher voll', 'Store full'),
  };
  return causes[cause] ?? cause;
}

export function RefusedView({ query: { source, before } }: { query: Query }) {
  const refusals = useQuery(api.refusals, { source });
  const quarantine = useQuery(api.events, { source, before, state: 'quarantined', limit: 10 });
  const sources = namesOf(useGateway().sources);
  const [refused, quarantined] = [t('Abgewiesene Anfragen', 'Refused requests'), t('In Quarantäne', 'Quarantined')];
  return (
    <Page
      title={t('Meldungen', 'Events')}
      actions={
        <button type="button" class="button" onClick={refreshAll}>
          {t('Aktualisieren', 'Refresh')}
        </button>
      }
    >
      <EventTabs />
      <div class="row">
        <Select
          label={t('Quelle', 'Source')}
          choices={sources}
          value={source}
          onChange={(name) => refine({ source: name })}
        />
      </div>
      <Card title={quarantined}>
        <p class="muted">
          {t(
            'Richtig signiert, aber nicht lesbar: gespeichert und an kein Ziel gesendet.',
            'Correctly signed but unreadable: stored, and sent to no sink.',
          )}
        </p>
        <Loaded query={quarantine}>
          {({ events, older }) => (
            <>
              <Table
                label={quarantined}
                rows={events}
                keyOf={({ id }) => id}
                empty={<Empty icon="good" title={t('Nichts in Quarantäne', 'Nothing in quarantine')} />}
                columns={[
                  { title: t('Eingang', 'Arrived'), size: 'narrow', cell: (event) => <Time at={event.receivedAt} /> },
                  { title: t('Meldung', 'Event'), size: 'medium', cell: (event) => <EventCell event={event} /> },
                  { title: t('Ursache', 'Cause'), cell: (event) => <Detail text={event.codedQuarantined} /> },
                ]}
              />
              <Pager older={older} />
            </>
          )}
        </Loaded>
      </Card>
      <Card title={refused}>
        <Loaded query={refusals}>
          {(data) => (
            <Table
              label={refused}
              rows={data.refusals}
              keyOf={(refusal) => `${refusal.at} ${refusal.source} ${refusal.cause}`}
              empty={<Empty icon="good" title={t('Keine Anfrage wurde abgewiesen', 'No request was refused')} />}
              columns={[
                { title: t('Eingang', 'Arrived'), size: 'narrow', cell: ({ at }) => <Time at={at} /> },
                { title: t('Quelle', 'Source'), size: 'medium', cell: (refusal) => refusal.source },
                {
                  title: t('Ursache', 'Cause'),
                  cell: ({ cause, status, codedDetail }) => (
                    <>
                      {causeText(cause)}
                      <Detail text={`HTTP ${status}: ${reasonText(codedDetail, language.get())}`} />
                    </>
                  ),
                },
                { title: t('Anzahl', 'Count'), size: 'tiny', cell: ({ count }) => number(count) },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
