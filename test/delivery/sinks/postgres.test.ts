import { createServer } from 'node:net';
import { pino } from 'pino';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { bookbaseBody, CUSTOMER } from '../../support/bodies.ts';
import { aDelivery } from '../../support/events.ts';
import { listenOnLoopback } from '../../support/loopback-server.ts';
import { startPostgres } from '../../support/servers/postgres.ts';
import { LOGIN } from '../../support/servers/process.ts';
import { startWeiche } from '../../support/weiche.ts';
import { deliver, mistakesIn, openTestSink, sinkContract, statuses } from './contract.ts';
import { fixtureFor, serverContract } from './server-contract.ts';

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});

let places = 0;

async function createPlace(privileges = 'USAGE, CREATE') {
  const schema = `place_${++places}`;
  await server.query(`CREATE SCHEMA ${schema}; GRANT ${privileges} ON SCHEMA ${schema} TO weiche`);
  const query = (text: string) => server.query(text.replaceAll('weiche_', `${schema}.weiche_`));
  const settings = ({ port = server.port, login = LOGIN, tls = false } = {}) => ({
    type: 'postgres',
    url: `postgres://${login}@127.0.0.1:${port}/postgres${tls ? '?sslmode=require' : ''}`,
    schema,
  });
  async function texts() {
    const [{ found }] = await query(`SELECT to_regclass('weiche_events') AS found`);
    // The id of the transaction that wrote a row tells when it arrived.
    const rows = found ? await query('SELECT event::text FROM weiche_events ORDER BY xmin::text::bigint, ctid') : [];
    return rows.map(({ event }) => event);
  }
  const events = async () => (await texts()).map((text) => JSON.parse(text));
  return { server, schema, query, settings, texts, events };
}

/** With its tables created, and empty. */
async function setUp(settings: object = {}) {
  const place = await createPlace();
  const sink = await openTestSink({ ...place.settings(), ...settings });
  await deliver(sink, aDelivery());
  await place.query('TRUNCATE weiche_events, weiche_bookings');
  return { ...place, sink };
}

const raiseFor = (schema: string, condition: string, words: string) => `
  CREATE FUNCTION ${schema}.object() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '${words}'; END $$;
  CREATE TRIGGER objects BEFORE INSERT ON weiche_bookings FOR EACH ROW WHEN (${condition})
  EXECUTE FUNCTION ${schema}.object()`;

sinkContract('postgres', async () => {
  const place = await createPlace();
  async function rejectWith(words: string) {
    await deliver(await openTestSink(place.settings()), aDelivery());
    await place.query(raiseFor(place.schema, 'true', words));
  }
  return { ...(await fixtureFor(place)), rejectWith };
});

serverContract('postgres', createPlace);

test('a booking stands as its highest sequence says, in whatever order and however often its events come', async () => {
  const { sink, query } = await setUp();
  const subject = 'bkg_1';
  const created = aDelivery({ subject, sequence: 10, operator: 'taxi' });
  const changed = aDelivery({ subject, sequence: 20, operator: 'taxi', type: 'booking.changed', data: { seats: 3 } });
  const rated = aDelivery({ subject, type: 'booking.rated', state: undefined, sequence: undefined });
  for (const batch of [[changed], [created], [rated], [created, changed, created]]) await deliver(sink, ...batch);
  expect(await query('SELECT * FROM weiche_bookings')).toEqual([
    {
      source: 'musterstadt',
      subject,
      sequence: '20',
      state: 'open',
      operator: 'taxi',
      withdrawn: false,
      test: false,
      data: { seats: 3 },
      ride: changed.event.ride,
      event_id: changed.event.id,
    },
  ]);
  expect(await query('SELECT id FROM weiche_events')).toHaveLength(3);
  expect(await query(`SELECT * FROM weiche_events WHERE type = 'booking.created'`)).toEqual([
    {
      id: created.event.id,
      source: 'musterstadt',
      type: 'booking.created',
      subject,
      occurred_at: new Date(created.event.occurredAt),
      received_at: new Date(created.event.receivedAt),
      test: false,
      event: created.event,
    },
  ]);
});

test('a withdrawal closes the booking, and its return opens it again', async () => {
  const { sink, query } = await setUp();
  const standing = () => query('SELECT state, withdrawn FROM weiche_bookings');
  await deliver(sink, aDelivery({ subject: 'bkg_1', sequence: 1, state: 'canceled', withdrawn: true }));
  expect(await standing()).toEqual([{ state: 'canceled', withdrawn: true }]);
  await deliver(sink, aDelivery({ subject: 'bkg_1', sequence: 2 }));
  expect(await standing()).toEqual([{ state: 'open', withdrawn: false }]);
});

test('a replay adds no second event, but brings its newer state; a sample is marked in both tables', async () => {
  const { sink, query, events } = await setUp();
  const { event } = aDelivery({ test: true });
  await deliver(sink, { event, key: event.id });
  await deliver(sink, { event: { ...event, replay: true, sequence: 2e12, data: { seats: 5 } }, key: `${event.id}_1` });
  expect(await events()).toEqual([event]);
  expect(await query('SELECT test FROM weiche_events')).toEqual([{ test: true }]);
  expect(await query('SELECT data, test FROM weiche_bookings')).toEqual([{ data: { seats: 5 }, test: true }]);
});

test('only the characters that jsonb refuses are replaced, and the outcome says so', async () => {
  const { sink, events } = await setUp();
  const harmless = aDelivery({ data: ['\\u0000', '\\\\ud800', '🚌', '\uffff\u0001', "'); DROP TABLE x; --$1"] });
  const refused = aDelivery({ subject: 'a\0', data: { 'k\0': ['\\\0', '\ud83d', '\ude8c\ud83d🚌', '\ud83d\\ude8c'] } });
  expect(await deliver(sink, harmless, refused)).toEqual([
    { status: 'delivered' },
    { status: 'delivered', note: expect.stringContaining('U+FFFD') },
  ]);
  expect(await events()).toMatchObject([
    harmless.event,
    { subject: 'a\ufffd', data: { 'k\ufffd': ['\\\ufffd', '\ufffd', '\ufffd\ufffd🚌', '\ufffd\\ude8c'] } },
  ]);
});

test("numbers keep the digits that they have in the event's text", async () => {
  const { sink, query } = await setUp();
  const row: any = sink.format(aDelivery({ data: { id: 'NUMBER' } }));
  await sink.send([{ json: row.json.replace('"NUMBER"', '820982911946154508') }]);
  const ids = `SELECT event->'data'->>'id' AS id FROM weiche_events UNION ALL SELECT data->>'id' FROM weiche_bookings`;
  expect(await query(ids)).toEqual([{ id: '820982911946154508' }, { id: '820982911946154508' }]);
});

test('a row that is turned down leaves no trace, and does not hold back the rest of its batch', async () => {
  const { sink, schema, query, events } = await setUp();
  await query(`ALTER TABLE weiche_bookings ADD CHECK (subject <> 'checked')`);
  await query(raiseFor(schema, `new.subject = 'triggered'`, 'not now'));
  const good = [aDelivery(), aDelivery(), aDelivery()];
  const bad = [{ subject: 'checked' }, { occurredAt: '0000-01-01T00:00:00Z' }, { subject: 'triggered' }].map(aDelivery);
  const outcomes = await deliver(sink, good[0], bad[0], bad[1], good[1], bad[2], good[2]);
  expect(statuses(outcomes)).toEqual(['delivered', 'refused', 'refused', 'delivered', 'retry', 'delivered']);
  expect(await events()).toEqual(good.map(({ event }) => event));
  expect(() => sink.format(aDelivery({ subject: 'x'.repeat(2001) }))).toThrow('too long for an index');
});

test('a user who may not create the tables is given statements that suffice', async () => {
  const { settings, events } = await createPlace('USAGE');
  const lines: any[] = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const sink = await openTestSink(settings(), { log });
  const waiting = [{ status: 'down', reason: expect.stringContaining('`weiche doctor` prints the statements') }];
  expect(await deliver(sink, aDelivery())).toEqual(waiting);
  expect(await deliver(sink, aDelivery())).toEqual(waiting);
  expect(lines).toHaveLength(1);
  expect(await sink.probe()).toEqual({ ok: false, detail: expect.stringContaining(lines[0].statements) });

  await server.query(lines[0].statements);
  expect(await sink.probe()).toEqual({ ok: true, detail: expect.stringContaining('can be written') });
  expect(statuses(await deliver(sink, aDelivery()))).toEqual(['delivered']);
  expect(await events()).toHaveLength(1);
});

test('the probe creates nothing, and a dropped table is created again', async () => {
  const { settings, schema, query } = await createPlace();
  const sink = await openTestSink(settings());
  const tables = () => query(`SELECT tablename FROM pg_tables WHERE schemaname = '${schema}'`);
  expect((await sink.probe()).detail).toContain('will create');
  expect(await tables()).toEqual([]);
  await deliver(sink, aDelivery());
  await query('DROP TABLE weiche_bookings');
  expect(statuses(await deliver(sink, aDelivery()))).toEqual(['down']);
  expect(statuses(await deliver(sink, aDelivery()))).toEqual(['delivered']);
  expect(await tables()).toHaveLength(2);
});

test('sinks that share their tables can start together', async () => {
  const { settings, events } = await createPlace();
  const sinks = await Promise.all([1, 2, 3].map(() => openTestSink(settings())));
  await Promise.all(sinks.map((sink) => sink.probe()));
  const outcomes = await Promise.all(sinks.map((sink) => deliver(sink, aDelivery())));
  expect(statuses(outcomes.flat())).toEqual(['delivered', 'delivered', 'delivered']);
  expect(await events()).toHaveLength(3);
});

test('sslrootcert names the authority in place of outbound.ca, and a missing file is reported', async () => {
  const settings = (await createPlace()).settings({ tls: true });
  const open = (path: string) => openTestSink({ ...settings, url: `${settings.url}&sslrootcert=${path}` });
  expect(statuses(await deliver(await open(server.caPath), aDelivery()))).toEqual(['delivered']);
  await expect(open(`${server.caPath}.none`)).rejects.toThrow(/sslrootcert.*ENOENT/);
});

test.each([
  ['ALTER TABLE weiche_bookings DROP COLUMN ride', 'other columns'],
  ['REVOKE UPDATE ON weiche_bookings FROM weiche', 'denied a permission'],
])('after %s, the sink is down and the probe says why', async (change, why) => {
  const { sink, query } = await setUp();
  await query(change);
  expect(await deliver(sink, aDelivery())).toMatchObject([{ status: 'down', reason: expect.stringContaining(why) }]);
  expect(await sink.probe()).toEqual({ ok: false, detail: expect.stringContaining(why) });
});

test.each([
  ['/postgres', { schema: 'nowhere' }, 'no such schema'],
  ['/nowhere', {}, 'no such database'],
  ['/postgres?options=-c%20default_transaction_read_only%3Don', {}, 'read-only'],
  // While connecting, an invalid value has the same class of error as one in a row.
  ['/postgres?options=-c%20work_mem%3Dmuch', {}, '22023'],
])('with %s and %o, the sink is down and the probe says why', async (path, more, why) => {
  const settings = (await createPlace()).settings();
  const sink = await openTestSink({ ...settings, url: settings.url.replace(/\/postgres$/, path), ...more });
  expect(await deliver(sink, aDelivery())).toMatchObject([{ status: 'down', reason: expect.stringContaining(why) }]);
  expect(await sink.probe()).toEqual({ ok: false, detail: expect.stringContaining(why) });
});

test('a locked table costs time, and leaves no session waiting at the server', async () => {
  const { sink, schema, query } = await setUp({ timeout: '1s' });
  const other = await server.connect();
  onTestFinished(() => other.end());
  await other.query(`BEGIN; LOCK ${schema}.weiche_bookings`);
  expect(statuses(await deliver(sink, aDelivery()))).toEqual(['down']);
  await expect.poll(() => query('SELECT pid FROM pg_locks WHERE NOT granted')).toEqual([]);
});

test('a Unix socket, the search path and another prefix work', async () => {
  const { schema, query } = await createPlace();
  const url = `postgres://${LOGIN}@${encodeURIComponent(server.dir)}:${server.port}/postgres?options=-csearch_path%3D${schema}`;
  await deliver(await openTestSink({ type: 'postgres', url, tablePrefix: '' }), aDelivery());
  expect(await query(`SELECT state FROM ${schema}.bookings`)).toEqual([{ state: 'open' }]);
});

test('TLS is never optional, and its checks cannot be turned off', async () => {
  // It answers the request for TLS as a server without TLS does.
  const plain = await listenOnLoopback(createServer((socket) => socket.once('data', () => socket.end('N'))));
  onTestFinished(() => plain.stop());
  const withMode = (mode: string) => ({
    type: 'postgres',
    url: `postgres://127.0.0.1:${plain.port}/db?sslmode=${mode}`,
  });
  const sink = await openTestSink(withMode('prefer'));
  expect(await deliver(sink, aDelivery())).toMatchObject([{ status: 'down', reason: 'Postgres offers no TLS' }]);
  expect(mistakesIn(withMode('no-verify'))).toContain('outbound.ca');
});

test('erasure names the sink that got the personal data, and only that one', async () => {
  const [crm, reporting] = [await createPlace(), await createPlace()];
  const sinks = { crm: { ...crm.settings(), personalData: 'include' }, reporting: reporting.settings() };
  const weiche = await startWeiche({ sinks });
  onTestFinished(() => weiche.dispose());
  await weiche.post('praxis', bookbaseBody());
  await expect.poll(() => weiche.logged('delivered')).toHaveLength(2);
  expect(JSON.stringify(await crm.events())).toContain(CUSTOMER.email);
  expect(JSON.stringify(await reporting.events())).not.toContain(CUSTOMER.email);
  const { stdout } = await weiche.cli('erase', '--email', CUSTOMER.email, '--json');
  expect(JSON.parse(stdout).sinks).toEqual([{ sink: 'crm', received: 1, attempted: 0 }]);
});
