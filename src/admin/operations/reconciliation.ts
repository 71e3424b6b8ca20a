import * as z from 'zod';
import { runReport } from '../../bookings/reconcile/run-report.ts';
import { readState } from '../../bookings/reconcile/state.ts';
import { reconciliationStatus } from '../../bookings/reconcile/status.ts';
import { flag } from '../../platform/config-values.ts';
import { UserError } from '../../platform/errors.ts';
import { type Operation, operation } from '../operation.ts';
import { tellingOfApiWaits } from './health.ts';

export const listReconciliations = operation({
  method: 'GET',
  path: '/reconciliation',
  summary: 'List the reconciled sources, each with its status and its latest runs',
  input: z.object({}),
  output: z.object({
    sources: z.array(reconciliationStatus.extend({ source: z.string(), runs: z.array(runReport) })),
  }),
  async run({ reconciler, store }) {
    const describe = async (source: string) => {
      const [status, state] = await Promise.all([reconciler.status(source), readState(store, source)]);
      return { source, ...status, runs: state?.runs ?? [] };
    };
    return { sources: await Promise.all([...reconciler.sources.keys()].map(describe)) };
  },
});

export const reconcileNow = operation({
  method: 'POST',
  path: '/reconciliation/run',
  summary: 'Reconcile the wide window now, and wait for the result',
  input: z.object({
    source: z.string().optional().describe('Left out: every source that is reconciled.'),
    dryRun: flag.default(false).describe('Only list the differences.'),
  }),
  output: z.object({ runs: z.array(runReport) }),
  async run({ reconciler, store, log }, { source, dryRun }, caller) {
    const sources = source === undefined ? [...reconciler.sources.keys()] : [source];
    if (sources.length === 0) {
      throw new UserError(
        'No source is reconciled. This needs a RufBusle source with `api`, and a route for its bookings.',
        2,
      );
    }
    const runs = sources.map((each) => reconciler[dryRun ? 'dryRun' : 'runNow'](each, caller.onProgress));
    return { runs: await tellingOfApiWaits({ store, log }, caller, Promise.all(runs)) };
  },
});

export const reconciliationOperations: Operation[] = [listReconciliations, reconcileNow];
