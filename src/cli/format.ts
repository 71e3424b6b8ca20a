import type { EventSummary } from '../admin/event-summary.ts';
import { localTime } from '../events/calendar.ts';
import type { WeicheEvent } from '../events/event.ts';
import { oneRow, print } from './terminal.ts';

/** "2026-08-12 07:40:05", in Europe/Berlin. `--since` reads it back. */
export function formatTime(instant: string | number): string {
  return localTime(new Date(instant).getTime()).toISO()?.slice(0, 19).replace('T', ' ') ?? '';
}

/** "booking bkg_5Rt8wY". The subject of a `webhook` source's event may be anything. */
export const subjectText = ({ subject, generic }: WeicheEvent) => `${generic ? 'subject' : 'booking'} ${subject}`;

/** The type of an event, or "withdrawn": the type of a withdrawal would read as if the ride were canceled. */
export function typeText({ type, withdrawn, isRequest }: EventSummary): string {
  if (withdrawn) return 'withdrawn';
  return isRequest ? `${type} (request)` : type;
}

type Cell = string | number | undefined;

/** Returns a function that prints further rows of a table. The head is printed once, and columns never get narrower. */
export function growingTable(head: string[]): (rows: Cell[][]) => void {
  let widths: number[] | undefined;
  return (rows) => {
    if (rows.length > 0) widths = printAligned(widths ? rows : [head, ...rows], widths ?? head.map(() => 0));
  };
}

/** Aligned columns; numbers are aligned to the right. */
export function printTable(head: string[], rows: Cell[][]): void {
  printAligned(
    [head, ...rows],
    head.map(() => 0),
  );
}

function printAligned(rows: Cell[][], minWidths: number[]): number[] {
  const texts = rows.map((row) => row.map((cell) => oneRow(String(cell ?? ''))));
  const widths = minWidths.map((minWidth, column) =>
    texts.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), minWidth),
  );
  const isNumeric = widths.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
  const pad = (text: string, column: number) => text[isNumeric[column] ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  print(texts.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'));
  return widths;
}
