// The lives of each source's bookings, and their bodies. Each body tells its step, so that the checker can read it.

import { serviceDay, type Trip } from '../../src/cli/simulator/district.ts';
import type { Random } from '../../src/cli/simulator/random.ts';
import { bookbaseBody, CUSTOMER, rufbusleBody } from '../support/bodies.ts';
import type { Facts, Message } from './checker/records.ts';

export const SIGNATURE_HEADERS = {
  musterstadt: 'x-rufbusle-signature',
  praxis: 'bookbase-signature',
  shop: 'x-signature',
};

/** One event of a booking's life. */
export interface Stage {
  type: string;
  state?: string;
  facts: Facts;
  /** The sender has no webhook for it, or loses it. */
  isSilent?: boolean;
  bodyAt(occurredAt: string): any;
}

const CLOSED = ['canceled', 'completed', 'noshow'];
const ENDS = [[], [], ['canceled'], ['completed'], ['noshow'], ['completed', 'canceled']];
const STATUSES = { completed: 'COMPLETED', noshow: 'NO_SHOW' };
const BOOKBASE_SPELLING = { canceled: 'cancelled', noshow: 'no_show' };
const DAYS = Array.from({ length: 9 }, (_, days) => serviceDay(Date.now(), days + 1));

const stateAfter = (stage: string) => (CLOSED.includes(stage) ? stage : 'open');

/**
 * One ride in eight is for tomorrow, which reconciliation compares every few seconds. Those rides change without a
 * word, and lose webhooks.
 */
export function ride(id: string, isMailed: boolean, trips: Trip[], hasApi: boolean, random: Random): Stage[] {
  const isTomorrow = hasApi && random.chance(1 / 8);
  const rideDate = isTomorrow ? DAYS[0] : random.pick(DAYS.slice(2));
  const stages = ['created', ...(isTomorrow && random.chance(0.5) ? ['changed'] : []), ...random.pick(ENDS)];
  const draw = () => ({ trip: random.pick(trips), transportMode: random.chance(0.25) ? 'TAXI' : 'BUS' });
  let now = draw();
  return stages.map((stage, step) => {
    if (stage === 'changed') now = draw();
    const { trip, transportMode } = now;
    const facts = { tripId: trip.id, rideDate, transportMode };
    const data = {
      ...{ id, ...facts, seats: step + 1, wheelchairUsers: Number(isMailed) },
      ...{ boardingStopId: trip.stopIds[0], alightingStopId: trip.stopIds[1], status: STATUSES[stage] ?? 'SCHEDULED' },
    };
    const type = `booking.${stage}`;
    const isSilent = stage === 'changed' || (isTomorrow && random.chance(0.2));
    return { type, state: stateAfter(stage), facts, isSilent, bodyAt: (at) => rufbusleBody(type, data, at) };
  });
}

export function appointment(id: string, random: Random): Stage[] {
  const changes = random.pick([[], ['confirmed'], ['rescheduled'], ['rescheduled', 'rescheduled']]);
  const draw = () => ({ day: random.pick(DAYS), service: random.pick(['Erstberatung', 'Hausbesuch']) });
  let now = draw();
  return ['created', ...changes, ...random.pick(ENDS)].map((stage, step) => {
    if (stage === 'rescheduled') now = draw();
    const { day, service } = now;
    const spelling = BOOKBASE_SPELLING[stage] ?? stage;
    const booking = {
      ...{ id, reference: `BB-${step}`, status: CLOSED.includes(stage) ? spelling : 'confirmed' },
      ...{ service: { id: 'srv-1', name: service }, startAt: `${day}T09:00:00.000Z`, endAt: `${day}T09:30:00.000Z` },
    };
    const bodyAt = (at: string) => bookbaseBody(`booking.${spelling}`, booking, at);
    return { type: `booking.${stage}`, state: stateAfter(stage), facts: { service }, bodyAt };
  });
}

/** For the `webhook` source. */
export function order(id: string): Stage[] {
  const type = 'order.paid';
  return [{ type, facts: {}, bodyAt: (at) => ({ id: `paid-${id}`, type, at, order: { id, customer: CUSTOMER } }) }];
}

export const stepIn = (seats: unknown, reference?: string) =>
  reference ? Number(reference.slice('BB-'.length)) : Number(seats ?? 1) - 1;

export function messageIn(json: string, at?: number): Message {
  const { id, subject, type, occurredAt, state, sequence = 0, data, ride, ...marks } = JSON.parse(json);
  return {
    ...{ id, subject, type, occurredAt, state, sequence, at },
    step: stepIn(data?.seats, data?.booking?.reference),
    departure: ride?.departure,
    isWithdrawn: marks.withdrawn,
    isMade: marks.origin !== 'webhook',
    isReplay: marks.replay,
    hasCustomer: json.includes(CUSTOMER.email),
  };
}
