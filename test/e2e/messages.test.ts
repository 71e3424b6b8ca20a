// What people are told about a booking, from the simulated sender through the store to a real SMTP server.

import { expect, onTestFinished, test, vi } from 'vitest';
import { markRecovered } from '../../src/store/bookings/stored-booking.ts';
import { setPaused } from '../../src/store/outbox/sink-states.ts';
import { day, district, mailSink, mailsTo, SOURCE } from '../bookings/reconcile/district.ts';
import { rufbusleBody } from '../support/bodies.ts';
import { until } from '../support/until.ts';

let districts = 0;

/** Taxis go to `taxi` and the rest to `bus`; `desk` is told of wheelchairs. */
async function start({ hasOperators = true } = {}) {
  const address = (sink: string) => `${sink}@district${districts}.example`;
  districts += 1;
  const addresses = Object.fromEntries(['taxi', 'bus', 'desk'].map((sink) => [sink, address(sink)]));
  const mailSinks = Object.entries(addresses).map(([sink, to]) => [sink, mailSink(to)]);
  const operators = [
    { name: 'taxi', when: 'data.transportMode == "TAXI"', to: 'taxi' },
    { name: 'bus', to: 'bus' },
  ];
  const rig = await district({
    sinks: Object.fromEntries(mailSinks),
    operators: hasOperators ? operators : undefined,
    routes: [{ name: 'wheelchair', events: 'booking.*', when: 'data.wheelchairUsers > 0', to: 'desk' }],
  });
  await rig.start();
  const mails = (sink: string, id = '') => mailsTo(addresses[sink]).filter(({ text }) => text.includes(id));
  return {
    ...rig,
    mails,
    /** The booking's second mail by default: the one after its order. */
    mail: (sink: string, id: string, index = 1) => until(`a mail about ${id}`, () => mails(sink, id)[index]),
    async book(fields = {}) {
      const usual = { tripId: 'trp_R7_0740', rideDate: day(2), transportMode: 'TAXI', wheelchairUsers: 0 };
      const { id } = rig.rufbusle.book({ ...usual, ...fields });
      await rig.heard();
      return id;
    },
  };
}

test("a cancellation counts the operator's own bookings on that trip and day, down to none", async () => {
  const { book, mail, rufbusle } = await start();
  const own = [await book(), await book(), await book()];
  const ofBus = await book({ transportMode: 'BUS' });
  await Promise.all([book({ tripId: 'trp_R7_0940' }), book({ rideDate: day(3) })]);
  const cancel = (id: string, sink = 'taxi') => mail(sink, rufbusle.cancel(id).id);

  const first = await cancel(own[0]);
  expect(first.text).toMatch(
    /Diese Buchung entfällt\. Diese Fahrt hat noch 2 Buchungen bei taxi \(Stand \d\d:\d\d:\d\d\)/,
  );
  expect(first.subject).not.toContain('leer');
  expect((await cancel(own[1])).html).toContain('noch 1 Buchung bei taxi');
  expect((await cancel(own[2])).subject).toMatch(/^Storniert: .* \(Fahrt für taxi jetzt leer\)$/);
  const last = await cancel(ofBus, 'bus');
  expect(last.subject).toMatch(/\(Fahrt jetzt leer\)$/);
  expect(last.text).toContain('Diese Fahrt ist jetzt leer');
});

test('of mails about one trip, the one that arrives last is right about it', async () => {
  const { book, mail, mails, rufbusle, parts, smtp } = await start();
  const waiting = [await book(), await book()];
  await setPaused(parts.store, 'taxi', true);
  for (const id of waiting) rufbusle.cancel(id);
  await rufbusle.webhooks.settled();
  await setPaused(parts.store, 'taxi', false);
  for (const id of waiting) expect((await mail('taxi', id)).text).toContain('jetzt leer');

  // The server is slow to take the first mail, and the second cancellation comes meanwhile.
  const [slow, quick] = [await book(), await book()];
  onTestFinished(() => void delete smtp.refuse.message);
  smtp.refuse.message = async ({ text }) => {
    if (!text.includes(slow) || !text.includes('entfällt')) return undefined;
    rufbusle.cancel(quick);
    await until('the second mail overtakes', () => mails('taxi', quick)[1], 500).catch(() => {});
  };
  rufbusle.cancel(slow);
  await Promise.all([mail('taxi', slow), mail('taxi', quick)]);
  expect(mails('taxi').slice(-2)).toMatchObject([
    { text: expect.stringContaining('noch 1 Buchung') },
    { text: expect.stringContaining('jetzt leer') },
  ]);

  // Nor does a new order overtake the news that its trip is empty.
  const last = await book();
  smtp.refuse.message = async ({ text }) => {
    if (!text.includes(last) || !text.includes('jetzt leer')) return undefined;
    rufbusle.book({ ...rufbusle.bookings.get(last), id: 'bkg_new', canceled: false });
    await until('the order overtakes', () => mails('taxi', 'bkg_new')[0], 500).catch(() => {});
  };
  rufbusle.cancel(last);
  await Promise.all([mail('taxi', last), mail('taxi', 'bkg_new', 0)]);
  expect(mails('taxi').at(-1).text).toContain('bkg_new');
});

test('a withdrawal and a change of day say what they leave behind, and the change names the old day', async () => {
  const { book, mail, rufbusle, run } = await start();
  const [handedOver, moved] = [await book(), await book()];
  rufbusle.change(handedOver, { transportMode: 'BUS' });
  await run();
  expect((await mail('taxi', handedOver)).text).toMatch(/^Nicht mehr Ihre Fahrt.*noch 1 Buchung bei taxi/s);

  rufbusle.change(moved, { rideDate: day(3) });
  await run();
  const [before, after] = [2, 3].map((days) => day(days).split('-').reverse().join('.'));
  const { subject, text } = await mail('taxi', moved);
  expect(text).toMatch(new RegExp(`Tag: .. ${after} \\(bisher .. ${before}\\)`));
  expect(subject).toMatch(new RegExp(`bisher .. ${before.slice(0, 6)}; bisherige Fahrt für taxi jetzt leer\\)$`));
});

test('a sink that hears of only some bookings is not told that the trip is empty', async () => {
  const { book, mail, rufbusle } = await start({ hasOperators: false });
  const [wheelchair] = [await book({ wheelchairUsers: 1 }), await book()];
  rufbusle.cancel(wheelchair);
  expect((await mail('desk', wheelchair)).text).toContain('hat noch 1 Buchung, davon Ihnen gemeldet: 0');
});

test('where the count is not known, the mail says nothing of the trip', async () => {
  const { book, mail, rufbusle, run, parts, booking } = await start();
  const textOfCanceled = async (fields = {}) => (await mail('taxi', rufbusle.cancel(await book(fields)).id)).text;
  const SILENT = /Diese Buchung entfällt\.\n/;
  // No reconciliation has looked that far ahead.
  expect(await textOfCanceled({ rideDate: day(500) })).toMatch(SILENT);

  const vanished = await book({ tripId: 'trp_R8_0815' });
  await run();
  rufbusle.remove(vanished);
  await run();
  expect((await booking(vanished)).doubts).toEqual({ api: 'open' });
  expect(await textOfCanceled({ tripId: 'trp_R8_0815' })).toMatch(SILENT);

  await markRecovered(parts.store);
  expect(await textOfCanceled()).toMatch(SILENT);
  await run();
  expect(await textOfCanceled()).toContain('jetzt leer');
});

test('short notice and a time that has passed are judged when the mail leaves', async () => {
  const { book, mail, parts, rufbusle, weiche } = await start();
  const [nextWeek, today] = [await book({ rideDate: day(7) }), await book({ rideDate: day(0) })];
  for (const id of [nextWeek, today]) rufbusle.cancel(id);
  expect(await mail('taxi', nextWeek)).toMatchObject({ subject: expect.stringMatching(/^Storniert:/) });
  expect((await mail('taxi', nextWeek)).raw).not.toMatch(/^(X-Priority|Importance)/im);
  expect((await mail('taxi', today)).subject).toMatch(/^Kurzfristig, Storniert:/);
  expect((await mail('taxi', today)).raw).toMatch(/^X-Priority: 1.*^Importance: High/ms);

  // The ride is two days away when it is planned, and the outage lasts four.
  await setPaused(parts.store, 'taxi', true);
  const data = { id: 'bkg_late', rideDate: day(2), transportMode: 'TAXI' };
  await weiche.post(SOURCE, rufbusleBody('booking.created', data, new Date().toISOString()));
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 4 * 86_400_000, shouldAdvanceTime: true });
  await setPaused(parts.store, 'taxi', false);
  const { subject, text } = await mail('taxi', 'bkg_late', 0);
  expect(subject).toMatch(/^Zeit vorbei: /);
  expect(text).toMatch(/^! Der Tag der Fahrt war schon vorbei/);
  expect(subject + text).not.toContain('Neue Buchung');
});
