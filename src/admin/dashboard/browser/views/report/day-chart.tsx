import { OUTCOMES } from '../../../../../events/outcomes.ts';
import type { MonthlyReport } from '../../../../../events/report.ts';
import { outcomeName } from '../../../../../events/wording/report.ts';
import { dayText } from '../../../../../events/wording/times.ts';
import { counted } from '../../../../../events/wording/values.ts';
import { Card } from '../../components/layout.tsx';
import { language, number, t } from '../../state/language.ts';
import { OUTCOME_TONES } from './outcomes.ts';
import { TotalsTable } from './totals-table.tsx';

type Day = MonthlyReport['byDay'][number];

const dayName = ({ date }: Day) => dayText(date, language.get(), { year: false }) ?? date;

/** One day's bookings, stacked by how they ended. The chart is `most` bookings high, and a day is 1 wide. */
function Bar({ day, index, most }: { day: Day; index: number; most: number }) {
  const outcomes = OUTCOMES.filter((outcome) => day[outcome] > 0);
  const counts = outcomes.map((outcome) => `${outcomeName(outcome, language.get())}: ${number(day[outcome])}`);
  let top = most;
  return (
    <g>
      <title>{[dayName(day), ...counts].join(' · ')}</title>
      {outcomes.map((outcome) => {
        top -= day[outcome];
        const tone = `tone-${OUTCOME_TONES[outcome]}`;
        return <rect key={outcome} class={tone} x={index + 0.12} y={top} width={0.76} height={day[outcome]} />;
      })}
    </g>
  );
}

export function DayChart({ days }: { days: Day[] }) {
  const most = Math.max(...days.map(({ bookings }) => bookings));
  const title = t('Nach Tag', 'By day');
  const peak = `${t('Spitze', 'Peak')}: ${counted(most, 'bookings', language.get())}`;
  return (
    <Card title={title} status={<span class="muted">{peak}</span>}>
      <figure class="day-chart">
        <svg
          viewBox={`0 0 ${days.length} ${most}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title}. ${peak}`}
        >
          {days.map((day, index) => (
            <Bar key={day.date} day={day} index={index} most={most} />
          ))}
        </svg>
        <div class="days" aria-hidden="true">
          {days.map(({ date }, index) => (
            <span key={date}>{index + 1}</span>
          ))}
        </div>
        <figcaption class="row">
          {OUTCOMES.filter((outcome) => days.some((day) => day[outcome] > 0)).map((outcome) => (
            <span key={outcome} class={`legend tone-${OUTCOME_TONES[outcome]}`}>
              {outcomeName(outcome, language.get())}
            </span>
          ))}
        </figcaption>
      </figure>
      <details class="no-print">
        <summary>{t('Als Tabelle', 'As a table')}</summary>
        <TotalsTable
          label={title}
          head={t('Tag', 'Day')}
          rows={days.filter(({ bookings }) => bookings > 0)}
          nameOf={dayName}
        />
      </details>
    </Card>
  );
}
