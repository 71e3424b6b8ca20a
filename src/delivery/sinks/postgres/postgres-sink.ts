import type { Client } from 'pg';
import { coded, inEnglish } from '../../../events/wording/reasons.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import { failedProbe } from '../kept-connection.ts';
import { type Delivery, eventJson, type Outcome, type ProbeResult, type Sink, type SinkContext } from '../sink.ts';
import { begin, postgresConnection } from './connection.ts';
import type { PostgresSettings } from './kind.ts';
import { diagnose, outcomeIfAlone, TablesMissing } from './outcome.ts';
import { setUpStatements, tablesOf } from './tables.ts';

interface Row {
  json: string;
  note?: CodedReason;
}

/** An entry of a Postgres index holds about 2,700 bytes. */
const MAX_SUBJECT_BYTES = 2000;

/**
 * Matches each escape of a JSON text, so that an escaped backslash is never taken for the start of the next one.
 * It captures the two that jsonb refuses: U+0000, and half of a surrogate pair.
 */
const ESCAPE = /\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)/gi;

function rowOf({ event }: Delivery): Row {
  if (Buffer.byteLength(event.subject ?? '') > MAX_SUBJECT_BYTES) {
    throw new Error(`the subject has more than ${MAX_SUBJECT_BYTES} bytes, which is too long for an index`);
  }
  const exact = eventJson(event);
  const json = exact.replace(ESCAPE, (sequence, refused) => (refused ? '\\ufffd' : sequence));
  return json === exact ? { json } : { json, note: coded('postgres_characters') };
}

export function openPostgresSink(settings: PostgresSettings, { name, outbound, log }: SinkContext): Sink<Row> {
  const connection = postgresConnection(settings, outbound.ca);
  const { events, bookings, insert } = tablesOf(settings);
  /** Tables are looked for once on each connection. A dropped table fails a batch, and so ends the connection. */
  const prepared = new WeakSet<Client>();
  let loggedStatements: string | undefined;

  /** The tables that have yet to be created. Throws if there are any, and this user may not create them. */
  async function missingTables(client: Client) {
    const { rows } = await client.query(
      `SELECT to_regclass($1) IS NOT NULL AS events, to_regclass($2) IS NOT NULL AS bookings, current_user AS user,
        has_schema_privilege(coalesce($3, current_schema()), 'CREATE') AS creates`,
      [events.name, bookings.name, settings.schema],
    );
    const [found] = rows;
    const missing = [...(found.events ? [] : [events]), ...(found.bookings ? [] : [bookings])];
    if (missing.length > 0 && !found.creates) throw new TablesMissing(setUpStatements(missing, found.user));
    return missing;
  }

  async function prepare(client: Client): Promise<void> {
    await begin(client, settings.timeout);
    // Several sinks may share the tables, and IF NOT EXISTS alone fails when two create them at the same moment.
    await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [events.name]);
    for (const { create } of await missingTables(client)) await client.query(create);
    await client.query('COMMIT');
    prepared.add(client);
  }

  /** One transaction. Postgres does not say which row it refused, so a refused batch is halved until that is known. */
  async function store(client: Client, rows: Row[], outcomes: Map<Row, Outcome>): Promise<void> {
    await begin(client, settings.timeout);
    try {
      await client.query(insert, [`[${rows.map(({ json }) => json).join(',')}]`]);
      await client.query('COMMIT');
      for (const row of rows) outcomes.set(row, { status: 'delivered', note: row.note });
    } catch (error) {
      const outcome = outcomeIfAlone(error);
      if (!outcome) throw error;
      await client.query('ROLLBACK');
      if (rows.length === 1) return void outcomes.set(rows[0] as Row, outcome);
      const half = Math.ceil(rows.length / 2);
      await store(client, rows.slice(0, half), outcomes);
      await store(client, rows.slice(half), outcomes);
    }
  }

  function down(error: unknown): Outcome {
    const { reason, reply } = diagnose(error);
    if (!(error instanceof TablesMissing)) return { status: 'down', reason, reply };
    const { statements } = error;
    if (statements !== loggedStatements)
      log.error({ sink: name, statements }, `${inEnglish(reason)}; have these statements run`);
    loggedStatements = statements;
    return { status: 'down', reason: coded('postgres_see_doctor', { reason }) };
  }

  /** Creates nothing. Planning the insert checks the columns, keys and privileges, and runs no trigger. */
  async function probe(client: Client): Promise<ProbeResult> {
    const { rows } = await client.query(
      `SELECT current_setting('server_encoding') AS encoding, current_setting('transaction_read_only') AS read_only`,
    );
    const [{ encoding, read_only }] = rows;
    if (read_only === 'on') return { ok: false, detail: 'The database is read-only. Name the primary in `url`.' };
    if (encoding !== 'UTF8') {
      return { ok: false, detail: `The database's encoding, ${encoding}, cannot hold all events. Use one in UTF8.` };
    }
    const missing = (await missingTables(client)).map((table) => table.name);
    if (missing.length > 0) return { ok: true, detail: `The first delivery will create ${missing.join(' and ')}.` };
    await client.query(`EXPLAIN ${insert}`, ['[]']);
    return { ok: true, detail: `${events.name} and ${bookings.name} can be written.` };
  }

  return {
    passesDataOn: true,
    batchSize: 500,
    concurrency: 1,
    format: rowOf,
    preview: ({ json }) => json,
    async send(rows) {
      const outcomes = new Map<Row, Outcome>();
      const failure = await connection
        .use(async (client) => {
          if (!prepared.has(client)) await prepare(client);
          await store(client, rows, outcomes);
        })
        .catch(down);
      return rows.map((row) => outcomes.get(row) ?? (failure as Outcome));
    },
    probe: () => connection.use(probe).catch((error) => failedProbe(diagnose(error))),
    close: () => connection.close(),
  };
}
