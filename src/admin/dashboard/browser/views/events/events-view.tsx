import type { EventSummary } from '../../../../event-summary.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { BookingCell, EventCell } from '../../components/event-cells.tsx';
import { Icon } from '../../components/icon.tsx';
import { Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { Badge, deliveryLooks, flagsOf, StateBadge } from '../../components/status.tsx';
import { ShowNewRows, useSteadyRows } from '../../components/steady-rows.tsx';
import { Pager, Table } from '../../components/table.tsx';
import { WithCommands } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import { PeriodDialog } from '../../dialogs/replay-dialogs.tsx';
import { api } from '../../state/api.ts';
import { number, t } from '../../state/language.ts';
import { type Query, refine } from '../../state/location.ts';
import { FAST_POLL_MS, useQuery } from '../../state/use-query.ts';
import { EventFilters, EventTabs } from './event-filters.tsx';

/** One badge for each state that the event's deliveries are in, the worst first. */
function Outcomes({ event }: { event: EventSummary }) {
  const [{ deliveries }, flags] = [event, flagsOf(event)];
  return (
    <div class="outcomes">
      {flags.map((look) => (
        <StateBadge key={look[1]} look={look} />
      ))}
      {(['dead', 'waiting', 'delivered', 'skipped'] as const).map((state) => {
        const sinks = deliveries.filter((delivery) => delivery.state === state).map(({ sink }) => sink);
        if (sinks.length === 0) return null;
        const [tone, label] = deliveryLooks()[state];
        return (
          <span key={state} title={sinks.join(', ')}>
            <Badge tone={tone}>
              {label}: {sinks.length > 1 ? `${number(sinks.length)} ${t('Ziele', 'sinks')}` : sinks[0]}
            </Badge>
          </span>
        );
      })}
      {deliveries.length + flags.length === 0 && <span class="muted">{t('An kein Ziel', 'To no sink')}</span>}
    </div>
  );
}

const idOf = ({ id }: EventSummary) => id;

function NoEvents({ isFiltered, hasMore }: { isFiltered: boolean; hasMore: boolean }) {
  if (hasMore) {
    return (
      <Empty icon="search" title={t('Bis hierher kein Treffer', 'No match so far')}>
        {t('Blättern Sie weiter, um die Suche fortzusetzen.', 'Go to the next page to continue the search.')}
      </Empty>
    );
  }
  if (isFiltered)
    return <Empty icon="search" title={t('Keine Meldung passt zu diesem Filter', 'No event matches this filter')} />;
  return (
    <Empty icon="events" title={t('Noch keine Meldungen', 'No events yet')}>
      <WithCommands text={t('Eine Probe schickt `weiche send QUELLE`.', 'To try it out, run `weiche send SOURCE`.')} />
    </Empty>
  );
}

export function EventsView({ query }: { query: Query }) {
  const { search, state, type, source, sink, since, until, before, after } = query;
  const filter = { search, state, type, source, sink, since, until };
  const isLive = query.live !== 'off';
  const events = useQuery(api.events, { ...filter, before, after }, isLive ? FAST_POLL_MS : undefined);
  const { ref, rows, page, newRowCount } = useSteadyRows(events, (data) => data.events, idOf);
  return (
    <Page
      title={t('Meldungen', 'Events')}
      actions={
        <>
          <button type="button" class="button" onClick={() => refine({ live: isLive ? 'off' : '', before, after })}>
            <Icon name={isLive ? 'pause' : 'play'} />
            {isLive ? t('Live stoppen', 'Stop live view') : t('Live starten', 'Start live view')}
          </button>
          <AdminButton icon="again" onClick={() => openDialog(<PeriodDialog start={filter} />)}>
            {t('Erneut senden …', 'Send again …')}
          </AdminButton>
        </>
      }
    >
      <EventTabs />
      <EventFilters filter={filter} />
      <Loaded query={events}>
        {({ hasMore }) => (
          <>
            <div ref={ref} class="card flush">
              <ShowNewRows count={newRowCount} />
              <Table
                isTerse
                empty={<NoEvents isFiltered={Object.values(query).some(Boolean)} hasMore={hasMore} />}
                label={t('Meldungen', 'Events')}
                rows={rows}
                keyOf={idOf}
                columns={[
                  { title: t('Meldung', 'Event'), size: 'medium', cell: (event) => <EventCell event={event} /> },
                  { title: t('Eingang', 'Arrived'), size: 'narrow', cell: (event) => <Time at={event.receivedAt} /> },
                  { title: t('Buchung', 'Booking'), cell: (event) => <BookingCell event={event} /> },
                  { title: t('Zustellung', 'Delivery'), size: 'wide', cell: (event) => <Outcomes event={event} /> },
                ]}
              />
            </div>
            <Pager newer={before || page?.hasMore ? page?.newer : undefined} older={page?.older} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
