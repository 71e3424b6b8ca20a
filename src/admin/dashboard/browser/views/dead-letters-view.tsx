import { AdminButton } from '../components/admin-button.tsx';
import { Select } from '../components/controls.tsx';
import { BookingCell, EventCell } from '../components/event-cells.tsx';
import { Empty, Page } from '../components/layout.tsx';
import { Loaded } from '../components/loaded.tsx';
import { ShowNewRows, useSteadyRows } from '../components/steady-rows.tsx';
import { Pager, Table } from '../components/table.tsx';
import { Detail } from '../components/texts.tsx';
import { Time } from '../components/time.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { DeadLettersDialog, MoveDialog } from '../dialogs/replay-dialogs.tsx';
import { type ApiOutput, api } from '../state/api.ts';
import { configured, namesOf, useGateway } from '../state/gateway.ts';
import { number, t } from '../state/language.ts';
import { href, type Query, refine } from '../state/location.ts';
import { FAST_POLL_MS, useQuery } from '../state/use-query.ts';

type DeadLetter = ApiOutput<'deadLetters'>['deadLetters'][number];

const keyOf = ({ sink, event }: DeadLetter) => `${sink} ${event.id}`;

const opening = (action: 'replay' | 'dismiss', sink?: string, event?: DeadLetter['event']) => () =>
  openDialog(<DeadLettersDialog action={action} sink={sink} event={event} />);

const moving = (sink: string) => () => openDialog(<MoveDialog from={sink} />);

/** `isRemoved`: the sink has left the configuration, so its dead letters can only go to another one. */
function Actions({ letter: { sink, event }, isRemoved }: { letter: DeadLetter; isRemoved: boolean }) {
  return (
    <>
      {isRemoved ? (
        <AdminButton look="small" onClick={moving(sink)}>
          {t('Übergeben …', 'Move …')}
        </AdminButton>
      ) : (
        <AdminButton look="small" onClick={opening('replay', sink, event)}>
          {t('Erneut senden', 'Send again')}
        </AdminButton>
      )}
      <AdminButton look="small" onClick={opening('dismiss', sink, event)}>
        {t('Verwerfen', 'Dismiss')}
      </AdminButton>
    </>
  );
}

function NoRows({ total, sink }: { total: number; sink?: string }) {
  if (total > 0) {
    return (
      <Empty icon="dead" title={t('Diese Seite ist jetzt leer', 'This page is now empty')}>
        <a href={href('dead-letters', { sink })}>
          {t(`Weiterhin unzustellbar: ${number(total)}`, `Dead letters that remain: ${number(total)}`)}
        </a>
      </Empty>
    );
  }
  const title = sink
    ? t(`Bei ${sink} ist nichts unzustellbar`, `No dead letters at ${sink}`)
    : t('Nichts ist unzustellbar', 'No dead letters');
  return <Empty icon="good" title={title} />;
}

export function DeadLettersView({ query: { sink, before } }: { query: Query }) {
  const { sinks, isAdmin } = useGateway();
  const letters = useQuery(api.deadLetters, { sink, before }, FAST_POLL_MS);
  const { ref, rows, page, newRowCount } = useSteadyRows(letters, (data) => data.deadLetters, keyOf);
  const total = letters.data?.total ?? 0;
  const isRemoved = (name: string) => !namesOf(configured(sinks)).includes(name);
  // Sending again does nothing for a removed sink, so it is offered only if some other sink has dead letters.
  const concerned = sink ? [sink] : namesOf(sinks.filter(({ dead }) => dead > 0));
  const [toMove] = concerned.every(isRemoved) ? concerned : [];
  const title = t('Unzustellbar', 'Dead letters');
  return (
    <Page
      title={total > 0 ? `${title} (${number(total)})` : title}
      lead={t(
        'Von einem Ziel endgültig abgelehnt. Diese Meldungen bleiben, bis sie erneut gesendet oder verworfen werden.',
        'Refused for good by a sink. These events stay until they are sent again or dismissed.',
      )}
    >
      <div class="spread bottom">
        <Select
          label={t('Ziel', 'Sink')}
          choices={namesOf(sinks)}
          value={sink}
          onChange={(name) => refine({ sink: name })}
        />
        {total > 0 && (
          <div class="row">
            <AdminButton onClick={opening('dismiss', sink)}>{t('Alle verwerfen …', 'Dismiss all …')}</AdminButton>
            {toMove ? (
              <AdminButton look="primary" onClick={moving(toMove)}>
                {t('Zustellungen übergeben …', 'Move deliveries …')}
              </AdminButton>
            ) : (
              <AdminButton look="primary" icon="again" onClick={opening('replay', sink)}>
                {t('Alle erneut senden …', 'Send all again …')}
              </AdminButton>
            )}
          </div>
        )}
      </div>
      <Loaded query={letters}>
        {() => (
          <div ref={ref} class="card flush">
            <ShowNewRows count={newRowCount} />
            <Table
              label={title}
              rows={rows}
              keyOf={keyOf}
              empty={<NoRows total={total} sink={sink} />}
              columns={[
                {
                  title: t('Ziel', 'Sink'),
                  size: 'narrow',
                  cell: (letter) => (
                    <>
                      <span class="strong">{letter.sink}</span>
                      {isRemoved(letter.sink) && <span class="sub">{t('Ziel entfernt', 'Sink removed')}</span>}
                      <span class="sub">
                        <Time at={letter.at} />
                      </span>
                    </>
                  ),
                },
                { title: t('Meldung', 'Event'), size: 'narrow', cell: ({ event }) => <EventCell event={event} /> },
                { title: t('Buchung', 'Booking'), cell: ({ event }) => <BookingCell event={event} /> },
                {
                  title: t('Grund', 'Reason'),
                  cell: ({ codedReason, reply }) => (
                    <>
                      <Detail text={codedReason} />
                      <Detail text={reply} />
                    </>
                  ),
                },
                isAdmin && {
                  title: t('Aktionen', 'Actions'),
                  size: 'actions',
                  cell: (letter) => <Actions letter={letter} isRemoved={isRemoved(letter.sink)} />,
                },
              ]}
            />
          </div>
        )}
      </Loaded>
      <Pager older={page?.older} />
    </Page>
  );
}
