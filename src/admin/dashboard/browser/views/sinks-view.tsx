import { AdminButton } from '../components/admin-button.tsx';
import { Input } from '../components/controls.tsx';
import { Card, Empty, Facts, Page } from '../components/layout.tsx';
import { kindName, Notice, StateBadge, sinkLook } from '../components/status.tsx';
import { Detail } from '../components/texts.tsx';
import { Ago, durationText, momentText } from '../components/time.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { MoveDialog, PeriodDialog, SendAgainDialog } from '../dialogs/replay-dialogs.tsx';
import type { Message } from '../shell/toast.tsx';
import { api } from '../state/api.ts';
import { type Sink, useGateway } from '../state/gateway.ts';
import { amount, number, t } from '../state/language.ts';
import { href, type Query, refine } from '../state/location.ts';

export function Backlog({ sink: { name, waiting, oldestWaitingAt } }: { sink: Sink }) {
  const { now } = useGateway();
  if (waiting === 0) return <>{t('Keiner', 'None')}</>;
  const age = oldestWaitingAt && durationText(Date.parse(now) - Date.parse(oldestWaitingAt));
  return (
    <>
      <a href={href('events', { sink: name, state: 'waiting' })}>
        {amount(waiting, ['wartet', 'warten'], ['waiting', 'waiting'])}
      </a>
      {age && t(`, älteste seit ${age}`, `, the oldest for ${age}`)}
    </>
  );
}

export function PauseButton({ sink: { name, type, status } }: { sink: Sink }) {
  const isPaused = status === 'paused';
  // A board cannot be paused, but it can be held after a restore.
  if (type === 'board' && !isPaused) return null;
  async function toggle(): Promise<Message> {
    const { paused } = await api[isPaused ? 'resume' : 'pause']({ sink: name });
    const text = paused
      ? t(`${name} ist angehalten. Die Meldungen warten.`, `${name} is paused. Its events wait.`)
      : t(`${name} wird wieder beliefert.`, `${name} gets its events again.`);
    return { tone: 'good', text };
  }
  return (
    <AdminButton look={isPaused ? 'small primary' : 'small'} icon={isPaused ? 'play' : 'pause'} onClick={toggle}>
      {isPaused ? t('Fortsetzen', 'Resume') : t('Anhalten', 'Pause')}
    </AdminButton>
  );
}

function Actions({ sink }: { sink: Sink }) {
  const { name, status } = sink;
  if (status === 'removed') {
    return (
      <AdminButton look="small primary" onClick={() => openDialog(<MoveDialog from={name} />)}>
        {t('Zustellungen übergeben …', 'Move deliveries …')}
      </AdminButton>
    );
  }
  async function tryNow(): Promise<Message> {
    const { isTried } = await api.trySink({ sink: name });
    if (!isTried) {
      const text = t(`${name} ist angehalten und wurde nicht versucht.`, `${name} is paused, and was not tried.`);
      return { tone: 'warning', text };
    }
    return { tone: 'good', text: t(`Weiche versucht ${name} jetzt erneut.`, `Weiche is trying ${name} again now.`) };
  }
  return (
    <>
      {status === 'down' && (
        <AdminButton look="small primary" icon="again" onClick={tryNow}>
          {t('Jetzt versuchen', 'Try now')}
        </AdminButton>
      )}
      <PauseButton sink={sink} />
    </>
  );
}

function ReplayButtons({ name }: { name: string }) {
  const upcoming = t('Anstehende Buchungen senden', 'Send upcoming bookings');
  return (
    <div class="row">
      <AdminButton look="small" onClick={() => openDialog(<PeriodDialog start={{ sink: name }} />)}>
        {t('Zeitraum erneut senden …', 'Send a period again …')}
      </AdminButton>
      <AdminButton
        look="small"
        onClick={() => openDialog(<SendAgainDialog title={upcoming} what={{ current: true, sink: name }} />)}
      >
        {upcoming} …
      </AdminButton>
    </div>
  );
}

function SinkCard({ sink }: { sink: Sink }) {
  const { name, type, destination, held, trouble, dead, counts, pausedAt, lastDeliveredAt } = sink;
  const linked = (count: number, link: string) => (count > 0 ? <a href={link}>{number(count)}</a> : '0');
  return (
    <Card title={name} status={<StateBadge look={sinkLook(sink)} />} actions={<Actions sink={sink} />}>
      {held && (
        <Notice tone="warning">
          <strong>{t('Nach einer Wiederherstellung angehalten', 'Held after a restore')}</strong>
          <Detail text={sink.codedHeld} />
        </Notice>
      )}
      {trouble && (
        <Notice tone={sinkLook(sink)[0]}>
          <strong>
            {t('Fehler seit', 'Failing since')} {momentText(trouble.since)}
          </strong>
          <Detail text={trouble.codedReason} />
        </Notice>
      )}
      <Facts
        of={[
          [t('Rückstand', 'Backlog'), <Backlog key="backlog" sink={sink} />],
          [t('Unzustellbar', 'Dead letters'), linked(dead, href('dead-letters', { sink: name }))],
          [t('Zugestellt', 'Delivered'), linked(counts.delivered, href('events', { sink: name, state: 'delivered' }))],
          [t('Zuletzt zugestellt', 'Last delivery'), <Ago key="last" at={lastDeliveredAt} />],
          [t('Angehalten seit', 'Paused since'), pausedAt && momentText(pausedAt)],
        ]}
      />
      <div class="spread">
        <p class="sub">
          {kindName(type) ??
            t('Dieses Ziel steht nicht mehr in der Konfiguration.', 'This sink is no longer in the configuration.')}
          {destination && ` · ${destination}`}
        </p>
        {type && type !== 'gtfs' && <ReplayButtons name={name} />}
      </div>
    </Card>
  );
}

export function SinksView({ query }: { query: Query }) {
  const needle = query.name?.trim().toLowerCase() ?? '';
  const sinks = useGateway().sinks.filter(({ name }) => name.toLowerCase().includes(needle));
  return (
    <Page
      title={t('Ziele', 'Sinks')}
      lead={t(
        'Ist ein Ziel angehalten oder ausgefallen, warten seine Meldungen. Es geht nichts verloren.',
        'While a sink is paused or down, its events wait. Nothing is lost.',
      )}
      actions={
        <Input
          label={t('Nach Namen filtern', 'Filter by name')}
          type="search"
          isInstant
          value={query.name}
          onChange={(name) => refine({ name })}
        />
      }
    >
      {sinks.map((sink) => (
        <SinkCard key={sink.name} sink={sink} />
      ))}
      {sinks.length === 0 && <Empty icon="sinks" title={t('Kein Ziel gefunden', 'No sink found')} />}
    </Page>
  );
}
