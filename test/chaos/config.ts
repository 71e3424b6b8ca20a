import { SECRET } from '../support/bodies.ts';
import { ADMIN_TOKEN, SOURCES } from '../support/weiche.ts';
import { API_KEY, API_RATE_LIMIT, type District } from './district.ts';
import { SIGNATURE_HEADERS } from './senders.ts';

export const BACKLOG_OLD_AFTER_MS = 3000;
/** An API may lag by half of this. */
export const RECONCILE_EVERY_MS = 5000;
export const BOARD_TOKEN = 'campaign-board-token-0123456789abcdef';
export const OPERATOR_SINKS = ['taxi', 'board', 'van', 'bus'];

/** With its personal data. */
export const getsEveryEvent = (sink: string) => sink !== 'mail' && !OPERATOR_SINKS.includes(sink);

/** The sources and rules, for these sinks. Without a district, there is no API, no timetable and no operator. */
export function configFor(district: District | undefined, sinks: Record<string, object>) {
  const others = Object.keys(sinks).filter(getsEveryEvent);
  return {
    listen: '127.0.0.1:0',
    admin: { listen: '127.0.0.1:0', token: ADMIN_TOKEN },
    alarms: { backlogOldAfter: `${BACKLOG_OLD_AFTER_MS}ms`, quietAfter: '3s' },
    sources: {
      musterstadt: {
        ...SOURCES.musterstadt,
        api: district && { url: district.api.url, key: API_KEY, rateLimit: API_RATE_LIMIT },
        reconcile: district && { every: `${RECONCILE_EVERY_MS}ms` },
      },
      praxis: SOURCES.praxis,
      shop: {
        type: 'webhook',
        secret: SECRET,
        signature: { header: SIGNATURE_HEADERS.shop, prefix: 'v1=', timestamp: { prefix: 't=' } },
        fields: { id: 'body.id', type: 'body.type', subject: 'body.order.id', occurredAt: 'body.at' },
      },
    },
    sinks: { ...sinks, timetable: district && { type: 'gtfs', source: 'musterstadt' } },
    operators: district && [
      { name: 'taxi', from: 'musterstadt', when: 'data.transportMode == "TAXI"', to: ['taxi', 'board'] },
      {
        name: 'van',
        from: 'musterstadt',
        when: `ride.line == "R8" || data.tripId == "${district.vanTrip}"`,
        to: 'van',
      },
      { name: 'visits', from: 'praxis', when: 'data.booking.service.name == "Hausbesuch"', to: ['taxi', 'board'] },
      { name: 'bus', from: ['musterstadt', 'praxis'], to: 'bus' },
    ],
    routes: [
      { name: 'all', events: ['booking.*', 'order.*'], to: others },
      { name: 'wheelchair', from: 'musterstadt', events: 'booking.*', when: 'data.wheelchairUsers > 0', to: 'mail' },
      ...(district ? [{ name: 'refetch', from: 'musterstadt', events: 'feed.updated', to: 'timetable' }] : []),
    ],
  };
}
