import { whenAndWhat } from '../../../../events/wording/booking.ts';
import { moveText } from '../../../../events/wording/handover.ts';
import { joined, oneLine } from '../../../../events/wording/values.ts';
import type { ReroutedBooking } from '../../../operations/operators.ts';
import { AdminButton } from '../components/admin-button.tsx';
import { Empty, Page } from '../components/layout.tsx';
import { Loaded } from '../components/loaded.tsx';
import { bookings, sinksToldSentence } from '../components/operators.ts';
import { Paged } from '../components/paged.tsx';
import { Notice } from '../components/status.tsx';
import { Table } from '../components/table.tsx';
import { TraceLink, TraceLinks } from '../components/texts.tsx';
import { Dialog, openDialog } from '../dialogs/dialog.tsx';
import { outdatedText, TooManyNotice } from '../dialogs/dry-run-dialog.tsx';
import type { Message } from '../shell/toast.tsx';
import { type ApiOutput, api } from '../state/api.ts';
import { useGateway } from '../state/gateway.ts';
import { language, number, t } from '../state/language.ts';
import { useQuery } from '../state/use-query.ts';

type Preview = ApiOutput<'reroute'>;

async function carryOut(preview: string): Promise<Message> {
  const { bookings: moved, outdated } = await api.reroute({ preview });
  const text = joined(' ', `${bookings(moved.length)} ${t('neu verteilt', 'rerouted')}.`, outdatedText(outdated));
  return { tone: outdated ? 'warning' : 'good', text };
}

/** How many bookings go from where to where. */
function Totals({ preview }: { preview: Preview }) {
  const counts = new Map<string, number>();
  for (const booking of preview.bookings) {
    const move = moveText(booking, language.get());
    counts.set(move, (counts.get(move) ?? 0) + 1);
  }
  const stranded = preview.bookings.filter(({ from, to }) => from !== undefined && to === undefined).length;
  return (
    <>
      <p>{[...counts].map(([move, count]) => `${move}: ${number(count)}`).join(' · ')}</p>
      {stranded > 0 && (
        <Notice tone="bad">
          {t(
            `Danach ohne Betreiber: ${bookings(stranded)}.`,
            `That leaves ${bookings(stranded)} without any operator.`,
          )}
        </Notice>
      )}
    </>
  );
}

function ConfirmDialog({ preview }: { preview: Preview }) {
  const [id, count] = [preview.preview, bookings(preview.bookings.length)];
  return (
    <Dialog
      title={t(`${count} neu verteilen`, `Reroute ${count}`)}
      confirm={t('Neu verteilen', 'Reroute')}
      isRepeatable
      onConfirm={id ? () => carryOut(id) : undefined}
    >
      <p>
        {t(
          'Wechselt der Betreiber, wird die Buchung beim bisherigen zurückgezogen, und der neue bekommt sie als neuen Auftrag.',
          'Where the operator changes, the booking is withdrawn from the old one, and the new one gets it as a new order.',
        )}
      </p>
      <Totals preview={preview} />
      {!id && <TooManyNotice />}
    </Dialog>
  );
}

function Ride({ booking: { ride, rideDate, startsAt } }: { booking: ReroutedBooking }) {
  const data = rideDate ? { rideDate } : { booking: { startAt: startsAt } };
  const { when, what } = whenAndWhat({ ride, data }, language.get());
  return (
    <>
      {when}
      <span class="sub">{joined(' · ', oneLine(ride?.line), what)}</span>
    </>
  );
}

function Moves({ rows }: { rows: ReroutedBooking[] }) {
  const newRide = t('Neue Zeit, Linie oder Haltestelle', 'New time, line or stop');
  return (
    <div class="card flush">
      <Table
        label={t('Vorschau', 'Preview')}
        rows={rows}
        keyOf={({ source, subject }) => `${source} ${subject}`}
        empty={
          <Empty
            icon="good"
            title={t('Keine kommende Buchung muss neu verteilt werden', 'No coming booking needs to move')}
          />
        }
        columns={[
          {
            title: t('Buchung', 'Booking'),
            size: 'medium',
            cell: ({ source, subject, reference }) => (
              <>
                <TraceLink id={subject} source={source} label={reference} />
                <span class="sub">{source}</span>
              </>
            ),
          },
          { title: t('Fahrt', 'Ride'), cell: (booking) => <Ride booking={booking} /> },
          {
            title: t('Betreiber', 'Operator'),
            cell: (booking) => (
              <>
                <span class="strong">{moveText(booking, language.get())}</span>
                <span class="sub">
                  {joined('. ', booking.isRideChanged && newRide, sinksToldSentence(booking.sinks))}
                </span>
              </>
            ),
          },
        ]}
      />
    </div>
  );
}

function PreviewPanel() {
  const query = useQuery(api.reroute, { dryRun: true });
  return (
    <Loaded query={query}>
      {(preview) => {
        const { length } = preview.bookings;
        return (
          <>
            {length > 0 && (
              <div class="card spread">
                <div class="stack tight">
                  <Totals preview={preview} />
                </div>
                <AdminButton look="primary" onClick={() => openDialog(<ConfirmDialog preview={preview} />)}>
                  {t(`${bookings(length)} neu verteilen`, `Reroute ${bookings(length)}`)} …
                </AdminButton>
              </div>
            )}
            <Paged rows={preview.bookings}>{(rows) => <Moves rows={rows} />}</Paged>
          </>
        );
      }}
    </Loaded>
  );
}

/** A dry run is an administrator's operation, so the viewer gets what the overview knows. */
function ViewerPanel() {
  const misplaced = useGateway().sources.map(({ attention }) => attention.misplaced);
  const count = misplaced.reduce((sum, each) => sum + each.count, 0);
  return (
    <div class="card stack">
      <p>
        {t(
          `Nicht dort, wo die Regeln es vorsehen: ${bookings(count)}. Für die Vorschau und zum Neuverteilen brauchen Sie Vollzugriff.`,
          `Elsewhere than the rules say: ${bookings(count)}. Only an administrator can see the preview and reroute.`,
        )}
      </p>
      <TraceLinks ids={misplaced.flatMap(({ ids }) => ids)} />
    </div>
  );
}

export function RerouteView() {
  return (
    <Page
      title={t('Neu verteilen', 'Reroute')}
      lead={t(
        'Geänderte Regeln verschieben keine Buchung von selbst. Dies ist eine Vorschau; von Hand zugewiesene Buchungen bleiben, wo sie sind.',
        'Changed rules move no booking by themselves. This is a preview; bookings that were assigned by hand stay where they are.',
      )}
    >
      {useGateway().isAdmin ? <PreviewPanel /> : <ViewerPanel />}
    </Page>
  );
}
