import { inEnglish } from '../events/wording/reasons.ts';
import { Digest, type Logger } from '../platform/log.ts';
import { stackOf } from '../store/redis/failures.ts';
import type { Attempt } from './attempt.ts';

const ATTEMPT_LINES = {
  delivered: { level: 'info', message: 'delivered', periodMs: 1000 },
  retry: { level: 'warn', message: 'delivery failed, and will be tried again', periodMs: 10_000 },
  refused: { level: 'error', message: 'delivery refused for good: it is a dead letter', periodMs: 10_000 },
  down: { level: 'error', message: 'sink is down; its deliveries wait', periodMs: 60_000 },
} as const;

const STORE_ERROR_PERIOD_MS = 10_000;

/** The log lines about one sink, throttled. They leave out the sink's replies, which may quote an event. */
export class SinkLog {
  readonly #attempts = new Map<string, Digest<Attempt>>();
  readonly #storeErrors: Digest<unknown>;

  constructor(log: Logger, sink: string) {
    const ifSeveral = (count: number) => (count > 1 ? count : undefined);
    for (const [status, { level, message, periodMs }] of Object.entries(ATTEMPT_LINES)) {
      const digest = new Digest<Attempt>(periodMs, ({ item, outcome }, count) => {
        const reason = inEnglish(outcome.status === 'delivered' ? outcome.note : outcome.reason);
        const fields = { sink, event: item.eventId, reason, count: ifSeveral(count) };
        log[reason && level === 'info' ? 'warn' : level](fields, message);
      });
      this.#attempts.set(status, digest);
    }
    this.#storeErrors = new Digest(STORE_ERROR_PERIOD_MS, (error, count) =>
      log.error(
        { sink, stack: stackOf(error), count: ifSeveral(count) },
        "cannot update the sink's outbox; trying again",
      ),
    );
  }

  attempt(attempt: Attempt): void {
    const { outcome } = attempt;
    this.#attempts.get(outcome.status)?.note('note' in outcome && outcome.note ? 'noted' : 'plain', attempt);
  }

  storeError(error: unknown): void {
    this.#storeErrors.note('any', error);
  }
}
