import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { localDate } from '../../src/events/calendar.ts';
import { adminClient, VIEWER_TOKEN } from '../support/admin-client.ts';
import { bookbaseBody, CUSTOMER, minute, rufbusleBody } from '../support/bodies.ts';
import { startHttpReceiver } from '../support/http-receiver.ts';
import { startWeiche, type Weiche } from '../support/weiche.ts';

type Receiver = Awaited<ReturnType<typeof startHttpReceiver>>;

let weiche: Weiche;
let api: ReturnType<typeof adminClient>;
let dispatch: Receiver;
let crm: Receiver;

const TOMORROW = localDate(Date.now(), 1);
const configWith = (more = {}) => ({
  admin: { viewerToken: VIEWER_TOKEN },
  sinks: {
    dispatch: { type: 'http', url: dispatch.url },
    crm: { type: 'http', url: crm.url, personalData: 'include' },
  },
  routes: [
    { name: 'all', events: 'booking.*', to: 'dispatch' },
    { name: 'appointments', from: 'praxis', events: 'booking.*', to: 'crm' },
  ],
  ...more,
});

beforeAll(async () => {
  [dispatch, crm] = await Promise.all([startHttpReceiver(), startHttpReceiver()]);
  weiche = await startWeiche(configWith());
  api = adminClient(weiche);
});

beforeEach(async () => {
  await drained();
  await post('dead-letters/dismiss');
  dispatch.answer({ status: 200 });
  // A success ends the row of refusals, which would otherwise earn the next case's dead letters a second try.
  await book(randomUUID());
  for (const receiver of [dispatch, crm]) receiver.requests.length = 0;
});

afterAll(async () => {
  await weiche.dispose();
  await Promise.all([dispatch.stop(), crm.stop()]);
});

const get = async (path: string) => (await api.get(`/api/${path}`)).body;
const post = async (path: string, input = {}) => (await api.post(`/api/${path}`, input)).body;
const drained = () => expect.poll(async () => (await get('events?state=waiting')).events).toEqual([]);
const deadBookings = async () => (await get('dead-letters')).deadLetters.map(({ event }) => event.subject).sort();
const repeatsAt = (receiver: Receiver) => receiver.events().filter(({ replay }) => replay);
const repeated = () =>
  repeatsAt(dispatch)
    .map(({ subject }) => subject)
    .sort();

async function book(...ids: string[]) {
  await weiche.postAll(
    'musterstadt',
    ids.map((id) => rufbusleBody('booking.created', { id, rideDate: TOMORROW })),
  );
  await drained();
}

async function bookAppointment(id: string, reference = `BB-${id.toUpperCase()}`) {
  await weiche.post('praxis', bookbaseBody('booking.created', { id, reference, startAt: `${TOMORROW}T09:00:00Z` }));
  await drained();
}

test('a preview dismisses what it counted, and not what was refused since', async () => {
  dispatch.answer({ status: 422 });
  await book('seen', 'gone');
  const { preview, dismissed } = await post('dead-letters/dismiss', { dryRun: true });
  expect(dismissed).toBe(2);
  await book('unseen');
  await post('dead-letters/dismiss', { booking: 'gone' });
  expect(await post('dead-letters/dismiss', { preview })).toMatchObject({ dismissed: 1, outdated: 1 });
  expect(await deadBookings()).toEqual(['unseen']);
});

test('a preview is carried out once, however many requests confirm it, and is one action in the record', async () => {
  const since = new Date().toISOString();
  const ids = Array.from({ length: 20 }, (_, index) => `once-${index}`).sort();
  await book(...ids);
  const { preview } = await post('replay', { since, dryRun: true });
  await book('later');
  const answers = await Promise.all([1, 2, 3].map(() => post('replay', { preview })));
  for (const answer of answers) expect(answer).toMatchObject({ queued: 20, outdated: 0 });
  const again = await weiche.cli('replay', '--preview', preview);
  expect(again.stdout).toMatch(/dispatch +20 .*Nothing was done again/s);
  await drained();
  expect(repeated()).toEqual(ids);
  expect((await get('actions')).actions.filter(({ input }) => input.since === since)).toMatchObject([
    { action: '/replay', counts: { queued: 20 } },
  ]);
});

test('a dead letter that is refused anew is not sent a third time by the same preview', async () => {
  dispatch.answer({ status: 422 });
  await book('stubborn');
  const { preview } = await post('replay', { dead: true, dryRun: true });
  for (const isRepeat of [undefined, true]) {
    expect((await post('replay', { preview })).repeated).toBe(isRepeat);
    await drained();
  }
  expect([repeated(), await deadBookings()]).toEqual([['stubborn'], ['stubborn']]);
});

test('a preview that is unknown, of another action or confirmed with another filter does nothing', async () => {
  await book('untouched');
  const { preview } = await post('replay', { booking: 'untouched', dryRun: true });
  for (const [path, input, status, words] of [
    ['replay', { preview: 'replay-0' }, 409, 'expired or is not known'],
    ['replay', { preview: '', since: '1h' }, 409, 'expired or is not known'],
    ['replay', { preview, booking: 'seen' }, 400, '`booking`'],
    ['replay', { preview, dryRun: true }, 400, 'either'],
    ['dead-letters/dismiss', { preview }, 400, 'another action'],
  ] as const) {
    expect(await api.post(`/api/${path}`, input)).toMatchObject({ status, text: expect.stringContaining(words) });
  }
  await drained();
  expect(repeated()).toEqual([]);
});

test('the oldest previews make room for new ones, but not one that was confirmed', async () => {
  const dryRun = async () => (await post('dead-letters/dismiss', { dryRun: true })).preview;
  const [confirmed, oldest] = [await dryRun(), await dryRun()];
  await post('dead-letters/dismiss', { preview: confirmed });
  for (let round = 0; round < 10; round++) await Promise.all(Array.from({ length: 21 }, dryRun));
  expect((await post('dead-letters/dismiss', { preview: oldest })).error).toContain('expired');
  expect((await post('dead-letters/dismiss', { preview: confirmed })).repeated).toBe(true);
});

test.each([{ booking: 'by-booking' }, { booking: 'by-current', current: true }])(
  'sending %j again takes the place of its dead letter',
  async (input) => {
    dispatch.answer({ status: 422 });
    await book(input.booking);
    dispatch.answer({ status: 200 });
    await post('replay', input);
    await drained();
    expect(await deadBookings()).toEqual([]);
    expect(await post('replay', { dead: true })).toMatchObject({ queued: 0 });
    expect(repeated()).toEqual([input.booking]);
  },
);

test('all dead letters of a booking go when it is sent again', async () => {
  dispatch.answer({ status: 422 });
  await book('changed');
  await weiche.post('musterstadt', rufbusleBody('booking.changed', { id: 'changed', seats: 3 }, minute(1)));
  await drained();
  dispatch.answer({ status: 200 });
  await post('replay', { booking: 'changed' });
  await drained();
  expect(repeatsAt(dispatch).at(-1).data.seats).toBe(3);
  expect(await deadBookings()).toEqual([]);
});

test('a repeat leaves the first delivery in the timeline, whatever becomes of it', async () => {
  await book('twice');
  const traced = async () => (await get('trace/twice')).events[0];
  const first = (await traced()).steps.at(-1);
  expect(first).toMatchObject({ kind: 'delivered', sink: 'dispatch' });

  dispatch.answer({ status: 422 });
  await post('replay', { booking: 'twice' });
  await drained();
  const { steps, sinks } = await traced();
  expect(steps).toMatchObject([{ kind: 'arrived' }, first, { kind: 'queued' }, { status: 'refused' }]);
  expect(sinks[0]).toMatchObject({ firstDeliveredAt: first.at, why: { code: 'repeat-refused' } });

  await post('dead-letters/dismiss');
  expect((await traced()).deliveries).toEqual([{ sink: 'dispatch', state: 'delivered', at: first.at }]);
});

test('the viewer sees only the fields that the sender documents', async () => {
  const data = { id: 'extra', seats: 4, passengerNote: 'Klingel bei Meier' };
  await weiche.post('musterstadt', { ...rufbusleBody('booking.created', data), caller: 'Frau Meier' });
  const [{ id }] = (await get('events?booking=extra')).events;
  const seen = await adminClient(weiche, VIEWER_TOKEN).get(`/api/events/${id}`);
  expect(seen.body.event.data.seats).toBe(4);
  expect(seen.text).not.toContain('Meier');
  expect((await get(`events/${id}`)).event.data).toMatchObject(data);
});

test('every command takes a reference, and exits with 1 for one that matches nothing', async () => {
  await bookAppointment('b-1', 'BB-7K3D9Q');
  const commands: [args: string[], answer: RegExp][] = [
    [['trace', '%'], /b-1/],
    [['events', '%'], /b-1/],
    [['explain', '%'], /appointments/],
    [['replay', '--booking', '%', '--dry-run'], /crm +1/],
    [['assign', '%', '--auto'], /no operators/i],
    [['confirm', '%'], /b-1/],
    [['settle', '%', '--keep'], /b-1 is not in doubt/],
    [['erase', '--booking', '%'], /b-1/],
  ];
  for (const [args, answer] of commands) {
    const run = (reference: string) => weiche.cli(...args.map((arg) => (arg === '%' ? reference : arg)));
    const [known, unknown] = await Promise.all([run('BB-7K3D9Q'), run('BB-000000')]);
    expect(known.stdout + known.stderr).toMatch(answer);
    expect([args[0], unknown.code]).toEqual([args[0], 1]);
  }
  const [{ id }] = (await get('events?booking=b-1')).events;
  expect(JSON.stringify(await post(`events/${id}/reveal`))).not.toContain(CUSTOMER.email);
});

test('personal data outlasts its retention only for a sink that gets it, and a replay without it says so', async () => {
  await weiche.reload(configWith({ personalDataRetention: '1s' }));
  dispatch.answer({ status: 422 });
  crm.answer(({ body }) => ({ status: body.includes('"needed"') ? 422 : 200 }));
  await bookAppointment('needed');
  await bookAppointment('expires');
  expect(crm.events().map(({ personalDataMissing }) => personalDataMissing)).toEqual([undefined, undefined]);
  const personalData = async (booking: string) =>
    (await get(`events/${(await get(`events?booking=${booking}`)).events[0].id}`)).personalData;
  await expect.poll(() => personalData('expires')).toBe('none');
  expect(await deadBookings()).toEqual(['expires', 'needed', 'needed']);

  crm.answer({ status: 200 });
  const shown = await weiche.cli('replay', '--current', '--booking', 'BB-EXPIRES', '--dry-run');
  expect(shown.stdout).toContain('Without personal data, although crm asks for it: 1.');
  const preview = /--preview (\S+)/.exec(shown.stdout)?.[1];
  expect(await post('replay', { preview })).toMatchObject({ queued: 2, withoutPersonalData: 1 });
  expect((await post('replay', { dead: true, sink: 'crm' })).withoutPersonalData).toBeUndefined();
  await drained();
  const [without, whole] = ['expires', 'needed'].map((id) => repeatsAt(crm).find(({ subject }) => subject === id));
  expect([without.personalDataMissing, without.data.booking.customer]).toEqual([true, undefined]);
  expect([whole.personalDataMissing, whole.data.booking.customer]).toEqual([undefined, CUSTOMER]);
  expect(dispatch.events().filter(({ personalDataMissing }) => personalDataMissing)).toEqual([]);
});
