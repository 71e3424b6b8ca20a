import { parseLocalTime } from '../../../../events/calendar.ts';
import { eventTypeName, stateName } from '../../../../events/wording/event-names.ts';
import { joined } from '../../../../events/wording/values.ts';
import type { Overview } from '../../../operations/overview.ts';
import { namesOf, useGateway } from '../state/gateway.ts';
import { language, t } from '../state/language.ts';
import { type Choice, Input, Select } from './controls.tsx';
import { deliveryLooks, flagLooks } from './status.tsx';

/** The families of event types, and the single types that the routes take. Alarms are too many to list. */
function typeChoices(routes: Overview['routes']): Choice[] {
  const types = new Set(routes.flatMap(({ events }) => events).filter((type) => !type.startsWith('gateway.')));
  return [
    ['booking.*', t('Alles zu Buchungen', 'All about bookings')],
    ['feed.*', t('Alles zum Fahrplan', 'All about timetables')],
    ['gateway.*', t('Störungen und Entwarnungen', 'Alarms and all-clears')],
    ...[...types].map((type): Choice => [type, eventTypeName(type, language.get())]),
  ];
}

function stateChoices(): Choice[] {
  const { 'not-sent': _notSent, ...deliveries } = deliveryLooks();
  return [
    ...Object.entries({ ...deliveries, ...flagLooks() }).map(([state, [, label]]): Choice => [state, label]),
    ['handover', t('Übergabe an anderen Betreiber', 'Handover')],
    ['withdrawn', t('Zurückgezogen', 'Withdrawn')],
    ...(['open', 'canceled', 'completed', 'noshow'] as const).map(
      (state): Choice => [state, `${t('Buchung', 'Booking')}: ${stateName(state, language.get())}`],
    ),
  ];
}

export type Filter = Partial<Record<'search' | 'state' | 'sink' | 'source' | 'type' | 'since' | 'until', string>>;

interface FilterProps {
  value: Filter;
  onChange(changes: Filter): void;
}

/**
 * Two fields, since a single one has no value until its time is filled in too. The operations take both forms, in
 * Europe/Berlin: `2026-08-12` for the whole day, and `2026-08-12T14:30`.
 */
function DayAndTime({
  labels,
  value = '',
  onChange,
}: {
  labels: [day: string, time: string];
  value?: string;
  onChange(value: string): void;
}) {
  // A link may give the time in another form, such as with an offset.
  const local = value.includes('T') ? parseLocalTime(value)?.toFormat("yyyy-MM-dd'T'HH:mm") : value;
  const [day = '', time = ''] = local?.split('T') ?? [];
  const change = (newDay: string, newTime: string) => onChange(newDay && joined('T', newDay, newTime));
  return (
    <div class="day-and-time">
      <Input label={labels[0]} type="date" value={day} onChange={(text) => change(text, time)} />
      <Input label={labels[1]} type="time" value={time} isDisabled={!day} onChange={(text) => change(day, text)} />
    </div>
  );
}

export function SearchFields({ value, onChange, isInstant }: FilterProps & { isInstant?: boolean }) {
  return (
    <>
      <Input
        label={t('Buchung', 'Booking')}
        type="search"
        isInstant={isInstant}
        value={value.search}
        onChange={(text) => onChange({ search: text.trim() })}
      />
      <Select
        label={t('Zustand', 'State')}
        choices={stateChoices()}
        value={value.state}
        onChange={(state) => onChange({ state })}
      />
    </>
  );
}

export function FilterFields({ value, onChange }: FilterProps) {
  const { sources, sinks, routes } = useGateway();
  const field = (name: keyof Filter) => ({
    value: value[name],
    onChange: (text: string) => onChange({ [name]: text }),
  });
  // The types of a `webhook` source cannot be listed.
  const isAnyType = sources.every(({ name, type }) => type === 'webhook' || name !== (value.source || name));
  return (
    <>
      {isAnyType ? (
        <Input label={t('Art', 'Type')} type="search" {...field('type')} />
      ) : (
        <Select label={t('Art', 'Type')} choices={typeChoices(routes)} {...field('type')} />
      )}
      <Select label={t('Quelle', 'Source')} choices={namesOf(sources)} {...field('source')} />
      <Select label={t('Ziel', 'Sink')} choices={namesOf(sinks)} {...field('sink')} />
      <div class="filters period">
        <DayAndTime labels={t(['Eingang ab', 'Ab Uhrzeit'], ['Arrived from', 'From time'])} {...field('since')} />
        <DayAndTime labels={t(['Eingang bis', 'Bis Uhrzeit'], ['Arrived until', 'Until time'])} {...field('until')} />
      </div>
    </>
  );
}
