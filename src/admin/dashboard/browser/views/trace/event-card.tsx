import { bookingSummary } from '../../../../../events/wording/booking.ts';
import { joined, oneLine } from '../../../../../events/wording/values.ts';
import type { TracedEvent } from '../../../../operations/trace.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { eventTitle, operatorText, originText } from '../../components/event-cells.tsx';
import { Card, Facts } from '../../components/layout.tsx';
import { flagsOf, Notice, StateBadge } from '../../components/status.tsx';
import { Detail } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import { SendAgainDialog } from '../../dialogs/replay-dialogs.tsx';
import { language, t } from '../../state/language.ts';
import { Payload } from './payload.tsx';
import { SinkOutcomes } from './sink-outcomes.tsx';
import { Steps } from './steps.tsx';

const rideText = (ride: TracedEvent['ride']) =>
  joined(' · ', bookingSummary({ ride }, language.get()), oneLine(ride?.line)) || t('unbekannt', 'unknown');

export function EventCard({ event }: { event: TracedEvent }) {
  const { id, quarantined, handover, ride, rideBefore } = event;
  const operator = operatorText(event);
  const sendAgain = t('Meldung erneut senden', 'Send event again');
  return (
    <Card
      title={eventTitle(event)}
      status={
        <>
          <span class="muted">
            <Time at={event.receivedAt} /> · {originText(event)}
          </span>
          {flagsOf(event).map((look) => (
            <StateBadge key={look[1]} look={look} />
          ))}
        </>
      }
      actions={
        !quarantined && (
          <AdminButton
            look="small"
            onClick={() => openDialog(<SendAgainDialog title={sendAgain} what={{ event: id }} about={event} />)}
          >
            {sendAgain} …
          </AdminButton>
        )
      }
    >
      {operator && <p class={handover ? 'strong' : 'muted'}>{operator}</p>}
      {rideBefore && (
        <Facts
          of={[
            [t('Jetzt', 'Now'), rideText(ride)],
            [t('Vorher', 'Before'), rideText(rideBefore)],
          ]}
        />
      )}
      {quarantined && (
        <Notice tone="warning">
          {t('Der Inhalt war nicht lesbar und ging an kein Ziel.', 'The body could not be read, and went to no sink.')}
          <Detail text={event.codedQuarantined} />
        </Notice>
      )}
      <div class="halves">
        {!quarantined && <SinkOutcomes event={event} />}
        <Steps event={event} />
      </div>
      <Payload id={id} />
    </Card>
  );
}
