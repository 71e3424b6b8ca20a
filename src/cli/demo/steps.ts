import { overview } from '../../admin/operations/overview.ts';
import { reconcileNow } from '../../admin/operations/reconciliation.ts';
import { trace } from '../../admin/operations/trace.ts';
import type { WeicheEvent } from '../../events/event.ts';
import type { FeedPublishedData } from '../../events/gateway-data.ts';
import { confirmationText } from '../../events/wording/confirmation.ts';
import { clockText, pickupOf } from '../../events/wording/times.ts';
import { counted, joined } from '../../events/wording/values.ts';
import type { Booking } from '../simulator/booking.ts';
import type { LedgerEntry } from '../simulator/webhook-sender.ts';
import type { DemoEnvironment } from './environment.ts';
import type { Reporter } from './reporter.ts';

type Step = (demo: DemoEnvironment, report: Reporter) => Promise<void>;

function rideOf({ subject, ride = {}, data }: WeicheEvent): string {
  const { line, boardingStop, alightingStop } = ride;
  const way = joined(' ', line, pickupOf(ride).clock, joined(' → ', boardingStop, alightingStop));
  return `${subject}: ${way}, ${counted((data as Booking).seats, 'seats', 'en')}`;
}

function book({ rufbusle }: DemoEnvironment, tripId: string, wheelchairUsers = 0): string {
  return rufbusle.book({ tripId, wheelchairUsers }).id;
}

function bookWithoutWebhook(demo: DemoEnvironment, tripId: string): { id: string; webhook: LedgerEntry } {
  const { settings, ledger } = demo.rufbusle.webhooks;
  settings.lose = 1;
  const id = book(demo, tripId);
  settings.lose = 0;
  return { id, webhook: ledger.at(-1) as LedgerEntry };
}

const arrival = ({ dispatch }: DemoEnvironment, report: Reporter, id: string, type = 'booking.created') =>
  report.until(`${type} of ${id} at dispatch`, () => dispatch.eventsOf(id).find((event) => event.type === type));

const acknowledgement = (report: Reporter, webhook: LedgerEntry, earlierAttempts = 0) =>
  report.until(`the answer to ${webhook.body.type}`, () =>
    webhook.attempts.slice(earlierAttempts).find(({ status }) => status >= 200 && status < 300),
  );

const mailAbout = ({ mailbox }: DemoEnvironment, report: Reporter, text: string) =>
  report.until(`a mail about ${text}`, () => mailbox.mails.find((mail) => mail.text?.includes(text)));

const opening: Step = async ({ weiche }, report) => {
  await report.action("It fetches the timetable, and compares bookings with RufBusle's API.");
  const { counts } = await report.until('the timetable and the first reconciliation', async () => {
    const { sources, sinks } = await weiche.ask(overview);
    return sources[0]?.reconciliation?.lastSuccessAt !== undefined && sinks.find(({ feed }) => feed)?.feed?.current;
  });
  await report.observed(`It knows ${counts.routes} lines, ${counts.stops} stops and ${counts.trips} trips.`);
};

const bookings: Step = async (demo, report) => {
  await report.action('Three people book for tomorrow. The webhooks hold only ids; Weiche adds names.');
  for (const tripId of ['trp_R8_0615', 'trp_R7_0940', 'trp_R7_0740']) {
    await report.observed(`Dispatch has ${rideOf(await arrival(demo, report, book(demo, tripId)))}`);
  }
};

const wheelchair: Step = async (demo, report) => {
  await report.action('The route `when: data.wheelchairUsers > 0` leads to the control room.');
  const id = book(demo, 'trp_R8_1015', 1);
  await report.observed(`Dispatch has ${rideOf(await arrival(demo, report, id))}`);
  const { to, subject, text } = await mailAbout(demo, report, id);
  await report.observed(`A mail reached ${to?.[0]?.address}:`);
  await report.quote(`Subject: ${subject}\n\n${text?.trim()}`);
};

const duplicate: Step = async ({ rufbusle, weiche, dispatch }, report) => {
  const webhook = rufbusle.webhooks.ledger[0] as LedgerEntry;
  const id = webhook.body.data.id as string;
  await report.action(`RufBusle missed an answer, and sends ${id} again.`);
  await rufbusle.webhooks.settled();
  const earlier = webhook.attempts.length;
  rufbusle.webhooks.send(webhook);
  const { status } = await acknowledgement(report, webhook, earlier);
  const { events } = await weiche.ask(trace, id);
  report.expect(status === 200 && events.length === 1, 'the copy to count as a duplicate');
  report.expect(dispatch.eventsOf(id).length === 1, 'dispatch to get the booking once');
  await report.observed(`Weiche answered ${status}, "duplicate". Dispatch has the booking once.`);
};

const overtaken: Step = async (demo, report) => {
  await report.action('Someone books and cancels at once. The cancellation arrives first.');
  const { id, webhook } = bookWithoutWebhook(demo, 'trp_R7_1340');
  demo.rufbusle.cancel(id);
  await arrival(demo, report, id, 'booking.canceled');
  await report.observed(`Dispatch has booking.canceled of ${id}.`);
  await report.action('Now the delayed booking.created comes in.');
  demo.rufbusle.webhooks.send(webhook);
  await acknowledgement(report, webhook);
  const late = (await demo.weiche.ask(trace, id)).events.find(({ type }) => type === 'booking.created');
  const why = late?.sinks.find(({ sink }) => sink === 'dispatch')?.why;
  report.expect(why?.code === 'overtaken' && demo.dispatch.eventsOf(id).length === 1, 'the late event to be skipped');
  await report.observed(`Skipped: ${why?.text}. The ride stays canceled.`);
};

const outage: Step = async (demo, report) => {
  const { rufbusle, dispatch, mailbox, weiche } = demo;
  const sinkWith = (isWanted: (sink: { status: string; waiting: number }) => boolean) => async () =>
    (await weiche.ask(overview)).sinks.find((sink) => sink.name === 'dispatch' && isWanted(sink));
  const nextMail = (what: string) => {
    const earlier = mailbox.mails.length;
    return () =>
      report.until(what, () => mailbox.mails.slice(earlier).find((mail) => mail.subject?.includes('dispatch')));
  };

  await report.action('The dispatch system goes down. Four people book, and one of them cancels.');
  const alarm = nextMail('the alarm mail');
  dispatch.isDown = true;
  const before = dispatch.events.length;
  const canceled = book(demo, 'trp_R7_1540');
  for (const tripId of ['trp_R8_1615', 'trp_R7_1740', 'trp_R8_1815']) book(demo, tripId);
  await rufbusle.webhooks.settled();
  rufbusle.cancel(canceled);
  const down = sinkWith(({ status, waiting }) => status === 'down' && waiting === 5);
  const { waiting, trouble } = await report.until('five waiting deliveries', down);
  await report.observed(`Weiche took all ${waiting} events. They wait on disk (${trouble?.reason}).`);
  await report.observed(`Mail: ${(await alarm()).subject}`);

  await report.action('The dispatch system is back.');
  const allClear = nextMail('the all-clear');
  dispatch.isDown = false;
  const drained = sinkWith((sink) => sink.waiting === 0);
  await report.until('the backlog to drain', drained);
  const order = dispatch.eventsOf(canceled).map(({ type }) => type);
  report.expect(dispatch.events.length - before === waiting, 'each waiting event once');
  report.expect(order.join() === 'booking.created,booking.canceled', 'the booking before its cancellation');
  await report.observed(`It got all ${waiting}, each once: ${order.join(' before ')}.`);
  await report.observed(`Mail: ${(await allClear()).subject}`);
};

const lostWebhook: Step = async (demo, report) => {
  await report.action('Someone books, and the webhook never comes.');
  const { id } = bookWithoutWebhook(demo, 'trp_R7_1940');
  await report.action('Weiche reconciles every 15 minutes; the demo asks for a run now.');
  const [run] = (await demo.weiche.ask(reconcileNow)).runs;
  const event = await arrival(demo, report, id);
  report.expect(event.origin === 'reconciliation' && !run?.error, 'reconciliation to find the booking');
  await report.observed(`It compared ${run?.bookings} bookings with the API, and sent what was missing.`);
  await report.observed(`Dispatch has ${rideOf(event)}`);
};

const handover: Step = async (demo, report) => {
  const { rufbusle, mailbox, weiche } = demo;
  await report.action('Someone books the night line, which the taxi firm drives.');
  const id = book(demo, 'trp_N1_2430');
  const order = await mailAbout(demo, report, id);
  await report.observed(`A mail reached ${order.to?.[0]?.address}: ${order.subject}`);
  await report.action('The district gives the ride to a bus. RufBusle has no webhook for that.');
  await rufbusle.webhooks.settled();
  rufbusle.change(id, { transportMode: 'BUS' });
  await weiche.ask(reconcileNow);
  const taken = await arrival(demo, report, id);
  const withdrawal = await report.until('the withdrawal', () =>
    mailbox.mails.find((mail) => mail !== order && mail.text?.includes(id)),
  );
  report.expect(taken.operator === 'kreisbus', 'the bus operator to get a new order');
  await report.observed(`The taxi firm is told: ${withdrawal.subject}`);
  await report.observed(`Dispatch has ${rideOf(taken)}`);
};

const confirmation: Step = async (demo, report) => {
  const { weiche, boardUrl } = demo;
  const askedOf = async (id: string) => (await weiche.ask(trace, id)).bookings[0]?.confirmations[0];
  await report.action('Another ride for the taxi firm, which has 30 minutes to confirm it.');
  const id = book(demo, 'trp_N1_2430');
  const [link = ''] = /\S+\/confirm\/\S+/.exec((await mailAbout(demo, report, id)).text ?? '') ?? [];
  report.expect(link !== '', 'a link in the mail');
  report.expect(String(await weiche.download(boardUrl)).includes(id), 'the ride to be on the board');
  await report.observed(`${id} is on the firm's own board, for its phone: ${boardUrl}`);
  await report.action('The firm opens the link in its mail, and presses "Accepted".');
  await weiche.download(link);
  await weiche.press(link, { answer: 'confirmed' });
  const answered = await report.until('the confirmation', async () => {
    const asked = await askedOf(id);
    return asked?.status === 'confirmed' && asked;
  });
  await report.observed(confirmationText(answered, 'en'));
};

const newTimetable: Step = async (demo, report) => {
  const { rufbusle, dispatch, weiche, publicUrl } = demo;
  await report.action('The district moves a trip by five minutes. RufBusle sends feed.updated.');
  rufbusle.updateFeed();
  const { trips } = await report.until('feed.published', () => {
    const published = dispatch.events.findLast(({ type }) => type === 'feed.published');
    return (published?.data as FeedPublishedData | undefined)?.changes;
  });
  report.expect(trips.changed.count === 1, 'one changed trip');
  await report.observed(`Weiche fetched, checked and published the feed. Changed: ${trips.changed.ids.join(', ')}.`);
  const moved = await report.until('the new time at dispatch', () => dispatch.events.find(({ previous }) => previous));
  const before = clockText(moved.previous?.['ride.departure']);
  await report.observed(`Dispatch is told of the booked ride, no longer at ${before}: ${rideOf(moved)}`);
  const url = `${publicUrl}/feeds/timetable.gtfs.zip`;
  const [served, offered] = await Promise.all([weiche.download(url), rufbusle.feed]);
  report.expect(offered?.equals(served) === true, 'the new feed to be served');
  await report.observed(`Journey planners get it at ${url}`);
};

const closing: Step = async ({ rufbusle, dispatch, weiche }, report) => {
  const all = [...rufbusle.bookings.values()].filter(({ transportMode }) => transportMode !== 'TAXI');
  const agrees = ({ id, canceled }: Booking) => dispatch.stateOf(id) === (canceled ? 'canceled' : 'open');
  report.expect(all.every(agrees), 'dispatch to agree with RufBusle');
  const canceled = all.filter((booking) => booking.canceled).length;
  await report.observed(`Dispatch and RufBusle agree on all ${all.length} bus bookings, ${canceled} of them canceled.`);
  await report.until('every sink to be idle', async () =>
    (await weiche.ask(overview)).sinks.every(({ waiting, dead }) => waiting + dead === 0),
  );
  await report.observed('No delivery waits, and none was given up.');
};

/** By title, in the order in which they run. */
export const STEPS: Record<string, Step> = {
  'Weiche starts': opening,
  Bookings: bookings,
  'A wheelchair': wheelchair,
  'A duplicate': duplicate,
  'An overtaken event': overtaken,
  'An outage': outage,
  'A lost webhook': lostWebhook,
  'A handover': handover,
  'A board and a confirmation': confirmation,
  'A new timetable': newTimetable,
  'The end of the day': closing,
};
