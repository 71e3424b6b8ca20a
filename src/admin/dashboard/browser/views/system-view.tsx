import { MEGABYTE } from '../../../../platform/format.ts';
import { Card, Empty, Facts, Page } from '../components/layout.tsx';
import { Loaded } from '../components/loaded.tsx';
import { Table } from '../components/table.tsx';
import { Detail } from '../components/texts.tsx';
import { Ago, Time } from '../components/time.tsx';
import { api } from '../state/api.ts';
import { useGateway } from '../state/gateway.ts';
import { number, t } from '../state/language.ts';
import { SLOW_POLL_MS, useQuery } from '../state/use-query.ts';

const mebibytes = (bytes: number) => `${number(Math.ceil(bytes / MEGABYTE))} MiB`;

/** Looked up by the last segment of the operation's path. */
function actionName(path: string): string {
  const names: Record<string, string> = {
    replay: t('Erneut gesendet', 'Sent again'),
    dismiss: t('Unzustellbares verworfen', 'Dismissed dead letters'),
    move: t('Zustellungen übergeben', 'Moved deliveries'),
    assign: t('Betreiber zugewiesen', 'Assigned an operator'),
    reroute: t('Buchungen neu verteilt', 'Rerouted bookings'),
    settle: t('Fragliche Buchung geklärt', 'Settled a booking in doubt'),
    confirm: t('Bestätigung eingetragen', 'Entered a confirmation'),
    pause: t('Ziel angehalten', 'Paused a sink'),
    resume: t('Ziel fortgesetzt', 'Resumed a sink'),
    reveal: t('Personendaten angesehen', 'Looked at personal data'),
    'acknowledge-loss': t('Verlust des Speichers zur Kenntnis genommen', 'Acknowledged the loss of the store'),
    erase: t('Personendaten gelöscht', 'Erased personal data'),
    refresh: t('Fahrplan abgerufen', 'Fetched a timetable'),
    accept: t('Fahrplan freigegeben', 'Accepted a timetable'),
    rollback: t('Fahrplan zurückgesetzt', 'Rolled a timetable back'),
    run: t('Abgleich gestartet', 'Started a reconciliation'),
  };
  return names[path.split('/').at(-1) ?? ''] ?? path;
}

function ActionLog() {
  const log = useQuery(api.actions, {}, SLOW_POLL_MS);
  const title = t('Protokoll der Eingriffe', 'Record of actions');
  return (
    <Card title={title}>
      <Loaded query={log}>
        {({ actions }) => (
          <Table
            label={title}
            rows={actions}
            keyOf={({ id, failed }) => `${id} ${failed}`}
            empty={<Empty icon="events" title={t('Bisher keine Eingriffe', 'No actions so far')} />}
            columns={[
              { title: t('Zeit', 'Time'), size: 'narrow', cell: ({ at }) => <Time at={at} /> },
              {
                title: t('Eingriff', 'Action'),
                cell: ({ action, input, failed }) => (
                  <>
                    {actionName(action)} {failed && <strong>({t('fehlgeschlagen', 'failed')})</strong>}
                    <Detail
                      text={Object.entries(input)
                        .map(
                          ([field, value]) => `${field}: ${typeof value === 'object' ? JSON.stringify(value) : value}`,
                        )
                        .join(', ')}
                    />
                  </>
                ),
              },
              {
                title: t('Über', 'Through'),
                size: 'medium',
                cell: ({ via, address }) => (
                  <>
                    {t({ dashboard: 'Dashboard', 'command line': 'Kommandozeile' }[via] ?? via, via)}
                    <span class="sub">{address}</span>
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function SystemView() {
  const { instance, version, memory, nodes } = useGateway();
  const limit = memory.limitBytes ? ` ${t('von', 'of')} ${mebibytes(memory.limitBytes)}` : '';
  const roleNames = { receiver: t('nimmt an', 'receives'), worker: t('stellt zu', 'delivers') };
  return (
    <Page title="System">
      <Card title={t('Betrieb', 'Installation')}>
        <Facts
          of={[
            [t('Instanz', 'Instance'), instance],
            ['Version', version],
            [t('Speicher belegt', 'Store in use'), mebibytes(memory.usedBytes) + limit],
            [t('Zeitzone aller Angaben', 'All times are in'), 'Europe/Berlin'],
          ]}
        />
        <Table
          label={t('Prozesse', 'Nodes')}
          rows={nodes}
          keyOf={({ host, pid }) => `${host} ${pid}`}
          columns={[
            { title: t('Prozess', 'Node'), cell: ({ host, pid }) => `${host} (PID ${pid})` },
            {
              title: t('Aufgaben', 'Roles'),
              size: 'medium',
              cell: ({ roles }) => roles.map((role) => roleNames[role]).join(', '),
            },
            { title: 'Version', size: 'tiny', cell: (node) => node.version },
            { title: t('Gestartet', 'Started'), size: 'narrow', cell: ({ startedAt }) => <Ago at={startedAt} /> },
          ]}
        />
      </Card>
      <ActionLog />
    </Page>
  );
}
