import type { ReportedRide } from '../../../../../events/report.ts';
import { fieldName } from '../../../../../events/wording/event-names.ts';
import { AT_THE_LATEST, outcomeName } from '../../../../../events/wording/report.ts';
import { clockText, dayText } from '../../../../../events/wording/times.ts';
import { counted, joined } from '../../../../../events/wording/values.ts';
import { Badge } from '../../components/status.tsx';
import { Table } from '../../components/table.tsx';
import { TraceLink } from '../../components/texts.tsx';
import { language, t } from '../../state/language.ts';
import { OUTCOME_TONES } from './outcomes.ts';

export function ReportedRides({ rides }: { rides: ReportedRide[] }) {
  const lang = language.get();
  const when = (value: string) => joined(' ', dayText(value, lang, { year: false }), clockText(value));
  return (
    <Table
      isTerse
      label={t('Fahrten', 'Rides')}
      rows={rides}
      keyOf={({ source, id }) => `${source} ${id}`}
      columns={[
        {
          title: fieldName('pickupFrom', lang),
          size: 'narrow',
          cell: ({ date, pickupAt = date }) => <span class="strong">{when(pickupAt)}</span>,
        },
        {
          title: fieldName('status', lang),
          size: 'medium',
          cell: ({ outcome, canceledAt, isCanceledAtLatest }) => (
            <>
              <Badge tone={OUTCOME_TONES[outcome]}>{outcomeName(outcome, lang)}</Badge>
              {canceledAt && (
                <span class="sub">{joined(' ', when(canceledAt), isCanceledAtLatest && AT_THE_LATEST[lang])}</span>
              )}
            </>
          ),
        },
        {
          title: t('Strecke', 'From and to'),
          cell: ({ source, line, from = '?', to = '?', seats, wheelchairUsers }) => (
            <>
              {`${from} → ${to}`}
              <span class="sub">
                {joined(
                  ' · ',
                  source,
                  line,
                  counted(seats, 'seats', lang),
                  wheelchairUsers > 0 && counted(wheelchairUsers, 'wheelchairs', lang),
                )}
              </span>
            </>
          ),
        },
        {
          title: fieldName('id', lang),
          size: 'narrow',
          cell: ({ id, source, operator }) => (
            <>
              <TraceLink id={id} source={source} />
              <span class="sub">{operator}</span>
            </>
          ),
        },
      ]}
    />
  );
}
