import { DatabaseError } from 'pg';
import { coded } from '../../../events/wording/reasons.ts';
import { ConnectionClosed, type Diagnosis, diagnoseConnection } from '../kept-connection.ts';
import type { Outcome } from '../sink.ts';

// Errors are told apart by their SQLSTATE, which unlike the message does not depend on the server's language.
// Its first two characters are its class: https://www.postgresql.org/docs/current/errcodes-appendix.html

export class TablesMissing extends Error {
  constructor(readonly statements: string) {
    super();
  }
}

const KNOWN = [
  [/^28/, 'postgres_login', "Check the login in `url`, and the server's pg_hba.conf."],
  [/^3D/, 'postgres_database', 'Create it, or correct `url`.'],
  [/^3F/, 'postgres_schema', 'Create it, or correct `schema`.'],
  [/^42501/, 'postgres_permission', 'Grant USAGE on the schema, SELECT and INSERT on both tables, UPDATE on bookings.'],
  [/^42(703|804|P10)/, 'postgres_other_table', 'Choose another `tablePrefix`.'],
  [/^25006/, 'postgres_read_only', 'Name the primary in `url`.'],
  [/^53/, 'postgres_resources', "See the server's log."],
  [/^57014|^55P03/, 'postgres_late', 'See pg_stat_activity.'],
  [/^57P/, 'postgres_restarting', 'Try again.'],
  [/^22/, 'postgres_value', "See the server's log."],
  [/^23/, 'postgres_constraint', "See the server's log."],
] as const;

export function diagnose(error: unknown): Diagnosis {
  if (error instanceof TablesMissing) {
    return {
      reason: coded('postgres_no_tables'),
      advice: `Have an administrator run:\n\n${error.statements}\n`,
    };
  }
  if (error instanceof DatabaseError) {
    const sqlState = /^[\dA-Z]{5}$/.exec(error.code ?? '')?.[0] ?? 'unknown';
    const [, code = 'postgres_error', advice = "See the server's log."] =
      KNOWN.find(([pattern]) => pattern.test(sqlState)) ?? [];
    return { reason: coded(code, { state: sqlState }), reply: error.message, advice };
  }
  // pg gives its own errors no code.
  const { message } = error as Error;
  if (message === 'The server does not support SSL connections') {
    return { reason: coded('postgres_no_tls'), advice: 'Turn it on there, or add ?sslmode=disable to `url`.' };
  }
  if (/client password must be/.test(message)) {
    return { reason: coded('postgres_password'), advice: 'Add it to `url`.' };
  }
  return diagnoseConnection(/^Connection terminated/.test(message) ? new ConnectionClosed() : error);
}

/** A data exception, or a failed CHECK: the same row would fail again. */
const REFUSED = /^(22|23514)/;
/** Another constraint, a program limit, or a trigger's exception. It may lie with one row, and it may pass. */
const RETRIED = /^(23|54|P0)/;

/** For an error of the insert that one event may have caused: the outcome, had that event been sent alone. */
export function outcomeIfAlone(error: unknown): Outcome | undefined {
  const sqlState = (error instanceof DatabaseError && error.code) || '';
  const status = REFUSED.test(sqlState) ? 'refused' : RETRIED.test(sqlState) ? 'retry' : undefined;
  if (!status) return undefined;
  const { reason, reply } = diagnose(error);
  return { status, reason, reply };
}
