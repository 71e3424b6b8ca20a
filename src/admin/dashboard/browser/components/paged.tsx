import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { number, t } from '../state/language.ts';
import { place, refine } from '../state/location.ts';
import { sharedValue } from '../state/shared-value.ts';

const PAGE_SIZE = 50;

const isPrinting = sharedValue(false);
addEventListener('beforeprint', () => isPrinting.set(true));
addEventListener('afterprint', () => isPrinting.set(false));

interface Props<Row> {
  rows: Row[];
  /** Tells several lists of one view apart. */
  name?: string;
  children(rows: Row[]): ComponentChildren;
}

/**
 * Shows a long list that is in the browser already, a page at a time, and prints it whole. The address keeps the page,
 * so Back finds it.
 */
export function Paged<Row>({ rows, name, children }: Props<Row>) {
  const top = useRef<HTMLDivElement>(null);
  const { query } = place.use();
  const pageSize = isPrinting.use() ? Math.max(rows.length, 1) : PAGE_SIZE;
  const lastPage = Math.ceil(rows.length / pageSize);
  const wanted = (query.list === name && Number.parseInt(query.page ?? '', 10)) || 1;
  const page = Math.max(1, Math.min(wanted, lastPage));
  const start = (page - 1) * pageSize;
  const shown = rows.slice(start, start + pageSize);
  function turnTo(next: number) {
    refine({ list: name, page: String(next) });
    top.current?.focus({ preventScroll: true });
    top.current?.scrollIntoView();
  }
  const button = (label: string, next: number) => (
    <button type="button" class="button" disabled={next < 1 || next > lastPage} onClick={() => turnTo(next)}>
      {label}
    </button>
  );
  return (
    <div ref={top} class="stack" tabIndex={-1}>
      {children(shown)}
      {lastPage > 1 && (
        <div class="row end">
          <span class="muted">
            {number(start + 1)}–{number(start + shown.length)} {t('von', 'of')} {number(rows.length)}
          </span>
          {button(t('Zurück', 'Previous'), page - 1)}
          {button(t('Weiter', 'Next'), page + 1)}
        </div>
      )}
    </div>
  );
}
