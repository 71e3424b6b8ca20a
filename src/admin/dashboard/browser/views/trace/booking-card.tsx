import { isAppointment, needsWheelchair, whenAndWhat } from '../../../../../events/wording/booking.ts';
import { fieldName, stateName } from '../../../../../events/wording/event-names.ts';
import { joined, oneLine } from '../../../../../events/wording/values.ts';
import { valueAt } from '../../../../../platform/json.ts';
import type { TracedEvent } from '../../../../operations/trace.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { Card, Facts } from '../../components/layout.tsx';
import { Badge, Notice } from '../../components/status.tsx';
import { AssignDialog } from '../../dialogs/booking-dialogs.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import { SendAgainDialog } from '../../dialogs/replay-dialogs.tsx';
import { type ApiOutput, api } from '../../state/api.ts';
import { language, t } from '../../state/language.ts';
import { useQuery } from '../../state/use-query.ts';
import { BookingNotices } from './booking-notices.tsx';

/**
 * By sink, what became of the event that brought the booking's present state, or of the withdrawal or creation that
 * Weiche made of it. An older withdrawal counts until it is delivered, since that sink still thinks it has the ride.
 */
function latestStates(bySequence: TracedEvent[]): Map<string, string> {
  const first = bySequence.findLastIndex(
    ({ madeFor, handover, type, deliveries }) =>
      !madeFor || handover || (type === 'booking.changed' && deliveries.length > 0),
  );
  const states = new Map<string, string>();
  for (const [index, { deliveries, withdrawn }] of bySequence.entries()) {
    for (const { sink, state: latest, firstDeliveredAt } of deliveries) {
      // Whatever becomes of a repeat, the sink has the event.
      const state = firstDeliveredAt ? 'delivered' : latest;
      if (index >= first) states.set(sink, withdrawn && state === 'delivered' ? 'withdrawn' : state);
      else if (withdrawn && (state === 'dead' || state === 'waiting')) states.set(sink, state);
      else states.delete(sink);
    }
  }
  return states;
}

/** Tells whether the sinks have the booking's current state. */
function LatestDelivery({ states }: { states: Map<string, string> }) {
  const sinksThatAre = (wanted: string) =>
    [...states].flatMap(([sink, state]) => (state === wanted ? sink : [])).join(', ');
  const [dead, waiting, skipped, delivered, withdrawn] = ['dead', 'waiting', 'skipped', 'delivered', 'withdrawn'].map(
    sinksThatAre,
  );
  const text = joined(
    '; ',
    dead && t(`von ${dead} abgelehnt`, `refused by ${dead}`),
    waiting && t(`wartet auf ${waiting}`, `waiting for ${waiting}`),
    skipped && t(`für ${skipped} übersprungen`, `skipped for ${skipped}`),
    delivered && t(`zugestellt an ${delivered}`, `delivered to ${delivered}`),
    withdrawn && t(`zurückgezogen bei ${withdrawn}`, `withdrawn from ${withdrawn}`),
  );
  const tone = dead ? 'bad' : delivered && !waiting && !skipped ? 'good' : 'warning';
  return (
    <Notice tone={tone}>
      <p>
        <strong>{t('Neuester Stand', 'Latest state')}:</strong> {text || t('an kein Ziel gesendet', 'sent to no sink')}.
      </p>
    </Notice>
  );
}

interface Props {
  booking: ApiOutput<'trace'>['bookings'][number];
  events: TracedEvent[];
}

const STATE_TONES = { open: 'waiting', completed: 'good', canceled: 'neutral', noshow: 'neutral' } as const;

async function readEvent({ id }: { id?: string }) {
  return id ? (await api.event({ id })).event : undefined;
}

export function BookingCard({ booking, events }: Props) {
  const { source, subject, state, operator, operators, isAssignedByHand } = booking;
  const bySequence = events.toSorted((one, other) => (one.sequence ?? 0) - (other.sequence ?? 0));
  // A withdrawal has the data that the old operator last had.
  const newest = bySequence.findLast(({ withdrawn }) => !withdrawn);
  const event = useQuery(readEvent, { id: newest?.id }).data ?? { ride: newest?.ride, data: undefined };
  const { when, what } = whenAndWhat(event, language.get());
  const field = (name: string): [string, string | undefined] => [
    fieldName(name, language.get()),
    oneLine(valueAt(event.data, name)),
  ];
  const request = state === 'open' && newest?.isRequest && t('Offene Anfrage', 'Pending request');
  const sendAgain = t('Buchung erneut senden', 'Send booking again');
  return (
    <Card
      title={what || oneLine(subject, 80)}
      status={state && <Badge tone={STATE_TONES[state]}>{request || stateName(state, language.get())}</Badge>}
      actions={
        newest && (
          <>
            {operators.length > 0 && (
              <AdminButton icon="compare" onClick={() => openDialog(<AssignDialog booking={booking} />)}>
                {t('Betreiber zuweisen', 'Assign an operator')} …
              </AdminButton>
            )}
            <AdminButton
              icon="again"
              onClick={() =>
                openDialog(<SendAgainDialog title={sendAgain} what={{ booking: subject, source }} about={newest} />)
              }
            >
              {sendAgain} …
            </AdminButton>
          </>
        )
      }
    >
      <Facts
        of={[
          [isAppointment(event) ? t('Termin', 'Appointment') : fieldName('pickupFrom', language.get()), when],
          [fieldName('line', language.get()), oneLine(event.ride?.line)],
          field('seats'),
          needsWheelchair(event) ? field('wheelchairUsers') : ['', undefined],
          [
            fieldName('operator', language.get()),
            joined(', ', operator, isAssignedByHand && t('von Hand zugewiesen', 'assigned by hand')),
          ],
          [t('Quelle', 'Source'), source],
        ]}
      />
      <BookingNotices booking={booking} />
      {newest ? (
        <LatestDelivery states={latestStates(bySequence)} />
      ) : (
        <p class="muted">
          {t(
            'Die Meldungen dieser Buchung werden nicht mehr aufbewahrt.',
            "This booking's events are past their retention.",
          )}
        </p>
      )}
    </Card>
  );
}
