import { addMonths, localDate, monthOf } from '../../../../../events/calendar.ts';
import type { MonthlyReport } from '../../../../../events/report.ts';
import { fieldName } from '../../../../../events/wording/event-names.ts';
import { reportCaveats, reportCsv } from '../../../../../events/wording/report.ts';
import { counted, joined } from '../../../../../events/wording/values.ts';
import { type Choice, Select } from '../../components/controls.tsx';
import { Card, Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { Paged } from '../../components/paged.tsx';
import { saveCsv } from '../../components/save-csv.ts';
import { Notice } from '../../components/status.tsx';
import { api } from '../../state/api.ts';
import { useGateway } from '../../state/gateway.ts';
import { language, t } from '../../state/language.ts';
import { type Query, refine } from '../../state/location.ts';
import { useQuery } from '../../state/use-query.ts';
import { DayChart } from './day-chart.tsx';
import { ReportedRides } from './reported-rides.tsx';
import { TotalsTable } from './totals-table.tsx';

/** "Januar 2027". What is no month stays as it is. */
function monthName(month: string): string {
  const start = new Date(`${month}-01T00:00Z`);
  if (Number.isNaN(start.getTime())) return month;
  return start.toLocaleDateString(language.get(), { month: 'long', year: 'numeric', timeZone: 'UTC' });
}

/** The month after this one, and all before it back to the oldest that has records. */
function monthChoices(thisMonth: string, oldest = thisMonth): Choice[] {
  const choices: Choice[] = [];
  const last = [oldest, addMonths(thisMonth, -1)].sort()[0] as string;
  for (let month = addMonths(thisMonth, 1); month >= last; month = addMonths(month, -1)) {
    choices.push([month, monthName(month)]);
  }
  return choices;
}

function Report({ report }: { report: MonthlyReport }) {
  const { totals, byOperator, byLine, byDay, rides } = report;
  const lang = language.get();
  const unclosed = counted(totals.unclosed, 'bookings', lang);
  const [operatorTitle, lineTitle] = [t('Nach Betreiber', 'By operator'), t('Nach Linie', 'By line')];
  const sum = { ...totals, operator: t('Alle zusammen', 'All together') };
  if (rides.length === 0)
    return <Empty icon="report" title={t('Keine Fahrten in diesem Monat', 'No rides in this month')} />;
  return (
    <>
      <Card title={operatorTitle}>
        <TotalsTable
          label={operatorTitle}
          head={fieldName('operator', lang)}
          rows={byOperator.length > 1 ? [...byOperator, sum] : byOperator}
          nameOf={({ operator }) => operator ?? t('Ohne Betreiber', 'No operator')}
        />
        <p class="sub">
          {t(
            'Plätze und Rollstühle zählen nur abgeschlossene Fahrten. ',
            'Seats and wheelchairs count completed rides only. ',
          )}
          {totals.unclosed > 0 &&
            t(
              `Ohne Abschluss: Für ${unclosed} hat RufBusle kein Ende gemeldet.`,
              `Never closed: RufBusle reported no end for ${unclosed}.`,
            )}
        </p>
      </Card>
      <DayChart days={byDay} />
      <Card title={lineTitle}>
        <TotalsTable
          label={lineTitle}
          head={fieldName('line', lang)}
          rows={byLine}
          nameOf={({ source, line }) => `${line ?? t('Unbekannt', 'Unknown')} · ${source}`}
        />
      </Card>
      <Card title={t('Fahrten', 'Rides')}>
        <Paged rows={rides}>{(page) => <ReportedRides rides={page} />}</Paged>
      </Card>
    </>
  );
}

/** It is fetched once and not polled, so that the figures stay as they are while someone checks them. */
export function ReportView({ query }: { query: Query }) {
  const thisMonth = monthOf(localDate(Date.parse(useGateway().now)));
  const { month = thisMonth, operator } = query;
  const report = useQuery(api.report, { month, operator });
  const { rides = [], operators = [], oldestMonth } = report.data ?? {};
  const lang = language.get();
  const save = () => saveCsv(reportCsv(rides, lang), joined('-', t('monatsbericht', 'report'), month, operator));
  return (
    <Page
      title={`${t('Monatsbericht', 'Report for')} ${monthName(month)}`}
      lead={operator && `${fieldName('operator', lang)}: ${operator}`}
      actions={
        rides.length > 0 && (
          <button type="button" class="button" onClick={save}>
            {t('Als CSV speichern', 'Save as CSV')}
          </button>
        )
      }
    >
      <div class="row bottom no-print">
        <Select
          label={t('Monat', 'Month')}
          none={false}
          value={month}
          choices={monthChoices(thisMonth, oldestMonth)}
          onChange={(chosen) => refine({ month: chosen })}
        />
        <Select
          label={fieldName('operator', lang)}
          value={operator}
          choices={operators}
          onChange={(chosen) => refine({ operator: chosen })}
        />
      </div>
      <Loaded query={report}>
        {(data) => (
          <>
            {reportCaveats(data, lang).map((caveat) => (
              <Notice key={caveat} tone="warning">
                {caveat}
              </Notice>
            ))}
            <Report report={data} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
