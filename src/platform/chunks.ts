/** The list in consecutive parts of at most `size` items. */
export function* inChunks<Item>(all: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < all.length; start += size) yield all.slice(start, start + size);
}

/** Waits for parts that run side by side. Unlike `Promise.all`, it leaves nothing running behind a failure. */
export async function allOrFirstError(work: Promise<void>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work)) if (outcome.status === 'rejected') throw outcome.reason;
}
