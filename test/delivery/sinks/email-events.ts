import { afterAll, beforeEach, vi } from 'vitest';
import type { AlarmData, RidesListedData } from '../../../src/events/gateway-data.ts';
import { anEvent } from '../../support/events.ts';

/** Sets the clock for each test of the file, since a message says whether its ride is near or has passed. */
export function sendBeforeTheRides() {
  beforeEach(() => void vi.setSystemTime('2026-08-10T14:32:06Z'));
  afterAll(() => void vi.useRealTimers());
}

export function aRide(data: object = {}, fields: object = {}) {
  const event = anEvent({ subject: 'bkg_5Rt8wY', ...fields });
  return { ...event, data: { ...(event.data as object), ...data } };
}

export function anAppointment(booking: object = {}, fields: object = {}) {
  const whole = {
    id: 'b1',
    reference: 'BB-7K3D9Q',
    status: 'confirmed',
    service: { id: 's1', name: 'Erstberatung' },
    startAt: '2026-10-05T07:00:00.000Z',
    endAt: '2026-10-05T07:30:00.000Z',
    ...booking,
  };
  return anEvent({ source: 'praxis', subject: 'b1', ride: undefined, data: { booking: whole }, ...fields });
}

export const anOwnEvent = (type: string, data: unknown) =>
  anEvent({ type, data, origin: 'gateway', subject: undefined, state: undefined, ride: undefined });

export function anAlarm(alarm: AlarmData['alarm'], more: Partial<AlarmData> = {}) {
  const data = { alarm, incident: 'i1', since: '2026-08-10T14:00:00.000Z', ...more };
  return anOwnEvent(`gateway.${alarm}${more.clearedAt ? '_cleared' : ''}`, data);
}

export function aRideList(more: Partial<RidesListedData> = {}): RidesListedData {
  const stops = { boardingStop: 'Mühlhausen, Rathaus', alightingStop: 'Bahnhof' };
  const window = { pickupFrom: '2026-08-12T22:10:00.000Z', pickupUntil: '2026-08-12T22:40:00.000Z' };
  const morning = [
    {
      id: 'bkg_1',
      seats: 2,
      wheelchairUsers: 1,
      transportMode: 'BUS',
      ride: { ...stops, departure: '2026-08-12T05:40:00.000Z' },
    },
    { id: 'bkg_2', seats: 1, wheelchairUsers: 0, boardingStopId: 'stp_a', alightingStopId: 'stp_b' },
  ];
  const night = [{ id: 'bkg_3', seats: 1, wheelchairUsers: 0, ride: { ...stops, ...window } }];
  return {
    occasion: 'scheduled',
    from: '2026-08-12',
    until: '2026-08-12',
    reconciliation: 'fresh',
    totals: { bookings: 3, seats: 4, wheelchairUsers: 1 },
    trips: [
      { date: '2026-08-12', tripId: 'trp_1', line: 'R7', seats: 3, wheelchairUsers: 1, bookings: morning },
      { date: '2026-08-12', tripId: 'trp_2', seats: 1, wheelchairUsers: 0, bookings: night },
    ],
    ...more,
  };
}
