// CSV as German Excel opens it: UTF-8 with a BOM, semicolons and CRLF. No cell is a formula.

import { memoize } from '../../platform/memoize.ts';
import { oneLine } from './values.ts';

// Where a formula begins: at the start of a cell, and also after a separator, where
// a spreadsheet with other settings would start a new cell.
const FORMULA_START = /(^|[,;][ "]*)(?=[=+\-@＝＋－＠])/g;
// Excel would turn the line "10.1" into a date, and drop digits from "007" or from a long id.
const TAKEN_FOR_A_NUMBER = /^(?![1-9]\d{0,10}$)\d+(?:[.,:/eE-]\d*)*$/;

function cell(value: unknown): string {
  if (typeof value === 'number' && value >= 0) return String(value);
  const line = oneLine(value) ?? '';
  const text = TAKEN_FOR_A_NUMBER.test(line) ? `'${line}` : line.replace(FORMULA_START, "$1'");
  return /[";,]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The file's first line. */
export function csvHeader(titles: readonly string[]): string {
  return `\ufeff${titles.join(';')}\r\n`;
}

/** Marks a date or a time of day that Weiche wrote itself, and that a spreadsheet should read as one. */
export class CsvTime {
  constructor(readonly text = '') {}
}

function lineOf(values: readonly unknown[], write: typeof cell): string {
  return `${values.map((value) => (value instanceof CsvTime ? value.text : write(value))).join(';')}\r\n`;
}

export function csvLine(values: readonly unknown[]): string {
  return lineOf(values, cell);
}

/** As `csvLine` for each item. It is quicker for a long list, whose stops and lines come again and again. */
export function csvLines<Item>(items: readonly Item[], valuesOf: (item: Item) => unknown[]): string {
  const write = memoize(cell);
  return items.map((item) => lineOf(valuesOf(item), write)).join('');
}
