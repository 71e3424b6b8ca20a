import { OUTCOMES } from '../../../../../events/outcomes.ts';
import type { ReportTotals } from '../../../../../events/report.ts';
import { fieldName } from '../../../../../events/wording/event-names.ts';
import { outcomeName } from '../../../../../events/wording/report.ts';
import { type Column, Table } from '../../components/table.tsx';
import { language, number, t } from '../../state/language.ts';

interface Props<Row> {
  label: string;
  /** The title of the column that names each row. */
  head: string;
  rows: Row[];
  nameOf(row: Row): string;
}

export function TotalsTable<Row extends ReportTotals>({ label, head, rows, nameOf }: Props<Row>) {
  const lang = language.get();
  const figure = (title: string, field: keyof ReportTotals): Column<Row> => ({
    title,
    size: 'figure',
    cell: (row) => <span class={row[field] === 0 ? 'muted' : undefined}>{number(row[field])}</span>,
  });
  return (
    <Table
      label={label}
      rows={rows}
      keyOf={nameOf}
      columns={[
        { title: head, cell: (row) => <span class="strong">{nameOf(row)}</span> },
        figure(t('Buchungen', 'Bookings'), 'bookings'),
        ...OUTCOMES.map((outcome) => figure(outcomeName(outcome, lang), outcome)),
        figure(fieldName('seats', lang), 'seats'),
        figure(fieldName('wheelchairUsers', lang), 'wheelchairUsers'),
      ]}
    />
  );
}
