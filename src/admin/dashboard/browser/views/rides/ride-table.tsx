import type { ListedBooking } from '../../../../../events/gateway-data.ts';
import { confirmationText } from '../../../../../events/wording/confirmation.ts';
import { fieldName } from '../../../../../events/wording/event-names.ts';
import { listedRow, listedStatus } from '../../../../../events/wording/ride-list.ts';
import { counted, oneLine } from '../../../../../events/wording/values.ts';
import type { DayTrip } from '../../../../operations/rides.ts';
import { Badge, CONFIRMATION_TONES, type Tone } from '../../components/status.tsx';
import { Table } from '../../components/table.tsx';
import { TraceLink } from '../../components/texts.tsx';
import { language, t } from '../../state/language.ts';

const TONES: Record<NonNullable<ListedBooking['state']>, Tone> = {
  canceled: 'bad',
  completed: 'good',
  noshow: 'warning',
};

interface RideTableProps {
  label: string;
  source: string;
  /** The day that is shown. A trip may belong to the service day before it. */
  date: string;
  trips: DayTrip[];
}

export function RideTable({ label, source, date, trips }: RideTableProps) {
  const lang = language.get();
  const rows = trips.flatMap((trip) =>
    trip.bookings.map((booking) => ({ trip, booking, ...listedRow(trip, booking) })),
  );
  return (
    <Table
      isTerse
      label={label}
      rows={rows}
      keyOf={({ booking }) => booking.id}
      columns={[
        {
          title: t('Zeit', 'Time'),
          size: 'narrow',
          cell: ({ clock, day, trip }) => (
            <>
              <span class="strong">{clock}</span>
              {(day?.toISODate() ?? date) > date && <span class="sub">{t('am Folgetag', 'next day')}</span>}
              {trip.date < date && <span class="sub">{t('Betriebstag gestern', "yesterday's service")}</span>}
            </>
          ),
        },
        {
          title: fieldName('line', lang),
          size: 'tiny',
          cell: ({ trip, booking }) => oneLine(trip.line ?? booking.ride?.line ?? trip.tripId),
        },
        {
          title: t('Strecke', 'From and to'),
          cell: ({ from = '?', to = '?', booking }) => (
            <div class="row">
              <span>{`${from} → ${to}`}</span>
              {listedStatus(booking, lang) && (
                <Badge tone={booking.state ? TONES[booking.state] : 'warning'}>{listedStatus(booking, lang)}</Badge>
              )}
              {booking.confirmations?.map((each) => (
                <Badge key={each.operator} tone={CONFIRMATION_TONES[each.status]}>
                  {confirmationText(each, lang)}
                </Badge>
              ))}
            </div>
          ),
        },
        {
          title: fieldName('seats', lang),
          size: 'narrow',
          cell: ({ booking: { seats, wheelchairUsers } }) => (
            <>
              {counted(seats, 'seats', lang)}
              {wheelchairUsers > 0 && <strong>, {counted(wheelchairUsers, 'wheelchairs', lang)}</strong>}
            </>
          ),
        },
        {
          title: fieldName('id', lang),
          size: 'narrow',
          cell: ({ booking }) => (
            <>
              <TraceLink id={booking.id} source={source} />
              {booking.operator && <span class="sub">{booking.operator}</span>}
            </>
          ),
        },
      ]}
    />
  );
}
