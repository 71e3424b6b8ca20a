import { setTimeout as sleep } from 'node:timers/promises';

/** For code that also runs outside a test. A condition that throws counts as not met. */
export async function until<T>(what: string, condition: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  } while (performance.now() < deadline);
  throw new Error(`waited ${timeoutMs / 1000} s in vain for ${what}`, { cause });
}
