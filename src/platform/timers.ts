class TimeoutError extends Error {
  readonly code = 'ETIMEDOUT';
}

/** For work that cannot be cancelled: stops waiting for it, while it goes on. */
export function withinTime<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new TimeoutError()), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** As `withinTime`, but undefined when the time is up. */
export function ifInTime<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result | undefined> {
  return withinTime(timeoutMs, work).catch((error) =>
    error instanceof TimeoutError ? undefined : Promise.reject(error),
  );
}

/** For checks that nothing waits for. With one period, they wake an idle process together. */
export const ROUTINE_CHECK_MS = 5000;

/**
 * Runs `work` in this process now, and then about every `period` milliseconds, never twice at once. A function gives the
 * period anew after each run. Unlike a task it needs no Redis to start, so it suits what must go on while the store is
 * away or full.
 * Returns the function that stops it and waits for a run in progress.
 */
export function every(
  period: number | (() => number),
  work: (signal: AbortSignal) => Promise<unknown>,
  onError: (error: Error) => void,
): () => Promise<void> {
  const stopping = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let running: Promise<void>;
  async function run() {
    await work(stopping.signal).catch(onError);
    if (stopping.signal.aborted) return;
    // Waking up costs an idle process more than the work does. On multiples of their periods, timers wake it together.
    const now = performance.now();
    const periodMs = typeof period === 'number' ? period : period();
    const next = (Math.round(now / periodMs) + 1) * periodMs;
    timer = setTimeout(() => (running = run()), next - now);
  }
  running = run();
  return () => {
    stopping.abort();
    clearTimeout(timer);
    return running;
  };
}
