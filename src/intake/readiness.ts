import type { Committer } from '../store/committer.ts';
import type { MemoryBudget } from '../store/memory-budget.ts';

const PATIENCE_MS = 900;
const VERDICT_HOLDS_MS = 250;

/** Readiness is an empty write that goes the way of an event. Anyone may ask, so askers share one. */
export function readinessProbe(committer: Committer, budget: MemoryBudget): () => Promise<string | undefined> {
  let verdict: Promise<string | undefined> | undefined;

  async function probe(): Promise<string | undefined> {
    try {
      await committer.barrier(PATIENCE_MS);
      return budget.hasRoom ? undefined : 'the store is full';
    } catch {
      return 'the store is not available';
    } finally {
      setTimeout(() => {
        verdict = undefined;
      }, VERDICT_HOLDS_MS).unref();
    }
  }

  return () => {
    verdict ??= probe();
    return verdict;
  };
}
