import { print, printable } from './terminal.ts';

type Cell = string | number | undefined;

/** Aligned columns; numbers stand to the right. */
export function printTable(head: string[], rows: Cell[][]): void {
  const texts = [head, ...rows].map((row) => row.map((cell) => printable(String(cell ?? '')).replace(/[\n\t]/g, ' ')));
  const widths = head.map((_, column) => texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const isNumeric = head.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
  const pad = (text: string, column: number) => text[isNumeric[column] ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  print(texts.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'));
}
