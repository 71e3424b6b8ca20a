import { randomBytes } from 'node:crypto';
import { newestOf } from '../events/booking.ts';
import type { Committer } from '../store/committer.ts';

const TIMEOUT_MS = 600_000;

/** Makes a delivery differ from earlier ones of its event, so that no receiver's deduplication drops it. */
export function newRepeatId(): string {
  return randomBytes(5).toString('hex');
}

/**
 * A drain that was replaced may have sent a booking's old event after its successor sent a newer one.
 * Queueing the sink's newest event again leaves the sink on the right state.
 */
export async function resendNewestEvents(
  committer: Committer,
  sink: string,
  orderingKeys: Iterable<string>,
): Promise<void> {
  const repairs = [...new Set(orderingKeys)].map((orderingKey) =>
    committer.submit(
      {
        orderingKey,
        decide(booking) {
          const lastSent = booking.sinks.get(sink);
          if (!lastSent) return undefined;
          const isHolder = booking.holders?.has(sink) ?? true;
          // What happens after a withdrawal concerns other sinks, and must not make this one disregard it.
          const isFinal = !isHolder && lastSent.state !== 'open';
          const overtaken = (!isFinal && lastSent.order < (newestOf(booking)?.order ?? 0)) || undefined;
          const ref = {
            eventId: lastSent.id,
            dataFrom: lastSent.dataFrom,
            overtaken,
            // A sink that does not hold the booking was only told of its end, in case it had it.
            impersonal: !isHolder || undefined,
            orderingKey,
            repeat: newRepeatId(),
          };
          return { deliveries: [{ sink, ref, journal: { kind: 'queued', sink, cause: 'repair' } }] };
        },
      },
      TIMEOUT_MS,
    ),
  );
  await Promise.all(repairs);
}
