import { localDate } from '../../../../../events/calendar.ts';
import { fieldName } from '../../../../../events/wording/event-names.ts';
import { dayText } from '../../../../../events/wording/times.ts';
import { joined } from '../../../../../events/wording/values.ts';
import { Input, Segments, Select } from '../../components/controls.tsx';
import { Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { momentText } from '../../components/time.tsx';
import { api } from '../../state/api.ts';
import { useGateway } from '../../state/gateway.ts';
import { language, t } from '../../state/language.ts';
import { type Query, refine } from '../../state/location.ts';
import { SLOW_POLL_MS, useQuery } from '../../state/use-query.ts';
import { RideList } from './ride-list.tsx';

function Day({ query }: { query: Query }) {
  const { now } = useGateway();
  const [today, tomorrow] = [localDate(Date.parse(now)), localDate(Date.parse(now), 1)];
  const rides = useQuery(api.rides, { date: query.date ?? today }, SLOW_POLL_MS);
  const date = rides.data?.date ?? query.date ?? today;
  const { operator, search } = query;
  const operators = rides.data?.operators ?? [];
  // The lead is printed too, so a filtered sheet cannot be taken for the whole day.
  const filters = joined(
    ' · ',
    operator && `${fieldName('operator', language.get())}: ${operator}`,
    search?.trim() && `${t('Suche', 'Search')}: ${search.trim()}`,
  );
  return (
    <Page
      title={`${t('Fahrten am', 'Rides on')} ${dayText(date, language.get())}`}
      lead={joined(' · ', filters, t(`Stand: ${momentText(now)}`, `As of ${momentText(now)}`))}
      actions={
        <button type="button" class="button" onClick={() => print()}>
          {t('Drucken', 'Print')}
        </button>
      }
    >
      <div class="row bottom no-print">
        <Segments
          label={t('Schnellwahl', 'Shortcuts')}
          value={date}
          choices={[
            [today, t('Heute', 'Today')],
            [tomorrow, t('Morgen', 'Tomorrow')],
          ]}
          onChange={(day) => refine({ date: day === today ? '' : day })}
        />
        <Input label={t('Tag', 'Day')} type="date" value={date} onChange={(day) => day && refine({ date: day })} />
        {(operators.length > 0 || operator) && (
          <Select
            label={fieldName('operator', language.get())}
            value={operator}
            choices={operators}
            onChange={(chosen) => refine({ operator: chosen })}
          />
        )}
        <Input
          label={t('Haltestelle, Linie, Zeit', 'Stop, line or time')}
          type="search"
          isInstant
          value={query.search}
          onChange={(search) => refine({ search })}
        />
      </div>
      <Loaded query={rides}>
        {({ lists }) =>
          lists.map((list) => (
            <RideList key={list.source} list={list} date={date} operator={operator} search={search} />
          ))
        }
      </Loaded>
    </Page>
  );
}

export function RidesView({ query }: { query: Query }) {
  if (useGateway().sources.some(({ hasRides }) => hasRides)) return <Day query={query} />;
  return (
    <Page title={t('Fahrten', 'Rides')}>
      <Empty
        icon="rides"
        title={t('Fahrten gibt es nur mit einer RufBusle-Quelle', 'Only a RufBusle source has rides')}
      />
    </Page>
  );
}
