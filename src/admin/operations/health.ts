import * as z from 'zod';
import { problemWording } from '../../events/wording/problems.ts';
import { readApiWaits } from '../../intake/api-for.ts';
import type { Logger } from '../../platform/log.ts';
import { every } from '../../platform/timers.ts';
import { acknowledgeStoreLoss, readStoreLoss } from '../../store/monitoring/store-loss.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { Store } from '../../store/store.ts';
import { type Caller, operation } from '../operation.ts';

const API_CHECK_MS = 1000;

export const acknowledgeLoss = operation({
  method: 'POST',
  path: '/store/acknowledge-loss',
  summary: 'End the warning that the store was lost',
  input: z.object({}),
  output: z.object({ wasReported: z.boolean() }),
  async run({ store }) {
    const wasReported = (await readStoreLoss(store)) !== undefined;
    await acknowledgeStoreLoss(store);
    return { wasReported };
  },
});

/** Tells the caller of an operation, once for each source, that the wait is for an API which does not answer. */
export async function tellingOfApiWaits<Result>(
  { store, log }: { store: Store; log: Logger },
  { onProgress }: Caller,
  work: Promise<Result>,
): Promise<Result> {
  if (!onProgress) return work;
  const { title, meaning } = problemWording({ code: 'api_retrying' }, 'en');
  const told = new Set<string>();
  const tell = async () => {
    for (const { source } of await readApiWaits(store)) {
      if (!told.has(source)) onProgress(`${source}: ${title}. ${meaning}`);
      told.add(source);
    }
  };
  return work.finally(every(API_CHECK_MS, tell, (error) => logFailure(log, 'waits for the API cannot be read', error)));
}
