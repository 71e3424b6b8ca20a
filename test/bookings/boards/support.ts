import { hash } from 'node:crypto';
import { createServer } from 'node:http';
import { parse } from 'csv-parse/sync';
import ICAL from 'ical.js';
import { localDate } from '../../../src/events/calendar.ts';
import { adminClient } from '../../support/admin-client.ts';
import { bookbaseBody, rufbusleBody } from '../../support/bodies.ts';
import { csv, feedFiles, zipOf } from '../../support/feeds.ts';
import { listenOnLoopback } from '../../support/loopback-server.ts';
import type { SmtpServer } from '../../support/smtp-server.ts';
import { until } from '../../support/until.ts';
import { startWeiche } from '../../support/weiche.ts';

export const day = (offset: number) => localDate(Date.now(), offset);
export const tokenOf = (name: string) => hash('sha1', name);

/** Read by a parser that shares nothing with the writer. */
export function calendarEvents(text: string) {
  return new ICAL.Component(ICAL.parse(text)).getAllSubcomponents('vevent').map((component) => {
    const { uid, sequence, summary, location, description, startDate, endDate } = new ICAL.Event(component);
    const status = component.getFirstPropertyValue('status');
    return { uid, sequence, summary, location, description, status, start: `${startDate}`, end: `${endDate}` };
  });
}

export const csvRows = (text: string): any[] => parse(text, { delimiter: ';', columns: true, bom: true });

/** Trips `t1` and `t2` of line R7 leave Rathaus at 07:40 and Markt at 07:45; `night` runs across midnight. */
function timetable() {
  const files = feedFiles();
  return zipOf({
    ...files,
    'trips.txt': files['trips.txt'] + csv('r7,daily,night'),
    'stop_times.txt':
      files['stop_times.txt'] +
      csv('night,23:55:00,23:55:00,rathaus,1', 'night,24:05:00,24:05:00,markt,2', 'night,24:15:00,24:15:00,bahnhof,3'),
  });
}

/** A running gateway: `taxi` has the taxis and `bus` the rest, each with a board. A practice has two more. */
export async function startBoards({ sinks, routes = [], ...more }: any = {}) {
  const zip = timetable();
  const feed = await listenOnLoopback(createServer((_request, response) => response.end(zip)));
  const board = (name: string, settings: object = {}) => ({ type: 'board', token: tokenOf(name), ...settings });
  const config = {
    logLevel: 'trace',
    sinks: {
      taxi: board('taxi', { readToken: tokenOf('taxi calendar'), title: 'Taxi Müller' }),
      bus: board('bus', { language: 'en' }),
      desk: board('desk', { personalData: 'include', title: 'Praxis am Markt' }),
      room: board('room'),
      timetable: { type: 'gtfs', url: `http://127.0.0.1:${feed.port}/gtfs.zip` },
      ...sinks,
    },
    operators: [
      { name: 'taxi', from: 'musterstadt', when: 'data.transportMode == "TAXI"', to: 'taxi' },
      { name: 'bus', from: 'musterstadt', to: 'bus' },
    ],
    routes: [
      { name: 'appointments', from: 'praxis', events: 'booking.*', to: ['desk', 'room'] },
      { name: 'refetch', from: 'musterstadt', events: 'feed.updated', to: 'timetable' },
      ...routes,
    ],
    ...more,
  };
  const weiche = await startWeiche(config);
  const api = adminClient(weiche);
  let stamp = 0;
  const nextTime = () => {
    stamp = Math.max(stamp + 1, Date.now());
    return new Date(stamp).toISOString();
  };

  async function ride(id: string, data: object = {}, type = 'booking.created') {
    const stops = { boardingStopId: 'rathaus', alightingStopId: 'bahnhof' };
    const usual = { id, tripId: 't1', rideDate: day(1), transportMode: 'TAXI', ...stops };
    await weiche.post('musterstadt', rufbusleBody(type, { ...usual, ...data }, nextTime()));
  }

  let probes = 0;
  await until('the gateway to use the timetable', async () => {
    const id = `test_${probes++}`;
    await ride(id);
    return (await api.get(`/api/trace/${id}`)).body.events[0].ride?.line;
  });

  const urlOf = (name: string, ending = '', token = tokenOf(name)) => `${weiche.url}/boards/${name}/${token}${ending}`;
  const textOf = async (name: string, ending = '') => (await fetch(urlOf(name, ending))).text();
  return {
    ...{ weiche, api, config, ride, urlOf, textOf },
    appointment(id: string, booking: object = {}, type = 'booking.created') {
      const times = { startAt: `${day(1)}T09:00:00.000Z`, endAt: `${day(1)}T09:30:00.000Z` };
      return weiche.post('praxis', bookbaseBody(type, { id, ...times, ...booking }, nextTime()));
    },
    assign: (id: string, operator: string) => api.post(`/api/bookings/${id}/assign`, { operator }),
    rowOf: async (name: string, id: string) =>
      csvRows(await textOf(name, '.csv')).find((row) => (row.Buchung ?? row.Booking) === id),
    eventOf: async (name: string, id: string) =>
      calendarEvents(await textOf(name, '.ics')).find(({ description }) => description.endsWith(`: ${id}`)),
    /** The page, the calendar without its folding, and the CSV file. */
    allOf: (name: string) =>
      Promise.all(['', '.ics', '.csv'].map(async (ending) => (await textOf(name, ending)).replaceAll('\r\n ', ''))),
    async stop() {
      await weiche.dispose();
      await feed.stop();
    },
  };
}

export type Boards = Awaited<ReturnType<typeof startBoards>>;

export const PUBLIC_URL = 'https://weiche.kreis.example';

/** As `startBoards`. Both operators also get mails and have to confirm; alarms and wheelchairs go to `duty`. */
export async function startConfirming(smtp: SmtpServer, more: object = {}, pushUrl?: string) {
  const mail = (name: string) => ({ type: 'email', smtp: smtp.url, from: 'a@example.org', to: `${name}@example.org` });
  const push = pushUrl ? { 'taxi-push': { type: 'http', url: `${pushUrl}/taxi`, format: 'ntfy' } } : {};
  const confirming = { from: 'musterstadt', confirmWithin: '30m' };
  const boards = await startBoards({
    publicUrl: PUBLIC_URL,
    alarms: { clearAfter: '200ms' },
    sinks: { 'taxi-mail': mail('taxi'), 'bus-mail': { ...mail('bus'), language: 'en' }, duty: mail('duty'), ...push },
    operators: [
      { name: 'taxi', when: 'data.transportMode == "TAXI"', to: ['taxi', 'taxi-mail', ...Object.keys(push)] },
      { name: 'bus', to: ['bus', 'bus-mail'] },
    ].map((operator) => ({ ...operator, ...confirming })),
    routes: [
      { name: 'alarms', events: 'gateway.booking_unconfirmed*', to: 'duty' },
      { name: 'wheelchair', from: 'musterstadt', events: 'booking.*', when: 'data.wheelchairUsers > 0', to: 'duty' },
    ],
    ...more,
  });
  const mailsTo = (name: string) => smtp.mails.filter(({ recipients }) => recipients.includes(`${name}@example.org`));
  return {
    ...boards,
    mailsTo,
    /** The link in the operator's mail of this number about the booking, led past the proxy. */
    async linkFor(id: string, index = 0, operator = 'taxi') {
      const about = () => mailsTo(operator).filter(({ text }) => new RegExp(`: +${id}$`, 'm').test(text));
      const { text } = await until(`mail ${index} about ${id}`, () => about()[index]);
      return /https:\S+\/confirm\/\S+/.exec(text)[0].replace(PUBLIC_URL, boards.weiche.url);
    },
  };
}
