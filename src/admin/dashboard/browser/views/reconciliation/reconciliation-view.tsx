import type { RunReport } from '../../../../../bookings/reconcile/run-report.ts';
import { undecidedIn } from '../../../../../bookings/reconcile/undecided.ts';
import { alarmWording } from '../../../../../events/wording/alarms.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { ApiNotice } from '../../components/api-notice.tsx';
import { Card, Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { Notice } from '../../components/status.tsx';
import { Detail, WithCommands } from '../../components/texts.tsx';
import { Ago } from '../../components/time.tsx';
import type { Message } from '../../shell/toast.tsx';
import { type ApiOutput, api } from '../../state/api.ts';
import { language, t } from '../../state/language.ts';
import { refine } from '../../state/location.ts';
import { sharedValue } from '../../state/shared-value.ts';
import { SLOW_POLL_MS, useQuery } from '../../state/use-query.ts';
import { Run, runResult } from './run.tsx';

/** The gateway keeps no record of a dry run. So each source's last one is kept here, where it outlives the view. */
const dryRuns = sharedValue(new Map<string, RunReport | undefined>());

function SourceCard({ status }: { status: ApiOutput<'reconciliations'>['sources'][number] }) {
  const { source, runs, failing, webhooksMissing, lastSuccessAt, waitsForFeedUntil } = status;
  const dryRun = dryRuns.use().get(source);
  async function start(isDry: boolean): Promise<Message | undefined> {
    refine({ list: undefined });
    const [run] = (await api.reconcile({ source, dryRun: isDry })).runs;
    dryRuns.set(new Map(dryRuns.get()).set(source, isDry ? run : undefined));
    return (
      run && {
        tone: run.error ? 'bad' : undecidedIn(run) > 0 ? 'warning' : 'good',
        text: `${source}: ${runResult(run)}`,
      }
    );
  }
  return (
    <Card
      title={source}
      status={
        <span class="muted">
          {t('Zuletzt erfolgreich', 'Last success')}: <Ago at={lastSuccessAt} />
        </span>
      }
      actions={
        <>
          <AdminButton onClick={() => start(true)}>{t('Probelauf', 'Dry run')}</AdminButton>
          <AdminButton look="primary" icon="compare" onClick={() => start(false)}>
            {t('Jetzt abgleichen', 'Reconcile now')}
          </AdminButton>
        </>
      }
    >
      <ApiNotice source={source} />
      {failing && (
        <Notice tone="bad">
          {alarmWording('reconciliation_failing', language.get()).meaning}
          <Detail text={failing.codedReason} />
        </Notice>
      )}
      {webhooksMissing && <Notice tone="warning">{alarmWording('webhooks_missing', language.get()).meaning}</Notice>}
      {waitsForFeedUntil && (
        <Notice tone="warning">
          {t(
            'Der erste Abgleich wartet bis zu 15 Minuten auf den Fahrplan, den die Bedingungen brauchen.',
            'The first run waits up to 15 minutes for the timetable, which the conditions need.',
          )}
        </Notice>
      )}
      <ul>
        {[...(dryRun ? [dryRun] : []), ...runs].map((run) => (
          <Run key={`${run.startedAt} ${run.trigger}`} run={run} />
        ))}
      </ul>
      {runs.length === 0 && (
        <p class="muted">{t('Der erste Abgleich steht noch aus.', 'The first run is yet to come.')}</p>
      )}
    </Card>
  );
}

export function ReconciliationView() {
  const reconciliations = useQuery(api.reconciliations, {}, SLOW_POLL_MS);
  return (
    <Page
      title={t('Abgleich', 'Reconciliation')}
      lead={t(
        'Weiche vergleicht die Buchungen regelmäßig mit RufBusle und meldet nach, was kein Webhook gebracht hat.',
        'Weiche regularly compares its bookings with RufBusle, and delivers the changes for which no webhook arrived.',
      )}
    >
      <Loaded query={reconciliations}>
        {({ sources }) =>
          sources.length > 0 ? (
            sources.map((status) => <SourceCard key={status.source} status={status} />)
          ) : (
            <Empty icon="compare" title={t('Kein Abgleich eingerichtet', 'No source is reconciled')}>
              <WithCommands
                text={t(
                  'Dafür braucht es eine RufBusle-Quelle mit `api` und eine Route für ihre Buchungen.',
                  'This needs a RufBusle source with `api`, and a route for its bookings.',
                )}
              />
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
