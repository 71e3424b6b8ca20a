import type { Logger } from '../platform/log.ts';
import { every, ROUTINE_CHECK_MS } from '../platform/timers.ts';
import { type Action, recordAction, takeUnloggedActions } from '../store/monitoring/actions.ts';
import { logFailure } from '../store/redis/failures.ts';
import type { Store } from '../store/store.ts';

const MAX_INPUT_LENGTH = 2000;

function logAction(log: Logger, { id: _id, failed, ...action }: Action): void {
  if (failed) log.warn(action, 'admin action failed');
  else log.info(action, action.counts ? 'admin action done' : 'admin action');
}

/**
 * Records the action and then runs it. In this order nothing is changed or revealed without a record, even if the
 * process is killed. Afterwards the record gets the result's counts, or the mark that it failed.
 */
export async function runRecorded<Result>(
  { store, log }: { store: Store; log: Logger },
  asked: Omit<Action, 'at'>,
  run: () => Promise<Result>,
  countsOf?: (result: Result) => Action['counts'],
): Promise<Result> {
  const text = JSON.stringify(asked.input);
  const input = text.length > MAX_INPUT_LENGTH ? { shortened: text.slice(0, MAX_INPUT_LENGTH) } : asked.input;
  const action = { at: new Date().toISOString(), ...asked, input };
  const isInGateway = asked.via !== 'command line';
  const record = async (entry: Action) => {
    await recordAction(store, entry, isInGateway);
    if (isInGateway) logAction(log, entry);
  };
  // The caller must get the action's own result or error, even if that cannot be recorded.
  const recordEnd = (end: Pick<Action, 'counts' | 'failed'>) =>
    record({ ...action, ...end }).catch((error) => logFailure(log, "an admin action's end was not recorded", error));
  await record(action);
  try {
    const result = await run();
    if (countsOf) await recordEnd({ counts: countsOf(result) });
    return result;
  } catch (error) {
    await recordEnd({ failed: true });
    throw error;
  }
}

/** Commands run in their own processes. This copies their actions into the gateway's log, until its store is closed. */
export function logCommandLineActions({ store, log }: { store: Store; log: Logger }): void {
  async function copy() {
    if (store.redis.status === 'end') return void stop();
    for (const action of await takeUnloggedActions(store)) logAction(log, action);
  }
  const stop = every(ROUTINE_CHECK_MS, copy, (error) =>
    logFailure(log, "the command line's actions could not be read", error),
  );
}
