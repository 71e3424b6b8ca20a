import type { ComponentChildren } from 'preact';
import { t } from '../state/language.ts';
import { href, place } from '../state/location.ts';

export interface Column<Row> {
  title: string;
  /** Fixed widths keep live rows from shifting. */
  size?: 'tiny' | 'narrow' | 'medium' | 'wide' | 'figure' | 'actions';
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf(row: Row): string;
  /** For values that need no label on a narrow screen. */
  isTerse?: boolean;
  /** Shown in place of the table when there are no rows. */
  empty?: ComponentChildren;
}

/** On a narrow screen, each row becomes a block of labelled values. */
export function Table<Row>({ label, columns, rows, keyOf, isTerse, empty }: TableProps<Row>) {
  if (rows.length === 0) return <>{empty}</>;
  const shown = columns.filter((column) => column !== false);
  return (
    <table class={isTerse ? 'table terse' : 'table labelled'} aria-label={label}>
      <thead>
        <tr>
          {shown.map(({ title, size }) => (
            <th key={title} scope="col" class={size && `column-${size}`}>
              <span class={size === 'actions' ? 'unseen' : undefined}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {shown.map(({ title, size, cell }) => (
              <td key={title} data-size={size} data-label={size === 'actions' ? undefined : title}>
                <div class={size === 'actions' ? 'row end' : undefined}>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** `newer` and `older` are the cursors of the neighbouring pages. */
export function Pager({ newer, older }: { newer?: string; older?: string }) {
  const { view, query } = place.get();
  const { before, after, ...filter } = query;
  const isFirst = !before && !after;
  if (isFirst && !older) return null;
  const link = (label: string, cursor = {}) => (
    <a
      class="button"
      href={href(view, { ...filter, ...cursor })}
      onClick={() => document.querySelector('main')?.focus()}
    >
      {label}
    </a>
  );
  return (
    <nav class="row end" aria-label={t('Seiten', 'Pages')}>
      {!isFirst && link(t('Neueste', 'Newest'))}
      {!isFirst && newer && link(t('Neuere', 'Newer'), { after: newer })}
      {older && link(t('Ältere', 'Older'), { before: older })}
    </nav>
  );
}
