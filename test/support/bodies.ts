import { createHmac } from 'node:crypto';

export const SECRET = 'whsec_test-secret';

/** Written from the senders' documentation, apart from the product's own signing. */
export function signature(body: string | Buffer, secret = SECRET, seconds = Math.floor(Date.now() / 1000)) {
  return `t=${seconds},v1=${createHmac('sha256', secret).update(`${seconds}.`).update(body).digest('hex')}`;
}

/** So many minutes after the time in RufBusle's example. */
export const minute = (minutes: number) =>
  new Date(Date.parse('2026-08-10T14:32:05Z') + minutes * 60_000).toISOString();

export function rufbusleBody(type = 'booking.created', data: object = {}, occurredAt = minute(0)) {
  return {
    type,
    occurredAt,
    data: {
      id: 'bkg_5Rt8wY',
      tripId: 'trp_9Vc4mQ',
      rideDate: '2026-08-12',
      boardingStopId: 'stp_7Kq2vX',
      alightingStopId: 'stp_1Ax9bN',
      seats: 2,
      wheelchairUsers: 0,
      status: 'SCHEDULED',
      canceled: type === 'booking.canceled',
      transportMode: 'BUS',
      source: 'WEB',
      sourcePluginSlug: null,
      ...data,
    },
  };
}

export const CUSTOMER = { name: 'Kundenname Markierung', email: 'markierung@example.com', phone: null };

export function bookbaseBody(type = 'booking.created', booking: any = {}, createdAt = minute(0)) {
  const id = booking.id ?? 'b-4711';
  return {
    id: `${id}/${type}/${createdAt}`,
    type,
    createdAt,
    data: {
      booking: {
        id,
        reference: 'BB-7K3D9Q',
        status: 'confirmed',
        service: { id: 'srv-1', name: 'Erstberatung' },
        startAt: '2026-10-05T07:00:00.000Z',
        endAt: '2026-10-05T07:30:00.000Z',
        customer: CUSTOMER,
        ...booking,
      },
    },
  };
}
