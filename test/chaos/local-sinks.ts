// The sinks that lie with the gateway: its file, and its board.

import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { DateTime } from 'luxon';
import type { Held } from './checker/records.ts';
import { BOARD_TOKEN } from './config.ts';
import { messageIn, stepIn } from './senders.ts';
import type { Sink } from './sinks.ts';
import { bookingNumber } from './traffic.ts';

export function archiveAt(path: string): Sink {
  return {
    settings: { type: 'file', path },
    newestBooking() {
      if (!existsSync(path)) return 0;
      const [file, end] = [openSync(path, 'r'), Buffer.alloc(64 * 1024)];
      const length = readSync(file, end, 0, end.length, Math.max(0, fstatSync(file).size - end.length));
      closeSync(file);
      return Math.max(0, ...(end.toString('latin1', 0, length).match(/bkg_\d+/g) ?? []).map(bookingNumber));
    },
    async record() {
      const taken = (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []).flatMap((line) => {
        try {
          return messageIn(line);
        } catch {
          // A line that a crash has torn is passed over, as any reader of the file must.
          return [];
        }
      });
      return { taken };
    },
  };
}

const STATES = { Open: 'open', Canceled: 'canceled', Completed: 'completed', 'No-show': 'noshow' };

function heldIn(row: Record<string, string>): Held {
  const start = DateTime.fromFormat(`${row.Date} ${row.Time}`, 'dd.MM.yyyy HH:mm', { zone: 'Europe/Berlin' });
  return {
    subject: row.Booking,
    step: stepIn(row.Seats, row.Reference),
    state: STATES[row.Status] ?? row.Status,
    isWithdrawn: row.Status.startsWith('No longer'),
    departure: row.Trip && start.isValid ? start.toJSDate().toISOString() : undefined,
  };
}

export function boardAt(gatewayUrl: () => string): Sink {
  return {
    settings: { type: 'board', token: BOARD_TOKEN, language: 'en' },
    async record() {
      const response = await fetch(`${gatewayUrl()}/boards/board/${BOARD_TOKEN}.csv`);
      if (!response.ok) throw new Error(`the board answered ${response.status}`);
      const rows = parse<Record<string, string>>(await response.text(), { bom: true, columns: true, delimiter: ';' });
      return { rows: rows.map(heldIn) };
    },
  };
}
