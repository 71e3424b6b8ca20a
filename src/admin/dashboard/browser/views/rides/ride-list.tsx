import type { ListedTrip } from '../../../../../events/gateway-data.ts';
import { filterTrips, totalsOf } from '../../../../../events/ride-list.ts';
import { countInDoubt, doubtNotice, rideListCsv } from '../../../../../events/wording/ride-list.ts';
import { rideSearch } from '../../../../../events/wording/ride-search.ts';
import { counted, joined } from '../../../../../events/wording/values.ts';
import { Card, Empty } from '../../components/layout.tsx';
import { saveCsv } from '../../components/save-csv.ts';
import { Notice } from '../../components/status.tsx';
import { momentText } from '../../components/time.tsx';
import type { ApiOutput } from '../../state/api.ts';
import { language, t } from '../../state/language.ts';
import { RideTable } from './ride-table.tsx';

interface RideListProps {
  list: ApiOutput<'rides'>['lists'][number];
  date: string;
  operator?: string;
  search?: string;
}

/** One source's day. It is filtered here rather than by the gateway, so that the list follows each key at once. */
export function RideList({ list, date, operator, search = '' }: RideListProps) {
  const { source, reconciliation, reconciledAt } = list;
  const lang = language.get();
  const matches = rideSearch(search);
  const filtered = (all: ListedTrip[]) =>
    filterTrips(all, (booking, trip) => (!operator || booking.operator === operator) && matches(booking, trip));
  const [trips, canceled] = [filtered(list.trips), filtered(list.canceled)];
  const { bookings, seats, wheelchairUsers } = totalsOf(trips);
  const all = list.totals.bookings;
  const inDoubt = countInDoubt(trips);
  const sums = [
    counted(bookings, 'bookings', lang),
    counted(seats, 'seats', lang),
    counted(wheelchairUsers, 'wheelchairs', lang),
  ];
  const fileName = joined(
    '-',
    t('fahrten', 'rides'),
    source,
    operator,
    date,
    search.trim() && t('gefiltert', 'filtered'),
  );
  const canceledTitle = t('Storniert, nicht mitgezählt', 'Canceled, not counted');
  return (
    <Card
      title={source}
      status={<span class="muted">{sums.join(' · ')}</span>}
      actions={
        bookings > 0 && (
          <button type="button" class="button small" onClick={() => saveCsv(rideListCsv({ trips }, lang), fileName)}>
            {t('Als CSV speichern', 'Save as CSV')}
          </button>
        )
      }
    >
      {reconciliation === 'failed' && (
        <Notice tone="warning">
          {t(
            'Der letzte Abgleich ist nicht gelungen. Die Liste kann unvollständig sein.',
            'The last reconciliation did not succeed. The list may be incomplete.',
          )}
        </Notice>
      )}
      {inDoubt > 0 && <Notice tone="warning">{doubtNotice(inDoubt, lang)}</Notice>}
      {bookings + canceled.length === 0 && (
        <Empty
          icon="rides"
          title={
            all + list.canceled.length > 0
              ? t('Keine Fahrt passt zum Filter', 'No ride matches the filter')
              : t('Keine Fahrten an diesem Tag', 'No rides on this day')
          }
        />
      )}
      <RideTable label={source} source={source} date={date} trips={trips} />
      {canceled.length > 0 && <h3>{canceledTitle}</h3>}
      <RideTable label={`${source}: ${canceledTitle}`} source={source} date={date} trips={canceled} />
      <p class="sub">
        {bookings < all && t(`Gefiltert: ${bookings} von ${all}. `, `Filtered: ${bookings} of ${all}. `)}
        {reconciledAt
          ? `${t('Zuletzt mit RufBusle abgeglichen', 'Last reconciled with RufBusle')}: ${momentText(reconciledAt)}`
          : t('Die Liste beruht allein auf Webhooks.', 'This list is based on webhooks alone.')}
      </p>
    </Card>
  );
}
