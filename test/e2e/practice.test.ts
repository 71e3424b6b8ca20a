// config/practice.yaml as it is shipped.

import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { calendarEvents, csvRows, day, tokenOf } from '../bookings/boards/support.ts';
import { bookbaseBody, CUSTOMER, SECRET } from '../support/bodies.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startWeiche } from '../support/weiche.ts';

const HISTORY = [
  ['booking.created', 60, 'pending'],
  ['booking.confirmed', 60, 'confirmed'],
  ['booking.rescheduled', 61, 'confirmed'],
  ['booking.cancelled', 61, 'cancelled'],
] as const;

test('appointments reach the spreadsheet with their customers, and the calendar without', async () => {
  const { listen: _, ...practice } = parse(readFileSync('config/practice.yaml', 'utf8'));
  const smtp = await startSmtpServer();
  const tokens = ['RECEPTION_TOKEN', 'CALENDAR_TOKEN', 'CALENDAR_READ_TOKEN'].map((name) => [name, tokenOf(name)]);
  const env = { BOOKBASE_SECRET: SECRET, SMTP_URL: smtp.url, ...Object.fromEntries(tokens) };
  const weiche = await startWeiche(practice, { env });
  onTestFinished(async () => {
    await weiche.dispose();
    await smtp.stop();
  });
  expect(weiche.logged('warning')).toEqual([]);
  expect((await weiche.cli('send', 'praxis')).stdout).toContain('reception: not shown: a board shows no samples');

  const read = async (path: string) => (await fetch(`${weiche.url}/boards/${path}`)).text();
  const seen = [];
  for (const [index, [type, days, status]] of HISTORY.entries()) {
    const times = { startAt: `${day(days)}T09:00:00Z`, endAt: `${day(days)}T09:30:00Z` };
    const sentAt = new Date(Date.now() - 60_000 + index * 1000).toISOString();
    await weiche.post('praxis', bookbaseBody(type, { status, ...times }, sentAt));
    const calendar = await read(`calendar/${env.CALENDAR_READ_TOKEN}.ics`);
    const [row] = csvRows(await read(`reception/${env.RECEPTION_TOKEN}.csv`));
    expect([calendar.includes('arkierung'), row.Name, row['E-Mail']]).toEqual([false, CUSTOMER.name, CUSTOMER.email]);
    seen.push(...calendarEvents(calendar).map((event) => [event.status, event.start, event.summary, row.Status]));
  }
  expect(seen).toEqual([
    ['TENTATIVE', `${day(60)}T09:00:00Z`, 'Anfrage: Erstberatung', 'Anfrage'],
    ['CONFIRMED', `${day(60)}T09:00:00Z`, 'Erstberatung', 'Offen'],
    ['CONFIRMED', `${day(61)}T09:00:00Z`, 'Erstberatung', 'Offen'],
    ['CANCELLED', `${day(61)}T09:00:00Z`, 'Storniert: Erstberatung', 'Storniert'],
  ]);
});
