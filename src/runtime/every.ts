import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Runs a light chore of this process now and then after each pause, never twice at once. Unlike a job it needs
 * nothing of Redis to start. Returns the function that stops it and waits for a run in progress.
 */
export function every(
  pauseMs: number,
  chore: (signal: AbortSignal) => Promise<unknown>,
  onError: (error: Error) => void,
): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const running = (async () => {
    while (!signal.aborted) {
      await chore(signal).catch(onError);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}
