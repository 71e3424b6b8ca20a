import { MEGABYTE } from '../../../../platform/format.ts';
import { Card, Facts, Page } from '../components/layout.tsx';
import { Table } from '../components/table.tsx';
import { Ago } from '../components/time.tsx';
import { useGateway } from '../state/gateway.ts';
import { number, t } from '../state/language.ts';
import { ActionLog } from './action-log.tsx';

const mebibytes = (bytes: number) => `${number(Math.ceil(bytes / MEGABYTE))} MiB`;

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
