import { setTimeout as sleep } from 'node:timers/promises';

const MAX_BUSY_MS = 2;
/** A step may also have been long because it waited for Redis. */
const MAX_REST_MS = 20;

/**
 * Keeps long work, as on a large board or list, from holding up webhooks: it rests as long as it has worked. Yielding for one turn of
 * the event loop is not enough, since a turn lets in only one new connection.
 */
export class Pacer {
  #since = performance.now();

  async restIfDue(): Promise<void> {
    const busyMs = performance.now() - this.#since;
    if (busyMs < MAX_BUSY_MS) return;
    await sleep(Math.min(busyMs, MAX_REST_MS));
    this.#since = performance.now();
  }
}
