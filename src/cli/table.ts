import { oneRow, print } from './terminal.ts';

type Cell = string | number | undefined;

/** A table whose rows come bit by bit: the head stands before the first, and columns only ever widen. */
export function growingTable(head: string[]): (rows: Cell[][]) => void {
  let widths: number[] | undefined;
  return (rows) => {
    if (rows.length > 0) widths = printAligned(widths ? rows : [head, ...rows], widths ?? head.map(() => 0));
  };
}

/** Aligned columns; numbers stand to the right. */
export function printTable(head: string[], rows: Cell[][]): void {
  printAligned(
    [head, ...rows],
    head.map(() => 0),
  );
}

function printAligned(rows: Cell[][], leastWidths: number[]): number[] {
  const texts = rows.map((row) => row.map((cell) => oneRow(String(cell ?? ''))));
  const widths = leastWidths.map((least, column) =>
    texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), least),
  );
  const isNumeric = widths.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
  const pad = (text: string, column: number) => text[isNumeric[column] ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  print(texts.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'));
  return widths;
}
