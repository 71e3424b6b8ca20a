import type { ComponentChildren } from 'preact';
import { GATEWAY_SOURCE, kindNamedBy } from '../../../../../events/event-types.ts';
import { joined } from '../../../../../events/wording/values.ts';
import type { Overview } from '../../../../operations/overview.ts';
import { Badge, flagLooks, kindName, StateBadge, sinkLook } from '../../components/status.tsx';
import { Ago } from '../../components/time.tsx';
import { type Sink, type Source, useGateway } from '../../state/gateway.ts';
import { deadLetters, number, t } from '../../state/language.ts';
import { href } from '../../state/location.ts';
import { Validity } from '../feeds/feeds-view.tsx';
import { Backlog } from '../sinks-view.tsx';

function Head({
  name,
  link,
  kind,
  children,
}: {
  name: string;
  link: string;
  kind?: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="spread">
      <span>
        <a class="strong" href={link}>
          {name}
        </a>{' '}
        <span class="kind">{kind}</span>
      </span>
      {children}
    </div>
  );
}

function SourceHealth({ source }: { source: Source }) {
  const worst = useGateway().problems.find(({ code, name }) => name === source.name && kindNamedBy(code) === 'source');
  if (worst?.severity === 'failing') return <Badge tone="bad">{t('Gestört', 'Failing')}</Badge>;
  if (worst) return <Badge tone="warning">{t('Bitte prüfen', 'Attention')}</Badge>;
  if (!source.lastWebhookAt) return <Badge tone="neutral">{t('Bereit', 'Ready')}</Badge>;
  return <Badge tone="good">{t('In Ordnung', 'Healthy')}</Badge>;
}

export function SourceNode({ source }: { source: Source }) {
  const { name, type, sender, lastWebhookAt, reconciliation } = source;
  return (
    <>
      <Head name={name} link={href('events', { source: name })} kind={sender ?? kindName(type)}>
        <SourceHealth source={source} />
      </Head>
      <p class="sub">
        {t('Letzter Webhook', 'Last webhook')}: <Ago at={lastWebhookAt} />
      </p>
      {reconciliation && (
        <p class="sub">
          {t('Letzter Abgleich', 'Last reconciliation')}: <Ago at={reconciliation.lastSuccessAt} />
        </p>
      )}
    </>
  );
}

export function GatewayNode() {
  return (
    <>
      <Head name="Weiche" link={href('events', { source: GATEWAY_SOURCE })} />
      <p class="sub">{t('Eigene Meldungen, etwa Störungen', 'Its own events, such as alarms')}</p>
    </>
  );
}

function few(names: string[]): string {
  return joined(' ', names.slice(0, 3).join(', '), names.length > 3 && `+${number(names.length - 3)}`);
}

export function RouteNode({ route }: { route: Overview['routes'][number] }) {
  const isFailing = useGateway().problems.some(({ code, name }) => code === 'condition_failed' && name === route.name);
  const kind = joined(
    ', ',
    route.isOperator && t('Betreiber', 'operator'),
    route.otherwise && t('für den Rest', 'otherwise'),
  );
  return (
    <>
      <div class="spread">
        <span class="strong">{route.name}</span>
        {kind && <span class="kind">{kind}</span>}
        {isFailing && <StateBadge look={flagLooks()['condition-failed']} />}
      </div>
      <p class="sub">
        {few(route.from)} → {few(route.to)}
      </p>
    </>
  );
}

export function SinkNode({ sink }: { sink: Sink }) {
  const { name, type, dead, feed, waiting, lastDeliveredAt } = sink;
  return (
    <>
      <Head name={name} link={feed ? href('feeds') : href('sinks', { name })} kind={kindName(type)}>
        <StateBadge look={sinkLook(sink)} />
      </Head>
      <p class="sub">
        {waiting > 0 && <Backlog sink={sink} />}
        {waiting === 0 && !feed && (
          <>
            {t('Zuletzt zugestellt', 'Last delivery')}: <Ago at={lastDeliveredAt} />
          </>
        )}
        {dead > 0 && (
          <>
            {' · '}
            <a href={href('dead-letters', { sink: name })}>{deadLetters(dead)}</a>
          </>
        )}
      </p>
      {feed && (
        <p class="sub">
          <Validity until={feed.current?.validUntil} />
        </p>
      )}
    </>
  );
}
