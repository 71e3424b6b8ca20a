class TimeIsUp extends Error {
  readonly code = 'ETIMEDOUT';
}

/** For work that cannot be cancelled: stops waiting for it, while it goes on. */
export function withinTime<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new TimeIsUp()), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** As `withinTime`, but undefined when the time is up. */
export function ifInTime<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result | undefined> {
  return withinTime(timeoutMs, work).catch((error) => (error instanceof TimeIsUp ? undefined : Promise.reject(error)));
}
