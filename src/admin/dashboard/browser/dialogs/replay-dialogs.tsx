import { useState } from 'preact/hooks';
import { localDate } from '../../../../events/calendar.ts';
import { joined } from '../../../../events/wording/values.ts';
import type { EventSummary } from '../../../event-summary.ts';
import { Select } from '../components/controls.tsx';
import { bookingLine, eventTitle } from '../components/event-cells.tsx';
import { type Filter, FilterFields, SearchFields } from '../components/filter-fields.tsx';
import { type ApiInput, api } from '../state/api.ts';
import { configured, namesOf, useGateway } from '../state/gateway.ts';
import { t } from '../state/language.ts';
import { DryRunDialog } from './dry-run-dialog.tsx';

interface SendAgainProps {
  title: string;
  what: ApiInput<'replay'>;
  /** The event that is to be sent, or one of the booking that is. */
  about?: EventSummary;
}

/** For one event, one booking, or the present state of all upcoming bookings. */
export function SendAgainDialog({ title, what, about }: SendAgainProps) {
  const [sink, setSink] = useState(what.sink);
  const sinks = namesOf(configured(useGateway().sinks));
  return (
    <DryRunDialog title={title} confirm={t('Senden', 'Send')} run={api.replay} input={{ ...what, sink }}>
      {about && <Subject event={about} isWholeBooking={!what.event} />}
      <p>
        {t(
          'Es gelten die heutigen Routen. Ein veralteter Stand überschreibt nie einen neueren.',
          "Today's routes apply. An old state never overwrites a newer one.",
        )}
      </p>
      <Select
        label={t('Ziel', 'Sink')}
        none={t('Alle Ziele laut Routen', 'Every sink that the routes name')}
        choices={sinks}
        value={sink}
        onChange={setSink}
      />
    </DryRunDialog>
  );
}

/** The dialog covers the row that opened it, so it repeats what that row was about. */
function Subject({ event, isWholeBooking = false }: { event: EventSummary; isWholeBooking?: boolean }) {
  return <p class="strong">{joined(' · ', !isWholeBooking && eventTitle(event), bookingLine(event))}</p>;
}

const isBounded = ({ since, until, search, state }: Filter) => Boolean(since || until || search || state);

/** Sends the events that a filter lists again. If the filter would take all there are, it begins with today. */
export function PeriodDialog({ start }: { start: Filter }) {
  const today = localDate(Date.parse(useGateway().now));
  const [filter, setFilter] = useState(isBounded(start) ? start : { ...start, since: today });
  const change = (changes: Filter) => setFilter((before) => ({ ...before, ...changes }));
  return (
    <DryRunDialog
      title={t('Meldungen erneut senden', 'Send events again')}
      confirm={t('Senden', 'Send')}
      run={api.replay}
      input={filter}
      missing={
        !isBounded(filter) &&
        t('Wählen Sie einen Zeitraum, eine Buchung oder einen Zustand.', 'Choose a period, a booking or a state.')
      }
    >
      <p>
        {t(
          'Sendet gespeicherte Meldungen über die heutigen Routen, auch bereits zugestellte.',
          "Sends stored events through today's routes, those already delivered too.",
        )}{' '}
        {!filter.search &&
          t(
            'Proben sowie Weiches eigene Alarme und Listen bleiben außen vor.',
            "Samples and Weiche's own alarms and lists are left out.",
          )}
      </p>
      <div class="filters">
        <SearchFields isInstant value={filter} onChange={change} />
        <FilterFields value={filter} onChange={change} />
      </div>
    </DryRunDialog>
  );
}

interface DeadLettersProps {
  action: 'replay' | 'dismiss';
  sink?: string;
  /** Without it, the dialog offers a filter. */
  event?: EventSummary;
}

export function DeadLettersDialog({ action, sink, event }: DeadLettersProps) {
  const [filter, setFilter] = useState<Filter>({ sink });
  const input = { ...filter, event: event?.id };
  const subject = event && <Subject event={event} />;
  const fields = !event && (
    <div class="filters">
      <FilterFields value={filter} onChange={(changes) => setFilter((before) => ({ ...before, ...changes }))} />
    </div>
  );
  if (action === 'replay') {
    return (
      <DryRunDialog
        title={t('Unzustellbares erneut senden', 'Send dead letters again')}
        confirm={t('Erneut senden', 'Send again')}
        run={api.replay}
        input={{ ...input, dead: true }}
      >
        {subject}
        <p>
          {t(
            'Beheben Sie zuerst die Ursache, sonst lehnt das Ziel wieder ab. Ein veralteter Stand überschreibt nie einen neueren.',
            'Fix the cause first, or the sink will refuse again. An old state never overwrites a newer one.',
          )}
        </p>
        {fields}
      </DryRunDialog>
    );
  }
  return (
    <DryRunDialog
      title={t('Unzustellbares verwerfen', 'Dismiss dead letters')}
      confirm={t('Verwerfen', 'Dismiss')}
      isDestructive
      run={api.dismiss}
      input={input}
    >
      {subject}
      <p>
        {t(
          'Das Ziel bekommt diese Meldungen dann nicht mehr. Im Verlauf der Buchung bleiben sie sichtbar.',
          "The sink will then never get these events. They stay in the booking's timeline.",
        )}
      </p>
      {fields}
    </DryRunDialog>
  );
}

/** No sink can have this name. */
const DISMISS = '(dismiss)';

/** For the deliveries that a removed sink has left behind. Nothing is preselected: the wrong sink would get them all. */
export function MoveDialog({ from }: { from: string }) {
  const sinks = namesOf(configured(useGateway().sinks));
  const [choice, setChoice] = useState('');
  const dismiss = choice === DISMISS;
  const move = choice ? t(`An ${choice} übergeben`, `Move to ${choice}`) : t('Übergeben', 'Move');
  return (
    <DryRunDialog
      title={t(`Zustellungen von ${from} übergeben`, `Move the deliveries of ${from}`)}
      confirm={dismiss ? t('Verwerfen', 'Dismiss') : move}
      isDestructive={dismiss}
      run={api.move}
      input={dismiss ? { from, dismiss } : { from, sink: choice }}
      missing={!choice && t('Wählen Sie, wer die Zustellungen bekommt.', 'Choose who gets the deliveries.')}
    >
      <Select
        label={t('Neues Ziel', 'New sink')}
        none={t('Bitte wählen', 'Please choose')}
        choices={[...sinks, [DISMISS, t('Keines: verwerfen', 'None: dismiss them')]]}
        value={choice}
        onChange={setChoice}
      />
    </DryRunDialog>
  );
}
