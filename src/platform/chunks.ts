/** The list in consecutive parts of at most `size` items. */
export function* inChunks<Item>(all: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < all.length; start += size) yield all.slice(start, start + size);
}
