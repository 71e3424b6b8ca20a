import type { BookingState } from './event.ts';

interface Stage {
  /** Decides between events of the same millisecond. */
  rank: number;
  state: BookingState;
}

const STAGES = new Map<string, Stage>([
  ['booking.created', { rank: 0, state: 'open' }],
  ['booking.confirmed', { rank: 1, state: 'open' }],
  ['booking.rescheduled', { rank: 2, state: 'open' }],
  ['booking.changed', { rank: 2, state: 'open' }],
  ['booking.completed', { rank: 3, state: 'completed' }],
  ['booking.noshow', { rank: 3, state: 'noshow' }],
  ['booking.canceled', { rank: 4, state: 'canceled' }],
]);

/** Undefined for a type that says nothing known about a booking's state. */
export function stageOf(type: string): Stage | undefined {
  return STAGES.get(type);
}

export function isBookingType(type: string): boolean {
  return type.startsWith('booking.');
}
