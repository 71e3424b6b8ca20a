import { joined } from '../../../../events/wording/values.ts';
import { Card, Empty } from '../components/layout.tsx';
import { Loaded } from '../components/loaded.tsx';
import { Table } from '../components/table.tsx';
import { Detail } from '../components/texts.tsx';
import { Time } from '../components/time.tsx';
import { type ApiOutput, api } from '../state/api.ts';
import { number, t } from '../state/language.ts';
import { SLOW_POLL_MS, useQuery } from '../state/use-query.ts';

type Action = ApiOutput<'actions'>['actions'][number];

/** Looked up by the last segment of the operation's path. Some operations do opposite things, by their input. */
function actionName({ action: path, input }: Action): string {
  const names: Record<string, string> = {
    replay: t('Erneut gesendet', 'Sent again'),
    dismiss: t('Unzustellbares verworfen', 'Dismissed dead letters'),
    move: input.dismiss
      ? t('Zustellungen eines entfernten Ziels verworfen', "Dismissed a removed sink's deliveries")
      : t('Zustellungen übergeben', 'Moved deliveries'),
    assign: input.auto
      ? t('Buchung den Regeln überlassen', 'Left a booking to the rules')
      : t('Betreiber zugewiesen', 'Assigned an operator'),
    reroute: t('Buchungen neu verteilt', 'Rerouted bookings'),
    settle:
      input.decision === 'keep'
        ? t('Fragliche Buchung behalten', 'Kept a booking in doubt')
        : t('Fragliche Buchung storniert', 'Canceled a booking in doubt'),
    confirm: t('Bestätigung eingetragen', 'Entered a confirmation'),
    pause: t('Ziel angehalten', 'Paused a sink'),
    resume: t('Ziel fortgesetzt', 'Resumed a sink'),
    try: t('Sofortigen Versuch angestoßen', 'Asked to try a sink now'),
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

function countsText(counts: NonNullable<Action['counts']>): string {
  const labels: Record<string, string> = {
    queued: t('zum Senden eingereiht', 'queued'),
    skipped: t('übersprungen', 'skipped'),
    dismissed: t('verworfen', 'dismissed'),
    withoutPersonalData: t('ohne Personendaten', 'without personal data'),
    recovered: t('bei anderen Betreibern zurückgezogen', 'withdrawn from other operators'),
    rerouted: t('neu verteilt', 'rerouted'),
    outdated: t('seit der Vorschau geändert', 'changed since the preview'),
    erased: t('bereinigt', 'erased'),
  };
  const parts = Object.entries(counts).map(
    ([name, count = 0]) => count > 0 && `${number(count)} ${labels[name] ?? name}`,
  );
  return joined(', ', ...parts) || t('Nichts war betroffen', 'Nothing was affected');
}

function inputText(input: Action['input']): string {
  return Object.entries(input)
    .map(([field, value]) => `${field}: ${typeof value === 'object' ? JSON.stringify(value) : value}`)
    .join(', ');
}

export function ActionLog() {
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
                cell: (action) => (
                  <>
                    {actionName(action)} {action.failed && <strong>({t('fehlgeschlagen', 'failed')})</strong>}
                    {action.counts && <span class="sub">{countsText(action.counts)}</span>}
                    <Detail text={inputText(action.input)} />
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
