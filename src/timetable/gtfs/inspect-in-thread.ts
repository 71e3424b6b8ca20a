import { addAbortListener } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { FeedChanges } from '../../events/gateway-data.ts';
import { coded } from '../../events/wording/reasons.ts';
import { packageFile } from '../../platform/package.ts';
import type { FeedFiles } from './changes.ts';
import type { Inspection } from './inspection.ts';
import { FEED_LIMITS, type FeedLimits } from './limits.ts';
import type { Tasks } from './worker.ts';

/** A thread cannot run TypeScript. */
const WORKER = packageFile('dist/timetable/gtfs/worker.js');
const HEAP_MB = 2048;
/** A quarter of V8's default is just as quick. With less, a chunk's rows are promoted and fill the old generation. */
const YOUNG_HEAP_MB = 12;

/** A thread for each task: webhooks never wait for it, and all its memory is returned when it ends. */
async function inWorker<Task extends keyof Tasks>(
  task: Task,
  args: Parameters<Tasks[Task]>,
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Tasks[Task]>>> {
  signal?.throwIfAborted();
  const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: YOUNG_HEAP_MB };
  const worker = new Worker(WORKER, { workerData: { task, args }, execArgv: [], resourceLimits });
  let abortListener: Disposable | undefined;
  try {
    return await new Promise<Awaited<ReturnType<Tasks[Task]>>>((resolve, reject) => {
      worker.on('message', resolve).on('error', reject);
      worker.on('exit', (code) => reject(new Error(`the feed check ended without a result (code ${code})`)));
      abortListener = signal && addAbortListener(signal, () => reject(signal.reason));
    });
  } finally {
    abortListener?.[Symbol.dispose]();
    await worker.terminate();
  }
}

export interface InspectOptions {
  /** Gets the files that the result names. The caller syncs and moves them, and clears up after a failure. */
  workDir: string;
  limits?: Partial<FeedLimits>;
  signal?: AbortSignal;
}

/**
 * Checks a zip. A bad feed resolves as `usable: false`, with the same reason each time. It rejects only when the
 * machine is at fault (a full disk) or `signal` aborts; by then the thread has ended.
 */
export async function inspectFeed(zipPath: string, { workDir, limits, signal }: InspectOptions): Promise<Inspection> {
  try {
    return await inWorker('inspect', [zipPath, workDir, { ...FEED_LIMITS, ...limits }], signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    return { usable: false, reason: coded('check_out_of_memory', { limit: `${HEAP_MB} MB` }) };
  }
}

/** What differs between two inspected feeds. */
export function changesBetween(older: FeedFiles, newer: FeedFiles): Promise<FeedChanges> {
  return inWorker('compareFeeds', [older, newer]);
}
