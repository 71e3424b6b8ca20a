import * as z from 'zod';
import { releaseHold } from '../../bookings/restore-holds.ts';
import { isBoard } from '../../delivery/sinks/board.ts';
import { reasonFields } from '../../events/wording/reasons.ts';
import { UserError } from '../../platform/errors.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import { readRecords } from '../../store/events/event-records.ts';
import { decodeRef } from '../../store/outbox/delivery-ref.ts';
import { readQueued } from '../../store/outbox/queued-deliveries.ts';
import { restoreHolds } from '../../store/outbox/restore-holds.ts';
import { readSinkStates, setPaused, tryNow } from '../../store/outbox/sink-states.ts';
import { eventSummary, summaryOf } from '../event-summary.ts';
import { cursor, instant, isoOf, pageSize, requireKnown, word } from '../fields.ts';
import { operation } from '../operation.ts';
import { decodeCursor, encodeCursor } from '../search/cursors.ts';
import { MAX_BYTES_READ } from '../search/search-events.ts';

const deadLetter = z.object({
  sink: z.string(),
  at: instant.describe('When the sink refused it.'),
  reason: z.string().optional().describe("In Weiche's words, with error codes."),
  codedReason: reasonSchema.optional(),
  reply: z.string().optional().describe("The sink's own words. For administrators only."),
  event: eventSummary,
});

export const listDeadLetters = operation({
  method: 'GET',
  path: '/dead-letters',
  summary: 'The deliveries that a sink refused for good, newest first',
  input: z.object({
    sink: word.optional().describe("A sink's name."),
    limit: pageSize,
    before: cursor.optional().describe("An earlier page's `older`."),
  }),
  output: z.object({ total: z.int(), deadLetters: z.array(deadLetter), older: cursor.optional() }),
  async run({ store, settings }, { sink, limit, before }, { role }) {
    await requireKnown(store, settings, { sink });
    const states = [...(await readSinkStates(store))].filter(([name]) => !sink || name === sink);
    const sinks = states.map(([name]) => name);
    const from = decodeCursor(before).queued;
    const dead = await readQueued(store, { state: 'dead', sinks, step: -1, from, count: limit + 1 });
    const records = readRecords(
      store,
      dead.map(({ ref }) => decodeRef(ref).eventId),
      true,
    );

    const deadLetters: z.output<typeof deadLetter>[] = [];
    let [done, bytes] = [0, 0];
    for (const queued of dead.slice(0, limit)) {
      if (bytes >= MAX_BYTES_READ) break;
      const record = (await records.next()).value;
      done += 1;
      if (!record) continue;
      bytes += record.bytes;
      const attempts = record.journal.filter((entry) => entry.kind === 'attempt');
      const refusal = attempts.findLast((attempt) => attempt.sink === queued.sink && attempt.status === 'refused');
      const reply = role === 'admin' ? refusal?.reply : undefined;
      deadLetters.push({
        sink: queued.sink,
        at: isoOf(queued.score),
        ...reasonFields(refusal?.reason),
        reply,
        event: summaryOf(record),
      });
    }
    const total = states.reduce((sum, [, state]) => sum + state.dead, 0);
    return { total, deadLetters, older: done < dead.length ? encodeCursor({ queued: dead[done - 1] }) : undefined };
  },
});

function pauseOrResume(verb: string, paused: boolean, summary: string) {
  return operation({
    method: 'POST',
    path: `/sinks/:sink/${verb}`,
    summary,
    input: z.object({ sink: word.describe("The sink's name.") }),
    output: z.object({ sink: z.string(), paused: z.boolean(), changed: z.boolean(), waiting: z.int() }),
    // The end of a hold may send bookings again, with their rides.
    needsRides: paused ? undefined : true,
    async run(services, { sink }) {
      const { store, settings } = services;
      await requireKnown(store, settings, { sink });
      const configured = settings.sinks[sink];
      if (paused && configured && isBoard(configured))
        throw new UserError(
          `${sink} is a board, which always shows its bookings as they stand. To close it, replace its token.`,
        );
      const before = (await readSinkStates(store)).get(sink);
      const wasHeld = !paused && (await releaseHold(services, sink));
      await setPaused(store, sink, paused);
      return {
        sink,
        paused,
        changed: wasHeld || paused !== (before?.pausedAt !== undefined),
        waiting: before?.waiting ?? 0,
      };
    },
  });
}

export const pauseSink = pauseOrResume('pause', true, 'Pause a sink; its deliveries wait, and nothing is lost');
export const resumeSink = pauseOrResume('resume', false, "Let a sink's deliveries flow again, and try it at once");

export const trySink = operation({
  method: 'POST',
  path: '/sinks/:sink/try',
  summary: "Cut a failing sink's wait short; a pause stays",
  input: z.object({ sink: word.describe("The sink's name.") }),
  output: z.object({
    sink: z.string(),
    isTried: z.boolean().describe('False if the sink is paused, or held after a restore.'),
  }),
  async run({ store, settings }, { sink }) {
    await requireKnown(store, settings, { sink });
    await tryNow(store, sink);
    const [states, hold] = await Promise.all([readSinkStates(store), restoreHolds(store).read(sink)]);
    return { sink, isTried: !hold && states.get(sink)?.pausedAt === undefined };
  },
});

export const sinkOperations = [listDeadLetters, pauseSink, resumeSink, trySink];
