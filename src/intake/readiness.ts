import type { Committer } from '../store/committer.ts';
import type { MemoryBudget } from '../store/memory-budget.ts';

const TIMEOUT_MS = 900;
const CACHE_MS = 250;

/** Tests readiness by an empty write that takes an event's path. The endpoint is public, so callers share one result. */
export function readinessProbe(committer: Committer, budget: MemoryBudget): () => Promise<string | undefined> {
  let result: Promise<string | undefined> | undefined;

  async function probe(): Promise<string | undefined> {
    try {
      await committer.barrier(TIMEOUT_MS);
      // A load balancer would keep cancellations from the room that is reserved for them.
      return (await budget.whenRoom('end', 0)) ? undefined : 'the store is full';
    } catch {
      return 'the store is not available';
    } finally {
      setTimeout(() => {
        result = undefined;
      }, CACHE_MS).unref();
    }
  }

  return () => {
    result ??= probe();
    return result;
  };
}
