import { type Booking, type Handed, type Mark, newestOf } from '../events/booking.ts';
import type { Handover } from '../events/handover.ts';
import type { SinkPolicy } from './plan-rules.ts';

export interface LatePlan {
  handovers: Handover[];
  /** The sink's newest event afterwards. */
  handed: Handed | undefined;
}

/**
 * What one sink gets of an event that is not its booking's newest.
 * `due` is the newest event after it that the sink would have got had all come in order.
 */
export function planLate(
  late: Mark,
  booking: Booking,
  sink: { name: string; policy: SinkPolicy | undefined; due: Mark | undefined },
): LatePlan {
  const newest = newestOf(booking) ?? late;
  const own = { sink: sink.name, eventId: late.id };
  const had = booking.sinks.get(sink.name);
  const missed = sink.due && (!had || sink.due.sequence > had.sequence) ? sink.due : undefined;
  const handed: Handed | undefined = missed ?? had;

  if (!handed || (handed.order - late.order || handed.sequence - late.sequence) <= 0)
    return { handovers: [{ ...own, overtaken: true }], handed: late };

  const takesOvertaken = sink.policy?.overtaken === 'deliver';
  if (!takesOvertaken && late.type === 'booking.created' && newest.state === 'open' && handed?.state === 'open') {
    return {
      handovers: [{ ...own, dataFrom: newest.id }],
      handed: { ...newest, id: late.id, type: late.type, dataFrom: newest.id },
    };
  }

  const handovers: Handover[] = takesOvertaken ? [{ ...own, overtaken: true }] : [];
  // The late event made a route follow the booking, which that route had let pass until now.
  if (missed) {
    handovers.push({
      sink: sink.name,
      eventId: missed.id,
      followed: true,
      ...(missed !== newest && { overtaken: true }),
    });
  }
  return { handovers, handed };
}
