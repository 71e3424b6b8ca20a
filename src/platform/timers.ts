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

/**
 * Runs `work` in this process now, and then about every `periodMs`, never twice at once. Unlike a task it needs no Redis
 * to start, so it suits what must go on while the store is away or full.
 * Returns the function that stops it and waits for a run in progress.
 */
export function every(
  periodMs: number,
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
